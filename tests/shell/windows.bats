#!/usr/bin/env bats
# Git Bash on Windows, as far as its variables and Python's own account can stand in for it.

load helper

setup() {
  scratch_home
  mkdir claude_signals
  echo 'open("imported", "w")' >claude_signals/__init__.py
}

@test "hooks are silent after one line that says to use WSL" {
  for sign in MSYSTEM=MINGW64 OS=Windows_NT OSTYPE=msys; do
    heard=$(
      export "${sign?}" XDG_CACHE_HOME="$HOME/$sign"
      for event in SessionStart SubagentStart PreToolUse PostToolUse PostToolUseFailure Stop \
        StopFailure SessionEnd SessionStart; do fire "$event"; done
    )
    [ "$(wc -l <<<"$heard")" -eq 1 ]
    contains "$("$SIGNALS_PYTHON" -I -m json.tool <<<"$heard")" '"systemMessage"'
    contains "$heard" WSL
  done
  [ ! -e imported ]
  [ "$(ls "$DATA")" = config.json ]
}

@test "a command says to use WSL, and a slash command is not aborted" {
  MSYSTEM=MINGW64 run signals status
  [ "$status" = 1 ]
  contains "$output" WSL
  MSYSTEM=MINGW64 run signals slash status
  [ "$status" = 0 ]
  contains "$output" WSL
}

@test "a Windows Python imports nothing" {
  run "$SIGNALS_PYTHON" -I -S -c 'import sys
source = open(sys.argv.pop(1)).read()
sys.platform, __file__ = "win32", r"C:\plugin\python\launch.py"
exec(source)' "$ROOT/python/launch.py" hook session_start </dev/null
  [ "$status" = 0 ]
  [ -z "$output" ]
  [ ! -e imported ]
}
