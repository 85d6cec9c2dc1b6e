"""Make untrusted text safe to show, and say numbers the way people do."""

from __future__ import annotations

import os
import re
import zlib

CODE_SPAN = r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)"
_ESCAPES = (
    r"\x1b(?:\[[0-?]{0,40}[ -/]{0,4}[@-~]"  # A colour or a movement,
    r"|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)"  # a title or a link,
    r"|\(B|[@-_])?"  # or a short one.
)
# Control characters, bidirectional overrides, lone surrogates and invisible tag characters.
_INVISIBLE = (
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff"
    "\U000e0000-\U000e007f]"
)


def printable(text: str) -> str:
    """Remove everything that a terminal would act on instead of showing."""
    if text.replace("\n", " ").replace("\t", " ").isprintable():
        return text
    text = without_escapes(text).replace("\r\n", "\n").replace("\r", "\n")
    return re.sub(_INVISIBLE, "", text)


def without_escapes(text: str) -> str:
    """The text without a terminal's escape sequences."""
    return re.sub(_ESCAPES, "", text) if "\x1b" in text else text


def without_local_paths(text: str, project: str) -> str:
    """The text for other people: paths start from the project, or else from `~`."""
    home = os.path.expanduser("~")
    for folder, short in ((project.rstrip("/"), "."), (home.rstrip("/"), "~")):
        if folder and folder in text:
            whole_folder = rf"(?<![\w.-]){re.escape(folder)}(?![\w-]|\.\w)"
            text = re.sub(whole_folder, short, text)
    return text


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def one_line(text: str, limit: int = 200) -> str:
    return clip(" ".join(printable(text[: limit * 8]).split()), limit)


def code_span(text: str, limit: int = 200) -> str:
    """Quote text as one Markdown code span that nothing inside can close."""
    text = one_line(text, limit)
    fence = "`"
    while fence in text:
        fence += "`"
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def plural(count: int, noun: str, many: str = "") -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def listed(parts: list[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def rounded(count: int) -> str:
    """Such as "950", "48k" or "1.2M"."""
    if count < 1000:
        return str(count)
    return f"{count / 1e3:.0f}k" if count < 999_500 else f"{count / 1e6:,.1f}M"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    if seconds < 48 * 3600:
        return f"{seconds / 3600:.1f} h"
    return f"{seconds / 86400:.0f} days"


def short_hash(*parts: str) -> str:
    """Ten stable hex digits for an id or a file name. hashlib would double a hook's start-up."""
    data = "\0".join(parts).encode("utf-8", "replace")
    return f"{zlib.crc32(data):08x}{zlib.crc32(data[::-1]) & 0xFF:02x}"


def as_prose(text: str, limit: int = 200) -> str:
    """One line of Markdown in which code spans stay, and nothing else can become markup."""
    text = one_line(text, limit)
    code_or_markup = CODE_SPAN + r"|[\\`*\[\]<>|~&]|(?<!\w)_|_(?!\w)"
    return re.sub(code_or_markup, lambda match: match[0] if match[1] else "\\" + match[0], text)
