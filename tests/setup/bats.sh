#!/usr/bin/env bash
# bats, and dash as the strictest shell for the shims.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
. "$(dirname "$0")/lib.sh"

if command -v apt-get >/dev/null; then
  debian_packages bats dash
elif ! command -v bats >/dev/null; then
  npm install --silent --prefix "$SIGNALS_TEST_TOOLS/bats" bats@1
fi
