"""The data types that pass between stages."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple, Self

Answer = str | int | float | tuple[str | int | float, ...]

#: A citation that is given beside a reply: a passage's name or number, and where the text that it
#: stands for starts and ends, or None twice for the whole reply.
ListedCitation = tuple[str, int | None, int | None]


#: From the easiest to the hardest.
HARDNESS_LEVELS = ("easy", "medium", "hard")
#: Where each level sorts; other names come last.
HARDNESS_ORDER = {level: place for place, level in enumerate(HARDNESS_LEVELS)}


def _shallow(record: Any) -> dict[str, Any]:
    """The fields of a dataclass. `asdict` would copy each, slowly."""
    return {name: getattr(record, name) for name in record.__slots__}


class Key(NamedTuple):
    """Names one request of a run. Ids cannot: they may repeat or be missing."""

    task: str
    position: int
    repeat: int


class Passage(NamedTuple):
    text: str
    #: None for a passage given as a string; empty for an object without a title.
    title: str | None = None

    @property
    def with_title(self) -> str:
        return f"{self.title}\n{self.text}" if self.title else self.text


#: The key of a sample's `meta` that names the model that drafted it, as PROVIDER:MODEL.
WRITTEN_BY = "written_by"


class Location(NamedTuple):
    """Where a passage stood in its document. It is shown to people, and never to the model."""

    section: str | None = None
    page: int | None = None
    #: Only if the passage ends on a later page.
    last_page: int | None = None

    def to_record(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None}


@dataclass(frozen=True, slots=True, kw_only=True)
class Sample:
    """A question over numbered passages. Passage numbers start at 1."""

    task: str
    #: The position in this task's data, from 0.
    index: int
    docs: tuple[Passage, ...]
    #: Tokens in the passages.
    length: int
    #: Shared by one question at several lengths: one cluster, in statistics.
    group: str
    id: str | int | None = None
    question: str | None = None
    answer: Answer | None = None
    #: False where the passages do not hold the answer, so that abstaining is right.
    answerable: bool = True
    hardness: str | None = None
    role: str | None = None
    gold_passages: tuple[int, ...] = ()
    #: Whether `length` was estimated from bytes, because the record gave none.
    length_estimated: bool = False
    #: The passages that a retriever kept, if one ran. They keep their numbers in the prompt.
    retrieved: tuple[int, ...] | None = None
    #: What a probe or a build knows about the sample, such as a needle's depth.
    meta: Mapping[str, Any] = field(default_factory=dict)
    #: One for each passage, or none at all.
    locations: tuple[Location, ...] = ()
    #: For each passage, or for none: the ids, files and addresses by which a reply may cite it.
    names: tuple[tuple[str, ...], ...] = ()
    #: A log's other columns, which join `meta` in the scores. Like `names`, they may differ between
    #: two systems' logs of one sample, so they are no part of the data's hash.
    columns: Mapping[str, Any] = field(default_factory=dict)

    @property
    def shown(self) -> Sequence[int]:
        """The numbers of the passages that the model sees."""
        return range(1, len(self.docs) + 1) if self.retrieved is None else self.retrieved

    @property
    def answers(self) -> tuple[str, ...]:
        if self.answer is None:
            return ()
        return tuple(map(str, self.answer if isinstance(self.answer, tuple) else (self.answer,)))

    def as_answered(self, response: "Response | None") -> Self:
        """With the passages that the response came with, which its citations then mean.

        A gold passage that is not among them gets the number 0, so that it counts as missed.
        """
        if response is None or response.docs is None:
            return self
        texts = [doc.text.strip() for doc in response.docs]

        def place(gold: str) -> int:
            nested = (
                n for n, text in enumerate(texts, 1) if text and (text in gold or gold in text)
            )
            return texts.index(gold) + 1 if gold in texts else next(nested, 0)

        return replace(
            self,
            docs=response.docs,
            names=response.names,
            gold_passages=tuple(place(self.docs[n - 1].text.strip()) for n in self.gold_passages),
            retrieved=None,
            locations=(),
        )

    def to_record(self) -> dict[str, Any]:
        """The sample as `--data` reads it."""
        record = {
            "id": self.id,
            "task": self.task,
            "question": self.question,
            "answer": self.answer,
            "answerable": None if self.answerable else False,
            "length": None if self.length_estimated else self.length,
            "hardness": self.hardness,
            "role": self.role,
            "gold_passages": self.gold_passages or None,
            "group": self.group,
            "meta": dict(self.meta) or None,
            "docs": [
                text if title is None else {"title": title, "text": text}
                for text, title in self.docs
            ],
            "locations": [location.to_record() for location in self.locations] or None,
        }
        return {name: value for name, value in record.items() if value is not None}


@dataclass(frozen=True, slots=True)
class Prompt:
    """The one user message that every provider is sent, and the system message if there is one."""

    text: str
    #: Over both.
    sha256: str
    system: str | None = None

    @classmethod
    def of(cls, text: str, system: str | None = None) -> Self:
        return cls(text, _hashed(text, system).hexdigest(), system)

    @classmethod
    def with_prefix(cls, start: str, rest: str, system: str | None) -> tuple[Self, "Prefix"]:
        """The prompt `start + rest`, and `start` as its prefix, which is hashed only once."""
        hashed = _hashed(start, system)
        shared = cls(start, hashed.hexdigest(), system)
        hashed.update(rest.encode())
        prefix = Prefix(shared.sha256, len(start), shared.size)
        return cls(start + rest, hashed.hexdigest(), system), prefix

    @property
    def whole(self) -> str:
        """All the text that counts as input."""
        return self.text if self.system is None else f"{self.system}\n{self.text}"

    @property
    def size(self) -> int:
        """Of `whole`, in bytes."""
        text = self.whole
        return len(text) if text.isascii() else len(text.encode())

    @property
    def messages(self) -> list[dict[str, str]]:
        system = [] if self.system is None else [{"role": "system", "content": self.system}]
        return [*system, {"role": "user", "content": self.text}]


def _hashed(text: str, system: str | None) -> "hashlib._Hash":
    # No UTF-8 text holds this byte, so no prompt alone has the hash of a pair.
    lead = b"" if system is None else system.encode() + b"\xff"
    return hashlib.sha256(lead + text.encode())


class Prefix(NamedTuple):
    """A prompt up to the end of its passages, which a server can cache for other prompts."""

    #: Over the system message too.
    sha256: str
    #: Where it ends in the prompt's text.
    end: int
    #: Its bytes, with the system message.
    size: int


class Status(StrEnum):
    OK = "ok"
    CUT_OFF = "cut_off"
    REFUSED = "refused"
    OVERFLOW = "overflow"
    TRUNCATED = "truncated"
    FAILED = "failed"
    #: Not asked yet. Appears in counts and scores, never in `responses.jsonl`.
    PENDING = "pending"

    @property
    def scored(self) -> bool:
        """Whether the text is the model's answer to the whole prompt."""
        return self in (Status.OK, Status.CUT_OFF, Status.REFUSED)

    @property
    def final(self) -> bool:
        """Whether asking again could not change it."""
        return self not in (Status.FAILED, Status.PENDING)


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens as the server reported them. Input includes cached; output includes reasoning."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Response:
    """A finished request: one line of `responses.jsonl`."""

    id: str | int | None = None
    task: str
    index: int
    repeat: int = 0
    status: Status
    text: str = ""
    prompt_sha256: str | None = None
    reasoning: str | None = None
    finish_reason: str | None = None
    #: The model that the server says it used.
    model: str | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    usage: Usage | None = None
    #: US dollars that the reply cost when it was made; None where the price is unknown.
    cost: float | None = None
    #: Seconds.
    latency: float | None = None
    #: Whether it came from the response cache, so that this run paid nothing for it.
    cached: bool = False
    error: str | None = None
    created: str | None = None
    citations: tuple[ListedCitation, ...] = ()
    #: The passages that the user's function retrieved itself, if it did, and their names.
    docs: tuple[Passage, ...] | None = None
    names: tuple[tuple[str, ...], ...] = ()

    @property
    def key(self) -> Key:
        return Key(self.task, self.index, self.repeat)

    def to_record(self) -> dict[str, Any]:
        record = _shallow(self)
        record["params"] = dict(self.params)
        record["usage"] = self.usage and _shallow(self.usage)
        if not self.citations:
            del record["citations"]
        if self.docs is None:
            del record["docs"], record["names"]
        else:
            record["docs"] = [doc._asdict() for doc in self.docs]
        return record

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        values = {f.name: record[f.name] for f in fields(cls) if f.name in record}
        values["status"] = Status(record["status"])
        values["usage"] = Usage(**record["usage"]) if record.get("usage") else None
        values["citations"] = tuple(map(tuple, record.get("citations", ())))
        if record.get("docs") is not None:
            values["docs"] = tuple(Passage(**doc) for doc in record["docs"])
            values["names"] = tuple(map(tuple, record.get("names", ())))
        return cls(**values)


class Verdict(StrEnum):
    """What became of a statement."""

    SUPPORTED = "supported"
    UNSUPPORTED = "unsupported"
    UNCITED = "uncited"
    NO_SUCH_PASSAGE = "no_such_passage"
    #: An abstention or a pleasantry, which needs no citation.
    NO_CLAIM = "no_claim"
    #: The judge gave no verdict. Like `no_claim`, it is left out of the means.
    UNJUDGED = "unjudged"


class CitationVerdict(StrEnum):
    """What became of one citation. Only `needed` earns credit."""

    NEEDED = "needed"
    REDUNDANT = "redundant"
    UNSUPPORTED = "unsupported"
    NO_SUCH_PASSAGE = "no_such_passage"
    #: Beyond the cap, voided by the `paper` protocol, or without a verdict of its own.
    NOT_COUNTED = "not_counted"


@dataclass(frozen=True, slots=True)
class Statement:
    """One claim of a response, without its markers."""

    text: str
    citations: tuple[int, ...]
    verdict: Verdict
    #: One for each of `citations`.
    citation_verdicts: tuple[CitationVerdict, ...] = ()
    #: Whether it stands word for word in a passage that the model was shown.
    copied: bool = False
    #: Where its citations fail and `faithfulness` looked further: the passages that support it.
    #: Empty if none does; None if there was no search or no verdict.
    found: tuple[int, ...] | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Score:
    """A sample's result: one line of `scores.jsonl`, where the metrics stand at the top level."""

    id: str | int | None = None
    task: str
    index: int
    repeat: int = 0
    status: Status
    group: str
    length: int
    hardness: str | None = None
    #: How many passages the sample has.
    passages: int
    meta: Mapping[str, Any] = field(default_factory=dict)
    #: From 0 to 100, but for counts. None or absent where there is no value: never read as zero.
    metrics: Mapping[str, float | None] = field(default_factory=dict)
    statements: tuple[Statement, ...] = ()

    @property
    def key(self) -> Key:
        return Key(self.task, self.index, self.repeat)

    def to_record(self) -> dict[str, Any]:
        record = asdict(self)
        metrics, statements = record.pop("metrics"), record.pop("statements")
        for statement in statements:
            if statement["found"] is None:
                del statement["found"]
        return {**record, **metrics, "statements": statements}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        names = {f.name for f in fields(cls)}
        values = {name: value for name, value in record.items() if name in names}
        values["status"] = Status(record["status"])
        values["metrics"] = {name: value for name, value in record.items() if name not in names}
        values["statements"] = tuple(
            Statement(
                item["text"],
                tuple(item["citations"]),
                Verdict(item["verdict"]),
                tuple(map(CitationVerdict, item["citation_verdicts"])),
                item["copied"],
                tuple(item["found"]) if "found" in item else None,
            )
            for item in record["statements"]
        )
        return cls(**values)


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
    #: Of the system message, whose text `prompts.json` keeps.
    system_sha256: str | None = None
    repeats: int = 1
    #: The retriever and how many passages it kept, such as `bm25@32`.
    retrieval: str | None = None
    #: The stored options (see `settings.py`) and what the server told us. Never an API key.
    settings: Mapping[str, Any] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=dict)
    created: str | None = None
    #: Of the latest scoring: `name:value` parts joined by `|`.
    signature: str | None = None
    #: What the reader of the scores should know, a sentence each.
    notes: tuple[str, ...] = ()
    #: The same, of the latest scoring.
    score_notes: tuple[str, ...] = ()
    #: US dollars that chat judges have cost, over all scorings; None where a price was unknown.
    judge_cost: float | None = 0.0


def hardly_cites(citing: int, replies: int) -> bool:
    """Whether a run counts as having no citations. A few replies may copy a marker by chance."""
    return 10 * citing < replies


def versioned(name: str, sha256: str | None) -> str:
    """A name as a signature gives it, with the start of its hash."""
    return f"{name}@{sha256[:8]}" if sha256 else name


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
    #: By task and the suite's own lengths, as tables show them. `tokens` places each on an axis.
    lengths: Mapping[str, Mapping[str, Mapping[str, Any]]] = field(default_factory=dict)
    #: Shares of statements and citations by verdict, over the whole run.
    diagnostics: Mapping[str, Any] = field(default_factory=dict)
    #: US dollars paid for this run's replies; None where the price is unknown.
    cost: float | None = None
    notes: tuple[str, ...] = ()
    #: The metric to go by: `grounded`, or another and a note on why. None without scores.
    leading: str | None = None
    #: The same for chat judges, over all scorings of the run.
    judge_cost: float | None = 0.0
    #: Whether a budget or an outage stopped a chat judge, so that there are no new scores.
    judge_stopped: bool = False
    #: The most that may have been billed beyond `cost` and `judge_cost`, with no usage to show it.
    uncertain_cost: float = 0.0

    @property
    def complete(self) -> bool:
        """Whether nothing is left that a retry could fix."""
        final = all(Status(name).final for name, count in self.counts.items() if count)
        return final and not self.judge_stopped

    def to_record(self) -> dict[str, Any]:
        record = _shallow(self)
        return {**record, "run": str(self.run), "complete": self.complete}


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    """What `--dry-run` reports for one model."""

    run: Path
    label: str
    #: All of the run: the sum of the next five.
    requests: int
    #: Already final in the run folder.
    stored: int
    cached: int
    #: Will not fit the context window.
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
    #: What a chat judge would be asked about this model's replies.
    judge: "Plan | None" = None
    #: Where `cost` counts on the vendor's prompt cache: the price if no request reads from it.
    cache_miss_cost: float | None = None

    @classmethod
    def free(cls, run: Path, label: str) -> Self:
        """A plan of no requests."""
        counts: dict[str, Any] = {f.name: 0 for f in fields(cls) if f.type is int}
        return cls(run=run, label=label, cost=0.0, window=None, hosted=False, batch=False, **counts)

    def to_record(self) -> dict[str, Any]:
        record = {**asdict(self), "run": str(self.run), "dry_run": True, "tokens_estimated": True}
        return record | {"judge": self.judge and self.judge.to_record()}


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
