#!/bin/sh
# Stop: run every Stop hook that is on, in one process. The handoff comes first.
signals_root=${0%/*}/..
# shellcheck source=lib/common.sh
. "$signals_root/lib/common.sh"
signals_exit_if_off stop
set --
for hook in handoff heal compound drift; do
  signals_is_opted_out "$hook" || set -- "$@" "$hook"
done
if signals_has_flag budgets && ! signals_is_opted_out budget; then set -- "$@" budget; fi
[ $# -gt 0 ] || exit 0
signals_run_hook stop "$@"
