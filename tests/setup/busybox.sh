#!/usr/bin/env bash
# A third shell for the shims, and tools without GNU's options.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
. "$(dirname "$0")/lib.sh"

debian_packages busybox
