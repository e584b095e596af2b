"""The `timeline` probe: an incident channel, in order of time and shuffled."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from operator import attrgetter

from citebench.core.records import Sample
from citebench.core.tokens import Tokenizer
from citebench.suites.probes.fitting import TOLERANCE, fit, pack, passage_size, spend, too_short
from citebench.suites.probes.grammar import word_lists
from citebench.suites.probes.grid import Cell
from citebench.suites.probes.incident import Incident, Message, invent_incident

# Messages that are counted one by one. Later ones are priced by their size, at the same rate.
_COUNTED = 2_000


def timelines(cell: Cell) -> Iterator[Sample]:
    """One incident in both orders. The cell's depth only tells it from the trial's others."""
    incident = invent_incident(cell.random("incident"))
    aim = min(cell.length - 1, round(cell.length * (1 - TOLERANCE / 3)))
    for order in ("sorted", "shuffled"):
        yield fit(partial(_channel, cell, incident, order), cell.length, aim)


def _channel(cell: Cell, incident: Incident, order: str, budget: int) -> Sample:
    tokenizer = cell.grid.tokenizer
    story = incident.story(cell.random("story"))
    needed = sum(price for _, price in _priced(story, tokenizer))
    if needed >= cell.length:
        raise too_short(cell.kind, cell.length, needed + 50)
    chatter = _priced(incident.chatter(cell.random("chatter")), tokenizer)
    messages = [*story, *spend(chatter, budget - needed)]
    if order == "sorted":
        messages.sort(key=attrgetter("time"))
    else:
        # The story's messages draw first, so they keep their depths at every length.
        draw = cell.random("shuffle").random
        messages.sort(key=lambda _: draw())
    runs = list(pack(messages, passage_size(cell.length), attrgetter("text")))
    texts = ["\n".join(message.text for message in run) for run in runs]
    return cell.sample(
        texts,
        sum(map(tokenizer.count, texts)),
        [i for i, run in enumerate(runs) if any(message.key for message in run)],
        word_lists("incident")["question"],
        incident.answer,
        order=order,
        **incident.marking(),
    )


def _priced(messages: Iterable[Message], tokenizer: Tokenizer) -> Iterator[tuple[Message, int]]:
    rest = iter(messages)
    tokens = size = 0
    for message in islice(rest, _COUNTED):
        price = tokenizer.count(f"{message.text}\n")
        tokens, size = tokens + price, size + len(message.text)
        yield message, price
    rate = tokens / size
    for message in rest:
        size += len(message.text)
        price = round(size * rate) - tokens
        tokens += price
        yield message, price
