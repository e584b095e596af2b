"""Everything that `compare` and the report say about a set of runs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, is_dataclass
from typing import Any, Self

from citebench.analysis.breakdowns import Mean, breakdowns, by_task, tasks_vary
from citebench.analysis.differences import Difference, paired_differences
from citebench.analysis.findings import SUBJECTS, findings, notes
from citebench.analysis.frame import ALL, CITATION, Shared
from citebench.analysis.intervals import Estimate
from citebench.analysis.profiles import Profile
from citebench.analysis.published import PublishedRow, beside_published, published_notes
from citebench.analysis.retrieval import RetrievalEffect, retrieval_effects
from citebench.analysis.runs import ScoredRun, check_comparable


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    """What `compare` returns. Every figure is over the samples that all runs scored."""

    runs: list[Profile]
    samples: int
    left_out: int
    #: By run: the samples that it did not score, by status.
    left_out_reasons: dict[str, dict[str, int]]
    #: The parts of the signature that differ, each with its value by run.
    different: dict[str, dict[str, str]]
    #: By task, and for `all`.
    means: list[Mean]
    differences: list[Difference]
    #: By `category`, `length`, `hardness` and `position`.
    breakdowns: dict[str, list[Mean]]
    #: The breakdowns whose groups do not all hold the same tasks.
    confounded: list[str]
    retrieval: list[RetrievalEffect]
    published: list[PublishedRow]
    #: Sentences on who is ahead, by metric.
    findings: dict[str, list[str]]
    notes: list[str]

    @classmethod
    def of(
        cls,
        runs: Sequence[ScoredRun],
        *,
        allow_different: bool = False,
        seed: int = 0,
        published: bool = False,
    ) -> Self:
        different = check_comparable(runs, allow_different)
        shared = Shared.of(runs)
        names = [run.name for run in runs]
        means = by_task(shared)
        differences = paired_differences(shared, names, seed)
        return cls(
            runs=[Profile.of(run, shared) for run in runs],
            samples=len(shared.identities),
            left_out=shared.left_out,
            left_out_reasons=shared.reasons,
            different=different,
            means=means,
            differences=differences,
            breakdowns=breakdowns(runs, shared),
            confounded=[by for by in ("length", "hardness") if tasks_vary(shared, by)],
            retrieval=retrieval_effects(runs, shared),
            published=beside_published(runs, shared) if published else [],
            findings={m: findings(differences, _ranked(names, means, m), m) for m in SUBJECTS},
            notes=[*notes(runs, shared), *(published_notes(runs, shared) if published else [])],
        )

    @property
    def ranking(self) -> list[Profile]:
        """The runs by citation F1, the best first."""
        profiles = {profile.name: profile for profile in self.runs}
        return [profiles[name] for name in _ranked(list(profiles), self.means, CITATION)]

    def overall(self, run: str, metric: str) -> Estimate | None:
        wanted = (run, ALL, metric)
        return next((m.estimate for m in self.means if (m.run, m.group, m.metric) == wanted), None)

    def to_record(self) -> dict[str, Any]:
        """What `compare --json` prints."""
        record = {name: _plain(getattr(self, name)) for name in self.__slots__}
        record["means"] = [_flat(mean, "task") for mean in self.means]
        record["breakdowns"] = {
            by: [_flat(mean, by) for mean in means] for by, means in self.breakdowns.items()
        }
        for row, difference in zip(record["differences"], self.differences, strict=True):
            row.update(verdict=difference.verdict, ahead=difference.ahead)
        return record


def _ranked(names: Sequence[str], means: Sequence[Mean], metric: str) -> list[str]:
    overall = {m.run: m.estimate.mean for m in means if (m.group, m.metric) == (ALL, metric)}
    return sorted(names, key=lambda name: -overall.get(name, 0))


def _flat(mean: Mean, by: str) -> dict[str, Any]:
    return {"run": mean.run, by: mean.group, "metric": mean.metric, **mean.estimate._asdict()}


def _plain(value: Any) -> Any:
    if isinstance(value, Estimate):
        return value._asdict()
    if is_dataclass(value) and not isinstance(value, type):
        return _plain(asdict(value))
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value
