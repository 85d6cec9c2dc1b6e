#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
. "$(dirname "$0")/lib.sh"

debian_packages bats dash
