"""Settings for analysis and the daily run."""

from claude_signals.base.settings.setting import NUMBER, SWITCH, Kind, Setting, whole

_WORD = Kind(
    "text without spaces", lambda value: isinstance(value, str) and value.split() == [value]
)

# fmt: off
SETTINGS = [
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
            "The longest that `signals digest` does; with 0 it shows only saved answers"),
    Setting("analyzer.retry_seconds", 1, NUMBER,
            "The daily run's wait before its second try; it waits twice that before the third"),
    Setting("actions.archive.after_days", 90, whole(1),
            "Daily JSON Lines files older than this move to history/signals/archive"),
]
