#!/usr/bin/env bash
# The shell whose glob option a cure sets.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
. "$(dirname "$0")/lib.sh"

debian_packages zsh
