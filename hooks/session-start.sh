#!/bin/sh
# SessionStart: brief Claude, tell the person what is new, and keep the scan current.
signals_root=${0%/*}/..
# shellcheck source=lib/common.sh
. "$signals_root/lib/common.sh"
signals_exit_if_off session-start
# An install may drop execute bits. Nothing here needs them, but the person's shell does.
[ -x "$signals_root/bin/signals" ] || chmod u+x "$signals_root/bin/signals" 2>/dev/null
signals_run_hook session_start
