#!/bin/sh
# One Stop hook alone: ask Claude for the lesson after work that taught one.
signals_root=${0%/*}/..
# shellcheck source=lib/common.sh
. "$signals_root/lib/common.sh"
signals_exit_if_off compound
signals_run_hook stop compound
