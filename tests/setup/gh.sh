#!/usr/bin/env bash
# The GitHub CLI: a new one, and Debian's old one, which is unpacked and not installed.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
. "$(dirname "$0")/lib.sh"

conda_packages gh 'gh=2.102'

old=$SIGNALS_TEST_TOOLS/gh-debian
if [[ ! -e $old/usr/bin/gh ]]; then
  mkdir -p "$old/apt/lists/partial"
  cd "$old/apt"
  own_state=(-qq -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o APT::Sandbox::User="$(id -un)")
  apt-get "${own_state[@]}" update
  apt-get "${own_state[@]}" download gh
  dpkg -x gh_*.deb "$old"
  rm -rf "$old/apt"
fi
