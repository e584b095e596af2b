"""Citations checked against known passages, with no judge: niah and the probes."""

from collections.abc import Collection

from citebench.core.gold import needle_passage
from citebench.core.records import CitationVerdict, Sample, Statement, Verdict
from citebench.scoring.metrics import Metrics, against_gold, citation_metrics
from citebench.scoring.reading import CITATION_CAP, Cited


def score_needle(
    sample: Sample, statements: list[Cited], *, distinct: bool
) -> tuple[Metrics, list[Statement]]:
    """The needle's passage must be among the response's first three citations."""
    cited = [number for statement in statements for number in statement.citations]
    counted = (list(dict.fromkeys(cited)) if distinct else cited)[:CITATION_CAP]
    gold = [number] if (number := needle_passage(sample)) else []
    metrics = citation_metrics(*against_gold(counted, gold), len(counted))
    return metrics, [gold_statement(s, sample, gold, counted) for s in statements]


def score_gold(sample: Sample, statements: list[Cited]) -> tuple[Metrics, list[Statement]]:
    """Every distinct citation counts, since an answer may need many passages."""
    cited = {number for statement in statements for number in statement.citations}
    metrics = citation_metrics(*against_gold(cited, sample.gold_passages), len(cited))
    return metrics, [gold_statement(s, sample, sample.gold_passages) for s in statements]


def gold_statement(
    statement: Cited, sample: Sample, gold: Collection[int], counted: Collection[int] | None = None
) -> Statement:
    """Here a statement is supported when it cites a gold passage."""
    verdicts = []
    for number in statement.citations:
        if counted is not None and number not in counted:
            verdicts.append(CitationVerdict.NOT_COUNTED)
        elif number in gold:
            verdicts.append(CitationVerdict.NEEDED)
        elif number in sample.shown:
            verdicts.append(CitationVerdict.UNSUPPORTED)
        else:
            verdicts.append(CitationVerdict.NO_SUCH_PASSAGE)
    if CitationVerdict.NEEDED in verdicts:
        verdict = Verdict.SUPPORTED
    elif not verdicts:
        verdict = Verdict.UNCITED
    elif set(verdicts) == {CitationVerdict.NO_SUCH_PASSAGE}:
        verdict = Verdict.NO_SUCH_PASSAGE
    else:
        verdict = Verdict.UNSUPPORTED
    return Statement(statement.text, statement.citations, verdict, tuple(verdicts))
