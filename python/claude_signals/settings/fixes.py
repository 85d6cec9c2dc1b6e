"""Settings for fix branches and verdicts."""

from claude_signals.settings.setting import Setting

SETTINGS: list[Setting] = []
