"""A listed model's rates for each token. The price list is too slow to ask about every request."""

from decimal import Decimal
from typing import NamedTuple

import genai_prices
from genai_prices.types import ModelPrice, TieredPrices

from citebench.records import Usage


class _Bracket(NamedTuple):
    """Dollars, where a prompt has more than `above` tokens."""

    above: int
    request: Decimal
    input: Decimal
    output: Decimal
    #: What an input token costs more, or less, for being read from the prompt cache or written.
    read: Decimal
    write: Decimal


class Rates:
    def __init__(self, prices: ModelPrice) -> None:
        tiered = (price for price in vars(prices).values() if isinstance(price, TieredPrices))
        starts = {0, *(tier.start for price in tiered for tier in price.tiers)}
        self._brackets = [_bracket(prices, above) for above in sorted(starts, reverse=True)]

    def price(self, usage: Usage) -> Decimal:
        sent = usage.input_tokens
        rates = next((b for b in self._brackets if sent > b.above), self._brackets[-1])
        read = min(usage.cache_read_tokens, sent)
        written = min(usage.cache_write_tokens, sent - read)
        plain = rates.request + sent * rates.input + usage.output_tokens * rates.output
        return plain + read * rates.read + written * rates.write


def _bracket(prices: ModelPrice, above: int) -> _Bracket:
    """Each rate is what the list charges for one more token."""

    def charged(tokens: int, **others: int) -> Decimal:
        return prices.calc_price(genai_prices.Usage(input_tokens=tokens, **others))["total_price"]

    least = above + 1
    base = charged(least)
    per_input = charged(least + 1) - base
    names = ("output_tokens", "cache_read_tokens", "cache_write_tokens")
    others = (charged(least, **{name: 1}) - base for name in names)
    return _Bracket(above, base - least * per_input, per_input, *others)
