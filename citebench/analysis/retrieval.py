"""One model with a retriever, against the same model with the full context."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import polars as pl

from citebench.analysis.breakdowns import estimate
from citebench.analysis.differences import GAP, gaps
from citebench.analysis.frame import ANSWER, CITATION, Shared
from citebench.analysis.intervals import Estimate
from citebench.analysis.runs import ScoredRun

_BOUNDS = {CITATION: GAP, ANSWER: GAP, "input_tokens": None, "cost": None}


@dataclass(frozen=True, slots=True, kw_only=True)
class RetrievalEffect:
    full: str
    retrieved: str
    retriever: str
    #: Percent of the gold passages that the retriever kept, where the data names them.
    retrieval_recall: Estimate | None
    #: Retrieval minus full context, for one reply, by metric.
    differences: dict[str, Estimate]


def retrieval_effects(runs: Sequence[ScoredRun], shared: Shared) -> list[RetrievalEffect]:
    effects = []
    for full, cut in permutations(runs, 2):
        if cut.info.retrieval and not full.info.retrieval and _same_model(full, cut):
            frame = gaps(shared.samples, full.name, cut.name, list(_BOUNDS))
            found = {name: estimate(frame, name, bounds) for name, bounds in _BOUNDS.items()}
            own = shared.samples.filter(pl.col("run") == cut.name)
            effect = RetrievalEffect(
                full=full.name,
                retrieved=cut.name,
                retriever=cut.info.retrieval,
                retrieval_recall=estimate(own, "retrieval_recall"),
                differences={name: value for name, value in found.items() if value},
            )
            effects.append(effect)
    return effects


def _same_model(one: ScoredRun, other: ScoredRun) -> bool:
    first, second = (
        (run.info.settings.get("provider"), run.info.settings.get("model") or run.info.label)
        for run in (one, other)
    )
    return first == second
