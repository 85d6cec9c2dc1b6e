"""Why a request to the model failed, by Claude Code's label for the error and by its words."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Final, Literal

    Cause = Literal[
        "overload", "server_error", "rate_limit", "spend_limit", "billing", "login",
        "context_limit", "other_error",
    ]  # fmt: skip

OVERLOAD: Final = "overload"
SERVER_ERROR: Final = "server_error"  # Also a connection that dropped or stalled.
RATE_LIMIT: Final = "rate_limit"  # A throttle, or a plan's usage limit.
SPEND_LIMIT: Final = "spend_limit"  # A cap on money, or usage credits that ran out.
BILLING: Final = "billing"
LOGIN: Final = "login"
CONTEXT_LIMIT: Final = "context_limit"
OTHER: Final = "other_error"

PASSING = (OVERLOAD, SERVER_ERROR, RATE_LIMIT)  # Waiting cures these.

# The first match wins, so what only a person can mend comes before what passes.
_BY_WORDING: dict[Cause, str] = {
    CONTEXT_LIMIT: r"context limit reached|prompt is too long",
    SPEND_LIMIT: r"spend(?:ing)?[ _](?:limit|cap)|monthly (?:usage )?limit|api usage limits"
    r"|out of (?:extra usage|usage credits)|(?:include|requires?|needs) (?:extra usage|usage cred)"
    r"|usage credits required|usage allocation has been disabled|limit is set to \$0\b",
    BILLING: r"credit balance|\bbilling\b|\b402\b",
    LOGIN: r"/login|invalid api key|authenticat|oauth token|\b40[13]\b",
    RATE_LIMIT: r"\b429\b|rate.limit|limit reached|hit your .{0,20}limit|limiting requests",
    OVERLOAD: r"\b529\b|overloaded",
    OTHER: r"error:? \(?4(?:00|04|13|22)\b",  # The request is at fault, whatever it quotes.
    SERVER_ERROR: r"(?:^|error:? \(?)(?:5\d\d|408)\b|server error|timed out|time-?out|stalled"
    r"|connection|unable to connect|socket|fetch failed|network error|error: terminated"
    r"|mid-response|mid-stream|\be(?:conn\w+|timedout|notfound|pipe)\b",
}
# What each label can stand for. The words choose among those; the first is the default.
_BY_LABEL: dict[str, tuple[Cause, ...]] = {
    "overloaded": (OVERLOAD,),
    "server_error": (SERVER_ERROR, OVERLOAD),
    "rate_limit": (RATE_LIMIT, SPEND_LIMIT, BILLING),
    "billing_error": (BILLING, SPEND_LIMIT),
    "prompt_too_long": (CONTEXT_LIMIT,),
    "authentication_failed": (LOGIN,),
    "oauth_org_not_allowed": (LOGIN,),
    "unknown": (OTHER, *_BY_WORDING),
    "": (OTHER, *_BY_WORDING),
}
_OF_ANY_OTHER_LABEL: tuple[Cause, ...] = (OTHER, CONTEXT_LIMIT, SPEND_LIMIT, BILLING, LOGIN)
_ADVICE: dict[str, str] = {
    SPEND_LIMIT: "Raise the spend limit or add credits (/usage-credits), then send a message.",
    BILLING: "Add credit, then send a message.",
    LOGIN: "Run /login, then send a message.",
    CONTEXT_LIMIT: "Run /compact or /clear.",
}


def of_error(label: str, message: str) -> Cause:
    """Return the error's cause. Screens and old versions of Claude Code give no label."""
    possible = _BY_LABEL.get(label, _OF_ANY_OTHER_LABEL)
    for cause, words in _BY_WORDING.items():
        if cause in possible and re.search(words, message[:1000], re.I):
            return cause
    return possible[0]


def advice(cause: str) -> str:
    """Return what the person can do about an error that waiting does not cure."""
    return _ADVICE.get(cause, "Trying again would not help, so it waits for you.")
