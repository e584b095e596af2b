"""Admitting requests: as many at once as the server can take, as fast as rate limits allow."""

import math
import random
import time
from collections import deque
from typing import NamedTuple

from citebench.providers.base import Failure, Kind, Limits
from citebench.records import Usage
from citebench.runner.concurrency import Attempt, Concurrency
from citebench.runner.pacing import Pacer, Permit

# The first request goes alone, to learn the limits and find a bad parameter, unless it is slow.
_FIRST_ALONE_SECONDS = 3.0
# Requests answered though they left while a 429 asked for a wait, after which 429s are noise.
_DISPROVED = 3


class Admission(NamedTuple):
    permit: Permit
    attempt: Attempt
    sent: float


class RateLimiter:
    def __init__(self, pacer: Pacer, concurrency: Concurrency) -> None:
        self.concurrency = concurrency
        self._pacer = pacer
        self._alone_until: float | None = None
        self._throttled_in_a_row = 0
        #: From when to when the latest 429s said that no request would be taken.
        self._refusals: deque[tuple[float, float]] = deque(maxlen=64)
        self._answered_meanwhile = 0

    def delay(self, estimate: int, cap: int) -> float:
        """Seconds until a request may go, unless one in flight ends first."""
        now = time.monotonic()
        paced = self._pacer.delay(estimate, cap, now)
        alone = (self._alone_until or 0) - now if self.concurrency.in_flight else 0
        return math.inf if self.concurrency.full else max(paced, alone)

    def enter(self, estimate: int, cap: int) -> Admission:
        now = time.monotonic()
        if self._alone_until is None:
            self._alone_until = now + _FIRST_ALONE_SECONDS
        return Admission(self._pacer.take(estimate, cap, now), self.concurrency.enter(), now)

    def room(self, admission: Admission) -> float:
        """How many more like it the rate limits would admit at once."""
        return self._pacer.room(admission.permit)

    def answered(self, admission: Admission, limits: Limits, usage: Usage | None) -> None:
        now = time.monotonic()
        self._throttled_in_a_row = 0
        self._alone_until = 0
        self._answered_meanwhile += any(a < admission.sent < b for a, b in self._refusals)
        self._pacer.settle(admission.permit, limits, usage, now)
        self.concurrency.answered(admission.attempt, now - admission.sent)

    def failed(self, admission: Admission, failure: Failure) -> None:
        permit, attempt, _ = admission
        now = time.monotonic()
        if failure.kind is Kind.THROTTLED:
            self._throttled(admission, failure, now)
            return
        self._pacer.settle(permit, {}, None, now)
        if failure.kind.transient:
            self.concurrency.failed(attempt, timed_out=failure.kind is Kind.TIMEOUT)
        else:
            self.concurrency.leave(attempt)

    def _throttled(self, admission: Admission, failure: Failure, now: float) -> None:
        """A rate limit is the account's, so every request waits, unless this is no rate limit."""
        self._throttled_in_a_row += 1
        backoff = min(4, 0.01 * 2 ** min(self._throttled_in_a_row, 10))
        until = now + (failure.retry_after or random.uniform(0.5, 1) * backoff)
        if self._pacer.throttled(admission.permit, failure.limits, now):
            self.concurrency.leave(admission.attempt)
        elif self.concurrency.failed(admission.attempt):
            self._answered_meanwhile = 0
            self._refusals.clear()
        else:
            self._refusals.append((admission.sent, until))
            if self._answered_meanwhile >= _DISPROVED:
                return
        self._pacer.pause(until)
