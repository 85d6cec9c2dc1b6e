#!/bin/sh
# One Stop hook alone: keep a note on unfinished work for the next session.
signals_root=${0%/*}/..
# shellcheck source=lib/common.sh
. "$signals_root/lib/common.sh"
signals_exit_if_off handoff
signals_run_hook stop handoff
