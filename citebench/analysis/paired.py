"""Whether a paired difference is more than chance: the sign-flip test and Holm's correction."""

import math
from collections.abc import Sequence

import numpy as np

from citebench.analysis.intervals import Floats

#: Up to this many clusters that differ, every assignment of signs is counted.
_EXACT = 26
_FLIPS = 20_000
_TOLERANCE = 1e-9


def sign_flip_p(parts: Floats, seed: int) -> float:
    """The two-sided p-value of a sum, had each cluster's part been as likely to be negated."""
    # Sorted, so that the order of samples and of the two runs cannot change a drawn p-value.
    sizes = np.sort(np.abs(parts[np.abs(parts) > _TOLERANCE]))
    observed = abs(float(parts.sum())) - _TOLERANCE
    if observed <= 0 or not len(sizes):
        return 1.0
    if len(sizes) <= _EXACT:
        left, right = _signed_sums(sizes[::2]), np.sort(_signed_sums(sizes[1::2]))
        reaching = len(right) - np.searchsorted(right, observed - left)
        return 2 * float(reaching.sum()) / (len(left) * len(right))
    # No draw shows a p below 1/_FLIPS, which Holm's factor could swamp. Hoeffding's bound can.
    bound = 2 * math.exp(-(observed**2) / (2 * float(sizes @ sizes)))
    if bound < 1 / _FLIPS:
        return bound
    random = np.random.default_rng(abs(seed))
    sums = np.zeros(_FLIPS)
    for start in range(0, len(sizes), 8):
        sums += random.choice(_signed_sums(sizes[start : start + 8]), _FLIPS)
    return (1 + int(np.sum(np.abs(sums) >= observed))) / (1 + _FLIPS)


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values that keep the chance of any false finding among them at their face value."""
    adjusted = [1.0] * len(p_values)
    floor = 0.0
    for rank, place in enumerate(np.argsort(p_values)):
        floor = max(floor, p_values[place] * (len(p_values) - rank))
        adjusted[place] = min(floor, 1.0)
    return adjusted


def _signed_sums(sizes: Floats) -> Floats:
    sums = np.zeros(1)
    for size in sizes:
        sums = np.concatenate([sums - size, sums + size])
    return sums
