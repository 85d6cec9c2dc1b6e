# shellcheck shell=bash
# Helpers for the scripts beside this one. Each installs one component into $SIGNALS_TEST_TOOLS,
# and does nothing when it is already there. They run side by side, so each installer has a lock.
# The second line of each says what it installs, and tests/run shows that line.

: "${SIGNALS_TEST_TOOLS:?run this through tests/run}"

# Say how to get what is missing, and end this script.
missing() {
  echo "tests/run: $*" >&2
  exit 1
}

# Debian's packages go into the system, so only root installs them, or sudo when it was allowed.
debian_packages() {
  dpkg -s "$@" >/dev/null 2>&1 && return 0
  command -v apt-get >/dev/null ||
    missing "there is no apt-get. Install what Debian calls: $*"
  local as_root=() updated=$SIGNALS_TEST_TOOLS/apt-updated
  if [[ $(id -u) != 0 ]]; then
    [[ -n ${SIGNALS_TEST_SUDO:-} ]] ||
      missing "run \`sudo apt-get install $*\`, or allow that with SIGNALS_TEST_SUDO=1."
    as_root=(sudo)
  fi
  (
    flock 9
    if [[ -z $(find "$updated" -mmin -10 2>/dev/null) ]]; then
      "${as_root[@]}" apt-get update -qq 9>&-
      touch "$updated"
    fi
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 \
      install -qq -y --no-install-recommends "$@" >/dev/null 9>&-
  ) 9>"$SIGNALS_TEST_TOOLS/apt.lock"
}

# Usage: conda_packages FOLDER SPEC...
conda_packages() {
  local prefix=$SIGNALS_TEST_TOOLS/$1
  shift
  [[ -e $prefix/ready ]] && return 0
  command -v micromamba >/dev/null ||
    missing "$* comes from conda-forge. Install micromamba to get it."
  rm -rf "$prefix"
  flock "$SIGNALS_TEST_TOOLS/mamba.lock" micromamba create -q -y -r "$SIGNALS_TEST_TOOLS/mamba" \
    -p "$prefix" --override-channels -c conda-forge "$@"
  touch "$prefix/ready"
}
