#!/bin/sh
# UserPromptExpansion: answer a slash command, with no model call. This hook is the CLI.
signals_root=${0%/*}/..
# shellcheck source=lib/common.sh
. "$signals_root/lib/common.sh"
signals_exit_if_off slash
{ problem=$(/bin/sh "$signals_root/bin/signals" slash --hook 2>&1 >&3 3>&-) && exit 0; } 3>&1

# The CLI did not start, or died. Left unanswered, the command would run again and cost a turn.
problem=$(printf '%s\n' "${problem:-signals: the command was killed.}" |
  LC_ALL=C sed -e '$!d' -e 's/[[:cntrl:]]/ /g' -e 's/[\\"]/\\&/g')
printf '{"decision": "block", "reason": "%s"}\n' "$problem"
