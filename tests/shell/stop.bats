#!/usr/bin/env bats
# The Stop hooks together, through the commands that hooks.json registers.

load helper

setup() { scratch_home; }

teardown() {
  wait_for_worker
  no_hook_failed
}

tests_fail() {
  claude_ran "pytest -q" $'Exit code 1\nFAILED tests/test_app.py::test_total\n1 failed in 0.1s' true
}

tests_pass() { claude_ran "pytest -q" "4 passed in 0.1s"; }

commits() { claude_ran "git commit -am Fix" "[main 3f2a1bc] Fix"; }

debugging() {
  person_says "Fix the totals."
  tests_fail
  claude_says "The root cause was rounding before summing, in round $RECORDS."
  claude_writes app.py "fixed"
  tests_pass
  commits
}

with_interwatch() { mkdir -p "$CLAUDE_CONFIG_DIR/plugins/cache/market/interwatch/1.0.0/scripts"; }

@test "a debugged and committed fix asks for the lesson once, in two lines" {
  debugging
  run stop
  contains "$output" '"additionalContext": "Signals: this work shows investigation, recovery'
  lacks "$output" '"decision"'
  [ "$(grep -o '\\n' <<<"$output" | wc -l)" -eq 1 ]
  later 1000
  person_says "Thanks."
  [ -z "$(stop)" ]
}

@test "tests that go red, then green, then a commit, ask for nothing" {
  tests_fail
  claude_writes app.py "fixed"
  tests_pass
  commits
  [ -z "$(stop)" ]
}

@test "a recovery that spans more than 80 lines and several turns is seen" {
  tests_fail
  for _ in $(seq 45); do claude_ran "cat app.py" "pass"; done
  [ -z "$(stop)" ]
  person_says "Go on."
  claude_writes app.py "fixed"
  tests_pass
  commits
  [ "$(wc -l <"$(transcript)")" -gt 80 ]
  contains "$(stop)" "recovery (\`pytest\`)"
}

@test "two hooks ask in one cycle, the handoff is kept too, and the next Stop ends the turn" {
  repository
  with_interwatch
  debugging
  run stop
  contains "$output" "LESSON:"
  contains "$output" "/interwatch:watch"
  [ -e "$DATA/sessions/one/compound.throttle" ]
  [ -e "$DATA/sessions/one/drift.throttle" ]
  contains "$(cat "$DATA"/handoffs/*/one.json)" "app.py"
  [ -z "$(stop "No lesson." '"stop_hook_active":true')" ]
}

@test "a commit and a closed bead are enough for drift, but not for a lesson" {
  with_interwatch
  commits
  claude_ran "bd close app-12" "Closed app-12"
  run stop
  contains "$output" "/interwatch:watch"
  lacks "$output" "LESSON:"
}

@test "a quiet turn silences no later one" {
  person_says "Hello."
  [ -z "$(stop)" ]
  debugging
  contains "$(stop)" "LESSON:"
}

@test "two sessions at once each get their own request, and a third gets none" {
  SESSION=one debugging
  SESSION=two debugging
  SESSION=three person_says "Hello."
  for name in one two three; do SESSION=$name stop >"$HOME/$name" & done
  wait
  contains "$(cat "$HOME/one")" "LESSON:"
  contains "$(cat "$HOME/two")" "LESSON:"
  [ ! -s "$HOME/three" ]
}

@test "of several processes that see the same evidence, one speaks" {
  debugging
  for copy in 1 2 3 4; do stop >"$HOME/copy$copy" & done
  wait
  [ "$(cat "$HOME"/copy* | wc -l)" -eq 1 ]
}

@test "the throttle holds new evidence back for 300 seconds of the transcript" {
  debugging
  contains "$(stop)" "LESSON:"
  stop "No lesson." '"stop_hook_active":true'
  debugging
  [ -z "$(stop)" ]
  later 300
  person_says "Anything else to do."
  contains "$(stop)" "LESSON:"
}

@test "no hook asks at a bad moment, and the evidence waits for a good one" {
  with_interwatch
  debugging
  [ -z "$(stop Done. '"stop_hook_active":true')" ]
  [ -z "$(stop Done. '"permission_mode":"plan"')" ]
  [ -z "$(stop Done. '"background_tasks":[{"id":"b1","status":"running"}]')" ]
  [ -z "$(stop "Fixed. Shall I push it?")" ]
  [ -z "$(CLAUDE_CODE_SESSION_ATTENDED=0 stop)" ]
  [ -z "$(CLAUDE_CODE_ENTRYPOINT=sdk-cli stop)" ]
  [ "$(stop | grep -o 'Signals: ' | wc -l)" -eq 2 ]
}

@test "an opt-out file silences its own hook only" {
  with_interwatch
  debugging
  mkdir .claude
  touch .claude/signals.no-compound
  run stop
  contains "$output" "/interwatch:watch"
  lacks "$output" "LESSON:"
}

@test "a hook that is off starts no Python" {
  printf '#!/bin/sh\necho started\n' >"$HOME/bin/spy"
  chmod +x "$HOME/bin/spy"
  contains "$(SIGNALS_PYTHON="$HOME/bin/spy" "$ROOT/hooks/stop-heal.sh")" started
  mkdir .claude
  for hook in compound drift handoff heal budget; do
    [ -z "$(SIGNALS_DISABLE=1 SIGNALS_PYTHON="$HOME/bin/spy" "$ROOT/hooks/stop-$hook.sh")" ]
    touch ".claude/signals.no-$hook"
    [ -z "$(SIGNALS_PYTHON="$HOME/bin/spy" "$ROOT/hooks/stop-$hook.sh")" ]
  done
  [ -z "$(SIGNALS_PYTHON="$HOME/bin/spy" "$ROOT/hooks/stop.sh")" ]
}

@test "a check that the session broke gets one reminder" {
  tests_pass
  claude_writes app.py "broken"
  tests_fail
  contains "$(stop)" "\`pytest\` failed after this session's edits"
  tests_fail
  [ -z "$(stop)" ]
}

@test "state is private and outside the repository" {
  repository
  debugging
  stop
  [ -z "$(find "$DATA" -perm -040 -o -perm -004)" ]
  [ "$(git status --porcelain)" = "?? app.py" ]
}

@test "a missing, empty or damaged transcript is no failure" {
  [ -z "$(stop)" ]
  : >"$(transcript)"
  [ -z "$(stop)" ]
  printf '\377\376 not JSON\n[1]\n{"type":"user"}\n' >"$(transcript)"
  debugging
  contains "$(stop)" "LESSON:"
}

@test "the example hook uses the same evidence, with a sentinel of its own" {
  debugging
  contains "$(stop)" "LESSON:"
  example() { payload Stop | "$SIGNALS_PYTHON" "$ROOT/examples/work_signals_hook.py"; }
  contains "$(example)" "Work done: investigation, recovery"
  [ -z "$(example)" ]
  export SESSION=two
  debugging
  signals exclude .
  [ -z "$(example)" ]
  [ ! -e "$DATA/sessions/two" ]
}
