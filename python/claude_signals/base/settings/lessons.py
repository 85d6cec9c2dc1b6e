"""Settings for lessons and their delivery."""

from claude_signals.base.settings.setting import SWITCH, UP, Setting, whole

# fmt: off
SETTINGS = [
    Setting("memory.enabled", True, SWITCH,
            "Make lessons and tell them to Claude", per_project=True, louder=UP),
    Setting("memory.token_budget", 8000, whole(0),
            "The most tokens that a briefing may take", per_project=True, louder=UP),
    Setting("memory.self_heal", True, SWITCH,
            "Tell Claude of a failed check, and again before the turn ends",
            per_project=True, louder=UP),
]
