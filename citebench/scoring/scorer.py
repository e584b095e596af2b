"""From stored responses to scores, a group of responses at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from citebench.core.records import Response, Sample, Score
from citebench.core.tasks import Protocol, get_task
from citebench.core.tokens import estimate_tokens
from citebench.scoring import paper, standard
from citebench.scoring.answers import answer_metrics
from citebench.scoring.citations import Pending, Support, judge_statements, judged_metrics, prepare
from citebench.scoring.gold import score_gold, score_needle
from citebench.scoring.metrics import Metrics, against_gold
from citebench.scoring.reading import Cited
from citebench.scoring.stars import score_stars

# Enough to fill the judge's batches; memory does not grow beyond it.
RESPONSES_AT_ONCE = 256


@dataclass(frozen=True, slots=True)
class _Draft:
    score: Score
    #: None where no judge has a say.
    pending: list[Pending] | None = None


@dataclass(frozen=True, slots=True)
class Scorer:
    protocol: Protocol
    #: Called only for tasks whose citations a judge checks.
    support: Support
    #: The number by which the responses cite their first passage.
    first_citation: int = 1

    def score(self, answered: Iterable[tuple[Sample, Response]]) -> Iterator[Score]:
        drafts = (self._draft(sample, response) for sample, response in answered)
        while group := list(islice(drafts, RESPONSES_AT_ONCE)):
            pending = [statement for draft in group for statement in draft.pending or ()]
            judged = iter(judge_statements(pending, self.support) if pending else ())
            for draft in group:
                if draft.pending is None:
                    yield draft.score
                    continue
                statements = tuple(islice(judged, len(draft.pending)))
                metrics = judged_metrics(statements, sum(p.counted for p in draft.pending))
                if not statements and self.protocol == "paper":
                    metrics = dict.fromkeys(metrics)
                metrics.update(draft.score.metrics)
                yield replace(draft.score, metrics=metrics, statements=statements)

    def _draft(self, sample: Sample, response: Response) -> _Draft:
        score = Score(
            id=sample.id,
            task=sample.task,
            index=sample.index,
            repeat=response.repeat,
            status=response.status,
            group=sample.group,
            length=sample.length,
            hardness=sample.hardness,
            passages=len(sample.docs),
            meta=sample.meta,
        )
        if not response.status.scored:
            return _Draft(score)
        task, text = get_task(sample.task), response.text
        others = answer_metrics(sample, task, text, self.protocol)
        if sample.retrieved is not None and sample.gold_passages:
            others["retrieval_recall"], _ = against_gold(sample.retrieved, sample.gold_passages)
        if task.citations == "judge":
            read = paper.statements if self.protocol == "paper" else standard.statements
            pending = [prepare(s, sample, self.protocol) for s in self._shifted(read(text))]
            return _Draft(replace(score, metrics=others | _diagnostics(sample, pending)), pending)
        if task.citations == "stars":
            metrics, statements = score_stars(sample, text, self.protocol)
        elif task.citations == "gold":
            metrics, statements = score_gold(sample, self._shifted(standard.statements(text)))
        else:
            cited = self._shifted(self._needle_statements(text))
            metrics, statements = score_needle(sample, cited, distinct=self.protocol == "standard")
        return _Draft(replace(score, metrics=metrics | others, statements=tuple(statements)))

    def _needle_statements(self, text: str) -> list[Cited]:
        if self.protocol == "standard":
            return standard.statements(text)
        line = paper.first_line(text)
        return [Cited(paper.remove_markers(line), paper.cited_numbers(line))] if line else []

    def _shifted(self, statements: list[Cited]) -> list[Cited]:
        shift = 1 - self.first_citation
        return [Cited(text, tuple(n + shift for n in numbers)) for text, numbers in statements]


def _diagnostics(sample: Sample, pending: list[Pending]) -> Metrics:
    metrics: Metrics = {}
    cited = [[p.passages[number].text for number in set(p.judged)] for p in pending if p.judged]
    if cited:
        tokens = sum(estimate_tokens(text) for texts in cited for text in texts)
        metrics["cited_tokens"] = tokens / len(cited)
    if sample.gold_passages:
        counted = {number for p in pending for number in p.citations[: p.counted]}
        recall, precision = against_gold(counted, sample.gold_passages)
        metrics |= {"gold_recall": recall, "gold_precision": precision}
    return metrics
