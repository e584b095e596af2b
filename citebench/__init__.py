"""Measure whether a language model's answers really rest on a long context.

The names in `__all__` are the whole Python API. Everything else is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from citebench.core.errors import CitebenchError
from citebench.core.plans import Plan
from citebench.core.records import Passage, Response, Sample, Score, Statement, Status, Usage
from citebench.core.results import RunResult

if TYPE_CHECKING:
    from citebench.analysis.comparison import Comparison
    from citebench.api.comparing import compare
    from citebench.api.running import run
    from citebench.api.scoring import score

__all__ = [
    "CitebenchError",
    "Comparison",
    "Passage",
    "Plan",
    "Response",
    "RunResult",
    "Sample",
    "Score",
    "Statement",
    "Status",
    "Usage",
    "compare",
    "run",
    "score",
]

# Imported on first use, so that `citebench --help` stays quick.
_LAZY = {
    "Comparison": "analysis.comparison",
    "compare": "api.comparing",
    "run": "api.running",
    "score": "api.scoring",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'citebench' has no attribute {name!r}")
    return getattr(import_module(f"citebench.{_LAZY[name]}"), name)
