#!/bin/sh
# One Stop hook alone: tell Claude about docs that this session's work made stale.
signals_root=${0%/*}/..
# shellcheck source=lib/common.sh
. "$signals_root/lib/common.sh"
signals_exit_if_off drift
signals_run_hook stop drift
