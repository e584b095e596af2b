"""Rate limits and delays from both vendors' response headers."""

import math
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from citebench.providers.base import Allowance, Limits

_HEADERS = (
    ("requests", "x-ratelimit-{}-requests"),
    ("tokens", "x-ratelimit-{}-tokens"),
    ("requests", "anthropic-ratelimit-requests-{}"),
    ("total", "anthropic-ratelimit-tokens-{}"),
    ("input", "anthropic-ratelimit-input-tokens-{}"),
    ("output", "anthropic-ratelimit-output-tokens-{}"),
)


def read_limits(headers: Mapping[str, str]) -> Limits:
    return {
        name: Allowance(limit, _number(headers.get(header.format("remaining"))))
        for name, header in _HEADERS
        if (limit := _number(headers.get(header.format("limit"))))
    }


def read_retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds."""
    if (milliseconds := _number(headers.get("retry-after-ms"))) is not None:
        return milliseconds / 1000
    value = headers.get("retry-after", "")
    if (seconds := _number(value)) is not None:
        return seconds
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except ValueError:
        return None


def _number(text: str | None) -> float | None:
    try:
        number = float(text or "")
    except ValueError:
        return None
    return number if 0 <= number < math.inf else None
