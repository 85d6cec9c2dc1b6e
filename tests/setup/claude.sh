#!/usr/bin/env bash
# Claude Code from npm, and what isolates it.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
. "$(dirname "$0")/lib.sh"

debian_packages git iproute2 util-linux
[[ -e $SIGNALS_TEST_TOOLS/claude/node_modules/.bin/claude ]] ||
  npm install --silent --prefix "$SIGNALS_TEST_TOOLS/claude" @anthropic-ai/claude-code@2.1.358
