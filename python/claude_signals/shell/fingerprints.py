"""Reduce a message to what stays the same each time that it recurs."""

from __future__ import annotations

import re

_LONGEST = 300
_MOST_WORDS = 14
_VARYING = (
    (r"\b[a-z][a-z+]{1,10}://\S+|\b[\w.-]+@[\w.-]+\S*", "<url>"),
    (r"\bbranch (?!<)(?:named )?['\"]?[^\s'\"]+['\"]?", "branch <name>"),
    (r"(?<![^\s'\"`(=\[‘])[^\s'\"`()=\[‘/\\]*[/\\][^\s'\"`),\]’]*(?<!:)", "<path>"),
    (r"(?<![\w.-])[\w-]+(?:\.[\w-]+)*\.[a-z]{1,5}(?![\w.])", "<path>"),
    (r"\b(?=[a-f-]*\d)[0-9a-f][0-9a-f-]{6,}\b|\b(?=\w*\d\w*\d)\w{12,}\b", "<n>"),
    (r"(?<![a-z\d])\d[\d.:,]*(?<![.:,])[a-z]{0,2}\b", "<n>"),
    (r"(?<=\w)[-_]\d+\b", "-<n>"),
)


def generalise(message: str) -> str:
    """Lower case, with paths, addresses, ids and numbers taken out."""
    message = message[:_LONGEST].lower()
    for expression, placeholder in _VARYING:
        message = re.sub(expression, placeholder, message)
    return " ".join(message.split()[:_MOST_WORDS]).rstrip(".:")
