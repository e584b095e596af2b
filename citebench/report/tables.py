"""A comparison as titled tables, which the terminal, Markdown, LaTeX and HTML all draw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from citebench.analysis.breakdowns import Mean
from citebench.analysis.comparison import Comparison
from citebench.analysis.differences import MIN_CLUSTERS, Difference
from citebench.analysis.findings import SUBJECTS, format_p
from citebench.analysis.frame import ALL, CITATION
from citebench.analysis.retrieval import RetrievalEffect
from citebench.analysis.runs import describe_differences
from citebench.core.records import Status, Verdict
from citebench.core.tasks import get_task
from citebench.report.cells import Cell, dollars, gap, number, score

VERDICT_NAMES = {
    Verdict.SUPPORTED: "Supported",
    Verdict.UNSUPPORTED: "Unsupported",
    Verdict.UNCITED: "Uncited",
    Verdict.NO_SUCH_PASSAGE: "No such passage",
}
METRIC_NAMES = {
    **SUBJECTS,
    CITATION: "Citation F1",
    "citation_recall": "Citation recall",
    "citation_precision": "Citation precision",
    "answer_f1": "Answer F1",
    "rouge_l": "ROUGE-L",
    "rouge_1_recall": "ROUGE-1 recall",
    "accuracy": "Accuracy",
    "citation_share": "Share of citations, %",
    "citation_credit": "Earning credit, %",
}
_DOUBTS = {
    "*": "* The interval misses zero, but unlike p it does not allow for the other rows tested.",
    "+": "(+) A steady lead, but small enough for rare large losses to undo it.",
}


@dataclass(frozen=True, slots=True)
class Table:
    #: What kind of table it is, by which the HTML report places it.
    kind: str
    title: str
    header: Sequence[str]
    #: A string is text, set to the left; a `Cell` is a figure.
    rows: Sequence[Sequence[str | Cell]]
    notes: Sequence[str] = ()

    def without_repeats(self) -> Iterator[Sequence[str | Cell]]:
        """The rows, with a first cell blank where it is the same as the one above."""
        above = None
        for first, *rest in self.rows:
            yield ["" if first == above else first, *rest]
            above = first


def headline(comparison: Comparison) -> str:
    tasks = len(_tasks(comparison))
    counts = ((len(comparison.runs), "run"), (comparison.samples, "sample"), (tasks, "task"))
    return "{} on {} of {}".format(*(f"{n:,} {noun}{'s' * (n != 1)}" for n, noun in counts))


def warnings(comparison: Comparison) -> list[str]:
    different = describe_differences(comparison.different)
    return [" ".join(["The runs are not like for like.", *different])] if different else []


def signatures(comparison: Comparison) -> list[tuple[str, str]]:
    """Each distinct signature, after the names of the runs that have it."""
    names: dict[str, list[str]] = {}
    for run in comparison.runs:
        names.setdefault(run.signature or "", []).append(run.name)
    return [(", ".join(runs), signature) for signature, runs in names.items()]


def tables(comparison: Comparison) -> list[Table]:
    every = [
        _leaderboard(comparison),
        *(_retrieval(effect, comparison) for effect in comparison.retrieval),
        _by_task(comparison),
        *_differences(comparison),
        *(_breakdown(comparison, by) for by in ("category", "length", "hardness")),
        _position(comparison),
        _right_answers(comparison),
        _failures(comparison),
        _cost(comparison),
        _published(comparison),
    ]
    return [table for table in every if table.rows]


def _tasks(comparison: Comparison) -> list[str]:
    return list(dict.fromkeys(mean.group for mean in comparison.means if mean.group != ALL))


def _leaderboard(comparison: Comparison) -> Table:
    rows: list[list[str | Cell]] = [
        [
            run.name,
            *(score(comparison.overall(run.name, metric)) for metric in SUBJECTS),
            score(run.right_unsupported),
        ]
        for run in comparison.ranking
    ]
    header = ("Model", "Citation F1", "Answer quality", "Right but unsupported, %")
    note = (
        "Means from 0 to 100 with 95% intervals; tasks weigh equally. Answer quality is each "
        "task's own metric. The last column is the share of right answers that their citations "
        "do not fully support: lower is better."
    )
    return Table("leaderboard", "Leaderboard", header, rows, [note])


def _grouped(means: Sequence[Mean], metrics: Sequence[str]) -> list[list[str | Cell]]:
    """A row for each group and run: the group, the run, n, and the metrics."""
    cells: dict[tuple[str, str], dict[str, Mean]] = {}
    for mean in means:
        cells.setdefault((mean.group, mean.run), {})[mean.metric] = mean
    rows: list[list[str | Cell]] = []
    for (group, run), found in cells.items():
        estimates = [found[name].estimate if name in found else None for name in metrics]
        n = max((estimate.n for estimate in estimates if estimate), default=0)
        rows.append([group, run, number(n), *map(score, estimates)])
    return rows


def _by_task(comparison: Comparison) -> Table:
    means = [mean for mean in comparison.means if mean.group != ALL]
    by_metric: dict[str, list[str]] = {}
    for task in _tasks(comparison):
        by_metric.setdefault(METRIC_NAMES[get_task(task).answer_metric], []).append(task)
    note = "; ".join(f"{name} for {', '.join(tasks)}" for name, tasks in by_metric.items())
    header = ("Task", "Model", "n", "Citation F1", "Answer quality")
    rows = _grouped(means, list(SUBJECTS))
    return Table("task", "By task", header, rows, [f"Answer quality is {note}."])


def _breakdown(comparison: Comparison, by: str) -> Table:
    means = comparison.breakdowns[by]
    varied = len({mean.group for mean in means}) > 1
    header = (by.capitalize(), "Model", "n", "Citation F1", "Answer quality")
    note = f"These groups do not all hold the same tasks, so a trend may not be due to {by}."
    rows = _grouped(means, list(SUBJECTS)) if varied else []
    return Table(by, f"By {by}", header, rows, [note] if by in comparison.confounded else [])


def _position(comparison: Comparison) -> Table:
    metrics = ("citation_share", "citation_credit")
    rows = [row[:2] + row[3:] for row in _grouped(comparison.breakdowns["position"], metrics)]
    header = ("Position", "Model", *(METRIC_NAMES[name] for name in metrics))
    return Table("position", "By the cited passage's position in the context", header, rows)


def _differences(comparison: Comparison) -> Iterator[Table]:
    header = ("Task", "Metric", "n", "Difference", "p", "Ahead")
    for a, b in combinations([run.name for run in comparison.runs], 2):
        found = [d for d in comparison.differences if d.headline and (d.a, d.b) == (a, b)]
        rows: list[list[str | Cell]] = [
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


def _says(row: Difference) -> tuple[Cell, str]:
    if row.verdict == "too_few":
        return number(None), "too few"
    mark = {"*": " *", "+": " (+)", "": ""}[_doubt(row)]
    return Cell(format_p(row.p)), (row.ahead or "cannot tell") + mark


def _doubt(row: Difference) -> str:
    """The mark of a row whose interval and verdict seem to disagree."""
    if row.verdict == "too_few" or row.excludes_zero == (row.ahead is not None):
        return ""
    return "*" if row.excludes_zero else "+"


def _doubts(rows: Sequence[Difference]) -> list[str]:
    marks = set(map(_doubt, rows))
    return [text for mark, text in _DOUBTS.items() if mark in marks]


def _retrieval(effect: RetrievalEffect, comparison: Comparison) -> Table:
    tested = {
        d.metric: d
        for d in comparison.differences
        if d.task == ALL and d.metric in SUBJECTS and {d.a, d.b} == {effect.full, effect.retrieved}
    }
    rows: list[list[str | Cell]] = []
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


def _right_answers(comparison: Comparison) -> Table:
    rows: list[list[str | Cell]] = [
        [
            run.name,
            number(run.right_answers),
            score(run.right_unsupported),
            score(run.right_wholly_unsupported),
        ]
        for run in comparison.ranking
    ]
    header = ("Model", "Right answers", "Not fully supported, %", "Not supported at all, %")
    note = "An answer is right when its recall is 80 or more. Summaries are not counted."
    shown = rows if any(run.right_answers for run in comparison.runs) else []
    return Table(
        "right", "Right answers that their citations do not support", header, shown, [note]
    )


def _failures(comparison: Comparison) -> Table:
    rows: list[list[str | Cell]] = []
    for run in comparison.ranking:
        total = sum(run.statements.values())
        counts = [*(run.statements[verdict] for verdict in VERDICT_NAMES), run.copied]
        shares = (number(100 * count / total if total else None, 1) for count in counts)
        rows.append([run.name, number(total), *shares])
    header = ("Model", "n", *VERDICT_NAMES.values(), "Copied")
    note = "Copied statements stand word for word in a passage that they cite."
    return Table("failures", "Statements by verdict, %", header, rows, [note])


def _cost(comparison: Comparison) -> Table:
    rows: list[list[str | Cell]] = [
        [
            run.name,
            dollars(run.cost_per_thousand),
            number(run.latency, 2),
            number(run.input_tokens),
            number(run.output_tokens),
            ", ".join(
                f"{run.counts[status]:,} {status.replace('_', ' ')}"
                for status in Status
                if status in run.counts
            ),
        ]
        for run in comparison.ranking
    ]
    header = ("Model", "$ per 1,000", "Seconds", "Tokens in", "Tokens out", "Replies")
    note = (
        "The cost of 1,000 replies, and a reply's median time and mean tokens. A dash is unknown."
    )
    return Table("cost", "Cost and latency", header, rows, [note])


def _published(comparison: Comparison) -> Table:
    rows: list[list[str | Cell]] = [
        [
            row.group,
            row.model,
            ("paper: impossible" if row.impossible else "paper") if row.published else "measured",
            *(number(v, 2) for v in (row.citation_recall, row.citation_precision, row.citation_f1)),
            number(row.citations, 2),
        ]
        for row in comparison.published
    ]
    header = ("Category", "Model", "Source", "Recall", "Precision", "F1", "Citations")
    notes = [
        "The paper is L-CiteEval (arXiv 2410.02115).",
        "Impossible: the F1 is above the most that its precision and recall allow.",
    ]
    return Table("published", "Citation quality beside the published figures", header, rows, notes)
