"""Names and small builders that many tests share."""

import json
from dataclasses import dataclass
from pathlib import Path

from citebench.core.jsonfiles import Record
from citebench.core.tasks import get_task
from citebench.suites.records import parse_sample

JUDGE = "cross-encoder/nli-deberta-v3-small"
TOY_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ROOT = Path(__file__).resolve().parent.parent

DOCS = [
    "The Orwell ferry began sailing in 1908. It carries forty cars.",
    "The harbour museum shut in October after a storm tore off its roof.",
    "Tamsin Achebe won the county rowing cup in 2021.",
]


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def make_record(**fields):
    return {"question": "When did the ferry begin?", "answer": "1908", "docs": DOCS, **fields}


def make_sample(task="qa", index=0, **fields):
    return parse_sample(Record("test", make_record(**fields)), get_task(task), index)


def write_jsonl(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]
