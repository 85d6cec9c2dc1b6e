"""Settings for recovery."""

from claude_signals.settings.setting import Setting

SETTINGS: list[Setting] = []
