"""A lesson's id follows from what it is about, so that making it twice makes one lesson."""

from claude_signals.base.text import short_hash

PREFIX = "les-"


def for_text(project: str, text: str) -> str:
    return PREFIX + short_hash(project, " ".join(text.casefold().split()).rstrip(".!"))


def for_pattern(pattern_id: str) -> str:
    return PREFIX + pattern_id.partition("-")[2]
