"""Judge a value by its name: `DB_PASSWORD=x` holds a secret, and `token_count=12` does not."""

from __future__ import annotations

import re

_BARE = r"""[^\s"'`,;&|)]+"""
# Quoted, or else up to a separator. A comma or `&` separates only if another name follows it.
VALUE = (
    r"""(?P<secret>"[^"\n]{1,4000}"|'[^'\n]{1,4000}'|`[^`\s]{4,300}`"""
    rf"""|\\?["']?{_BARE}(?:[,&](?![\w.-]{{0,40}}[=:]){_BARE}){{0,9}})"""
)

CUES = "pass,secret,token,cred,pw,key,auth,_pat=,_pat:,_pat ,-pat ,-pat="
_CUES = CUES.split(",")
# Everyday words that hold a cue, and in which NAME finds nothing as they are spelled here.
_ORDINARY_WORDS = ("passed", "Passed", "PASSED", "passing", "author", "Author")
_WORD = (
    r"pass(?:word|wd|phrase|code)?|secret|token(?!s\b|iz)|cred(?:entials?|s)|pwd?|key|auth|[_-]pat"
)
_ASSIGNS = r"(?:: ?(?:str|string) ?=|[ \t]{0,40}(?:[:?]=|=>|[:=](?![:=])))"
_JOINT = (
    rf"""(?:\\?["']?\]?|\*\*){_ASSIGNS}(?:\*\*(?= ))?"""
    r"""(?:(?<=["']:)[\s\[]{1,40}(?=["'])|[ \t]{0,40})"""
    r"|[ ]is:?[ ]|[ ]\\\n\s{0,40}|[ \t]{1,8}|>(?=[^<>\s]{1,300}</)"
)
# A telling word, the rest of its name, and what joins that to a value.
NAME = (
    rf"(?i)(?=[pstcka_-])(?P<word>{_WORD})"
    r"(?=(?P<rest>s?\d{0,3}(?:[_-][\w-]{0,30}|value|(?<=\d)[a-z]\w{0,9}|(?-i:[A-Z][a-z])\w{0,30})?)"
    rf"(?P<joint>{_JOINT})[^\s,;&|)])"
)

# Also parts of ordinary words, and ordinary words themselves.
_SHORT_WORDS = ("pass", "pw", "pwd", "auth", "_pat", "-pat")
_KEY_KINDS = (
    "_", "-", "api ", "api", "access", "secret", "private", "account", "auth", "master",
    "encryption", "signing", "license", "app",
)  # fmt: skip
_HARMLESS_KEYS = (
    "primary", "foreign", "sort", "partition", "cache", "idempotency", "public", "object", "s3",
)  # fmt: skip
_HARMLESS_ENDINGS = (
    "file", "path", "dir", "name", "type", "count", "limit", "stdin", "helper", "error", "url",
    "uri", "budget", "length", "usage", "-fd", "_at", "exception",
)  # fmt: skip
_HARMLESS_VALUES = (
    "string", "str", "true", "false", "null", "none", "nil", "undefined", "either", "the", "no",
    "authentication", "required", "{", "[", "{}", "[]", "=", "%s", "%q", "%v",
)  # fmt: skip
_LONGEST_JUDGED = 200


def may_hold_name(text: str) -> bool:
    """Whether NAME is worth compiling, which takes a hook a millisecond."""
    for word in _ORDINARY_WORDS:
        text = text.replace(word, " ")
    return any(map(text.lower().__contains__, _CUES))


def secret_after(name: re.Match[str]) -> tuple[int, int] | None:
    """The span of the value that follows a match of NAME, if it is a secret."""
    value, text, start = re.compile(VALUE), name.string, name.end("joint")
    # Judging by the start alone keeps this linear when a harmless value holds further names.
    opening = value.match(text, start, start + _LONGEST_JUDGED)
    if not opening or is_placeholder(opening[0]) or not _is_secret(name, opening[0]):
        return None
    if name["joint"] == ">":
        return start, text.index("</", start)
    return (value.match(text, start) or opening).span()


def is_placeholder(value: str) -> bool:
    """Whether it only stands for a value, as a variable does. `$2b$` starts a hash."""
    bare = value[:40].lstrip("\\\"'")
    if bare[:1] == "$":
        is_literal = value[0] == "'" and bare[1:2] not in "{(" and not bare.isupper()
        return not is_literal and not bare[1:2].isdigit()
    # The mask may have been cut short or put in lower case since.
    is_mask = "[redacted".startswith(bare.lower().partition("…")[0][:9]) and bare[:1] in "[…"
    return is_mask or bare.startswith(("{{", "...", "<n>", "<path>", "<url>"))


def looks_random(value: str) -> bool:
    if "=" in value.rstrip("=\"'") or value.startswith(("/", "./", "~/", "http")):
        return False
    return len(value) >= 8 and any(map(str.isdigit, value)) and any(map(str.isalpha, value))


def _is_secret(match: re.Match[str], value: str) -> bool:
    before = match.string[max(0, match.start() - 40) : match.start()].lower()
    word, rest, joint = match["word"].lower(), match["rest"].lower(), match["joint"]
    is_harmless_value = value.lower().removesuffix("\\n").rstrip(".:") in _HARMLESS_VALUES
    if is_harmless_value or rest.endswith(_HARMLESS_ENDINGS):
        return False
    is_spaced = joint.strip(" \t\n\\") in ("", "is", "is:")
    if is_spaced and joint.startswith(("  ", "\t")) and not looks_random(value):
        return False  # A column of a program's help.
    is_option = is_spaced and (before + word).rsplit(None, 1)[-1].startswith("-")
    if word in _SHORT_WORDS:
        return _is_secret_by_short_word(match, before, value, is_option)
    if word == "key" and before.rstrip("_-").endswith(_HARMLESS_KEYS):
        return False
    if word == "key" and not before.endswith(_KEY_KINDS):
        is_variable = match["word"] == "KEY" and joint == "=" and looks_random(value)
        return before.endswith(("?", "&")) or is_variable or _looks_like_a_key(value)
    if rest[:1].isalpha() and rest not in ("value", "string", "key"):  # As in `passwordField`.
        return _looks_like_a_key(value) or (rest == "s" and "=" in joint and looks_random(value))
    if is_option:
        return not value.startswith(("-", "<"))
    if is_spaced:
        is_quoted = word == "password" and value[0] in "\"'"
        return is_quoted or (not rest.startswith("-") and looks_random(value))  # Not a branch.
    if "=" in joint or '"' in joint or "'" in joint or joint == ">" or word.startswith("pass"):
        return True
    is_variable = match["word"].isupper() or before[-1:].isalpha() or before.endswith(("_", "-"))
    is_literal = value[0] in "\"'" or (len(value) >= 10 and value.isalnum())
    # "unexpected token: foo" must stay readable.
    return looks_random(value) or (is_variable and is_literal)


def _is_secret_by_short_word(
    match: re.Match[str], before: str, value: str, is_option: bool
) -> bool:
    word, rest, joint = match["word"].lower(), match["rest"], match["joint"].strip(" ")
    if rest and not rest.isdigit():
        return rest[0] in "_-" and _looks_like_a_key(value)
    if (before + word).endswith(("bypass", "compass", "askpass")):
        return False
    if word in ("auth", "_pat", "-pat"):
        is_given = joint != "" or is_option or match["word"] == "AUTH"
        return is_given and looks_random(value) and not re.search(r"[(.]\D", value)
    if is_option:
        return before.endswith(("-", "store", "key", "require")) and value[0] not in "-<"
    if not joint or joint.startswith("is"):
        return before.endswith("require") or _looks_like_a_key(value)
    if word == "pwd" and not before.endswith("_") and value.lstrip("\"'").startswith("/"):
        return False  # The working directory.
    is_part_of_name = before.endswith(("_", ";", "db", "ssh"))
    if joint == "=":  # Alone, to pass is usually what tests do.
        return is_part_of_name or not value.isdigit()
    if '"' in joint or before.endswith(("-passin ", "-passout ", "-pass ", "-password ")):
        return value[0] in "\\\"'" or looks_random(value)
    is_a_field = is_part_of_name or (match["word"] != "PASS" and not before[-1:].isalpha())
    return is_a_field and looks_random(value) and not re.search(r"[/.(]|::", value)


def _looks_like_a_key(value: str) -> bool:
    """Whether it has digits among letters of both cases, unlike a hash, an id or a name."""
    bare = value.strip("\\\"'")
    has_digits_inside = bool(re.search(r"\d[A-Za-z]", bare))
    is_mixed = bare not in (bare.lower(), bare.upper())
    return has_digits_inside and is_mixed and bool(re.fullmatch(r"[\w+-][\w+/-]{11,}={0,2}", bare))
