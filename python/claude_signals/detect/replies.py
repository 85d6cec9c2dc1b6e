"""What a reply says: that it found a cause, that something now works, or that it asks."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

LESSON_MARK = "LESSON:"
HANDOFF_MARK = "HANDOFF:"

_LONGEST_TEXT = 20_000
_LONGEST_SENTENCE = 600
_NEXT_WORDS = 20  # Characters.
_DECORATION = " \t*_`>#-\"')"

_TROUBLE = (
    r"(?:fail|broke|break|crash|\bhang|\bhung|flak|time[sd]? out|leak|deadlock|regress|wrong"
    r"|\bbug\b|happen|went red|threw|mismatch)"
)
_PAST_TROUBLE = (
    r"\b(?:failed|broke|crashed|hung|flaked|timed out|leaked|deadlocked|regressed|happened|threw"
    r"|went (?:red|wrong)|(?:was|were|kept) (?:\w+ )?(?:\w+ing|broken|flaky|wrong|slow|missing))"
)
_FAULT = r"\bthe (?:\w+ )?(?:issue|problem|bug|cause|culprit|fault|fix)(?: here)?"
_FAULT_WORDS = ("issue", "problem", "bug", "cause", "culprit", "fault", "fix")
_BECAUSE = r".{0,60}\b(?:because|due to|stem(?:s|med) from|c[ao]mes? (?:from|down to))\b"
# Each expression is compiled only for a sentence that holds one of its words.
_CONCLUSIONS = (
    (("root cause",), r"^.{0,20}root cause(?: \(.{0,80}\))?(?::|$| [—–-])"),
    (("root cause",), r"root cause (?:here |of .* )?(?:is|was|turned)\b"),
    (("root cause",), r"(?: is| was|'s) the root cause"),
    (("found the ", "identified the "), r"(?:found|identified) the (?:root cause|cause|culprit)"),
    ((" was ",), _FAULT + r" was (?!simple|clear|fixed|resolved|not\b|closed|already|filed)"),
    ((" was ",), r"\bwas (?:the (?:cause|culprit)|to blame|(?:\w+ )?caused by)\b"),
    (("turned out", "turns out"), r"\bturned out\b(?! not)|(?:^|\bit )turns out\b"),
    (("traced ", "tracked ", "solved by"), r"\btrack?ed .{0,60}\b(?:to|down)\b|\bsolved by\b"),
    (("because", "due to", " from", "down to"), _PAST_TROUBLE + _BECAUSE),
    (("the reason", "s why"), r"(?:the reason|s why)\b.{0,80}" + _PAST_TROUBLE),
)  # fmt: skip
_DIAGNOSES = (
    (_FAULT_WORDS, _FAULT + r"(?:: | is )(?!clear|fixed|resolved|still|now|not\b|gone|already)"),
    (_FAULT_WORDS, r"found the (?:bug|problem|issue)|\bis the (?:cause|culprit)|\bcaused by\b"),
    (("because", "due to", " from", "down to"), _TROUBLE + _BECAUSE),
    (("reason", "why", "explains", "caus"), r"(?:reason|why|explains|caus[ei]).{0,80}" + _TROUBLE),
)
_REASONING = (
    "because", ", since ", ", so ", " so the", " so it", " so every", "instead of", "rather than",
    "due to", "which is why", "that's why", "that is why", "which meant", "which made",
    "which left", "led to", "as a result", "off by one", "off-by-one", "found it", "comes from",
    "came from", ", but the", " while the", "was missing", " never ", "forgot", "causing",
    "caused", "i see ", "makes the test", "made the test", "assume", "ignore", "twice", "wrong",
    "stale", "incorrect", "swapped", "is missing", "but it", "but we", " doesn't ", " didn't ",
)  # fmt: skip
_JOINTS = (", which ", " since ", "; ", " so ", " while ", " before it", " too early", " too late")
_FEWEST_WORDS = 8
_PAST = r"\b(?:was|were|had|did|broke|kept|lost|ran|sent|took|got|left|\w{3,20}ed)(?:n't)?\b"
_NOT_A_FINDING = (
    "if ", "let me", "let's", "i'll ", "i will ", "i need to", "maybe", "perhaps", "now ",
    "want me", "to find", "looking for",
)  # fmt: skip
_DOUBTS = (
    " might ", " may be ", " could be ", " likely", "not sure", "unclear", "is unknown",
    "n't found", "not found the", "n't find the", "not find the", "i don't know",
    "not caused by", "red herring", "see if", "check if", "will fail", "as expected",
    "not implemented",
)  # fmt: skip
_DISOWNED = ("pre-existing", "preexisting", "unrelated to", "already failing", "not related to")
_RESOLUTION_WORDS = ("work", "fixed", "solved", "did it", "did the trick")
_RESOLUTION = (
    r"(?:^|[,:;—–-] ?|and |yes )that (?:worked|did it|did the trick|fixed it|solved it)\b"
    r"|\b(?:it(?:'s| is) (?:now )?fixed|(?:it works|working) now"
    r"|(?:problem|issue|bug) (?:is |has been )?(?:now )?(?:solved|fixed|resolved))\b"
)
_DENIALS = ("not ", "n't", "never", "still ", "once ", "until ")
_REQUESTS = ("let me know which", "let me know whether", "please confirm", "please choose")


def sentences(text: str) -> Iterator[str]:
    """Yield the prose, in lower case: no code blocks, quotations or answers to our own requests."""
    for line in map(str.lstrip, prose_lines(text[:_LONGEST_TEXT])):
        plain = line.replace("**", "").replace("’", "'").strip(_DECORATION)
        if not line.startswith(">") and not plain.startswith((LESSON_MARK, HANDOFF_MARK)):
            for mark in ".!?":
                plain = plain.replace(f"{mark} ", f"{mark}\n")
            yield from (part[:_LONGEST_SENTENCE] for part in plain.lower().split("\n") if part)


def prose_lines(text: str) -> Iterator[str]:
    """Yield the lines that are neither blank nor in a code block, with their indentation."""
    in_code = False
    for line in map(str.rstrip, text.splitlines()):
        if line.lstrip().startswith("```"):
            in_code = not in_code
        elif line and not in_code:
            yield line


def concludes_cause(sentence: str) -> bool:
    """Whether it names the root cause, or looks back on what was wrong."""
    return _matches(sentence, _CONCLUSIONS)


def suggests_cause(sentence: str) -> bool:
    """Whether it says something like "the issue is ...", which is often thinking aloud."""
    return _matches(sentence, _DIAGNOSES)


def gives_reason(sentence: str) -> bool:
    """Whether it has any causal wording. That explains a failure only when there is one."""
    return _has(sentence, _REASONING) and _is_finding(sentence)


def describes_mechanism(sentence: str) -> bool:
    """Whether one of its clauses explains another. Too common to count except before a fix."""
    return (
        sentence.count(" ") >= _FEWEST_WORDS and _has(sentence, _JOINTS) and _is_finding(sentence)
    )


def looks_back(sentence: str) -> bool:
    """Whether it is in the past tense, and no summary such as "Added ..." or "It now ..."."""
    return " now " not in sentence and bool(re.search(_PAST, sentence.partition(" ")[2]))


def states_resolution(sentence: str) -> bool:
    if not _has(sentence, _RESOLUTION_WORDS) or not _is_finding(sentence):
        return False
    found = re.search(_RESOLUTION, sentence)
    return bool(found and not _has(sentence[: found.start()], _DENIALS))


def disowns_failure(text: str) -> bool:
    return _has(text[:_LONGEST_TEXT].lower(), _DISOWNED)


def has_insight(text: str) -> bool:
    """Whether it holds the block that Claude Code's explanatory output style prints."""
    return "Insight ─" in text


def asks_question(reply: str) -> bool:
    """Whether the reply ends with a question, perhaps followed by options or a remark."""
    for line in map(str.lstrip, reversed(list(prose_lines(reply[-_LONGEST_TEXT:])))):
        plain = line.replace("*", "").rstrip(_DECORATION) + " "
        if _has(plain, ("? ", "？", "؟")) or _has(plain.lower(), _REQUESTS):
            return True
        is_option = line.startswith(("- ", "* ")) or line.lstrip("*(")[1:2] in (".", ")")
        if not is_option:
            return False
    return False


def after_mark(text: str, mark: str) -> list[str]:
    """Return the rest of the last line that starts with `mark`, and the lines after it."""
    lines = text[-_LONGEST_TEXT:].splitlines()
    for index in reversed(range(len(lines))):
        before, found, rest = lines[index].replace("**:", ":**", 1).partition(mark)
        if found and not before.strip(_DECORATION):
            opener = before.strip(" \t>#-")
            rest = rest.rstrip()
            if rest.startswith(opener):
                rest = rest.removeprefix(opener)
            elif rest.count(opener) % 2:
                rest = rest.removesuffix(opener)  # The whole line was bold or code.
            return [rest.strip(), *lines[index + 1 :]]
    return []


def _matches(sentence: str, rules: tuple[tuple[tuple[str, ...], str], ...]) -> bool:
    """Whether a rule matches, with no doubt up to the match.

    A doubt further on is part of the cause: "the bug was that it might be called twice".
    """
    if sentence.endswith("?"):
        return False
    found = (re.search(rule, sentence) for words, rule in rules if _has(sentence, words))
    return any(match and _is_finding(sentence[: match.end() + _NEXT_WORDS]) for match in found)


def _is_finding(sentence: str) -> bool:
    if sentence.endswith("?") or _has(sentence, _DOUBTS) or _has(sentence, _DISOWNED):
        return False
    return not sentence.startswith(_NOT_A_FINDING) or sentence.startswith("now i see")


def _has(text: str, parts: tuple[str, ...]) -> bool:
    return any(part in text for part in parts)
