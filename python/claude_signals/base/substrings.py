"""Tell which of many substrings a text holds, faster than by looking for each in turn."""

from __future__ import annotations

import re
from functools import cached_property

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# Compiling the expression costs as much as this many plain searches, and a hook makes fewer.
_PLAIN_SEARCHES = 100
# In commands and their output. The order changes only the speed.
_COMMONEST_FIRST = " etaosrinlc/d-p.mhu:gfb_=yw,vk'x()jqz"


class Substrings:
    """One expression finds their endings, each of which starts with a rare character.

    So it passes quickly over most of a text. Only those whose ending is there are then looked for.
    """

    def __init__(self, wanted: Iterable[str]) -> None:
        self._wanted = list(dict.fromkeys(wanted))
        self._searches = 0

    def found_in(self, text: str) -> list[str]:
        """Return those that the text holds, in the order in which they were given."""
        self._searches += 1
        if self._searches <= _PLAIN_SEARCHES or not any(self._wanted):
            return [one for one in self._wanted if one in text]
        expression, by_ending = self._index
        likely = set(by_ending.get("", ()))
        match = expression.search(text)
        while match:
            likely.update(by_ending[match[0]])
            match = expression.search(text, match.start() + 1)  # Endings may overlap.
        return [self._wanted[at] for at in sorted(likely) if self._wanted[at] in text]

    @cached_property
    def _index(self) -> tuple[re.Pattern[str], dict[str, list[int]]]:
        """Return the expression, and the places of the substrings that each match speaks for."""
        endings = list(map(_rare_ending, self._wanted))
        by_ending: dict[str, list[int]] = {ending: [] for ending in endings}
        for at, ending in enumerate(endings):
            starts = (ending[: length + 1] for length in range(len(ending)))
            by_ending[next(filter(by_ending.__contains__, starts), "")].append(at)
        return re.compile(_shortest_of(list(filter(None, endings)))), by_ending


def _rare_ending(text: str) -> str:
    """Return the text from its rarest character on. The last one alone would say too little."""
    rarest = max(text[:-1] or text, key=(_COMMONEST_FIRST + text).index, default="")
    return text[text.index(rarest) :]


def _shortest_of(texts: list[str]) -> str:
    """Return an expression for the shortest of the texts that fits. Equal starts are tried once."""
    if "" in texts:
        return ""
    if len(texts) == 1:
        return re.escape(texts[0])
    rests: dict[str, list[str]] = {}
    for text in texts:
        rests.setdefault(text[0], []).append(text[1:])
    branches = [re.escape(first) + _shortest_of(rest) for first, rest in rests.items()]
    return f"(?:{'|'.join(branches)})"
