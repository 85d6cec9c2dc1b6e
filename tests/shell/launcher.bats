#!/usr/bin/env bats
# How the launcher finds Python and its environment. tests/e2e/test_install.py really installs.

load helper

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
  for name in cksum dirname mkdir mv chmod; do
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
  [ -z "$output" ]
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
