"""How alike two texts are."""

_LONGEST = 1000


def similarity(one: str, other: str) -> float:
    """The Levenshtein ratio, from 0 to 1."""
    from rapidfuzz.distance import Indel  # A scan with nothing new never needs this import.

    return Indel.normalized_similarity(one[:_LONGEST], other[:_LONGEST])
