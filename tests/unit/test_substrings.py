"""The quick search finds exactly what the plain one does. Masking depends on that."""

from hypothesis import given
from hypothesis import strategies as st

from claude_signals.base import substrings
from claude_signals.base.redaction import rules
from claude_signals.base.substrings import Substrings
from support.secrets import filled

# Few letters, so that they overlap and hold one another. Some mean something in an expression.
LETTERS = "eqz (.\\\n错\ud800"


def much_used(wanted):
    finder = Substrings(wanted)
    finder.found_in("#" * (substrings._SEARCHED_PLAINLY + 1))
    return finder


@given(st.lists(st.text(LETTERS, max_size=4), unique=True), st.text(LETTERS, max_size=30))
def test_it_finds_what_looking_for_each_finds(wanted, noise):
    finder = much_used(wanted)
    for text in (noise, noise.join(wanted[::2])):
        assert finder.found_in(text) == [one for one in wanted if one in text]


def test_it_finds_every_cue_of_a_secret():
    cues = sorted({cue for rule in rules.RULES for cue in rule.cues})
    finder = much_used(cues)
    for text in (*cues, *(filled(sample)[0] for rule in rules.RULES for sample in rule.samples)):
        assert finder.found_in(text) == [cue for cue in cues if cue in text]
