#!/bin/sh
# StopFailure: wait out a passing API error, then wake the session by exiting 2.
signals_root=${0%/*}/..
# shellcheck source=lib/common.sh
. "$signals_root/lib/common.sh"
signals_exit_if_off recovery
signals_run_hook stop_failure
