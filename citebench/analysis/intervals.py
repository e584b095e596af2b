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
Z_95 = NormalDist().inv_cdf(0.975)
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
    #: Each task on its own, where there are several.
    tasks: Sequence["Clusters"]

    @classmethod
    def of(
        cls,
        values: Sequence[float] | Floats,
        groups: Sequence[Hashable] | None = None,
        tasks: Sequence[Hashable] | None = None,
    ) -> Self:
        x = np.asarray(values, dtype=np.float64)
        group = np.arange(len(x)) if groups is None else _numbered(groups)
        task = np.zeros(len(x), dtype=np.intp) if tasks is None else _numbered(tasks)
        sizes = np.bincount(task)
        weight = 1 / (len(sizes) * sizes[task])
        weights, parts = (np.bincount(group, w).astype(np.float64) for w in (weight, weight * x))

        # Gaps between tasks are not noise, so a value deviates from its own task's mean, which
        # costs the task a degree of freedom. A few values may agree by luck, so each task also
        # gets one cluster that deviates as far as the overall mean.
        count = len(weights)
        in_task = np.bincount(np.unique(task * count + group) // count)
        centres = np.bincount(task, x) / sizes
        scale = np.sqrt(in_task / np.maximum(in_task - 1, 1) * (count - 1) / count)
        deviations = np.bincount(group, weight * (x - centres[task]) * scale[task])
        extra = (centres - centres.mean()) / (len(sizes) * in_task)
        variance = float(deviations @ deviations + extra @ extra)
        members = (task == number for number in range(len(sizes)) if len(sizes) > 1)
        return cls(
            len(x), weights, parts, variance, [cls.of(x[m], group[m].tolist()) for m in members]
        )

    def estimate(self, bounds: Bounds | None) -> Estimate:
        mean = float(self.parts.sum())
        down, up = self._margins(bounds)
        # An average over tasks is no surer than the part that any one of them has in it.
        for task_down, task_up in (task._margins(bounds) for task in self.tasks):
            down, up = max(down, task_down / len(self.tasks)), max(up, task_up / len(self.tasks))
        # Rounded, so that a sum's last bit cannot put a mean beyond its bound or at minus zero.
        mean, low, high = (round(value, 9) + 0.0 for value in (mean, mean - down, mean + up))
        return Estimate(mean, low, high, self.n, len(self.parts))

    def _margins(self, bounds: Bounds | None) -> tuple[float, float]:
        mean, means = float(self.parts.sum()), self.parts / self.weights
        size = 1 / float(self.weights @ self.weights)  # Kish's effective number of clusters
        spread = self.variance * size
        smooth = _SMOOTH_REACH * math.sqrt(spread)
        down, up = max(smooth, mean - float(means.min())), max(smooth, float(means.max()) - mean)
        if bounds is not None:
            jumps = _jumpiness(means, self.weights**2 * size, bounds)
            below, above = mean - bounds[0], bounds[1] - mean
            down = jumps * below + (1 - jumps) * min(down, below)
            up = jumps * above + (1 - jumps) * min(up, above)
        return _shift(spread, down, size), _shift(spread, up, size)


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


def _jumpiness(means: Floats, influence: Floats, bounds: Bounds) -> float:
    """The share of values that are tied or on a bound: such scores move in jumps, to the bounds."""
    distinct, which, counts = np.unique(means.round(6), return_inverse=True, return_counts=True)
    jumping = (counts > 1) | (distinct <= bounds[0]) | (distinct >= bounds[1])
    return max(float(influence @ jumping[which]), 1 / len(means))


def _shift(spread: float, reach: float, size: float) -> float:
    """How far the mean can move towards a value at distance `reach` before the data objects.

    A share e of that value moves the mean by e*reach and makes the variance
    (1-e)*(spread + e*reach^2). Setting the move to z standard errors gives a quadratic in e.
    """
    if reach < 1e-12:
        return 0.0
    a, b, c = (size / Z_95**2 + 1) * reach**2, spread - reach**2, -spread
    return reach * (-b + math.sqrt(b * b - 4 * a * c)) / (2 * a)
