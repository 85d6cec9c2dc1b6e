#!/usr/bin/env bats
# How the launcher finds Python and its environment. tests/e2e/test_install.py really installs.

load helper
bats_require_minimum_version 1.5.0

setup() {
  scratch_home
  READY_MADE=$SIGNALS_ENVIRONMENT
  unset SIGNALS_ENVIRONMENT
  # This uv lends the tests' own environment, and counts its builds.
  program uv "[ \$1 = venv ] || exit 0
    for environment; do :; done
    echo built >>\"\$HOME/builds\"
    mkdir -p \"\$environment/bin\"
    printf '#!/bin/sh\nexec \"%s\" \"\$@\"\n' '$READY_MADE/bin/python' >\"\$environment/bin/python\"
    chmod +x \"\$environment/bin/python\""
}

program() {
  printf '#!/bin/sh\n%s\n' "$2" >"$HOME/bin/$1"
  chmod +x "$HOME/bin/$1"
}

builds() { grep -c built "$HOME/builds"; }

# Runs the command with nothing on PATH but $HOME/bin and what the launcher needs.
with_bare_path() {
  local name
  for name in cksum dirname mkdir mv chmod sed; do
    [[ -e $HOME/bin/$name ]] || ln -s "$(command -v "$name")" "$HOME/bin/"
  done
  env -u SIGNALS_PYTHON PATH="$HOME/bin" "$@"
}

@test "the environment is built once, and again when its Python is gone" {
  signals --version
  signals --version
  [ "$(builds)" = 1 ]
  rm "$HOME"/.cache/claude-signals/env-*/bin/python
  [[ $(signals --version) == "signals "* ]]
  [ "$(builds)" = 2 ]
}

@test "it runs through a chain of relative links" {
  ln -s "$ROOT/bin/signals" "$HOME/first"
  ln -s ../first "$HOME/bin/second"
  [[ $(second --version) == "signals "* ]]
}

@test "nothing in the project shadows an import" {
  echo 'raise SystemExit(7)' | tee json.py >click.py
  PYTHONPATH=. signals --version
}

@test "a Python that is too old is passed over" {
  program python3 'exit 0'
  ln -s "$SIGNALS_PYTHON" "$HOME/bin/python3.9"
  with_bare_path "$ROOT/bin/signals" --version
}

@test "with no Python that will do, a command says so and a hook or slash command carries on" {
  program python3 'exit 0'
  run with_bare_path "$ROOT/bin/signals" digest
  [ "$status" = 1 ]
  [ "${#lines[@]}" = 1 ]
  [[ $output == *"Python 3.9 or newer is needed"* ]]
  run with_bare_path "$ROOT/bin/signals" slash digest
  [ "$status" = 0 ]
  [[ $output == *"Python 3.9 or newer is needed"* ]]
  run with_bare_path "$ROOT/hooks/session-start.sh" </dev/null
  [ "$status" = 0 ]
  [[ $output == '{"systemMessage": "Signals is off: Python 3.9 or newer is needed'* ]]
}

@test "a remembered Python that has gone is looked for again" {
  mkdir -p "$HOME/.cache/claude-signals"
  echo /gone/python3 >"$HOME/.cache/claude-signals/python"
  ln -s "$SIGNALS_PYTHON" "$HOME/bin/python3"
  with_bare_path "$ROOT/bin/signals" --version
  [ -x "$(cat "$HOME/.cache/claude-signals/python")" ]
}

@test "the pins name exact versions and no registry" {
  run grep -hvE '^(#|[a-z0-9-]+==[0-9a-z.]+( ; [^/]*)?$)' "$ROOT/requirements.txt"
  [ -z "$output" ]
}

@test "the manifest and the package have one version" {
  grep -F "\"version\": \"$(signals --version | cut -d' ' -f2)\"" "$ROOT/plugin.json"
}

@test "Apple's stub is never run, and the person hears once what is missing" {
  program python3 ": >\"\$HOME/dialog\"; exit 1"
  program xcode-select 'exit 2'
  starts() { with_bare_path "$@" "$ROOT/hooks/session-start.sh" </dev/null; }
  [ -z "$(starts CLAUDE_CODE_ENTRYPOINT=sdk-cli)" ]
  contains "$(starts | "$SIGNALS_PYTHON" -I -m json.tool)" "xcode-select --install"
  [ -z "$(starts)" ]
  [ -z "$(with_bare_path "$ROOT/hooks/stop.sh" </dev/null)" ]
  run with_bare_path "$ROOT/hooks/slash.sh" </dev/null
  contains "$output" '{"decision": "block", "reason": "signals: Python 3.9 or newer is needed, and'
  [ ! -e "$HOME/dialog" ]
}

@test "a Mac's Python is used if it has the tools, and another one if not" {
  program xcode-select 'exit 2'
  mkdir "$HOME/brew"
  ln -s "$SIGNALS_PYTHON" "$HOME/brew/python3.12"
  ln -s "$SIGNALS_PYTHON" "$HOME/bin/python3"
  run ! with_bare_path "$ROOT/bin/signals" --version
  with_bare_path PATH="$HOME/bin:$HOME/brew" "$ROOT/bin/signals" --version
  rm -r "$HOME/.cache"
  program xcode-select 'echo /Library/Developer/CommandLineTools'
  with_bare_path "$ROOT/bin/signals" --version
}

@test "new pins remove the old environments, but not one in use or another install's" {
  cache=$HOME/.cache/claude-signals
  mkdir -p "$cache"/env-{1,2,3,4}/bin "$cache/env-5.downloads" "$HOME/clone"
  touch "$cache/env-1/ready" "$cache/env-1.lock"
  printf %s "$ROOT" >"$cache/env-2/ready"
  printf %s "$HOME/clone" >"$cache/env-3/ready"
  (exec -a "$cache/env-4/bin/python" sleep 60 3>&-) &
  signals --version
  kill $!
  [ "$(cd "$cache" && echo env-? env-?.*)" = "env-3 env-4 env-?.*" ]
}

@test "an install that fails is told at the next start, unless it has worked since" {
  mv "$HOME/bin/uv" "$HOME/uv"
  program uv 'echo "No space left on device"; exit 1'
  export PIP_NO_INDEX=1
  run ! signals --version
  contains "$(cat "$DATA"/announcements/waiting/*)" "Signals is not running yet: could not install"
  mv "$HOME/uv" "$HOME/bin/uv"
  signals --version
  [ -z "$(ls "$DATA/announcements/waiting")" ]
}
