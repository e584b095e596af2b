"""The signature: all that must agree for two scores to be comparable."""

from citebench.core.results import RunInfo
from citebench.scoring.judge import Judge
from citebench.scoring.reading import CITATION_CAP

#: Raised whenever the same responses would get other scores.
SCORING_VERSION = 1
_HASH = 8


def signature(info: RunInfo, protocol: str, judge: Judge | None, first_citation: int) -> str:
    parts = {
        "data": _versioned(info.data, info.data_sha256),
        "prompts": _versioned(info.prompts, info.prompts_sha256),
        "retrieval": info.retrieval,
        "protocol": protocol,
        "judge": "none",
    }
    if judge is not None:
        parts["judge"] = _versioned(judge.checkpoint.model.name, judge.checkpoint.model.revision)
        parts["label"] = judge.checkpoint.label
        parts["threshold"] = "top" if judge.threshold is None else str(judge.threshold)
    if first_citation != 1:
        parts["first"] = str(first_citation)
    parts |= {"cap": str(CITATION_CAP), "v": str(SCORING_VERSION)}
    return "|".join(f"{name}:{value.replace('|', '_')}" for name, value in parts.items() if value)


def _versioned(name: str, sha256: str | None) -> str:
    return f"{name}@{sha256[:_HASH]}" if sha256 else name
