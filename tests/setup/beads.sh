#!/usr/bin/env bash
# Beads, and MariaDB to stand in for its Dolt server.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
. "$(dirname "$0")/lib.sh"

debian_packages mariadb-server-core mariadb-client-core
conda_packages beads 'beads=0.62'
