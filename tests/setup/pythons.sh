#!/usr/bin/env bash
# The oldest Python that Signals supports, and the newest that there is.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
. "$(dirname "$0")/lib.sh"

conda_packages python-3.9 'python=3.9'
conda_packages python-newest python
