# shellcheck shell=bash
# A scratch home for the StopFailure shim, with an overload error ready to be reported.

setup() {
  root=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
  export HOME="$BATS_TEST_TMPDIR/a home"
  export CLAUDE_CONFIG_DIR="$HOME/.claude" CLAUDE_PROJECT_DIR="$HOME/project"
  export SIGNALS_PYTHON="$SIGNALS_ENVIRONMENT/bin/python"
  mkdir -p "$CLAUDE_CONFIG_DIR/signals" "$CLAUDE_PROJECT_DIR/.claude"
  echo '{"type": "assistant", "uuid": "a", "isApiErrorMessage": true, "message": {}}' \
    >"$HOME/transcript.jsonl"
}

turn_auto_resume_on() {
  echo 'recovery: {auto_resume: true, retry_delay: 0}' >"$CLAUDE_CONFIG_DIR/signals/config.yaml"
  PYTHONPATH="$root/python" "$SIGNALS_PYTHON" -c \
    'from claude_signals.base.settings import config; config.publish(config.load())'
}

# Usage: stop_failure SHELL [PAYLOAD]
stop_failure() {
  local overload="{\"session_id\": \"s\", \"error\": \"server_error\",
    \"transcript_path\": \"$HOME/transcript.jsonl\", \"cwd\": \"$CLAUDE_PROJECT_DIR\"}"
  "$1" "$root/hooks/stop-failure.sh" <<<"${2:-$overload}"
}
