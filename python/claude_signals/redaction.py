"""Remove secrets from text before it is stored, shown, prompted or filed.

Each rule has trigger words, and its expression is compiled and run only on text that holds
one. Every repetition is bounded or starts at a literal, so time stays linear.
"""

from __future__ import annotations

import re
from functools import lru_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

MASK = "[REDACTED]"

_VALUE = r"""(?P<secret>"[^"\n]{1,4000}"|'[^'\n]{1,4000}'|\\?["']?[^\s"',;&|)]+)"""

# (trigger words in lower case, expression). The group `secret` is masked, or else the match.
_RULES = (
    (("private key",),
     r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
     r"[\s\S]*?(?:-----END[A-Z ]{0,50}-----|\Z)"),
    (("://",), r"://[^\s/:]{0,200}:(?!\d{1,5}[/?#])(?P<secret>[^\s/\"']{1,300}|[\w/+=]{1,300})@"),
    (("://",), r"://(?P<secret>[\w-]{20,300})@"),
    (("hooks",), r"(?:hooks\.slack\.com/\w+|/api/webhooks)/(?P<secret>[\w/-]+)"),
    (("authorization", "cookie:"),
     r"""(?i)(?:authorization\\?["']?\s?[:=]|cookie:)[ \t]{0,4}\\?["']?"""
     r"""(?:(?:bearer|basic|token) +|(?!(?:bearer|basic|token)\b))"""
     r"""(?P<secret>[^\s"'][^\n"']*)"""),
    (("bearer ",), r"(?i)bearer (?=[a-z]{0,40}[^a-z\s])(?P<secret>[\w.~+/=-]{12,})"),
    (("sig=", "signature="), r"(?i)[?&-]sig(?:nature)?=(?P<secret>[^\s&\"']+)"),
    (("curl",), r"""\s(?:-u|--user)[ =]?["']?[^\s:"']{0,200}:(?P<secret>[^\s"']+)"""),
    (("mysql", "mariadb"), r"(?:mysql|mariadb)[^\n|;&]{0,200}? -p(?!\d+:|rint|ath|rune)" + _VALUE),
    (("sshpass", " login ", "redis-cli"),
     r"(?:(?:sshpass| login)[^\n|;&]{0,200}? -p|redis-cli[^\n|;&]{0,200}? -a) ?" + _VALUE),
    (("identified by",), r"(?i)identified by (?=[\"'])" + _VALUE),
    (('"auth"', "_auth"),
     r"""(?:"auth" ?: ?|\b_auth ?= ?)(?="?[\w+/]{12})""" + _VALUE),
)  # fmt: skip
_BY_TRIGGER = [(trigger, expression) for triggers, expression in _RULES for trigger in triggers]

# What services begin their keys with. `sk-` also ends "task-" and "disk-".
_PREFIXES = (
    "sk-(?<![aeiou]sk-)", "sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_", "gh[posur]_",
    "github_pat_", "glpat-", "xox[a-z]-", "xapp-", "npm_", "pypi-", "hf_", "gsk_", "xai-",
    "dop_v1_", "dckr_pat_", "shpat_", "lin_api_", "sbp_", "sb_secret_", "tskey-", r"hvs\.",
    r"SG\.", "GOCSPX-", "AIza", r"ya29\.", "AGE-SECRET-KEY-", r":AA(?<=\d{6}:AA)",
)  # fmt: skip
# A key has a digit, a capital or a long run of letters. `npm_config_user_agent` has none.
_KEY = r"(?=[\w-]{0,200}(?:[A-Z\d]|[a-z]{16}))[\w-]{16,}(?:\.[\w-]{16,})*"
# Tried only on text with a long word. Each starts at a literal, which `re` finds fast.
_SHAPES = (
    f"(?:{'|'.join(_PREFIXES)}){_KEY}",
    r"A[KS]IA[A-Z0-9]{16}",
    r"eyJ(?<![\w-]eyJ)[\w-]{8,}(?:\.[\w-]{8,}\.[\w-]*|\.eyJ[\w-]*)",
)
# The body of a key whose first line was cut off.
_KEY_BODY = (
    r"(?m)^(?=.{0,75}[a-z])(?=.{0,75}[A-Z])(?=.{0,75}\d)[A-Za-z0-9+/]{64,76}$"
    r"(?:\n[A-Za-z0-9+/=]{4,76}$){0,200}"
)
_WORDS_AS_RUNS = bytes(
    ord("w" if byte < 128 and (chr(byte).isalnum() or chr(byte) in "_-") else " ")
    for byte in range(256)
)
_LONG_WORD = b"w" * 20

_SECRET_WORDS = ("pass", "secret", "token", "credential", "pwd", "key")
_SECRET_WORD = (
    r"(?:pass(?:word|wd|phrase)|secret|token(?!s\b|iz)|credentials?|(?:[_-]|\b)pass(?=[=:\"' ])"
    r"|[_;]pwd|key)"
)
# A secret-sounding word, the rest of its name, and what joins that to a value.
_NAME = (
    rf"(?i)(?=[pstck_;-])(?P<word>{_SECRET_WORD})(?P<rest>[_-][\w-]{{0,30}})?"
    r"""(?P<joint>\\?["']?\]?[ \t]{0,4}(?::=|=>|[:=](?![:=]))[ \t]{0,4}|[ ](?:is:?[ ])?"""
    r"|>(?=[^<>\s]{1,300}</))(?=[^\s,;&|)])"
)
_KEY_NAMES = ("_key", "-key", "api key", *(f"{kind}key" for kind in (
    "api", "access", "secret", "private", "account", "auth", "master", "encryption", "signing",
)))  # fmt: skip
# `primary_key` and `token_count` hold no secret.
_HARMLESS_KEYS = ("primary_key", "foreign_key", "sort_key", "partition_key", "cache_key")
_HARMLESS_ENDINGS = ("file", "path", "dir", "name", "type", "count", "limit", "stdin", "helper")
_HARMLESS_VALUES = (
    "string", "str", "true", "false", "null", "none", "nil", "undefined", "either", "the", "no",
    "authentication", "required", "{", "[",
)  # fmt: skip
_LONGEST_JUDGED = 200

_personal_patterns: Sequence[str] = ()


def use_personal_patterns(patterns: Sequence[str]) -> None:
    """Also mask the person's `redaction.patterns`, in this process from now on."""
    global _personal_patterns
    _personal_patterns = patterns
    _redact_short.cache_clear()


def redact(text: str) -> str:
    return _redact_short(text) if len(text) < 200 else _redact(text)


@lru_cache(maxsize=512)  # A session names the same files and runs the same commands again.
def _redact_short(text: str) -> str:
    return _redact(text)


def _redact(text: str) -> str:
    for pattern in _personal_patterns:
        text = MASK.join(re.sub(pattern, _mask_whole, part) for part in text.split(MASK))
    if len(text) < 8:
        return text
    lowered = text.lower()
    for trigger, expression in _BY_TRIGGER:
        if trigger in lowered:
            text = re.sub(expression, _mask, text)
    if _LONG_WORD in text.encode("ascii", "replace").translate(_WORDS_AS_RUNS):
        text = _without_shapes(text)
    for word in _SECRET_WORDS:
        if word in lowered:
            return _without_named_values(text)
    return text


def _without_shapes(text: str) -> str:
    for expression in _SHAPES:
        text = re.sub(expression, _mask, text)
    return re.sub(_KEY_BODY, MASK, text) if "\n" in text else text


def _without_named_values(text: str) -> str:
    name, value = re.compile(_NAME), re.compile(_VALUE)
    kept, done, position = [], 0, 0
    while match := name.search(text, position):
        # A harmless value may itself hold a secret, as in "secret token=abc". So it is searched
        # too, and judged by its start alone, which keeps that linear.
        position = match.end()
        start = value.match(text, position, position + _LONGEST_JUDGED)
        if start and _is_secret(match, start[0]):
            kept += [text[done:position], MASK]
            done = position = (value.match(text, position) or start).end()
    return "".join((*kept, text[done:]))


def _mask_whole(match: re.Match[str]) -> str:
    return MASK if match[0] else ""


def _mask(match: re.Match[str]) -> str:
    if "secret" not in match.re.groupindex:
        return MASK
    if _is_placeholder(match["secret"]):
        return match[0]
    start, end = match.span("secret")
    return match.string[match.start() : start] + MASK + match.string[end : match.end()]


def _is_placeholder(value: str) -> bool:
    """A reference to a variable is no secret, and may be the remedy. `$2b$` starts a hash."""
    value = value[:40].lstrip("\\\"'")
    is_variable = value[:1] == "$" and not value[1:2].isdigit()
    return is_variable or value.startswith(("{{", "...", MASK))


def _is_secret(match: re.Match[str], value: str) -> bool:
    before = match.string[max(0, match.start() - 40) : match.start()].lower()
    word, rest, joint = match["word"].lower(), (match["rest"] or "").lower(), match["joint"]
    if _is_placeholder(value):
        return False
    if value.lower().rstrip(".:") in _HARMLESS_VALUES or rest.endswith(_HARMLESS_ENDINGS):
        return False
    if word == "key" and not (before + word).endswith(_KEY_NAMES):
        return before.endswith(("?", "&"))
    if word == "pass":  # Alone, it is usually what tests do.
        return joint == "=" and not value.isdigit()
    if (before + word).endswith(_HARMLESS_KEYS):
        return False
    if joint.startswith(" ") and "=" not in joint:
        return _is_argument_or_said(before + word, rest, value)
    if "=" in joint or '"' in joint or joint == ">" or word.startswith("pass"):
        return True
    return _looks_random(value)  # "unexpected token: foo" must stay readable.


def _is_argument_or_said(name: str, rest: str, value: str) -> bool:
    if name.rsplit(None, 1)[-1].startswith("--"):
        return not value.startswith("-")
    if name.endswith("password") and value[0] in "\"'":
        return True
    return not rest.startswith("-") and _looks_random(value)  # Not a branch and its commit.


def _looks_random(value: str) -> bool:
    if "=" in value.rstrip("=") or value.startswith(("/", "./", "~/", "http")):
        return False
    return len(value) >= 8 and any(map(str.isdigit, value)) and any(map(str.isalpha, value))
