"""The few sentences of the evidence that bear on a statement.

Small judges lose a sentence inside a passage, so `standard` shows them these first.
"""

import re
from collections.abc import Iterable

from citebench.core.lexical import best_cover
from citebench.core.records import Passage
from citebench.core.sentences import split_sentences

FOCUS_SENTENCES = 3
_TRIMMINGS = re.compile(r"""\[\d+\]|["“”*_`]""")


def focus(statement: str, passages: Iterable[Passage]) -> str:
    """Empty where no sentence shares a content word with the statement."""
    sentences = _sentences(passages)
    chosen = best_cover(statement, sentences, FOCUS_SENTENCES)
    return " ".join(sentences[position] for position in sorted(chosen))


def is_quotation(statement: str, passages: Iterable[Passage]) -> bool:
    """Whether the statement is a whole sentence of the evidence. A part might be negated."""
    wanted = _bare(statement)
    return any(_bare(sentence) == wanted for sentence in _sentences(passages))


def _sentences(passages: Iterable[Passage]) -> list[str]:
    texts = (
        text.lstrip("\n").removeprefix(f"{title}\n") if title else text for text, title in passages
    )
    return [" ".join(sentence.split()) for text in texts for sentence in split_sentences(text)]


def _bare(sentence: str) -> str:
    return "".join(_TRIMMINGS.sub("", sentence).casefold().split()).rstrip(".!。")
