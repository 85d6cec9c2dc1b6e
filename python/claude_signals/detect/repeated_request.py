"""The person types the same request in session after session."""

from __future__ import annotations

import math
import os
import re
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain

from msgspec.structs import replace

from claude_signals.base import files, paths
from claude_signals.base.redaction import MASK
from claude_signals.base.text import code_span, one_line
from claude_signals.detect import check_words, prompts, protocols, skipped_check, terms
from claude_signals.detect.findings import Occurrence
from claude_signals.detect.kind import (
    ANY_REPLY,
    SESSIONS_TO_RECUR,
    Cure,
    Description,
    Kind,
    Recurrence,
    Settings,
    by_subject,
)
from claude_signals.detect.shares import is_the_rule
from claude_signals.detect.timeline import Call, Timeline
from claude_signals.shell import programs, safety, syntax
from claude_signals.transcripts import events
from claude_signals.transcripts.events import Event
from claude_signals.transcripts.rewinds import without_rewound

NAME = "repeated_request"
Terms = frozenset[str]

_LONGEST_REQUEST = 400
_FEWEST_WORDS = 2
_FEWEST_SESSIONS = 3
_FEWEST_IF_LOOSELY_WORDED = 4
_MANY_WORDS = 3
_MOST_EXTRA_TERMS = 3  # In a request that joins a group for its calls.
_ALIKE = 0.5  # The share of two requests' terms that both have.
_TYPICAL = 0.75  # The share of a request's terms that most of its group have.
_SHORT_ANSWER = 4  # Words. Below that, what mostly answers Claude's question is no request.
_MOST_COMPARED = 50  # For each term of a request, which keeps the grouping linear.
_MOST_TYPED_ONCE = 1500  # Only the latest of these are compared at all.
# Among this many different requests, a term in this share of them is filler, in any language.
_ENOUGH_TO_TELL_FILLER = 40
_FILLER_SHARE = 0.25

_CHARACTERS_A_SECOND = 3
_MOST_CALLS_COUNTED = 5
_LONGEST_CALL_COUNTED = 30.0
_MOST_STEPS_KEPT = 8
_MOST_CHECKS_KEPT = 2
_LONGEST_STEP = 200
_WORDS_IN_A_NAME = 4

# A command, a prompt of a shell, markup, or the output of a program.
_NOT_TYPED = re.compile(
    r"^[/<\[{>$❯#!]|```|\w:\d+:\d+|^(?:\w*error|fatal|traceback|warning)\b ?[:(]"
    r"|(?:\n(?! *(?:[-*]|\d[.)]) ).*?){4}",  # Many lines, but for the items of a list.
    re.IGNORECASE | re.DOTALL,
)
_CHORES = "changelog deploy docs pr readme rebase release review ticket version"
_VAGUE = (
    "add app bug build carry code debug error feature file fix get hello implement issue job"
    " list problem project run set something start stuff task test thing work"
)
_FORBIDS = r"(?i)\b(?:don['’]?t|do not|but not|never|without)\b"
# Beside what only reads and the checks, the steps that a drafted command may name.
_ORDINARY = re.compile(
    r"(?:git (?:add|commit|push|fetch|switch|checkout -b|branch (?:--show-current|-[avr]+$)"
    r"|pull --(?:ff-only|rebase))|gh (?:api|pr (?:create|edit)))\b"
)
_LAST = ("git add", "git commit", "git push", "gh pr create")  # In this order.
_DRASTIC = re.compile(
    r" (?:--(?:force|no-|amend|delete|mirror|prune|discard|method|input|field|raw-field|exec|upload"
    r"|receive)|-[a-zA-Z]*[fFXdDnC]|[+:]|\S+:\S*$)|\bgraphql\b"
)


def detect(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    """One for each prompt that could be a chore. Most never recur, and so come to nothing."""
    kept = set(without_rewound(timeline.events))
    calls = {call.index: call for call in timeline.threads[""]}
    turns: list[tuple[int, bool, list[Call]]] = []
    was_asked = False
    for index, event in timeline.main:
        if event not in kept:
            continue
        if event.kind in (*events.OPENS_A_TURN, events.QUEUED):
            turns.append((index, was_asked, []))
        elif turns and index in calls:
            turns[-1][2].append(calls[index])
        was_asked = event.kind == events.REPLY and event.text == "?"
    requests = [(turn, _request_in(timeline.events[turn[0]], turn[1])) for turn in turns]
    # A report of a skipped check ends when Claude runs the check, and needs no command.
    may_report = any(check_words.reported_failure(request) for _, request in requests if request)
    skipped = skipped_check.detect(timeline, settings) if may_report else ()
    reports = {index for one in skipped for index in one.indices}
    for (index, was_asked, made), request in requests:
        if request and index not in reports:
            yield _occurrence(timeline, index, request, was_asked, made)


def _request_in(event: Event, was_asked: bool) -> str:
    """The person's words, if they are short, their own, and ask for more than to go on."""
    if event.kind not in events.TYPED or len(event.text) > _LONGEST_REQUEST:
        return ""
    text = prompts.own_words(event.text)
    if _NOT_TYPED.search(text) or terms.size_in_words(terms.terms_of(text)) < _FEWEST_WORDS:
        return ""
    is_a_lesson = prompts.is_correction(text, was_asked) or prompts.lasting_rule(text, was_asked)
    return "" if is_a_lesson or terms.is_routine(text) else text


def _occurrence(
    timeline: Timeline, index: int, request: str, was_asked: bool, made: list[Call]
) -> Occurrence:
    """Its cost is the typing, and the first commands with which Claude found its way."""
    first_edit = next((at for at, one in enumerate(made) if one.event.action == events.EDIT), None)
    opening = [one for one in made[:first_edit] if one.event.is_shell]
    finding_out = opening[:_MOST_CALLS_COUNTED]
    seconds = sum(min(max(one.seconds, 0.0), _LONGEST_CALL_COUNTED) for one in finding_out)
    # To commit or push after an edit follows from the work, and the request may not ask for it.
    later = made[first_edit:] if first_edit is not None else []
    checks = [one for one in later if one.check]
    telling = (*opening[:_MOST_STEPS_KEPT], *checks[-_MOST_CHECKS_KEPT:])
    steps = list(dict.fromkeys(step for call in telling for step in _fit_to_repeat(call)))
    details = {"steps": "\n".join(steps[:_MOST_STEPS_KEPT]), "answer": "yes" if was_asked else ""}
    subject = " ".join(sorted(terms.terms_of(request)))
    return replace(
        timeline.occurrence(NAME, "low", [index], "You typed this request", subject),
        sample=one_line(request, _LONGEST_REQUEST),
        seconds=len(request) / _CHARACTERS_A_SECOND + seconds,
        tokens=timeline.prices.of_calls(one.event for one in finding_out),
        is_signal=False,
        details={name: value for name, value in details.items() if value},
    )


def _fit_to_repeat(call: Call) -> Iterator[str]:
    """The call's steps that worked and are known to do no harm, without their particulars."""
    if call.event.status != events.OK or call.failed:
        return
    for step in call.steps:
        if step.program in programs.WITHOUT_SUBCOMMANDS and step.program != "pytest":
            continue
        # What a check's call goes on to publish is no part of the check.
        if call.check and step.program in programs.GIT_HOOKS:
            return
        if text := _in_general(bool(call.check), *step.written):
            yield text


@lru_cache(maxsize=1024)
def _in_general(is_of_a_check: bool, *written: str) -> str:
    words = syntax.Step(list(written), "").words
    line = " ".join(word for word in words if not _is_prose(word))
    if _ORDINARY.match(line):
        is_harmless = not _DRASTIC.search(line)
    else:
        is_harmless = safety.is_everyday(words) if is_of_a_check else safety.only_reads(words)
    if not is_harmless:
        return ""
    text = re.sub(r"^git add (?!-A$).*", "git add <files>", " ".join(map(_general, written)))
    is_whole = len(text) <= _LONGEST_STEP and MASK not in text and not re.search("[`$…\n]", text)
    return text if is_whole else ""


def _is_prose(word: str) -> bool:
    return "\n" in word or bool(re.match(r"""["']?(?:\$\(cat|[\w(][^|{\[]* \w)""", word))


def _general(word: str) -> str:
    """Angle brackets mark what differs each time."""
    if _is_prose(word):
        return '"<text>"'
    return re.sub(r"(?:^|(?<=[/#]))\d+(?=$|[/\"'])", "<number>", word)


def chances(timeline: Timeline) -> set[str]:
    """The slash commands that were typed: one of them may stand for a request."""
    typed = {event.target for _, event in timeline.main if event.kind == events.COMMAND}
    return {f"/{name}" for name in typed if not protocols.is_ours(name)}


def group(occurrences: list[Occurrence]) -> dict[str, list[Occurrence]]:
    """Gather requests around those that the most sessions have something like."""
    by_terms = _by_terms(occurrences)
    sessions = {key: {one.session_id for one in same} for key, same in by_terms.items()}
    near = _neighbours(list(by_terms))
    work = _Work(by_terms)

    def support(key: Terms) -> float:
        return sum(likeness * len(sessions[other]) for other, likeness in near[key].items())

    free = set(by_terms)
    groups = {}
    for centre in sorted(by_terms, key=support, reverse=True):
        members = {key: sessions[key] for key in near[centre] if key in free and centre in free}
        is_plain = _is_one_request(members)
        if not members or not (is_plain or len(sessions[centre]) >= SESSIONS_TO_RECUR):
            continue
        for key in work.like(list(members), centre):
            if key in free and len(key) <= len(centre) + _MOST_EXTRA_TERMS:
                members[key] = sessions[key]
        if is_plain or _count(members.values()) >= _FEWEST_IF_LOOSELY_WORDED:
            free.difference_update(members)
            found = (one for key in members for one in by_terms[key])
            groups[" ".join(sorted(centre))] = sorted(found, key=lambda one: one.time)
    return groups


class _Work:
    """What Claude asked of GitHub for each request. It shows a chore whose wording varies."""

    def __init__(self, by_terms: dict[Terms, list[Occurrence]]) -> None:
        self._of = {
            key: [_aims(one.details.get("steps", "")) for one in same]
            for key, same in by_terms.items()
        }
        self._having: dict[str, list[Terms]] = {}
        for key, turns in self._of.items():
            for aim in set().union(*turns):
                self._having.setdefault(aim, []).append(key)

    def like(self, members: list[Terms], centre: Terms) -> Iterator[Terms]:
        """The requests that share a term with the centre, and a call that is peculiar to it."""
        turns = [aims for key in members for aims in self._of[key]]
        for aim, count in sorted(Counter(aim for aims in turns for aim in aims).items()):
            having = self._having[aim][-_MOST_COMPARED:]
            by_term = ([key for key in having if term in key] for term in sorted(centre))
            saying = max(by_term, key=len)
            if count > 1 and 2 * count >= len(turns) and 2 * len(saying) >= len(having):
                yield from saying


@lru_cache(maxsize=1024)
def _aims(steps: str) -> frozenset[str]:
    return frozenset(_aim(step.split()) for step in steps.splitlines() if step.startswith("gh "))


def _aim(words: Sequence[str]) -> str:
    """A step without its options, such as "git log" or "gh pr view"."""
    return " ".join(words[: 3 if words[0] == "gh" else 2])


def _by_terms(occurrences: list[Occurrence]) -> dict[Terms, list[Occurrence]]:
    subjects = by_subject(occurrences)
    filler: set[str] = set()
    if len(subjects) >= _ENOUGH_TO_TELL_FILLER:
        counts = Counter(" ".join(subjects).split())
        filler = {term for term, count in counts.items() if count > _FILLER_SHARE * len(subjects)}
    by_terms: dict[Terms, list[Occurrence]] = {}
    for subject, same in subjects.items():
        key = frozenset(subject.split())
        if filler.isdisjoint(key) or terms.size_in_words(key := key - filler) >= _FEWEST_WORDS:
            by_terms.setdefault(key, []).extend(same)
    typed_once = [key for key, same in by_terms.items() if len(same) == 1]
    for key in typed_once[:-_MOST_TYPED_ONCE]:
        del by_terms[key]
    return by_terms


def _neighbours(keys: list[Terms]) -> dict[Terms, dict[Terms, float]]:
    """For each, those that are alike and how much. Two such share one of their rarer terms."""
    counts = Counter(term for key in keys for term in key)
    near = {key: {key: 1.0} for key in keys}
    having: dict[str, list[Terms]] = {}
    for key in sorted(keys, key=len, reverse=True):
        rarer = sorted(key, key=lambda term: (counts[term], term))[: len(key) // 2 + 1]
        # No earlier one is shorter, so to be alike it must share this many terms.
        fewest = math.ceil(2 * len(key) * _ALIKE / (1 + _ALIKE))
        rarest = rarer[: len(key) - fewest + 1]
        earlier = dict.fromkeys(chain(*(having.get(term, ())[-_MOST_COMPARED:] for term in rarest)))
        for other in [one for one in earlier if len(key & one) >= fewest]:
            shared = len(key & other)
            likeness = shared / (len(key) + len(other) - shared)
            if likeness >= _ALIKE:
                near[key][other] = near[other][key] = likeness
        for term in rarer:
            having.setdefault(term, []).append(key)
    return near


def _is_one_request(sessions: dict[Terms, set[str]]) -> bool:
    """Whether enough sessions say little but what most say, or much of it.

    So "fix the bug in X" is no chore.
    """
    if _count(sessions.values()) < _FEWEST_SESSIONS:
        return False
    counts = Counter(term for key, ids in sessions.items() for _ in ids for term in key)
    said = sum(map(len, sessions.values()))
    core = {term for term, count in counts.items() if 2 * count >= said}
    typical = (ids for key, ids in sessions.items() if len(key & core) >= _TYPICAL * len(key))
    much = (ids for key, ids in sessions.items() if terms.size_in_words(key & core) >= _MANY_WORDS)
    return _count(typical) >= _FEWEST_SESSIONS or _count(much) >= _FEWEST_IF_LOOSELY_WORDED


def _count(sessions: Iterable[set[str]]) -> int:
    return len(set().union(*sessions))


def describe(found: Recurrence) -> Description | None:
    centre = frozenset(found.subject.split())
    calls = _usual_steps(found.occurrences)
    if _gains_nothing(found.occurrences, centre, calls):
        return None
    request = _typical_request(found.occurrences, centre)
    name = _name_for(request, centre)
    existing = _commands_for(centre, name, _command_files(found.history.folder))
    used = found.history.slash_commands
    commands = sorted({*existing, *_commands_for(centre, name, used)})
    cure = Cure(
        "slash_command",
        f"Draft the slash command /{name}",
        {"name": name, "request": _without_particulars(request), "calls": "\n".join(calls)},
    )
    how = ", and each time Claude works out the same commands anew" if calls else ""
    fix = f"Make it a slash command, or a standing rule in {found.history.instructions}."
    return Description(
        title=f"You keep typing {code_span(request, 80)}",
        cause=f"You asked for it {len(found.occurrences):,} times in much the same words{how}."
        " Its cost is inferred: the typing, and Claude's first commands.",
        fix=f"Type {code_span(existing[0])} instead." if existing else fix,
        example=request,
        # Once it has a command, only a session that uses that shows that it replaces the typing.
        chances=commands if commands and not is_the_rule(found) else [ANY_REPLY],
        is_cost_inferred=True,
        cure=None if existing else cure,
    )


def _name_for(request: str, centre: Terms) -> str:
    """Its first telling words. Those after "don't" would name the opposite of what is asked."""
    asked = re.split(_FORBIDS, request)[0]
    words = terms.words_of(asked if terms.terms_of(asked) & centre else request)
    telling = (word for word in words if terms.terms_of(word) & centre)
    return "-".join(list(dict.fromkeys(telling))[:_WORDS_IN_A_NAME])


def _gains_nothing(occurrences: list[Occurrence], centre: Terms, calls: list[str]) -> bool:
    """Whether it is a go-ahead, one task that was begun anew, or too vague to be a command."""
    size = terms.size_in_words(centre)
    answers = sum("answer" in one.details for one in occurrences)
    says_little = size < _SHORT_ANSWER and centre.isdisjoint(terms.terms_of(_CHORES))
    if says_little and not calls and answers > _TYPICAL * len(occurrences):
        return True
    if len({one.sample for one in occurrences}) > 1:
        return False
    has_know_how = any(call.startswith(("git ", "gh ")) for call in calls)
    is_vague = size < _MANY_WORDS and not centre.isdisjoint(terms.terms_of(_VAGUE))
    return len(occurrences) <= _FEWEST_SESSIONS or (is_vague and not has_know_how)


def _typical_request(occurrences: list[Occurrence], centre: Terms) -> str:
    """The wording that is nearest to the others, and has the fewest particulars."""
    counts = Counter(one.sample for one in occurrences)
    subjects = {one.sample: one.subject for one in occurrences}

    def oddness(text: str) -> tuple[int, int, int]:
        has_particulars = bool(re.search(r"\d|://", text))
        differences = centre.symmetric_difference(subjects[text].split())
        return len(differences) + 2 * has_particulars, -counts[text], len(text)

    first, *clauses = re.split(r"(?<=[,.!，、] )", min(counts, key=oddness))
    while clauses and not terms.terms_of(first):  # Such as "ok, " or "yes, ".
        first, *clauses = clauses
    return "".join([first, *clauses])


def _without_particulars(request: str) -> str:
    request = re.sub(r"https?://\S+", "<address>", request)
    request = re.sub(terms.BRANCH, "<branch>", request)
    request = re.sub(r"\bv?\d+(?:\.\d+){2}\b", "<version>", request)
    return re.sub(r"(?<![\w.])\d{2,}\b|(?<=#)\d\b", "<number>", request)


def _usual_steps(occurrences: list[Occurrence]) -> list[str]:
    """For each program, as much of its step as was the same in several sessions."""
    seen_in: dict[tuple[str, ...], set[str]] = {}
    places: dict[tuple[str, ...], list[int]] = {}
    sessions_by_steps: dict[str, list[str]] = {}
    for one in occurrences:
        sessions_by_steps.setdefault(one.details.get("steps", ""), []).append(one.session_id)
    for steps, session_ids in sessions_by_steps.items():
        for place, step in enumerate(steps.splitlines()):
            words = (*re.findall(r"""(?:"[^"]*"|'[^']*'|\S)+""", step), "")
            for length in range(2, len(words) + 1):
                seen_in.setdefault(words[:length], set()).update(session_ids)
                places.setdefault(words[:length], []).extend([place] * len(session_ids))
    enough = max(2, len({one.session_id for one in occurrences}) // 3)
    usual = [words for words, ids in seen_in.items() if len(ids) >= enough]
    longest = {_aim(words): words for words in sorted(usual, key=len)}
    aims = sorted(longest, key=lambda aim: statistics.fmean(places[longest[aim]]))
    aims = [aim for aim in aims if aim not in _LAST] + [aim for aim in _LAST if aim in longest]
    in_order = [longest[aim] for aim in aims]
    # Without its arguments, `gh pr` or `git checkout` could be anything.
    telling = [words for words in in_order if words[2:] or not words[-1]][:_MOST_STEPS_KEPT]
    return [" ".join((*words, "…") if words[-1] else words[:-1]) for words in telling]


def _command_files(folder: str) -> list[str]:
    homes = (os.path.join(folder, ".claude"), paths.claude_dir())
    places = [os.path.join(home, kind) for home in homes for kind in ("commands", "skills")]
    return [f"/{name.removesuffix('.md')}" for place in places for name in files.names_in(place)]


def _commands_for(centre: Terms, drafted: str, names: Iterable[str]) -> list[str]:
    """The slash commands among these names that were drafted for the request, or say the same."""

    def is_for_it(name: str) -> bool:
        said = terms.terms_of(re.sub(r"[/:_-]", " ", name))
        says_the_same = said <= centre and len(said) >= min(len(centre), _WORDS_IN_A_NAME - 1)
        return says_the_same or re.sub(r"-\d+$", "", name) == f"/{drafted}"

    return sorted(name for name in names if name.startswith("/") and is_for_it(name))


KIND = Kind(NAME, detect, describe, chances, group, needs_person=True, is_friction=False)
