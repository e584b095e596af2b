"""Prompt templates, in the format of L-CiteEval's prompt files, and how they are filled."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

from citebench._util.errors import CitebenchError
from citebench.records import Passage, Prefix, Prompt, Sample

_PLACEHOLDER = re.compile(r"(\{(?:INST|Q|D|A|ID|P|T|HEADING)\})")
_ROLE = "<<<chatbox>>>"

Template = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Prompter:
    """Builds every prompt of a run. Its fields are plain JSON, so a run folder can keep them."""

    #: `standard`, `paper` or `custom`.
    name: str
    templates: Mapping[str, Template]
    system: str | None = None

    def text(self, sample: Sample) -> str:
        return "".join(self._parts(sample)).rstrip()

    def build(self, sample: Sample) -> Prompt:
        return Prompt.of(self.text(sample), self.system)

    def build_with_prefix(self, sample: Sample) -> tuple[Prompt, Prefix | None]:
        """There is no prefix unless text follows the passages: a message's part cannot be blank."""
        before, *passages, after = self._parts(sample)
        shared, rest = "".join([before, *passages]), after.rstrip()
        if passages and rest:
            return Prompt.with_prefix(shared, rest, self.system)
        return Prompt.of((shared + rest).rstrip(), self.system), None

    def locate(self, sample: Sample) -> tuple[str, dict[int, tuple[int, int]]]:
        """The prompt's text, and where each shown passage starts and ends in it."""
        parts = self._parts(sample)
        spans = pairwise(accumulate(map(len, parts[:-1])))
        return "".join(parts).rstrip(), dict(zip(sample.shown, spans, strict=True))

    def _parts(self, sample: Sample) -> list[str]:
        """The text before the passages, each shown passage, and the text after them."""
        template = self.templates[sample.task]
        _check(template, sample)
        lead = "".join(_demo(template, demo) for demo in template.get("demos", ())[:1])
        numbered = ((n, sample.docs[n - 1]) for n in sample.shown)
        before, after = _frame(template, sample.question, sample.role)
        return [lead + before, *_passages(template, numbered), after]


def _check(template: Template, sample: Sample) -> None:
    needs = {
        "question": "{Q}" in template["demo_prompt"] and "no_question" not in template,
        "role": _ROLE in template["instruction"] and "no_role" not in template,
    }
    for name, needed in needs.items():
        if needed and getattr(sample, name) is None:
            raise CitebenchError(
                f"Sample {sample.index} of {sample.task} has no `{name}`, which its prompt needs.",
                "Add it to the record, or choose the task with --task "
                "(`summary` needs no question).",
            )


def _demo(template: Template, demo: Mapping[str, Any]) -> str:
    docs = (
        Passage(doc) if isinstance(doc, str) else Passage(doc["text"], doc.get("title", ""))
        for doc in demo["docs"]
    )
    before, after = _frame(template, demo.get("question"), template.get("demo_role"))
    filled = before + "".join(_passages(template, enumerate(docs, 1))) + after
    return f"{filled.rstrip()}{demo['answer']}{template['demo_sep']}"


def _frame(template: Template, question: str | None, role: str | None) -> tuple[str, str]:
    """The text before and after the passages."""
    values = {
        "{INST}": template["instruction"].replace(_ROLE, role or template.get("no_role", "")),
        "{Q}": question or template.get("no_question", ""),
        "{A}": "",
    }
    before, _, after = template["demo_prompt"].partition("{D}")
    return _fill(_PLACEHOLDER.split(before), values), _fill(_PLACEHOLDER.split(after), values)


def _passages(template: Template, numbered: Iterable[tuple[int, Passage]]) -> list[str]:
    # As a format string, since a prompt has hundreds of passages. Other braces stay text.
    fields = {"{ID}": "{0}", "{P}": "{1}", "{T}": "{2}", "{HEADING}": "{3}"}
    parts = _PLACEHOLDER.split(template["doc_prompt"])
    form = "".join(fields.get(p) or p.replace("{", "{{").replace("}", "}}") for p in parts).format
    filled = []
    for number, (text, title) in numbered:
        if title is not None:
            text = text.strip("\n").removeprefix(f"{title}\n")
        filled.append(form(number, text, title or "", f"{title}\n" if title else ""))
    return filled


def _fill(parts: list[str], values: Mapping[str, str]) -> str:
    # One pass, so that a placeholder inside a user's text stays text.
    return "".join(map(values.get, parts, parts))
