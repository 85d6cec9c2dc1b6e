"""Settings for lessons and their delivery."""

from claude_signals.settings.setting import Setting

SETTINGS: list[Setting] = []
