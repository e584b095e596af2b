"""What describes a whole run: its identity, its signature and its result."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from citebench.core.records import Status


@dataclass(frozen=True, slots=True, kw_only=True)
class RunInfo:
    """The content of `run.json`."""

    #: The model's name in results.
    label: str
    #: A suite's name, or the name of the file or folder that the samples came from.
    data: str
    data_sha256: str
    #: `standard`, `paper`, `custom`, or `unknown` for responses made elsewhere.
    prompts: str
    #: Over the text of every prompt, in order.
    prompts_sha256: str | None = None
    repeats: int = 1
    #: The retriever and how many passages it kept, such as `bm25@32`.
    retrieval: str | None = None
    #: The command's options, by their Python names. Never a key.
    settings: Mapping[str, Any] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=dict)
    created: str | None = None
    #: Of the latest scoring: `name:value` parts joined by `|`.
    signature: str | None = None
    #: What the reader of the scores should know, a sentence each.
    notes: tuple[str, ...] = ()
    #: The same, of the latest scoring.
    score_notes: tuple[str, ...] = ()


def signature_parts(signature: str) -> dict[str, str]:
    pairs = (part.partition(":") for part in signature.split("|"))
    return {name: value for name, _, value in pairs}


@dataclass(frozen=True, slots=True, kw_only=True)
class RunResult:
    """What `run` and `score` return, and what their `--json` prints."""

    run: Path
    label: str
    #: None until the run is scored.
    signature: str | None
    counts: Mapping[str, int]
    #: By task: `n` scored, `counts` by status, and the mean of each metric.
    tasks: Mapping[str, Mapping[str, Any]]
    #: The same figures by task and length bin, and by task and hardness.
    by_length: Mapping[str, Mapping[str, Mapping[str, Any]]] = field(default_factory=dict)
    by_hardness: Mapping[str, Mapping[str, Mapping[str, Any]]] = field(default_factory=dict)
    #: Shares of statements and citations by verdict, over the whole run.
    diagnostics: Mapping[str, Any] = field(default_factory=dict)
    #: US dollars paid by this run; None where the price is unknown.
    cost: float | None = None
    notes: tuple[str, ...] = ()

    @property
    def complete(self) -> bool:
        """Whether nothing is left that a retry could mend."""
        return all(Status(name).final for name, count in self.counts.items() if count)

    def to_record(self) -> dict[str, Any]:
        record = {name: getattr(self, name) for name in self.__slots__}
        return {**record, "run": str(self.run), "complete": self.complete}
