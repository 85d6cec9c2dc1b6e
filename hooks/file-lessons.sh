#!/bin/sh
# PostToolUse: tell the lessons that name the file.
signals_root=${0%/*}/..
# shellcheck source=lib/common.sh
. "$signals_root/lib/common.sh"
signals_exit_if_off file-lessons
signals_exit_unless_flag files
signals_run_hook file_lessons
