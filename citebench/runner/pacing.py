"""When the next request may go, under the limits that the server and the user state.

Nothing here sleeps or reads a clock: times are arguments.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from citebench.providers.base import Limits
from citebench.records import Usage

# The weight that earlier replies keep at each new one.
_DECAY = 0.95


class _Ratio:
    """Of two exponentially decaying sums."""

    def __init__(self, above: float = 0.0, below: float = 0.0) -> None:
        self._above = above
        self._below = below

    def add(self, above: float, below: float) -> None:
        self._above = self._above * _DECAY + above
        self._below = self._below * _DECAY + below

    def value(self, default: float) -> float:
        return self._above / self._below if self._below else default


class _Debit(NamedTuple):
    cost: float
    charged: float
    #: Our level just after it, less all corrections up to then.
    mark: float


class _Bucket:
    """Our copy of one of the server's token buckets.

    The limit gives its rate. Its size may be far below a minute's worth, and is taken to be the
    most that has ever remained.
    """

    def __init__(self, per_minute: float, remaining: float, cost: float, now: float) -> None:
        self.per_minute = per_minute
        self._rate = per_minute / 60
        self.level = self._size = min(remaining, per_minute)
        # The most that it is known to have held. A larger request goes once it is that full.
        self._peak = remaining + cost
        self._at = now
        self._wanted = 0.0
        self._margin = self._rate / 10
        self._corrected = 0.0
        # What the server charges, over what we think it does. Starts as if seen for a second.
        self._scale = _Ratio(self._rate, self._rate)

    def _fill(self, now: float) -> None:
        top = max(self._size, self._wanted, self.level)
        self.level = min(top, self.level + self._rate * (now - self._at))
        self._at = now

    def _charge(self, cost: float) -> float:
        # Waiting cannot help a request above the whole limit: the server will say so.
        return 0.0 if cost > self.per_minute else cost * min(3, max(0.3, self._scale.value(1)))

    def delay(self, cost: float, now: float) -> float:
        self._fill(now)
        charge = self._charge(cost)
        if not charge:
            return 0.0
        # A margin for our errors costs its refill time once, not once a request.
        margin = min(self._size / 4, max(self._margin, self._size / 50), self._size - charge)
        self._wanted = min(charge + max(margin, charge / 50), self._peak * 1.02, self.per_minute)
        return (self._wanted - self.level) / self._rate

    def take(self, cost: float, now: float) -> _Debit:
        self._fill(now)
        charge = self._charge(cost)
        self.level -= charge
        self._wanted = 0.0
        return _Debit(cost, charge, self.level - self._corrected)

    def correct(self, debit: _Debit, remaining: float, now: float) -> None:
        """A server may have read `remaining` when the request came, or when it answered."""
        self._fill(now)
        low, high = sorted((debit.mark + self._corrected, self.level))
        error = remaining - min(max(remaining, low), high)
        if remaining:
            self._peak = max(self._peak, remaining + debit.charged)
        else:  # headers show a debt as zero
            error = min(error, 0)
        if remaining > self._size:
            self._size = min(remaining, self.per_minute)
        else:
            # A surplus may be a request still on its way to the server.
            error = error / 2 if error > 0 else error
            self._scale.add(debit.charged - error, debit.cost)
        self._shift(error)

    def refuse(self, debit: _Debit | None, remaining: float, now: float) -> None:
        """A refusal comes at once, so its `remaining` is fresh."""
        self._fill(now)
        self._margin = self._rate / 2  # the narrow one was not enough
        charged = debit.charged if debit else 0.0
        self._peak = max(self._peak, charged)
        self._shift(min(charged, remaining - self.level))

    def _shift(self, amount: float) -> None:
        self.level += amount
        self._corrected += amount


class _FixedRate:
    """An even pace with no burst: safe under a bucket of any size."""

    def __init__(self, per_minute: float) -> None:
        self.per_minute = per_minute
        self.due = -math.inf

    def take(self, cost: float, now: float) -> None:
        # Waking a little late must not slow the pace.
        start = self.due if now - self.due < 0.05 else now
        self.due = start + 60 * cost / self.per_minute


@dataclass(eq=False, slots=True)
class Permit:
    """What one request was charged against the rate limits."""

    estimate: int
    costs: dict[str, float]
    debits: dict[str, _Debit] = field(default_factory=dict)


class Pacer:
    def __init__(self, rpm: float | None = None, tpm: float | None = None) -> None:
        given = {"requests": rpm, "reserved": tpm}
        self._fixed_rates = {name: _FixedRate(limit) for name, limit in given.items() if limit}
        self._buckets: dict[str, _Bucket] = {}
        self._open: set[Permit] = set()
        self._tokens_per_estimate = _Ratio()
        self._output = _Ratio()
        self._paused = -math.inf

    def _costs(self, estimate: int, cap: int) -> dict[str, float]:
        prompt = estimate * self._tokens_per_estimate.value(1)
        output = min(cap, self._output.value(cap))
        return {
            "requests": 1,
            "input": prompt,
            "output": output,
            "total": prompt + output,
            "tokens": max(prompt, cap),
            "reserved": prompt + cap,
        }

    def delay(self, estimate: int, cap: int, now: float) -> float:
        """Seconds until a request of this size may go."""
        costs = self._costs(estimate, cap)
        waits = [bucket.delay(costs[name], now) for name, bucket in self._buckets.items()]
        waits += [fixed_rate.due - now for fixed_rate in self._fixed_rates.values()]
        return max(0.0, self._paused - now, *waits)

    def take(self, estimate: int, cap: int, now: float) -> Permit:
        permit = Permit(estimate, self._costs(estimate, cap))
        for name, bucket in self._buckets.items():
            permit.debits[name] = bucket.take(permit.costs[name], now)
        for name, fixed_rate in self._fixed_rates.items():
            fixed_rate.take(permit.costs[name], now)
        self._open.add(permit)
        return permit

    def room(self, permit: Permit) -> float:
        """How many more requests like this one could go at once."""
        held = (b.level / max(1, permit.costs[name]) for name, b in self._buckets.items())
        return 0 if self._fixed_rates else min(held, default=math.inf)

    def settle(self, permit: Permit, limits: Limits, usage: Usage | None, now: float) -> None:
        """Learn from how a request ended, unless it was throttled."""
        self._learn(permit, limits, now)
        for name, debit in permit.debits.items():
            if name in limits and (remaining := limits[name].remaining) is not None:
                self._buckets[name].correct(debit, remaining, now)
        if usage is not None:
            self._tokens_per_estimate.add(usage.input_tokens, permit.estimate)
            self._output.add(usage.output_tokens, 1)

    def throttled(self, permit: Permit, limits: Limits, now: float) -> bool:
        """Learn from a 429. Returns whether its headers account for it."""
        self._learn(permit, limits, now)
        explained = False
        for name, (_, remaining) in limits.items():
            if remaining is not None:
                self._buckets[name].refuse(permit.debits.get(name), remaining, now)
                explained |= remaining < 2 * permit.costs[name]
        if not explained:  # a burst limit that the headers do not show
            for name, allowance in limits.items():
                self._slow_to(name, allowance.per_minute)
        return explained

    def pause(self, until: float) -> None:
        self._paused = max(self._paused, until)

    def _learn(self, permit: Permit, limits: Limits, now: float) -> None:
        self._open.discard(permit)
        for name, (per_minute, remaining) in limits.items():
            if remaining is None:
                self._slow_to(name, per_minute)
            elif name not in self._buckets or self._buckets[name].per_minute != per_minute:
                cost = permit.costs[name]
                bucket = self._buckets[name] = _Bucket(per_minute, remaining, cost, now)
                permit.debits.pop(name, None)
                for other in self._open:
                    other.debits[name] = bucket.take(other.costs[name], now)

    def _slow_to(self, name: str, per_minute: float) -> None:
        fixed_rate = self._fixed_rates.setdefault(name, _FixedRate(per_minute))
        fixed_rate.per_minute = min(fixed_rate.per_minute, per_minute)
