"""Settings for the Stop hooks, retrospectives and velocity."""

from claude_signals.settings.setting import Setting

SETTINGS: list[Setting] = []
