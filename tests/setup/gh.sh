#!/usr/bin/env bash
# The GitHub CLI.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
. "$(dirname "$0")/lib.sh"

conda_packages gh 'gh=2.102'
