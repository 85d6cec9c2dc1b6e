"""Make a model's words fit to show. Small models invent files, and repeat what they were fed."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import Any

from claude_signals.base import paths
from claude_signals.base.redaction import redact
from claude_signals.base.text import one_line
from claude_signals.patterns.pattern import Pattern
from claude_signals.reports.questions import MOST_FILES, Question
from claude_signals.services.ollama import Unusable

_LONGEST = 500
_UNKNOWN_FILE = "(unknown file)"
_WORD = r"(?<![\w~./@+-])[\w~./@+-]*\w"
_FILE_ENDING = (
    r"[\w-]\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|php|cs|cpp|c|h|sh|sql|css|html|md|rst|txt"
    r"|json|ya?ml|toml|ini|cfg|conf|xml|lock|env)$"
)
_PRODUCT_NAME = r"[A-Z][a-z]+\.js"  # Node.js, Vue.js


def accepted(reply: dict[str, Any], question: Question) -> dict[str, Any]:
    """Only the fields that were asked for, as short lines without secrets."""
    answer: dict[str, Any] = {}
    for name, shape in question.schema["properties"].items():
        value = reply.get(name)
        if shape["type"] == "string":
            answer[name] = _line(value)
        else:
            answer[name] = [_line(item) for item in value[:20]] if isinstance(value, list) else []
    if not all(answer[name] for name in question.needs):
        raise Unusable("it was not the JSON that was asked for")
    return answer


def _line(value: object) -> str:
    return one_line(redact(value[: _LONGEST * 8]), _LONGEST) if isinstance(value, str) else ""


def vetted(words: str, prompt: str, folders: Sequence[str]) -> str:
    """The words, naming no file but those that exist and those that the evidence names."""

    def checked(match: re.Match[str]) -> str:
        name = match[0]
        is_file = re.search(_FILE_ENDING, name) and not re.fullmatch(_PRODUCT_NAME, name)
        if not is_file or name in prompt or any(_holds(folder, name) for folder in folders):
            return name
        return _UNKNOWN_FILE

    return re.sub(_WORD, checked, words)


def real_files(names: list[str], pattern: Pattern) -> list[str]:
    """Those that are in the pattern's project, or that it cites as a cause."""
    cited = {cause.path for cause in pattern.causes}
    found = []
    for name in names:
        name = re.sub(r":\d+$", "", name)
        path = os.path.normpath(os.path.join(pattern.project, name))
        if _holds(pattern.project, path):
            found.append(os.path.relpath(path, pattern.project))
        elif name in cited and os.path.isfile(path):
            found.append(name)
    return list(dict.fromkeys(found))[:MOST_FILES]


def _holds(folder: str, name: str) -> bool:
    path = os.path.realpath(os.path.join(folder, name))
    return os.path.isfile(path) and paths.is_within(path, os.path.realpath(folder))
