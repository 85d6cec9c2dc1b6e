# shellcheck shell=bash
# Helpers for the scripts beside this one. Each installs one component into $SIGNALS_TEST_TOOLS,
# and does nothing when it is already there.

: "${SIGNALS_TEST_TOOLS:?run this through tests/run}"

debian_packages() {
  dpkg -s "$@" >/dev/null 2>&1 && return 0
  local as_root=()
  [[ $(id -u) == 0 ]] || as_root=(sudo -n)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

# Usage: conda_packages FOLDER SPEC...
conda_packages() {
  local prefix=$SIGNALS_TEST_TOOLS/$1
  shift
  [[ -e $prefix/ready ]] && return 0
  rm -rf "$prefix"
  micromamba create -q -y -r "$SIGNALS_TEST_TOOLS/mamba" -p "$prefix" -c conda-forge "$@"
  touch "$prefix/ready"
}
