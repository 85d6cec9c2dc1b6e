#!/usr/bin/env bash
# bats, and dash as the strictest shell for the shims.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
. "$(dirname "$0")/lib.sh"

if ! (debian_packages bats dash) && ! command -v bats >/dev/null; then
  command -v npm >/dev/null || missing "bats comes from Debian or npm. Install one of them."
  npm install --silent --prefix "$SIGNALS_TEST_TOOLS/bats" bats@1
fi
