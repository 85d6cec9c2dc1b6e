"""Tell which of many substrings a text holds, faster than by looking for each in turn."""

from __future__ import annotations

import re
from functools import cached_property

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# Compiling the expression pays only after about this many characters, more than a hook reads.
_SEARCHED_PLAINLY = 200_000
# In commands and their output. The order changes only the speed.
_COMMONEST_FIRST = " etaosrinlc/d-p.mhu:gfb_=yw,vk'x()jqz"


class Substrings:
    """One expression finds them all. It looks for each from its rarest character on.

    So it passes quickly over most of a text.
    """

    def __init__(self, wanted: Iterable[str]) -> None:
        self._wanted = list(dict.fromkeys(wanted))
        self._empty = [at for at, one in enumerate(self._wanted) if not one]
        self._searched = 0

    def found_in(self, text: str) -> list[str]:
        """Return those that the text holds, in the order in which they were given."""
        self._searched += len(text)
        if self._searched <= _SEARCHED_PLAINLY:
            return [one for one in self._wanted if one in text]
        expression, rivals = self._index
        match = expression.search(text)
        if not match and not self._empty:
            return []
        likely = set(self._empty)
        while match:
            likely.update(rivals[match[0]])
            match = expression.search(text, match.start() + 1)  # They may overlap.
        return [self._wanted[at] for at in sorted(likely) if self._wanted[at] in text]

    @cached_property
    def _index(self) -> tuple[re.Pattern[str], dict[str, list[int]]]:
        """Return the expression, and for each match the places of all that it may hide."""
        endings = {at: _rare_ending(one) for at, one in enumerate(self._wanted) if one}
        distinct = set(endings.values())
        by_start: dict[str, list[int]] = {}
        rivals = {}
        for at, ending in endings.items():
            starts = (ending[: length + 1] for length in range(len(ending)))
            rivals[ending] = by_start.setdefault(next(filter(distinct.__contains__, starts)), [])
            rivals[ending].append(at)
        pairs = [(ending, self._wanted[at]) for at, ending in endings.items()]
        return re.compile(_any_of(pairs) if pairs else "(?!)"), rivals


def _rare_ending(text: str) -> str:
    """Return the text from its rarest character on."""
    return text[text.index(max(text, key=(_COMMONEST_FIRST + text).index)) :]


def _any_of(pairs: list[tuple[str, str]]) -> str:
    """Return an expression for each ending that ends its whole. Equal starts are tried once."""
    rests: dict[str, list[tuple[str, str]]] = {}
    branches = []
    for ending, whole in pairs:
        if ending and len(pairs) > 1:
            rests.setdefault(ending[0], []).append((ending[1:], whole))
        else:
            branches.append(f"{re.escape(ending)}(?<={re.escape(whole)})")
    branches += [re.escape(first) + _any_of(rest) for first, rest in rests.items()]
    return f"(?:{'|'.join(branches)})"
