"""What every judge takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from citebench.records import Passage


class Claim(NamedTuple):
    """A statement, and the passages that are to support it together."""

    statement: str
    passages: tuple[Passage, ...]
    #: The question and the statement before it, which it may refer to. They are not evidence.
    question: str = ""
    previous: str = ""
    #: Whether it is an answer such as "50" or "Yes", which means nothing without the question.
    bare: bool = False


class Answer(NamedTuple):
    """A reply without its markers, and the references of which it must give one."""

    question: str
    reply: str
    references: tuple[str, ...]


class Judgement(NamedTuple):
    #: None where the judge gave no verdict.
    supported: bool | None
    probability: float


UNSUPPORTED = Judgement(supported=False, probability=0.0)
UNJUDGED = Judgement(supported=None, probability=0.0)


class Judge(ABC):
    @property
    @abstractmethod
    def signature(self) -> Mapping[str, object]:
        """All that its verdicts depend on, as parts of a score's signature."""

    @abstractmethod
    def check(self) -> None:
        """Raise now, before any reply is paid for, if judging would fail later."""

    @abstractmethod
    def judge(self, claims: Iterable[Claim], *, exhaustive: bool = False) -> dict[Claim, Judgement]:
        """Judge many claims at once.

        A judge may stop reading once it finds support. `exhaustive` asks for the highest
        probability instead, as fitting a threshold needs.
        """

    @abstractmethod
    def grade(self, answers: Iterable[Answer]) -> dict[Answer, bool | None]:
        """Whether each reply gives its reference answer. None where the judge gave no verdict."""
