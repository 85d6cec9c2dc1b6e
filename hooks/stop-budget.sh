#!/bin/sh
# One Stop hook alone: tell the person, once, when a run passes its token budget.
signals_root=${0%/*}/..
# shellcheck source=lib/common.sh
. "$signals_root/lib/common.sh"
signals_exit_if_off budget
signals_exit_unless_flag budgets
signals_run_hook stop budget
