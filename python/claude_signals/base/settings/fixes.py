"""Settings for fix branches."""

import re

from claude_signals.base.settings.setting import (
    NUMBER,
    POSITIVE,
    SEVERITY,
    SWITCH,
    TEXT,
    TEXTS,
    Kind,
    Setting,
    whole,
)

_BRANCH_PREFIX = Kind(
    "the start of a branch name: letters, digits, _, - and /",
    lambda value: TEXT.accepts(value) and bool(re.fullmatch(r"(\w[\w-]*/)*(\w[\w-]*)?", value)),
)

# fmt: off
SETTINGS = [
    Setting("actions.autofix.enabled", False, SWITCH,
            "Let the daily run spend your allowance on fixes"),
    Setting("actions.autofix.min_severity", "high", SEVERITY,
            "Least severity of a pattern that is fixed unattended"),
    Setting("actions.autofix.min_frequency", 3, whole(1),
            "Fewest sessions of a pattern that is fixed unattended"),
    Setting("actions.autofix.max_per_day", 2, whole(0),
            "Most unattended fixes in a day"),
    Setting("actions.autofix.max_turns", 25, whole(1),
            "Most turns that one fix may take"),
    Setting("actions.autofix.max_budget_usd", 1.0, POSITIVE,
            "Dollars at which one fix is stopped; its last call may go over"),
    Setting("actions.autofix.timeout_seconds", 600, POSITIVE,
            "Longest that one fix may run"),
    Setting("actions.autofix.allowed_tools", ["Read", "Edit", "Write", "Grep", "Glob"], TEXTS,
            "Tools that a fix may use; with Bash it can reach beyond its worktree"),
    Setting("actions.autofix.branch_prefix", "signals/fix-", _BRANCH_PREFIX,
            "A fix branch is named this and the pattern's id"),
    Setting("actions.autofix.branch_ttl_days", 14, NUMBER,
            "Days after which the daily run deletes an unmerged fix branch"),
]
