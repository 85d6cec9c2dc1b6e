#!/usr/bin/env bash
# Claude Code from npm, and what isolates it.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
. "$(dirname "$0")/lib.sh"

# Usage: claude_code FOLDER VERSION
claude_code() {
  [[ -e $SIGNALS_TEST_TOOLS/$1/node_modules/.bin/claude ]] ||
    npm install --silent --prefix "$SIGNALS_TEST_TOOLS/$1" "@anthropic-ai/claude-code@$2"
}

debian_packages git iproute2 util-linux bubblewrap socat # The last two are its sandbox.
claude_code claude 2.1.358
# The last with no hook for slash commands. It also takes no context from a Stop hook.
claude_code claude-old 2.1.114
