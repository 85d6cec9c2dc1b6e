"""Remove secrets from text before it is stored, shown, prompted or filed.

Each rule has trigger words, and its expression is compiled and run only on text that holds
one. Every repetition is bounded or starts at a literal, so time stays linear.
"""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

MASK = "[REDACTED]"

_VALUE = r"""(?P<secret>"[^"\n]{1,4000}"|'[^'\n]{1,4000}'|["']?[^\s"',;&|)]+)"""
_SECRET_WORD = r"(?:pass(?:word|wd|phrase)|secret|token(?!s\b|iz)|credentials?|[_-]pass\b|_pwd|key)"
_SECRET_WORDS = ("pass", "secret", "token", "credential", "_pwd", "key")

# (trigger words in lower case, expression). The group `secret` is masked, or else the match.
_RULES = (
    (
        ("private key",),
        r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[\s\S]*?(?:-----END[A-Z ]{0,50}-----|\Z)",  # noqa: E501
    ),
    (("://",), r"://[^\s/:@]{0,200}:(?P<secret>[^\s/]{1,300})@"),
    (("://",), r"://(?P<secret>[\w-]{20,300})@"),
    (("hooks.slack", "/webhooks/"), r"(?:hooks\.slack\.com/\w+|/api/webhooks)/(?P<secret>[\w/-]+)"),
    (
        ("authorization", "cookie:"),
        r"""(?i)(?:authorization["']?\s?[:=]|cookie:)\s{0,4}["']?(?:(?:bearer|basic|token) )?(?P<secret>[^\n"']+)""",  # noqa: E501
    ),
    (("bearer ",), r"(?i)bearer (?P<secret>[\w.~+/=-]{12,})"),
    (
        ("sk-", "k_live_", "k_test_", "ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_",
         "glpat-", "xox", "npm_", "pypi-", "hf_", "whsec_"),
        r"\b(?:sk-|[sr]k_(?:live|test)_|gh[posur]_|github_pat_|glpat-|xox[a-z]-|pypi-|whsec_)"
        r"[\w-]{16,}|\b(?:npm|hf)_[A-Za-z0-9]{30,}",
    ),
    (("akia", "asia", "aiza", "ya29."), r"\b(?:A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}|ya29\.[\w.-]+)"),
    (("eyj",), r"(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"),
    (("sig=", "signature="), r"(?i)[?&-]sig(?:nature)?=(?P<secret>[^\s&\"']+)"),
    (("curl",), r"""\s(?:-u|--user)[ =]?["']?[^\s:"']{0,200}:(?P<secret>[^\s"']+)"""),
    (("mysql", "mariadb"), r"(?:mysql|mariadb)[^\n|;&]{0,200}? -p" + _VALUE),
    (("sshpass", " login ", "redis-cli"),
     r"(?:(?:sshpass| login)[^\n|;&]{0,200}? -p|redis-cli[^\n|;&]{0,200}? -a) ?" + _VALUE),
)  # fmt: skip

# What follows a secret-sounding word: the rest of a name and its value, or a flag's argument.
_NAMED_VALUE = (
    rf"(?i){_SECRET_WORD}(?:[_-][\w-]{{0,30}})?"
    rf"""(?P<joint>\\?["']?[ \t]{{0,4}}(?::=|=>|[:=](?![:=]))[ \t]{{0,4}}|[ ](?:is:?[ ])?)"""
    + _VALUE
)
_KEY_NAMES = ("apikey", "accesskey", "secretkey", "privatekey", "_key", "-key", "api key")

_personal_patterns: Sequence[str] = ()


def use_personal_patterns(patterns: Sequence[str]) -> None:
    """Also mask the person's `redaction.patterns`, in this process from now on."""
    global _personal_patterns
    _personal_patterns = patterns


def redact(text: str) -> str:
    for pattern in _personal_patterns:
        text = re.sub(pattern, _mask_whole, text)
    if len(text) < 8:
        return text
    lowered = text.lower()
    for triggers, expression in _RULES:
        for trigger in triggers:
            if trigger in lowered:
                text = re.sub(expression, _mask, text)
                break
    for word in _SECRET_WORDS:
        if word in lowered:
            return re.sub(_NAMED_VALUE, _mask_named_value, text)
    return text


def _mask_whole(match: re.Match[str]) -> str:
    return MASK if match[0] else ""


def _mask(match: re.Match[str]) -> str:
    if "secret" not in match.re.groupindex:
        return MASK
    if match["secret"].lstrip("\"'").startswith(("$", MASK)):
        return match[0]  # A reference to a variable is no secret, and may be the remedy.
    start, end = match.span("secret")
    return match.string[match.start() : start] + MASK + match.string[end : match.end()]


def _mask_named_value(match: re.Match[str]) -> str:
    before = match.string[max(0, match.start() - 40) : match.start()].lower()
    name = before + match.string[match.start() : match.start("joint")].lower()
    value = match["secret"]
    if match[0][:3].lower() == "key" and not name[: len(before) + 3].endswith(_KEY_NAMES):
        is_secret = before.endswith(("?", "&"))
    elif match["joint"] == " " and name.rsplit(None, 1)[-1].startswith("--"):
        is_secret = not value.startswith("-")
    elif "=" in match["joint"] or '"' in match["joint"]:
        is_secret = True
    elif ":" in match["joint"] and "pass" in match[0][:5].lower():
        is_secret = value.lower() not in ("either", "authentication", "the", "no")
    else:
        is_secret = _looks_random(value)  # Prose: "unexpected token: foo" must stay readable.
    if is_secret:
        return _mask(match)
    # The value may itself start a secret, as in "secret token=abc".
    return match.string[match.start() : match.start("secret")] + redact(value[:400]) + value[400:]


def _looks_random(value: str) -> bool:
    if "=" in value.rstrip("=") or value.startswith(("/", "./")):
        return False
    return len(value) >= 8 and any(map(str.isdigit, value)) and any(map(str.isalpha, value))
