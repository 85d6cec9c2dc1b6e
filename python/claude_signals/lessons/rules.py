"""The rules that the person has stated: which are one rule, and which a later one reversed."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from claude_signals.detect.findings import Occurrence
from claude_signals.shell.programs import NODE_PACKAGE_MANAGERS

Terms = frozenset[str]

_MOST_COMPARED = 20  # Of the rules that share one word. It keeps the work linear.

# fmt: off
_REWORDINGS = (
    (r"(?:never|don't|do not) ([^.,;]+) without ([^.,;]+)", r"always \2 before \1"),
    (r"\b(?:switch(?:ed)?|moved?) to\b", "use"),
    (r"\b(?:from now on|going forward|in (?:the )?future|any ?more|make sure)\b", ""),
    (r"\b(?:instead of|rather than|in place of|no longer|no more)\b", "not"),
    (r"\b(prefer [^.,;]+) (?:over|to)\b", r"\1 not"),
)
_NEGATIONS = {"never", "not", "don't", "dont", "stop", "avoid", "no"}
_COMMANDS = {"always", "use", "run", "prefer", "only", "just", "please"}
_PLACES_AND_TIMES = {
    "in", "inside", "under", "within", "for", "on", "to", "from", "when", "whenever", "if",
    "before", "after", "during",
}
_ASIDE = r"(?:i|i've|it|it's|they|that|that's|because|since|as|like|so|how)\b"
_FILLER = {
    *_COMMANDS, *_PLACES_AND_TIMES - {"before", "after"}, "using", "uses", "running", "do", "ever",
    "we", "you", "your", "our", "my", "should", "must", "the", "a", "an", "any", "all", "every",
    "this", "here", "project", "repo", "repository", "codebase", "code", "of", "and", "or", "with",
    "instead", "again", "first", "now", "module", "library", "package", "packages", "statement",
    "statements", "function", "functions", "command", "commands", "calls", "tool", "files", "is",
    "directly", "straight", "really", "actually", "simply", "yourself", "be", "sure", "remember",
}
# To ask for one of a kind is to ask for none of the others.
_ONE_OF = (
    NODE_PACKAGE_MANAGERS, ("pip", "uv", "poetry", "pipenv", "pdm"), ("tabs", "spaces"),
    ("single", "double"), ("merge", "rebase"), ("jest", "vitest", "mocha"), ("pytest", "unittest"),
)
# fmt: on


class Meaning(NamedTuple):
    """The stems of a rule's words, by their part in it."""

    wanted: Terms
    unwanted: Terms
    where: Terms  # Where or when it holds.

    @property
    def terms(self) -> Terms:
        return self.wanted | self.unwanted | self.where

    def is_same(self, other: Meaning) -> bool:
        sides = [pair for pair in zip(self[:2], other[:2]) if all(pair)]
        if not sides or not _is_nested(self.where, other.where):
            return False
        # "Not print" says the same as "not print calls in Python", given the same alternative.
        has_equal_side = any(mine == theirs for mine, theirs in sides)
        return all(_agree(*pair) or (has_equal_side and _is_nested(*pair)) for pair in sides)

    def opposes(self, other: Meaning) -> bool:
        is_swapped = all(
            one.unwanted and one.unwanted <= another.wanted | another.where
            for one, another in ((self, other), (other, self))
        )
        return (
            is_swapped
            or _agree(self.wanted, other.unwanted)
            or _agree(self.unwanted, other.wanted)
            or _are_alternatives(self.wanted, other.wanted)
        )

    def reverses(self, earlier: Meaning) -> bool:
        """Return whether it opposes the earlier rule, and not only in some places."""
        return self.opposes(earlier) and self.where <= earlier.terms


@dataclass(eq=False)
class Rule:
    text: str  # The statement that says most.
    meaning: Meaning
    statements: list[Occurrence] = field(default_factory=list)  # Oldest first.
    overrules: list[Rule] = field(default_factory=list)  # Earlier ones, in whole or in part.
    is_reversed: bool = False


def meaning_of(text: str) -> Meaning:
    text = text.lower().replace("’", "'")
    for old, new in _REWORDINGS:
        text = re.sub(old, new, text)
    wanted: set[str] = set()
    unwanted: set[str] = set()
    where: set[str] = set()
    side = wanted
    for mark, clause in re.findall(r"(^|[.,;:!] +| [-–—] )(.*?)(?=[.,;:!] | [-–—] |$)", text):
        words = re.findall(r"[\w'./@+-]*\w", clause)
        if not words or (mark and re.match(_ASIDE, clause)):
            continue
        goes_on = mark.startswith(",") and side is not where and words[-1] != "instead"
        side = side if goes_on and words[0] not in _COMMANDS else wanted
        for word in words:
            if word in ("because", "since"):
                break
            if word in _NEGATIONS:
                side = unwanted
            elif word in _PLACES_AND_TIMES:
                side = where
            elif word in ("always", "use") and (side is where or unwanted):
                side = wanted
            if word not in _FILLER and word not in _NEGATIONS:
                side.add(_stem(word))
    return Meaning(frozenset(wanted), frozenset(unwanted), frozenset(where))


def _stem(word: str) -> str:
    """Return what "logs", "logger" and "logging" share."""
    stem = re.sub(r"(?<=[a-z]{3})(?:ing|ed|ers?|es|e|s)$", "", word)
    return re.sub(r"(?<=[a-z]{2})([a-z])\1$", r"\1", stem)


def _is_nested(one: Terms, other: Terms) -> bool:
    return one <= other or other <= one


def _agree(one: Terms, other: Terms) -> bool:
    """Return whether one is most of the other. A word put in another's place makes another rule."""
    return _is_nested(one, other) and 2 * len(one & other) > len(one | other)


def _are_alternatives(one: Terms, other: Terms) -> bool:
    return not _is_nested(one, other) and any(one ^ other <= kind for kind in _KINDS)


_KINDS = [frozenset(map(_stem, names)) for names in _ONE_OF]


class Index:
    """Rules, found by their words."""

    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        self._by_meaning: dict[Meaning, Rule] = {}
        self._by_term: dict[str, deque[Rule]] = {}
        for rule in rules:
            self.add(rule)

    def add(self, rule: Rule) -> None:
        self._by_meaning[rule.meaning] = rule
        for term in rule.meaning.terms:
            self._by_term.setdefault(term, deque(maxlen=_MOST_COMPARED)).append(rule)

    def near(self, meaning: Meaning) -> list[Rule]:
        """Return the rules that could be the same as this one, or oppose it."""
        others = (kind for kind in _KINDS if kind & meaning.wanted)
        terms = sorted(meaning.terms.union(*others))
        return list(dict.fromkeys(one for term in terms for one in self._by_term.get(term, ())))

    def same_as(self, meaning: Meaning) -> Rule | None:
        alike = (rule for rule in self.near(meaning) if rule.meaning.is_same(meaning))
        return self._by_meaning.get(meaning) or next(alike, None)

    def reversed_by(self, meaning: Meaning) -> list[Rule]:
        return [rule for rule in self.near(meaning) if meaning.reverses(rule.meaning)]


def rules_in(statements: Iterable[Occurrence]) -> list[Rule]:
    """Return the distinct rules, as they stand after the last statement."""
    rules: list[Rule] = []
    index = Index()
    for statement in sorted(statements, key=lambda one: one.time):
        meaning = meaning_of(statement.sample)
        rule = index.same_as(meaning) or Rule(statement.sample, meaning)
        is_news = not rule.statements or rule.is_reversed
        if not rule.statements:
            rules.append(rule)
            index.add(rule)
        elif _size(meaning) > _size(rule.meaning):
            rule.text, rule.meaning = statement.sample, meaning
            index.add(rule)
        rule.statements.append(statement)
        rule.is_reversed = False
        for earlier in index.near(meaning) if is_news else ():
            _weigh(rule, earlier)
    return rules


def _size(meaning: Meaning) -> int:
    return len(meaning.wanted) + len(meaning.unwanted)


def _weigh(later: Rule, earlier: Rule) -> None:
    """Note that the later rule reverses the earlier, or makes an exception to it."""
    if earlier is later or earlier.is_reversed or not later.meaning.opposes(earlier.meaning):
        return
    is_back = later in earlier.overrules
    earlier.is_reversed = is_back or later.meaning.reverses(earlier.meaning)
    if earlier.is_reversed or not earlier.meaning.where:
        later.overrules.append(earlier)
