#!/bin/sh
# SessionEnd: hand the transcript to the detached worker.
signals_root=${0%/*}/..
# shellcheck source=lib/common.sh
. "$signals_root/lib/common.sh"
signals_exit_if_off session-end
signals_run_hook session_end
