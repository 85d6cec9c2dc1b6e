# shellcheck shell=bash
# For bats files: a scratch home, transcripts, and the hooks as hooks/*.json register them.
#
#   load helper
#   setup() { scratch_home; }
#   teardown() { wait_for_worker; }

ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)

# The space and the quote in its path are on purpose.
scratch_home() {
  local name
  for name in $(compgen -e); do
    case $name in AI_AGENT | CLAUDE* | ANTHROPIC* | XDG_* | INTERWATCH_* | OLLAMA_*) unset "$name" ;; esac
  done
  export HOME="$BATS_TEST_TMPDIR/it's home"
  export CLAUDE_CONFIG_DIR="$HOME/.claude" CLAUDE_PROJECT_DIR="$HOME/project"
  export CLAUDE_PLUGIN_ROOT="$ROOT" PATH="$HOME/bin:/usr/bin:/bin"
  export SIGNALS_PYTHON="${SIGNALS_ENVIRONMENT:?run this through tests/run}/bin/python"
  export GIT_CONFIG_NOSYSTEM=1 GIT_AUTHOR_NAME=Test GIT_COMMITTER_NAME=Test
  export GIT_AUTHOR_EMAIL=test@example.invalid GIT_COMMITTER_EMAIL=test@example.invalid
  DATA=$CLAUDE_CONFIG_DIR/signals
  SESSION=one
  RECORDS=0
  NOW=$(date +%s)
  mkdir -p "$CLAUDE_CONFIG_DIR/projects/project" "$CLAUDE_PROJECT_DIR" "$HOME/bin"
  # Without this, a digest would look for Ollama at its usual port.
  (umask 077 && mkdir -p "$DATA" && echo '{"analyzer": {"enabled": false}}' >"$DATA/config.json")
  cd "$CLAUDE_PROJECT_DIR" || return
}

signals() { "$ROOT/bin/signals" "$@"; }

# Makes the project a git repository, with its files so far as the first commit.
repository() {
  git init -q -b main && git add -A && git commit -q --allow-empty -m Start
}

# A hook may have started the worker, which must not outlive the scratch home.
wait_for_worker() {
  [[ -d $DATA/queue ]] || return 0
  PYTHONPATH="$ROOT/python:$ROOT/tests" "$SIGNALS_PYTHON" -c \
    'import os; from support.home import Home; Home(os.environ["HOME"]).wait_for_worker()'
}

# Unlike `[[ ]]` and `!`, these fail a test on every bash, and say why.
contains() {
  case $1 in *"$2"*) ;; *) printf 'expected: %s\nin: %s\n' "$2" "$1" >&2 && return 1 ;; esac
}

lacks() {
  case $1 in *"$2"*) printf 'unexpected: %s\nin: %s\n' "$2" "$1" >&2 && return 1 ;; esac
}

no_hook_failed() {
  [[ ! -e $DATA/logs/errors.jsonl ]] || { cat "$DATA/logs/errors.jsonl" >&2 && return 1; }
}

# --- The transcript of $SESSION. Each record is a second later than the last.

# Sets $QUOTED to $1 as a JSON string.
quote() {
  QUOTED=${1//\\/\\\\}
  QUOTED=${QUOTED//\"/\\\"}
  QUOTED=\"${QUOTED//$'\n'/\\n}\"
}

transcript() { printf '%s' "$CLAUDE_CONFIG_DIR/projects/project/$SESSION.jsonl"; }

# record TYPE CONTENT_JSON
record() {
  RECORDS=$((RECORDS + 1)) NOW=$((NOW + 1))
  quote "$CLAUDE_PROJECT_DIR"
  printf '{"type":"%s","uuid":"%s","timestamp":%s,"cwd":%s,"message":{"content":%s}}\n' \
    "$1" "$SESSION-$RECORDS" "$NOW" "$QUOTED" "$2" \
    >>"$CLAUDE_CONFIG_DIR/projects/project/$SESSION.jsonl"
}

later() { NOW=$((NOW + $1)); }

person_says() { quote "$1" && record user "$QUOTED"; }

claude_says() { quote "$1" && record assistant "[{\"type\":\"text\",\"text\":$QUOTED}]"; }

# tool_call NAME INPUT_JSON OUTPUT [IS_ERROR]
tool_call() {
  local id=\"call-$RECORDS\"
  record assistant "[{\"type\":\"tool_use\",\"id\":$id,\"name\":\"$1\",\"input\":$2}]"
  quote "$3"
  record user \
    "[{\"type\":\"tool_result\",\"tool_use_id\":$id,\"content\":$QUOTED,\"is_error\":${4:-false}}]"
}

# claude_ran COMMAND OUTPUT [IS_ERROR]: only the record of it.
claude_ran() { quote "$1" && tool_call Bash "{\"command\":$QUOTED}" "$2" "${3:-false}"; }

# claude_runs COMMAND: really runs it.
claude_runs() { claude_ran "$1" "$(sh -ec "$1" 2>&1)"; }

# claude_writes FILE TEXT: really writes it.
claude_writes() {
  printf '%s\n' "$2" >"$1"
  quote "$CLAUDE_PROJECT_DIR/$1"
  tool_call Write "{\"file_path\":$QUOTED}" "File written."
}

# --- Hooks

# payload EVENT [MORE_JSON_FIELDS]
payload() {
  local path
  quote "$(transcript)" && path=$QUOTED
  quote "$CLAUDE_PROJECT_DIR"
  printf '{"hook_event_name":"%s","session_id":"%s","transcript_path":%s,"cwd":%s%s}' \
    "$1" "$SESSION" "$path" "$QUOTED" "${2:+,$2}"
}

registered_commands() {
  "$SIGNALS_PYTHON" -I -S -c 'import json, sys
for path in sys.argv[2:]:
    for group in json.load(open(path))["hooks"].get(sys.argv[1], []):
        for hook in group["hooks"]: print(hook["command"])' "$1" "$ROOT"/hooks/*.json
}

# fire EVENT [MORE_JSON_FIELDS]: runs the event's commands in parallel, as Claude Code does, and
# prints each reply on a line.
fire() {
  local command folder pid pids=() input
  folder=$(mktemp -d "$BATS_TEST_TMPDIR/replies.XXXXXX")
  input=$(payload "$@")
  while IFS= read -r command; do
    sh -c "$command" <<<"$input" >"$folder/${#pids[@]}" 2>&1 3>&- &
    pids+=($!)
  done < <(registered_commands "$1")
  for pid in "${pids[@]}"; do wait "$pid" || echo "a hook exited with $?"; done
  awk NF "$folder"/*
}

# stop [LAST_MESSAGE] [MORE_JSON_FIELDS]
stop() {
  quote "${1:-Done.}"
  fire Stop "\"last_assistant_message\":$QUOTED${2:+,$2}"
}
