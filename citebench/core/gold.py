"""The passages that hold the answer, in the two synthetic tasks."""

import re

from citebench.core.records import Sample

_STARS = re.compile(r"The little penguin counted (\d+) ★")


def needle_passage(sample: Sample) -> int | None:
    """The number of the first passage that contains the answer."""
    answers = [answer for answer in sample.answers if answer.strip()]
    numbered = enumerate(sample.docs, 1)
    return next((n for n, doc in numbered if any(answer in doc.text for answer in answers)), None)


def star_counts(sample: Sample) -> dict[int, list[int]]:
    """The counts planted in each passage that has any."""
    found = ((n, _STARS.findall(doc.text)) for n, doc in enumerate(sample.docs, 1))
    return {n: [int(count) for count in counts] for n, counts in found if counts}
