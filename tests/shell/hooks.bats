#!/usr/bin/env bats
# The session and tool hooks, through the commands that hooks/*.json register.

load helper

setup() { scratch_home; }

teardown() { wait_for_worker; }

EVENTS="SessionStart SubagentStart PreToolUse PostToolUse PostToolUseFailure Stop StopFailure SessionEnd
  UserPromptExpansion"
MISSING="bash: pytest: command not found"

stumbles() {
  export SESSION=$1
  person_says "Run the tests."
  claude_ran "pytest -q" "Exit code 127"$'\n'"$MISSING" true
  claude_ran "uv run pytest -q" "4 passed in 0.1s"
  later 60
}

# Under run_shim, starting Python only leaves a mark.
watch_python() {
  printf '#!/bin/sh\ntouch python-started\n' >"$HOME/bin/marker"
  chmod +x "$HOME/bin/marker"
}

# run_shim NAME
run_shim() { SIGNALS_PYTHON="$HOME/bin/marker" "$ROOT/hooks/$1.sh" </dev/null; }

@test "sessions that end teach the next one, with no command run" {
  for name in one two; do
    stumbles "$name"
    [ -z "$(fire SessionEnd)" ]
  done
  wait_for_worker
  SESSION=three run fire SessionStart '"source":"startup"'
  contains "$output" "## Signals"
  contains "$output" "uv run pytest -q"
  no_hook_failed
}

@test "the first session starts the first scan, and the person hears of it once" {
  stumbles one
  stumbles two
  heard=
  for _ in 1 2 3; do
    heard+=$(SESSION=three fire SessionStart '"source":"startup"')
    wait_for_worker
  done
  [ "$(grep -o "Signals read 2 sessions" <<<"$heard" | wc -l)" -eq 1 ]
  no_hook_failed
}

@test "news that is still being written is left for the next session" {
  PYTHONPATH="$ROOT/python" "$SIGNALS_PYTHON" -c \
    'from claude_signals.base.exchange.announcements import post; post("news", "Some news")'
  mv "$DATA"/announcements/waiting/news{,.7.tmp}
  lacks "$(fire SessionStart '"source":"startup"')" "Some news"
  mv "$DATA"/announcements/waiting/news{.7.tmp,}
  contains "$(fire SessionStart '"source":"startup"')" "Some news"
}

@test "a hook that is disabled or opted out starts no Python" {
  watch_python
  mkdir -p "$DATA/snapshots/flags" .claude
  touch "$DATA"/snapshots/flags/{briefing,guards,files}
  for shim in session-start subagent-start guard hint file-lessons session-end; do
    SIGNALS_DISABLE=1 run_shim "$shim"
    touch ".claude/signals.no-$shim"
    run_shim "$shim"
    [ ! -e python-started ]
    rm ".claude/signals.no-$shim"
    run_shim "$shim"
    rm python-started
  done
}

@test "without guards or lessons to tell, those hooks start no Python" {
  watch_python
  signals scan
  for shim in subagent-start guard file-lessons; do run_shim "$shim"; done
  signals learn "Round once."
  for shim in guard file-lessons; do run_shim "$shim"; done
  [ ! -e python-started ]
}

@test "with lessons switched off, no tool hook starts Python" {
  watch_python
  signals learn --file app.py "Round once."
  signals config set memory.enabled false
  for shim in subagent-start guard hint file-lessons; do run_shim "$shim"; done
  [ ! -e python-started ]
  signals config set memory.enabled true
  run_shim hint
  [ -e python-started ]
}

@test "no payload, however odd, makes a hook fail" {
  signals learn --file app.py "Round once."
  for event in $EVENTS; do
    while IFS= read -r command; do
      for input in "" "[1]" '{"tool_input":7,"cwd":"/no/such/place","session_id":"../x"}'; do
        run sh -c "$command" <<<"$input"
        [ "$status" -eq 0 ]
        lacks "$output" Traceback
      done
    done < <(registered_commands "$event")
  done
  [ ! -e "$DATA/x" ]
}

@test "modules in the project cannot shadow a hook's imports" {
  echo 'raise SystemExit("shadowed")' >json.py
  export PYTHONPATH=$PWD
  quote "Exit code 1"$'\n'"1 failed in 0.1s"
  run fire PostToolUseFailure '"tool_name":"Bash","tool_input":{"command":"pytest"},"error":'"$QUOTED"
  unset PYTHONPATH
  contains "$output" "Fix it before going on"
}
