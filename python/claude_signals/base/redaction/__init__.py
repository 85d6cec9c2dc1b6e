"""The one boundary for secrets: text is masked here before it is stored, shown, prompted or filed.

Transcripts pass it on their way in (`detect.facts`). So does whatever goes out: JSON files
(`files`), lessons (`lessons.library`), hooks' replies (`hooks.runner`) and the terminal
(`cli.output`). Masking twice is masking once.
"""

from __future__ import annotations

import re
from functools import lru_cache

from claude_signals.base.redaction import rules as table
from claude_signals.base.redaction.names import is_placeholder, looks_random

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
))  # fmt: skip

_OUR_OWN_WORDS = r"(\[REDACTED\]|\b(?:les|pat)-[\da-f]{10}\b)"
_WORDS_AS_RUNS = bytes(
    119 if byte < 128 and (chr(byte).isalnum() or chr(byte) in "_-+") else 32 for byte in range(256)
)
_LONG_WORD = b"w" * 20
_LONGEST_PREFIX = 24
_MOST_PASSES = 5


def _by_cue(rules: Sequence[Rule]) -> list[tuple[str, Rule]]:
    return [(cue, rule) for rule in rules for cue in rule.cues]


_IN_ANY_TEXT = _by_cue(table.IN_ANY_TEXT)
_IN_OPTIONS = _by_cue(table.IN_OPTIONS)
_IN_LONG_WORDS = _by_cue(table.IN_LONG_WORDS)

_personal_patterns: Sequence[str] = ()


def use_personal_patterns(patterns: Sequence[str]) -> None:
    """Also mask the person's `redaction.patterns`, in this process from now on."""
    global _personal_patterns
    _personal_patterns = patterns
    _redact_short.cache_clear()


def rules_in_force() -> list[str]:
    """Whenever this differs, the same text may be masked differently."""
    built_in = (rule.expression + "".join(rule.cues + rule.needs) for rule in table.RULES)
    return [str(VERSION), *built_in, *_personal_patterns]


def redact(text: str) -> str:
    """The text with each secret replaced by the mask."""
    return _redact_short(text) if len(text) < 200 else _masked(text, _personal_patterns, [])


@lru_cache(maxsize=512)  # A session names the same files and runs the same commands again.
def _redact_short(text: str) -> str:
    return _masked(text, _personal_patterns, [])


@lru_cache(maxsize=64)
def redact_identifier(text: str) -> str:
    """By the built-in rules alone: a personal pattern such as `\\d{8}` must not merge ids."""
    return _masked(text, (), [])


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
    _masked(text, _personal_patterns, found)
    return found


def masking_also(secrets: Iterable[str]) -> Callable[[str], str]:
    """Like `redact`, for text that may repeat these secrets without what gave them away."""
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
    """A mask is shorter than most secrets, which can bring another within a rule's reach."""
    for _ in range(_MOST_PASSES):
        before = len(found)
        for pattern in patterns:
            text = _without_pattern(text, pattern, found)
        for rule in _cued_by(text) if len(text) >= 6 else ():
            text = _without(text, rule, found)
        if len(found) == before:
            break
    return text


def _cued_by(text: str) -> Iterable[Rule]:
    rules = []
    if long_words := _long_words(text):
        rules += [rule for cue, rule in _IN_LONG_WORDS if cue in long_words]
    lowered = text.lower()
    if " -" in text or "\t-" in text:
        rules += [rule for cue, rule in _IN_OPTIONS if cue in lowered]
    if " " in text or ":" in text or "=" in text or ">" in text or "hook" in lowered:
        rules += [rule for cue, rule in _IN_ANY_TEXT if cue in lowered]
    return [rule for rule in dict.fromkeys(rules) if any(map(lowered.__contains__, rule.needs))]


def _long_words(text: str) -> str:
    """Each with what stands just before and after it."""
    runs = text.encode("ascii", "replace").translate(_WORDS_AS_RUNS) + b" "
    words, end = "", 0
    while (start := runs.find(_LONG_WORD, end)) >= 0:
        end = runs.find(b" ", start)
        words += text[max(0, start - _LONGEST_PREFIX) : end + 2]
    return words


def _without(text: str, rule: Rule, found: list[str]) -> str:
    kept, done = [], 0
    for match in re.finditer(rule.expression, text):
        span = (rule.secret_in or _secret_in)(match) if match.start() >= done else None
        if span:
            kept += [text[done : span[0]], MASK]
            found.append(text[span[0] : span[1]])
            done = span[1]
    return "".join((*kept, text[done:]))


def _secret_in(match: re.Match[str]) -> tuple[int, int] | None:
    if "secret" not in match.re.groupindex:
        return match.span()
    return None if is_placeholder(match["secret"]) else match.span("secret")


def _without_pattern(text: str, pattern: str, found: list[str]) -> str:
    def mask(match: re.Match[str]) -> str:
        found.extend(filter(None, [match[0]]))
        return MASK if match[0] else ""

    parts = re.split(_OUR_OWN_WORDS, text)
    parts[::2] = [re.sub(pattern, mask, part) for part in parts[::2]]
    return "".join(parts)
