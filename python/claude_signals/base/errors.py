"""The one expected failure, and the log of errors that nobody was there to see."""

from __future__ import annotations

import os
import time

from claude_signals.base import files, paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LOG_LIMIT = 512 * 1024


class SignalsError(Exception):
    """An expected failure. Its message is one line that names the cause and the remedy."""


def error_log() -> str:
    return paths.data_dir("logs", "errors.jsonl")


def log_error(source: str, error: BaseException) -> None:
    """Keep an error for `signals doctor`. Never raises."""
    import traceback

    from claude_signals.base.redaction import redact

    expected = isinstance(error, SignalsError)
    trace = "" if expected else "".join(traceback.format_tb(error.__traceback__))
    message = str(error) if expected else f"{type(error).__name__}: {error}"
    entry = {
        "time": time.time(),
        "source": source,
        "message": redact(message[:2000]),
        "traceback": trace[-4000:],
    }
    try:
        if os.path.exists(error_log()) and os.path.getsize(error_log()) > _LOG_LIMIT:
            os.replace(error_log(), error_log() + ".1")
        files.append_json(error_log(), entry)
    except OSError:
        pass


def logged_errors() -> list[dict[str, Any]]:
    return files.read_json_lines(error_log() + ".1") + files.read_json_lines(error_log())


def clear_log() -> None:
    for path in (error_log(), error_log() + ".1"):
        files.remove(path)
