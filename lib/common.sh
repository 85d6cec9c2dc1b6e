# shellcheck shell=sh
# Shared by the launcher and the hook shims, which set $signals_root first.
# Plain POSIX, and no process is started on the usual path: hooks run all day.
#
# hooks/*.json has sh read each shim, since an install may drop execute bits. It first tests that
# the shim is still there: dash exits 2 for one that is gone, and that would block the session.

signals_data=${CLAUDE_CONFIG_DIR:-$HOME/.claude}/signals
signals_cache=${XDG_CACHE_HOME:-$HOME/.cache}/claude-signals
signals_use_wsl="Signals does not run on Windows itself. To use it, run Claude Code inside WSL."
signals_no_python="Python 3.9 or newer is needed and none is on PATH. Install one, or set SIGNALS_PYTHON."
signals_no_tools="Python 3.9 or newer is needed, and this Mac lacks the Command Line Tools that bring it. Run xcode-select --install, or set SIGNALS_PYTHON."

# Sets $signals_python. The answer is remembered, because probing costs a Python start and
# a version manager's shim costs several.
signals_find_python() {
  if [ -n "${SIGNALS_PYTHON:-}" ]; then
    signals_python=$SIGNALS_PYTHON
    case $signals_python in */*) ;; *) signals_python=$(command -v "$signals_python") ;; esac
    [ -x "$signals_python" ] && return 0
  fi
  if [ -r "$signals_cache/python" ]; then
    IFS= read -r signals_python <"$signals_cache/python"
    [ -x "$signals_python" ] && return 0
  fi
  for name in python3 python3.15 python3.14 python3.13 python3.12 python3.11 python3.10 \
    python3.9 python; do
    signals_probe_python "$name" && return 0
  done
  return 1
}

signals_probe_python() {
  found=$(command -v "$1") || return 1
  if signals_is_apple_stub "$found"; then
    signals_no_python=$signals_no_tools
    return 1
  fi
  signals_python=$("$1" -I -S -c 'import os, sys
if sys.version_info >= (3, 9): print(os.path.realpath(sys.executable))' 2>/dev/null </dev/null)
  [ -x "$signals_python" ] || return 1
  (
    umask 077
    mkdir -p "$signals_cache" &&
      printf '%s\n' "$signals_python" >"$signals_cache/python.$$" &&
      mv -f "$signals_cache/python.$$" "$signals_cache/python"
  ) 2>/dev/null
  return 0
}

# Without the Command Line Tools, macOS's python3 only opens a dialog that offers them.
signals_is_apple_stub() {
  xcode_select=$(command -v xcode-select) || xcode_select=/usr/bin/xcode-select
  [ -x "$xcode_select" ] || return 1
  case ${1%/*} in /usr/bin | "${xcode_select%/*}") ;; *) return 1 ;; esac
  ! "$xcode_select" -p >/dev/null 2>&1 </dev/null
}

# True under Git Bash, MSYS2 and Cygwin. WSL is Linux, and sets none of these so.
signals_is_on_windows() {
  # shellcheck disable=SC3028
  case ${OSTYPE:-} in msys* | cygwin* | win32*) return 0 ;; esac
  [ -n "${MSYSTEM:-}" ] || [ "${OS:-}" = Windows_NT ]
}

# Tells the person $2 once, under the name $1. Where that cannot be remembered, or no person is
# there, it is not said.
signals_tell_once() {
  [ -e "$signals_cache/told-$1" ] && return 0
  case ${CLAUDE_CODE_SESSION_ATTENDED:-}:${CLAUDE_CODE_ENTRYPOINT:-} in 0:* | *:sdk*) return 0 ;; esac
  (umask 077 && mkdir -p "$signals_cache" && : >"$signals_cache/told-$1") 2>/dev/null || return 0
  printf '{"systemMessage": "%s"}\n' "$2"
}

signals_is_opted_out() { [ -e "${CLAUDE_PROJECT_DIR:-$PWD}/.claude/signals.no-$1" ]; }

signals_has_flag() { [ -e "$signals_data/snapshots/flags/$1" ]; }

# Ends the shim quietly when Signals is off, or when this project has opted out of hook $1.
signals_exit_if_off() {
  case ${SIGNALS_DISABLE:-0} in 0 | "") ;; *) exit 0 ;; esac
  signals_is_opted_out "$1" && exit 0
  if signals_is_on_windows; then
    [ "$1" = session-start ] && signals_tell_once wsl "$signals_use_wsl"
    exit 0
  fi
  return 0
}

# Ends the shim unless the last scan published flag $1, which says that there is work to do.
signals_exit_unless_flag() {
  signals_has_flag "$1" || exit 0
}

# Becomes the Python module claude_signals.hooks.$1, which reads the payload from stdin.
signals_run_hook() {
  if ! signals_find_python; then
    [ "$1" = session_start ] && signals_tell_once python "Signals is off: $signals_no_python"
    exit 0
  fi
  # shellcheck disable=SC2154
  exec "$signals_python" -I -S "$signals_root/python/launch.py" hook "$@"
}
