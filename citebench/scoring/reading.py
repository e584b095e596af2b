"""What both protocols make of a response."""

from typing import NamedTuple

#: How many of a statement's citations count.
CITATION_CAP = 3


class Cited(NamedTuple):
    """A statement without its markers, and the numbers in them."""

    text: str
    citations: tuple[int, ...]
