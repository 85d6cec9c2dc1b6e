"""Settings for recovery. A project can set none: they spend tokens, or name a host or a path."""

from claude_signals.base.settings.setting import (
    NUMBER,
    POSITIVE,
    SWITCH,
    TEXT,
    Kind,
    Setting,
    whole,
)

_LEVELS = ("DEBUG", "INFO", "WARN", "WARNING", "ERROR", "CRITICAL")
_LEVEL = Kind("one of DEBUG, INFO, WARNING, ERROR", lambda value: str(value).upper() in _LEVELS)
_FACTOR = Kind("a number, 1 or more", lambda value: NUMBER.accepts(value) and value >= 1)
_PORT = Kind("a port from 1 to 65535", lambda value: whole(1).accepts(value) and value < 65536)

# fmt: off
SETTINGS = [
    Setting("recovery.auto_resume", False, SWITCH,
            "Resume an interactive session after a passing API error, with no monitor running"),
    Setting("recovery.max_retries", 3, whole(0),
            "Attempts at one stall before Signals gives up and notifies"),
    Setting("recovery.retry_delay", 30, NUMBER,
            "Seconds before the first attempt after an API error"),
    Setting("recovery.retry_backoff", 2.0, _FACTOR,
            "Each further attempt waits this many times longer"),
    Setting("recovery.max_unattended", 8, whole(0),
            "Resumes and compactions of one session before the person must type again"),
    Setting("recovery.stagger", 5, NUMBER,
            "Least seconds between the resumes of different sessions"),
    Setting("recovery.compact_timeout", 30, POSITIVE,
            "Seconds that an idle session is given to show that it compacted"),
    Setting("monitoring.idle_timeout", 30, NUMBER,
            "Seconds of idleness before a session with tasks left is nudged"),
    Setting("monitoring.input_timeout", 5, NUMBER,
            "Seconds that a question or permission prompt waits before the person is notified"),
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
