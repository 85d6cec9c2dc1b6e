#!/usr/bin/env bats

load recovery

@test "it is silent until auto_resume is on" {
  run stop_failure dash
  [ "$status" -eq 0 ]
  [ -z "$output" ]
}

@test "the exit code that wakes the session gets through dash and bash" {
  turn_auto_resume_on
  for shell in dash bash; do
    run stop_failure "$shell"
    [ "$status" -eq 2 ]
    [[ $output == "[signals] "* ]]
  done
}

@test "SIGNALS_DISABLE turns it off" {
  turn_auto_resume_on
  SIGNALS_DISABLE=1 run stop_failure dash
  [ "$status" -eq 0 ]
}

@test "a project can opt out" {
  turn_auto_resume_on
  touch "$CLAUDE_PROJECT_DIR/.claude/signals.no-recovery"
  run stop_failure dash
  [ "$status" -eq 0 ]
}

@test "its own failure never wakes the session" {
  turn_auto_resume_on
  run stop_failure dash "not JSON"
  [ "$status" -eq 0 ]
  [ -z "$output" ]
  grep -q "hook stop_failure" "$CLAUDE_CONFIG_DIR/signals/logs/errors.jsonl"
}
