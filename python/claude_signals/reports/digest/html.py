"""The digest as one web page that needs no script, font or network."""

from __future__ import annotations

import math
import os
import re
from datetime import date, timedelta
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup, escape

from claude_signals.base import clock, files, projects
from claude_signals.base.text import CODE_SPAN, duration, plural, printable, rounded
from claude_signals.lessons import backtest
from claude_signals.patterns import verdicts
from claude_signals.patterns.pattern import Pattern
from claude_signals.reports import show
from claude_signals.reports.digest import sentences
from claude_signals.reports.digest.model import Digest
from claude_signals.reports.figures import Day
from claude_signals.store.store import Store

_MOST_BARS = 45
_MOST_PATTERNS = 50
_MOST_REPLAYS = 2
_MOST_OPPORTUNITIES = 40


class Comparison(NamedTuple):
    pattern: Pattern
    before: list[verdicts.Opportunity]
    after: list[verdicts.Opportunity]


def write_page(store: Store, digest: Digest, path: str) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(os.path.join(os.path.dirname(__file__), "templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        code=_with_code, day=clock.day, minute=clock.minute, duration=duration, plural=plural,
        name=projects.name_of, rounded=rounded,
    )  # fmt: skip
    page = environment.get_template("report.html").render(_content(store, digest))
    files.write_atomic(path, printable(page))


def _content(store: Store, digest: Digest) -> dict[str, Any]:
    patterns = digest.patterns[:_MOST_PATTERNS]
    bars, days_per_bar = _bars(digest.days)
    return {
        "digest": digest,
        "sentences": sentences,
        "describe": verdicts.describe,
        "overview": digest.overview,
        "coverage": backtest.in_words(digest.coverage),
        "most_waste": max((one.waste for one in patterns), default=0),
        "bars": bars,
        "days_per_bar": days_per_bar,
        "patterns": patterns,
        "replays": {one.id: show.latest(store, one, _MOST_REPLAYS) for one in patterns},
        "comparisons": [_comparison(store, pattern) for pattern in digest.judged],
    }


def _bars(days: list[Day]) -> tuple[list[Day], int]:
    """Idle days are kept, so that the axis is true. A long history gets several days to a bar."""
    if not days:
        return [], 1
    first, last = (date.fromisoformat(day.day) for day in (days[0], days[-1]))
    width = math.ceil(((last - first).days + 1) / _MOST_BARS)
    starts = [first + timedelta(offset) for offset in range(0, (last - first).days + 1, width)]
    bars = [Day(start.isoformat()) for start in starts]
    for day in days:
        position = (date.fromisoformat(day.day) - first).days // width
        sums = [one + other for one, other in zip(bars[position][1:], day[1:])]
        bars[position] = Day(bars[position].day, *sums)
    return bars, width


def _comparison(store: Store, pattern: Pattern) -> Comparison:
    history = verdicts.history(store, pattern, store.sessions(pattern.project))
    before = [one for one in history if not one.after][-_MOST_OPPORTUNITIES:]
    return Comparison(pattern, before, [one for one in history if one.after][-_MOST_OPPORTUNITIES:])


def _with_code(text: str) -> Markup:
    """Escape the text, and set its code spans as code."""
    parts: list[Markup] = []
    position = 0
    for span in re.finditer(CODE_SPAN, text):
        parts += escape(text[position : span.start()]), Markup("<code>%s</code>") % span[2].strip()
        position = span.end()
    return Markup().join([*parts, escape(text[position:])])
