#!/bin/sh
# SessionStart: brief Claude, tell the person what is new, and keep the scan current.
signals_root=${0%/*}/..
# shellcheck source=lib/common.sh
. "$signals_root/lib/common.sh"
signals_exit_if_off session-start
signals_run_hook session_start
