"""The one boundary for secrets: text is masked here before it is stored, shown, prompted or filed.

Transcripts pass it on their way in. So does whatever goes out: JSON files, lessons, hooks' replies
and the terminal. Masking twice is masking once. Every hook imports this module, so the table of
rules is loaded only when there is something to mask.
"""

from __future__ import annotations

import re
from functools import lru_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

    from claude_signals.base.redaction.rules import Rule

MASK = "[REDACTED]"
# Raise it when `names` or this module comes to mask more. Stored text is then masked again,
# as it is after any change to the table.
VERSION = 2

# In stored JSON these keys hold no words, but what Signals finds things again by.
IDENTIFIERS = frozenset((
    "id", "uuid", "uuids", "session", "session_id", "pattern", "now", "agent", "beads", "ticket",
    "project", "scope", "also_in", "checkout", "root", "workspace", "worktree_of", "folder",
    "folders", "path", "patch", "transcript", "socket", "url", "repository", "host", "process",
    "base", "base_branch", "branch", "commit", "stamp", "stamps", "read_to", "places", "values",
    "kind", "subject", "type", "status", "severity", "signal", "timestamp", "hookEventName",
    "birthmark", "dated_id",
))  # fmt: skip

_OUR_OWN_WORDS = r"(\[REDACTED\]|\b(?:les|pat)-(?:[\da-f]{10}|\d{8}-\d{3})\b)"
_MOST_PASSES = 5
_LONGEST_REMEMBERED = 10_000
_MOST_READ = 20_000  # Far more than any line shows, so that no secret in it is cut in two.

_personal_patterns: Callable[[], Iterable[str]] = tuple


def use_personal_patterns(patterns: Sequence[str]) -> None:
    """Also mask the person's `redaction.patterns`, in this process from now on."""
    take_personal_patterns_from(lambda: patterns)


def take_personal_patterns_from(source: Callable[[], Iterable[str]]) -> None:
    """Like `use_personal_patterns`, but they are read only when there is something to mask."""
    global _personal_patterns
    _personal_patterns = source


def rules_in_force() -> list[str]:
    """What decides the masking. Whenever it differs, the same text may be masked differently."""
    from claude_signals.base.redaction.rules import RULES

    built_in = (rule.expression + "".join(rule.cues + rule.needs) for rule in RULES)
    return [str(VERSION), *built_in, *_personal_patterns()]


def redact(text: str) -> str:
    """The text with each secret replaced by the mask."""
    patterns = tuple(_personal_patterns())
    if len(text) > _LONGEST_REMEMBERED:
        return _masked(text, patterns, [])
    return _remembered(text, patterns)


# A session names the same files and runs the same commands again. YAML's texts are a subclass.
@lru_cache(maxsize=1024, typed=True)
def _remembered(text: str, patterns: tuple[str, ...]) -> str:
    return _masked(text, patterns, [])


def masked_line(text: str, limit: int = 200) -> str:
    """Return the start of the text as one printable line without secrets."""
    from claude_signals.base.text import one_line  # An ordinary hook call never needs it.

    return one_line(redact(text[:_MOST_READ]), limit)


def redact_identifier(text: str) -> str:
    """Masked by the built-in rules alone: a personal pattern such as `\\d{8}` would merge ids."""
    return _remembered(text, ())


def redact_all(value: Any, mask: Callable[[str], str] = redact) -> Any:
    """A copy of plain data with every string masked, except under the keys in IDENTIFIERS."""
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, (list, tuple)):
        return [redact_all(item, mask) for item in value]
    if isinstance(value, dict):
        return {
            redact_identifier(key) if isinstance(key, str) and len(key) > 19 else key: (
                item if key in IDENTIFIERS else redact_all(item, mask)
            )
            for key, item in value.items()
        }
    return value


def secrets_in(text: str) -> list[str]:
    """What `redact` would take out."""
    found: list[str] = []
    _masked(text, tuple(_personal_patterns()), found)
    return found


def masking_also(secrets: Iterable[str]) -> Callable[[str], str]:
    """Like `redact`, for text that may repeat these secrets without what gave them away."""
    from claude_signals.base.redaction.names import looks_random

    bare = {secret.strip("\\\"'") for secret in secrets}
    # A password such as "postgres" is also an ordinary word.
    telling = sorted((one for one in bare if looks_random(one) and len(one) < 500), key=len)[::-1]

    def mask(text: str) -> str:
        text = redact(text)
        for secret in telling:
            if secret[:8] in text:
                cut_short = re.escape(secret[:8]) + r"[^\s…]{0,500}(?=…)"
                text = re.sub(cut_short, MASK, text.replace(secret, MASK))
        return text

    return mask


def _masked(text: str, patterns: Sequence[str], found: list[str]) -> str:
    """The text without its secrets, which are added to `found`.

    It takes several passes: a mask is shorter than most secrets, which can bring another within
    a rule's reach.
    """
    for _ in range(_MOST_PASSES):
        before = len(found)
        for pattern in patterns:
            text = _without_pattern(text, pattern, found)
        for rule in _rule_finder()(text):
            text = _without(text, rule, found)
        if len(found) == before:
            break
    return text


@lru_cache(maxsize=1)
def _rule_finder() -> Callable[[str], list[Rule]]:
    from claude_signals.base.redaction.rules import cued_by

    return cued_by


def _without(text: str, rule: Rule, found: list[str]) -> str:
    kept, done = [], 0
    for match in re.finditer(rule.expression, text):
        span = rule.secret_in(match) if match.start() >= done else None
        if span:
            kept += [text[done : span[0]], MASK]
            found.append(text[span[0] : span[1]])
            done = span[1]
    return "".join((*kept, text[done:]))


def _without_pattern(text: str, pattern: str, found: list[str]) -> str:
    def mask(match: re.Match[str]) -> str:
        found.extend(filter(None, [match[0]]))
        return MASK if match[0] else ""

    parts = re.split(_OUR_OWN_WORDS, text)
    parts[::2] = [re.sub(pattern, mask, part) for part in parts[::2]]
    return "".join(parts)
