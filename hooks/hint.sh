#!/bin/sh
# PostToolUse and PostToolUseFailure: give a known remedy, and point out a failed check.
signals_root=${0%/*}/..
# shellcheck source=lib/common.sh
. "$signals_root/lib/common.sh"
signals_exit_if_off hint
[ -e "$signals_data/snapshots/flags/memory-off" ] && exit 0
signals_run_hook hint
