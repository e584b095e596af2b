"""The tables of paired differences: between models, and between retrieval and full context."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from citebench.analysis.comparison import Comparison
from citebench.analysis.differences import MIN_CLUSTERS, Difference
from citebench.analysis.findings import DOUBTS, SUBJECTS, format_p
from citebench.analysis.frame import ALL
from citebench.analysis.retrieval import RetrievalEffect
from citebench.report.cells import METRIC_NAMES, Cell, Row, Table, gap, number

_MARKS = {True: "†", False: "‡"}


def difference_tables(comparison: Comparison) -> Iterator[Table]:
    header = ("Task", "Metric", "n", "Difference", "p", "Ahead")
    for a, b in combinations([run.name for run in comparison.runs], 2):
        found = [d for d in comparison.differences if d.headline and (d.a, d.b) == (a, b)]
        rows: list[Row] = [
            [
                d.task,
                METRIC_NAMES[d.metric],
                number(d.n),
                gap(d.difference, d.low, d.high),
                *_says(d),
            ]
            for d in found
        ]
        notes = ["Paired by sample. p is from a sign-flip test, with Holm's correction."]
        if any(d.verdict == "too_few" for d in found):
            notes.append(f"Too few: a verdict takes {MIN_CLUSTERS} independent questions.")
        yield Table("differences", f"{b} minus {a}", header, rows, notes + _doubts(found))


def retrieval_tables(comparison: Comparison) -> list[Table]:
    return [_retrieval(effect, comparison) for effect in comparison.retrieval]


def _says(row: Difference) -> tuple[Cell, str]:
    if row.verdict == "too_few":
        return number(None), "too few"
    mark = f" {_MARKS[row.excludes_zero]}" if row.at_odds else ""
    return Cell(format_p(row.p)), (row.ahead or "cannot tell") + mark


def _doubts(rows: Sequence[Difference]) -> list[str]:
    kinds = {row.excludes_zero for row in rows if row.at_odds}
    return [f"{mark} {DOUBTS[kind]}" for kind, mark in _MARKS.items() if kind in kinds]


def _retrieval(effect: RetrievalEffect, comparison: Comparison) -> Table:
    tested = {
        d.metric: d
        for d in comparison.differences
        if d.task == ALL and d.metric in SUBJECTS and {d.a, d.b} == {effect.full, effect.retrieved}
    }
    rows: list[Row] = []
    for metric, (mean, low, high, *_) in effect.differences.items():
        if metric in tested:
            rows.append([METRIC_NAMES[metric], gap(mean, low, high), *_says(tested[metric])])
        elif metric == "cost":
            cell = gap(1000 * mean, 1000 * low, 1000 * high, digits=2, drawn=False)
            rows.append(["$ per 1,000 replies", cell, Cell(""), ""])
        else:
            cell = gap(mean, low, high, digits=0, drawn=False)
            rows.append(["Input tokens per reply", cell, Cell(""), ""])
    recall = (
        f"The retriever kept {effect.retrieval_recall.mean:.1f}% of the gold passages "
        f"(95% interval {effect.retrieval_recall.low:.1f} to {effect.retrieval_recall.high:.1f})."
        if effect.retrieval_recall
        else "The data names no gold passages, so the retriever's recall is unknown."
    )
    notes = [f"{effect.retrieved} minus {effect.full}, paired by sample.", recall]
    title = f"Retrieval ({effect.retriever}) against full context"
    header = ("Measure", "Difference", "p", "Ahead")
    return Table("retrieval", title, header, rows, notes + _doubts(list(tested.values())))
