#!/bin/sh
# PreToolUse: refuse a command that the person set a guard on, or ask for a check before a commit.
signals_root=${0%/*}/..
# shellcheck source=lib/common.sh
. "$signals_root/lib/common.sh"
signals_exit_if_off guard
signals_has_flag guards && signals_run_hook guard
signals_exit_unless_flag commits
# Few commands commit, and the others should not wait for Python.
payload=$(cat)
case $payload in *git*commit*) printf '%s' "$payload" | signals_run_hook guard ;; esac
