"""Settings for analysis, tickets and the daily run."""

from claude_signals.settings.setting import Setting

SETTINGS: list[Setting] = []
