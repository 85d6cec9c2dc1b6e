"""Every setting, in one table. Values travel as a flat dict with dotted keys."""

from __future__ import annotations

from claude_signals.base.settings.setting import (
    DOWN,
    EXPRESSIONS,
    LARGEST,
    NUMBER,
    NUMBERS_BY_NAME,
    POSITIVE,
    RATIO,
    SEVERITY,
    SWITCH,
    TEXT,
    TEXTS,
    UP,
    Setting,
    ValueType,
    one_of,
    whole,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_WEIGHTS = {
    "commit": 1,
    "resolution": 2,
    "investigation": 2,
    "bead-closed": 1,
    "insight": 1,
    "recovery": 2,
    "version-bump": 2,
}

_PROTOCOLS = ValueType(
    "names of protocols, each with `auto_retro` set to true or false",
    dict,
    ValueType("a protocol's switches", dict, SWITCH, name=one_of("auto_retro")),
)

_END_OF_A_TURN = [
    *(
        (f"work.weights.{name}", weight, NUMBER, f"The weight of `{name}` as evidence of work")
        for name, weight in _WEIGHTS.items()
    ),
    ("compound.enabled", True, SWITCH, "Ask Claude for the lesson after work that taught one"),
    ("compound.threshold", 3, NUMBER, "The weight of work at which Claude is asked for a lesson"),
    ("compound.throttle_seconds", 300, NUMBER, "The least time between two requests for a lesson"),
    ("drift.enabled", True, SWITCH, "Tell Claude about docs that its work made stale"),
    ("drift.threshold", 2, NUMBER, "The weight of work at which stale docs are raised"),
    ("drift.throttle_seconds", 600, NUMBER, "The least time between two requests about docs"),
    ("handoff.enabled", True, SWITCH, "Keep a note on unfinished work for the next session"),
    ("handoff.ask", False, SWITCH, "Also ask Claude, once, to write that note in its own words"),
    ("visibility.auto_retro", True, SWITCH, "Write a retrospective for each substantial run"),
    ("protocols", {}, _PROTOCOLS, "The same for one protocol: `{commit: {auto_retro: false}}`"),
    ("visibility.cost_tracking", True, SWITCH, "Split a run's tokens by phase and by subagent"),
    ("memory.auto_codify", True, SWITCH, "Turn a recommendation that recurs into a lesson"),
    ("velocity.budgets", {}, NUMBERS_BY_NAME, "Token budgets by protocol, until calibrated"),
    ("velocity.default_budget", 0, whole(0), "The budget of any other protocol; 0 is none"),
    ("velocity.notice", True, SWITCH, "Tell you, once, when a run passes its budget"),
]


def _louder(key: str) -> int:
    if key.startswith(("protocols", "velocity.", "visibility.")):
        return 0  # They speak only to the person.
    return DOWN if key.endswith((".threshold", ".throttle_seconds")) else UP


_WORD = ValueType("text without spaces", str, pattern=r"\A\S+\Z")


def _shared(key: str, tracker: str) -> list[Setting]:
    mildest = f"The least severity of a pattern that is filed in {tracker}"
    fewest = f"The fewest sessions with a pattern before it is filed in {tracker}"
    return [
        Setting(f"{key}.min_severity", "medium", SEVERITY, mildest, per_project=True),
        Setting(f"{key}.min_frequency", 2, whole(1), fewest, per_project=True),
        Setting(f"{key}.title_prefix", "[signals]", TEXT, f"How titles begin in {tracker}"),
    ]


_BRANCH_PREFIX = ValueType(
    "the start of a branch name: letters, digits, _, - and /",
    str,
    pattern=r"\A(\w[\w-]*/)*(\w[\w-]*)?\Z",
)
_LEVEL = ValueType(
    "one of DEBUG, INFO, WARNING, ERROR",
    str,
    pattern=r"(?i)\A(debug|info|warn|warning|error|critical)\Z",
)
_FACTOR = ValueType("a number, 1 or more", float, ge=1, lt=LARGEST)
_PORT = ValueType("a port from 1 to 65535", int, ge=1, le=65535)

# fmt: off
_ROWS = [
    # Scanning, detection and the digest.
    Setting("tagger.rephrase_threshold", 3, whole(2),
            "Similar prompts within five turns that make a rephrase storm", per_project=True),
    Setting("tagger.rephrase_similarity", 0.6, RATIO,
            "How alike those prompts must be", per_project=True),
    Setting("tagger.tool_failure_cascade_min", 3, whole(2),
            "Failures of one tool in a row that make a cascade", per_project=True),
    Setting("tagger.context_churn_threshold", 2, whole(0),
            "More compactions than this in a session are churn", per_project=True),
    Setting("tagger.abandon_window_seconds", 120, NUMBER,
            "A session that ends this soon after a failure was abandoned", per_project=True),
    Setting("tagger.stall_threshold_seconds", 60, NUMBER,
            "Unexplained silence after a prompt that makes a stall", per_project=True),
    Setting("tagger.retry_loop_min", 3, whole(2),
            "Failures of one command that make a retry loop", per_project=True),
    Setting("tagger.retry_similarity", 0.7, RATIO,
            "How alike those commands must be", per_project=True),
    Setting("analyzer.lookback_days", 7, whole(1),
            "Days that reports cover unless told otherwise"),
    Setting("analyzer.min_session_signals", 0, whole(0),
            "Sessions with fewer signals are left out of patterns", per_project=True),
    Setting("actions.digest.enabled", True, SWITCH,
            "Save each digest as Markdown"),
    Setting("actions.digest.output_dir", "", TEXT,
            "Where digests are saved; empty means history/signals/digests"),
    Setting("scope_rules.pai_paths", ["~/.claude"], TEXTS,
            "Folders of your personal Claude Code set-up; their sessions get the scope `pai`"),
    Setting("scope_rules.ignore_paths", ["node_modules", ".git", "dist", "build"], TEXTS,
            "Folder names, globs or absolute paths whose sessions and files are left out"),
    Setting("redaction.patterns", [], EXPRESSIONS,
            "Your own secrets to mask, beside the built-in rules"),

    # For lessons and their delivery.
    Setting("memory.enabled", True, SWITCH,
            "Make lessons and tell them to Claude", per_project=True, louder=UP),
    Setting("memory.token_budget", 8000, whole(0),
            "The most tokens that a briefing may take", per_project=True, louder=UP),
    Setting("memory.self_heal", True, SWITCH,
            "Tell Claude of a failed check, and again before the turn ends",
            per_project=True, louder=UP),
    Setting("memory.heal_tries", 0, whole(0),
            "Hold the turn until a broken check passes, up to so many times; 0 only reminds once",
            per_project=True, louder=UP),

    *(Setting(*row, per_project=True, louder=_louder(row[0])) for row in _END_OF_A_TURN),

    Setting("analyzer.enabled", True, SWITCH,
            "Ask Ollama for causes, fixes and a summary"),
    Setting("analyzer.model", "llama3.2", _WORD,
            "The Ollama model to ask"),
    Setting("analyzer.ollama_url", "http://localhost:11434", _WORD,
            "The Ollama server; unless this is set, OLLAMA_HOST is used if it names this machine"),
    Setting("analyzer.allow_cloud", False, SWITCH,
            "Let a cloud model be asked, though evidence then leaves the Ollama server"),
    Setting("analyzer.patterns_per_scope", 3, whole(1),
            "How many of each scope's top patterns the model is asked about"),
    Setting("analyzer.time_budget_seconds", 300, NUMBER,
            "The longest that the daily run spends on analysis"),
    Setting("analyzer.interactive_budget_seconds", 10, NUMBER,
            "The longest that `signals digest` spends on analysis;"
            " with 0 it shows only saved answers"),
    Setting("analyzer.retry_seconds", 1, NUMBER,
            "The daily run's wait before its second try; it waits twice that before the third"),
    Setting("actions.archive.after_days", 90, whole(1),
            "Daily JSON Lines files older than this move to history/signals/archive"),

    Setting(
        "actions.beads.enabled",
        True,
        SWITCH,
        "In the daily run, file tickets in the projects that use Beads",
        per_project=True,
    ),
    *_shared("actions.beads", "Beads"),
    Setting(
        "actions.github.enabled",
        False,
        SWITCH,
        "In the daily run, file GitHub issues in the repositories that you can push to",
    ),
    Setting("actions.github.projects", [], TEXTS, "If not empty, only under these folders"),
    *_shared("actions.github", "GitHub"),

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
            "A fix branch is named this and its first pattern's id"),
    Setting("actions.autofix.branch_ttl_days", 14, NUMBER,
            "Days after which the daily run deletes an unmerged fix branch"),

    Setting("recovery.auto_resume", False, SWITCH,
            "Resume an interactive session after a temporary API error, with no monitor running"),
    Setting("recovery.max_retries", 3, whole(0),
            "Attempts at one stall before Signals gives up and notifies"),
    Setting("recovery.retry_delay", 30, NUMBER,
            "Seconds before the first attempt after an API error"),
    Setting("recovery.retry_backoff", 2.0, _FACTOR,
            "Each further attempt waits this many times longer"),
    Setting("recovery.max_unattended", 8, whole(0),
            "Resumes and compactions of one session before you must type again"),
    Setting("recovery.stagger", 5, NUMBER,
            "Least seconds between the resumes of different sessions"),
    Setting("recovery.compact_timeout", 30, POSITIVE,
            "Seconds that an idle session is given to show that it compacted"),
    Setting("monitoring.idle_timeout", 30, NUMBER,
            "Seconds of idleness before a session with tasks left is nudged"),
    Setting("monitoring.input_timeout", 5, NUMBER,
            "Seconds that a question or permission prompt waits before you are notified"),
    Setting("monitoring.context_pressure_timeout", 10, NUMBER,
            "Seconds that a session stands with a full context before it is compacted"),
    Setting("monitoring.task_check_interval", 30, NUMBER,
            "Seconds between readings of the task lists"),
    Setting("monitoring.completion_cooldown", 60, NUMBER,
            "Seconds that all tasks must stay done before the monitor exits"),
    Setting("monitoring.terminal_log", "", TEXT,
            "A raw terminal log to follow; empty means the expect bridge's, if `tcp` is set"),
    Setting("logging.level", "INFO", _LEVEL,
            "The least important messages that the monitor logs"),
    Setting("logging.file", "", TEXT,
            "The monitor's log; empty means signals/logs/monitor.log"),
    Setting("logging.console", True, SWITCH,
            "A monitor in the foreground also prints its log"),
    Setting("logging.max_size_mb", 100, POSITIVE,
            "The size at which the monitor's log is rotated"),
    Setting("notifications.desktop", True, SWITCH,
            "Show notifications on the desktop"),
    Setting("notifications.log_actions", True, SWITCH,
            "Log each recovery action"),
    Setting("tcp.host", "localhost", TEXT,
            "Where an expect bridge listens. It is used only if this or `tcp.port` is set"),
    Setting("tcp.port", 9999, _PORT,
            "The expect bridge's port"),
    Setting("tcp.connection_timeout", 5, POSITIVE,
            "Seconds to wait for the expect bridge to accept a connection"),
]
# fmt: on

SETTINGS = {setting.key: setting for setting in _ROWS}


def defaults() -> dict[str, Any]:
    return {key: setting.default for key, setting in SETTINGS.items()}
