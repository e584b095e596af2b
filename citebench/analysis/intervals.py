"""Means with 95% intervals that hold on a few dozen bounded scores.

Wilson's interval keeps each mean that the data would not reject, judged by the variance that the
scores would have *at that mean*. Here the same is done for any bounded score: the mean is moved by
mixing a far value into the sample. For pass/fail scores that is Wilson's interval exactly.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Bounds = tuple[float, float]
Floats = NDArray[np.float64]

SCORE: Bounds = (0.0, 100.0)
_Z = NormalDist().inv_cdf(0.975)
#: Standard deviations to the far value of a smooth score. Two makes it about Student's interval.
_SMOOTH_REACH = 2.0


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float
    #: Values, and the independent clusters that they form.
    n: int
    clusters: int


@dataclass(frozen=True, slots=True)
class Clusters:
    """A weighted sample, reduced to one entry for each cluster."""

    n: int
    #: Each cluster's share of the whole, and its part of the mean.
    weights: Floats
    parts: Floats
    #: Of the mean.
    variance: float

    @classmethod
    def of(
        cls,
        values: Sequence[float],
        groups: Sequence[Hashable] | None = None,
        tasks: Sequence[Hashable] | None = None,
    ) -> Self:
        x = np.asarray(values, dtype=np.float64)
        group = np.arange(len(x)) if groups is None else _numbered(groups)
        task = np.zeros(len(x), dtype=np.intp) if tasks is None else _numbered(tasks)
        sizes = np.bincount(task)
        weight = 1 / (len(sizes) * sizes[task])
        weights, parts = np.bincount(group, weight), np.bincount(group, weight * x)

        # Gaps between tasks are not noise, so a value deviates from its own task's mean. That
        # costs each task a degree of freedom; a task of one cluster has only the overall mean.
        count = len(weights)
        in_task = np.bincount(np.unique(task * count + group) // count)
        centre = np.where(in_task > 1, np.bincount(task, x) / sizes, parts.sum())
        scale = np.sqrt(in_task / np.maximum(in_task - 1, 1) * (count - 1) / count)
        deviations = np.bincount(group, weight * (x - centre[task]) * scale[task])
        return cls(len(x), weights, parts, float(deviations @ deviations))

    def estimate(self, bounds: Bounds | None) -> Estimate:
        mean = float(self.parts.sum())
        size = 1 / float(self.weights @ self.weights)  # Kish's effective number of clusters
        spread = self.variance * size
        means = self.parts / self.weights
        smooth = _SMOOTH_REACH * math.sqrt(spread)
        down, up = max(smooth, mean - means.min()), max(smooth, means.max() - mean)
        if bounds is not None:
            mean = min(max(mean, bounds[0]), bounds[1])
            jumps = _jumpiness(means, bounds)
            below, above = mean - bounds[0], bounds[1] - mean
            down = jumps * below + (1 - jumps) * min(down, below)
            up = jumps * above + (1 - jumps) * min(up, above)
        low, high = mean - _shift(spread, down, size), mean + _shift(spread, up, size)
        return Estimate(*(round(float(v), 10) for v in (mean, low, high)), self.n, len(means))


def mean_interval(
    values: Sequence[float],
    groups: Sequence[Hashable] | None = None,
    *,
    tasks: Sequence[Hashable] | None = None,
    bounds: Bounds | None = SCORE,
) -> Estimate:
    """The mean of at least one value, with its 95% interval.

    Values that share one of `groups` are one cluster. With `tasks`, every task weighs the same.
    """
    return Clusters.of(values, groups, tasks).estimate(bounds)


def _numbered(names: Sequence[Hashable]) -> NDArray[np.intp]:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], dtype=np.intp)


def _jumpiness(means: Floats, bounds: Bounds) -> float:
    """The share of values that are tied or on a bound: such scores move in jumps, to the bounds."""
    distinct, counts = np.unique(means.round(6), return_counts=True)
    lone = int(np.sum((counts == 1) & (distinct > bounds[0]) & (distinct < bounds[1])))
    return max(1 - lone / len(means), 1 / len(means))


def _shift(spread: float, reach: float, size: float) -> float:
    """How far the mean can move towards a value at distance `reach` before the data objects.

    A share e of that value moves the mean by e*reach and makes the variance
    (1-e)*(spread + e*reach^2). Setting the move to z standard errors gives a quadratic in e.
    """
    if reach <= 0:
        return 0.0
    a, b, c = (size / _Z**2 + 1) * reach**2, spread - reach**2, -spread
    return reach * (-b + math.sqrt(b * b - 4 * a * c)) / (2 * a)
