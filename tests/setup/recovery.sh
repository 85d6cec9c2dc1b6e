#!/usr/bin/env bash
# A terminal to run Claude Code in, a desktop bus to notify, and expect for the TCP bridge.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
. "$(dirname "$0")/lib.sh"

debian_packages tmux expect dbus-daemon dbus-bin libnotify-bin procps python3-dbusmock tzdata
