#!/bin/sh
# One Stop hook alone: remind Claude, once, of a check that this session broke.
signals_root=${0%/*}/..
# shellcheck source=lib/common.sh
. "$signals_root/lib/common.sh"
signals_exit_if_off heal
signals_run_hook stop heal
