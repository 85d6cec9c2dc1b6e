"""Why a turn failed, and what can be done about it."""

from __future__ import annotations

import re

OVERLOAD = "overload"
SERVER_ERROR = "server_error"
RATE_LIMIT = "rate_limit"
CONTEXT_LIMIT = "context_limit"
BILLING = "billing"
LOGIN = "login"
OTHER = "other_error"

PASSING = (OVERLOAD, SERVER_ERROR, RATE_LIMIT)

_BY_KIND = {
    "overloaded": OVERLOAD,
    "rate_limit": RATE_LIMIT,
    "prompt_too_long": CONTEXT_LIMIT,
    "billing_error": BILLING,
    "authentication_failed": LOGIN,
    "oauth_org_not_allowed": LOGIN,
}
# The first match wins, so what only a person can mend comes before what passes.
_BY_WORDING = (
    (CONTEXT_LIMIT, r"context limit reached|prompt is too long"),
    (BILLING, r"credit balance|\bbilling\b|\b402\b"),
    (LOGIN, r"/login|invalid api key|authenticat|oauth token|\b40[13]\b"),
    (RATE_LIMIT, r"\b429\b|rate.limit|limit reached|hit your .{0,20}limit"),
    (OVERLOAD, r"\b529\b|overloaded"),
    (SERVER_ERROR, r"error:? \(?5\d\d\b|timed out|connection|unable to connect|server error"),
)


def of_error(kind: str, message: str) -> str:
    """`kind` is Claude Code's own name for the error. Old versions and screens give none."""
    if kind in _BY_KIND:
        return _BY_KIND[kind]
    matching = [cause for cause, words in _BY_WORDING if re.search(words, message[:1000], re.I)]
    if kind == "server_error":
        return OVERLOAD if OVERLOAD in matching else SERVER_ERROR
    if kind not in ("", "unknown"):
        matching = [cause for cause in matching if cause not in PASSING]
    return matching[0] if matching else OTHER


def continues_by_itself(message: str) -> bool:
    """Claude Code says that it will wait out the usage limit on its own."""
    return "continuing automatically" in message.lower()


def advice(cause: str) -> str:
    """For an error that waiting does not cure."""
    return {
        BILLING: "Add credit, then send a message.",
        LOGIN: "Run /login, then send a message.",
        CONTEXT_LIMIT: "Run /compact or /clear.",
    }.get(cause, "Trying again would not help, so it waits for you.")
