"""What a run is about to do, and how far it has got."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    """What `--dry-run` reports for one model."""

    run: Path
    label: str
    #: All of the run: the sum of the next five.
    requests: int
    #: Settled in the run folder already.
    stored: int
    cached: int
    #: Will not fit the window.
    overflow: int
    #: Waiting in batches that an earlier command submitted.
    submitted: int
    to_send: int
    #: Of the requests to send; estimated from bytes.
    input_tokens: int
    max_output_tokens: int
    #: US dollars, if every reply runs to its cap; None where the price is unknown.
    cost: float | None
    window: int | None
    hosted: bool
    batch: bool
    notes: tuple[str, ...] = ()

    def to_record(self) -> dict[str, Any]:
        return {**asdict(self), "run": str(self.run), "dry_run": True, "tokens_estimated": True}


class Progress(NamedTuple):
    """Of the requests that one model is sent by this command."""

    label: str
    total: int
    done: int
    failed: int
    retries: int
    in_flight: int
    cost: float | None
    #: What is going on, when it is not sending.
    activity: str
