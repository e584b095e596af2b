"""Figures and text as the cells of a table."""

from typing import NamedTuple

from citebench.analysis.intervals import Estimate
from citebench.core.console import printable


class Cell(NamedTuple):
    value: str
    interval: str = ""
    #: Where the low end, the value and the high end lie on a bar, in percent of its width.
    bar: tuple[float, float, float] | None = None
    #: Whether zero is the middle of the bar.
    signed: bool = False

    def __str__(self) -> str:
        return f"{self.value} {self.interval}".rstrip()


def one_line(text: str) -> str:
    """Outside text that cannot break out of its row or drive a terminal."""
    return printable(text).replace("\n", "\\n").replace("\t", " ")


def number(value: float | None, digits: int = 0) -> Cell:
    return Cell("-" if value is None else f"{value:,.{digits}f}")


def dollars(value: float | None) -> Cell:
    return number(value, 4 if value and value < 0.1 else 2)


def score(estimate: Estimate | None) -> Cell:
    if estimate is None:
        return number(None)
    mean, low, high, *_ = estimate
    return Cell(f"{mean:.1f}", f"[{low:.1f}, {high:.1f}]", (low, mean, high))


def gap(mean: float, low: float, high: float, *, digits: int = 1, drawn: bool = True) -> Cell:
    value, start, end = (f"{figure:+z,.{digits}f}" for figure in (mean, low, high))
    bar = (50 + low / 2, 50 + mean / 2, 50 + high / 2) if drawn else None
    return Cell(value, f"[{start}, {end}]", bar, signed=True)
