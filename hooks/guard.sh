#!/bin/sh
# PreToolUse: refuse a command that the person set a guard on.
signals_root=${0%/*}/..
# shellcheck source=lib/common.sh
. "$signals_root/lib/common.sh"
signals_exit_if_off guard
signals_exit_unless_flag guards
signals_run_hook guard
