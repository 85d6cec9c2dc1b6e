"""Which names may be repeated to Claude. Whoever names a test or a file chooses its words."""

from __future__ import annotations

import re

from claude_signals.base.text import CODE_SPAN, code_span

_MOST_WORDS = 8
_MOST_WORDS_IN_A_PART = 4
_LONGEST = 120
_WORD = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_A-Za-z]{1,2}"
_NAME = r"[\w@~./+-]+(?:::\w+)*(?:\[[\w.-]{1,20}\])?"
_KNOWN_CAPITALS = frozenset((
    "AGENTS", "CHANGELOG", "CLAUDE", "CONTRIBUTING", "DELETE", "GOPATH", "HEAD", "HOME", "HTML",
    "HTTP", "JSON", "LICENSE", "PATCH", "PATH", "POST", "README", "YAML",
))  # fmt: skip


def is_plain_name(text: str) -> bool:
    """Whether it is a path or a test's id with too few words to make a sentence."""
    return bool(re.fullmatch(_NAME, text[: _LONGEST + 1])) and not is_wordy(text)


def is_wordy(text: str) -> bool:
    """Whether a word of a command could be read as a sentence, or shouts."""
    if len(text) > _LONGEST:
        return True
    value = re.sub(r"^\w+=|\$\{?\w+", "", text)  # Variables are written in capitals.
    value = re.sub(r"^/(?:Users|home)/[^/]+", "", value)
    parts = [re.findall(_WORD, part) for part in re.split(r"/|::|,|\.(?=\w{1,5}$)", value)]
    words = [word for part in parts for word in part]
    shouts = any(len(word) > 3 and word.isupper() and word not in _KNOWN_CAPITALS for word in words)
    return shouts or len(words) > _MOST_WORDS or max(map(len, parts)) > _MOST_WORDS_IN_A_PART


def without_wordy(command: str) -> str:
    """The command, with `…` in place of each word that could be read as a sentence."""
    words = re.findall(r"""(?:'[^']*'|"[^"]*"|\S)+""", command)
    return " ".join("…" if is_wordy(word) else word for word in words)


def without_wordy_code(sentence: str) -> str:
    """Our own sentence, with `without_wordy` applied to each command that it quotes."""
    return re.sub(CODE_SPAN, lambda span: code_span(without_wordy(span[2])), sentence)
