"""How a classifier decides whether passages support a statement, under each protocol."""

import math
import textwrap
from collections.abc import Iterable, Sequence

from citebench._util.values import key_terms
from citebench.judges.base import UNJUDGED, UNSUPPORTED, Claim, Judgement
from citebench.judges.details import coverage, has_rivals, missing_names, missing_numbers, negations
from citebench.judges.focus import focus, is_quotation, surroundings
from citebench.judges.pairs import Entailment, PairClassifier, sigmoid
from citebench.judges.quantities import worked_out
from citebench.judges.readings import Reading, readings
from citebench.judges.windows import count_tokens
from citebench.records import Passage

_YES = Judgement(supported=True, probability=1.0)
# Set on half of AttributionBench's development claims: see docs/measurements.md.
#: Word overlap moves the classifier's log odds by this weight, from this share of key terms.
_OVERLAP_WEIGHT, _EVEN_OVERLAP = 10.0, 0.4
#: What a number, a name or a negation that the evidence lacks takes off them.
_MISSING_DETAIL = 3.0
_CONTRADICTED = 0.5


def on_whole_evidence(claims: Iterable[Claim], pairs: PairClassifier) -> dict[Claim, Judgement]:
    """The published method: the statement as it is written, against the passages whole."""
    asked = {claim: (whole(claim.passages), claim.statement) for claim in claims}
    found = pairs.best(asked.values(), pairs.checkpoint.capacity)
    return {
        claim: Judgement(result.entailed, result.probability)
        if (result := found[pair])
        else UNSUPPORTED
        for claim, pair in asked.items()
    }


def whole(passages: Iterable[Passage]) -> str:
    return "\n".join(
        f"Title: {title}\nPassage: {text}" if title else f"Passage: {text}"
        for text, title in passages
    )


def in_context(
    claims: Iterable[Claim], pairs: PairClassifier, exhaustive: bool
) -> dict[Claim, Judgement]:
    """A statement too long for the classifier is supported if each of its parts is."""
    parts = {claim: _parts(claim, pairs) for claim in claims}
    found = _judge([part for each in parts.values() for part in each], pairs, exhaustive)
    return {
        claim: min((found[part] for part in each), key=_weakness) for claim, each in parts.items()
    }


def _weakness(judgement: Judgement) -> tuple[int, float]:
    return (False, None, True).index(judgement.supported), judgement.probability


def _parts(claim: Claim, pairs: PairClassifier) -> list[Claim]:
    room, text = pairs.checkpoint.window // 2, claim.statement
    if len(text.encode()) <= room or _is_quoted(claim):
        return [claim]
    count = math.ceil(count_tokens(text, pairs.checkpoint) / room)
    if count == 1:
        return [claim]
    return [
        Claim(part, claim.passages) for part in textwrap.wrap(text, len(text) // (count + 1) + 20)
    ]


def _is_quoted(claim: Claim) -> bool:
    return not (claim.bare and claim.question) and is_quotation(claim.statement, claim.passages)


def _judge(
    claims: Sequence[Claim], pairs: PairClassifier, exhaustive: bool
) -> dict[Claim, Judgement]:
    """A claim is supported if any reading of it is, by the focus or by the wider view."""
    best = {claim: _YES for claim in claims if _is_quoted(claim)}
    open_claims = [claim for claim in dict.fromkeys(claims) if claim not in best]
    meant = {
        claim: readings(claim, focus(claim.statement, claim.passages)) for claim in open_claims
    }
    unreadable = set()
    for view in (focus, surroundings):
        for turn in range(max(map(len, meant.values()), default=0)):
            asked = [
                (claim, reading, view(reading.hypothesis, claim.passages))
                for claim, each in meant.items()
                for reading in each[turn : turn + 1]
                if exhaustive or not best.get(claim, UNSUPPORTED).supported
                # For a plain statement on one passage, the wider view adds only false support.
                if view is focus or each != [Reading(claim.statement)] or len(claim.passages) > 1
            ]
            found = pairs.best(
                [r.pair(evidence) for _, r, evidence in asked if evidence], pairs.checkpoint.window
            )
            for claim, reading, evidence in asked:
                if evidence and (result := found[reading.pair(evidence)]):
                    judged = _weigh(claim, reading, evidence, result)
                    best[claim] = max(judged, best.get(claim, UNSUPPORTED))
                elif evidence:
                    unreadable.add(claim)
    return {
        claim: best.get(claim, UNJUDGED if claim in unreadable else UNSUPPORTED) for claim in claims
    }


def _weigh(claim: Claim, reading: Reading, evidence: str, result: Entailment) -> Judgement:
    """The classifier's verdict, moved by a check of the words, names and numbers."""
    if reading.denied:
        # Without a label for contradiction, a no stands where the evidence holds a negation.
        against = result.contradiction
        against = (
            (1 - result.probability) * bool(negations(evidence)) if against is None else against
        )
        return Judgement(against > _CONTRADICTED, against)
    text, derived = claim.statement, worked_out(reading.hypothesis, evidence)
    nearest = f"{focus(reading.hypothesis, claim.passages)} {derived}"
    known = key_terms(whole(claim.passages)) + key_terms(f"{claim.question}\n{derived}")
    missing = missing_numbers(text, known) or missing_names(text, known + key_terms(claim.previous))
    missing_detail = bool(missing) or (negations(text) > negations(nearest) and not claim.bare)
    shift = 0.0
    if not claim.bare:
        shift = _OVERLAP_WEIGHT * (coverage(text, nearest, claim.question) - _EVEN_OVERLAP)
    # The same words can say the opposite, or say it of another: then they are no sign of support.
    if (
        missing_detail
        or (result.contradiction or 0) > _CONTRADICTED
        or reading.hypothesis != text
        or has_rivals(text, nearest, claim.question)
    ):
        shift = min(shift, 0.0)
    shift -= _MISSING_DETAIL * missing_detail
    return Judgement(result.margin + shift >= 0, sigmoid(result.log_odds + shift))
