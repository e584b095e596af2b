"""The choices that shape a built suite."""

from collections.abc import Sequence
from dataclasses import dataclass

DEFAULT_MODEL = "en_core_web_sm"
#: The paper's δ.
DEFAULT_THRESHOLD = 5


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    lengths: Sequence[int]
    seed: int = 0
    #: Seeds of each task.
    limit: int | None = None
    max_shared_entities: int = DEFAULT_THRESHOLD
    spacy_model: str = DEFAULT_MODEL
