#!/bin/sh
# SubagentStart: brief the subagent.
signals_root=${0%/*}/..
# shellcheck source=lib/common.sh
. "$signals_root/lib/common.sh"
signals_exit_if_off subagent-start
signals_exit_unless_flag briefing
signals_run_hook subagent_start
