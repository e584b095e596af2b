"""The providers that run in this process."""

import json
import time
from dataclasses import replace

import anyio
import pytest

from citebench.providers.base import Request
from citebench.providers.baseline import Baseline
from citebench.records import Prompt
from tests.support import DOCS, TOY_MODEL, make_record, make_sample, write_jsonl
from tests.support.harness import DATA, RUN, needle, spawn, stored, wait_until


def baseline(sample):
    return anyio.run(Baseline().complete, Request(Prompt.of(""), {}, sample)).text


def test_the_baseline_quotes_and_cites_without_the_gold_answer():
    sample = make_sample(question="Who won the rowing cup?", answer="forty cars")
    assert baseline(sample) == "Tamsin Achebe won the county rowing cup in 2021 [3]."
    assert "[3]" not in baseline(replace(sample, retrieved=(1, 2)))


def test_the_baseline_summarises_in_order_and_drops_a_passages_own_markers():
    sample = make_sample("summary", question=None, docs=[*DOCS[1:], "Gulls fly [12]."])
    assert baseline(sample) == f"{DOCS[1][:-1]} [1]. {DOCS[2][:-1]} [2]. Gulls fly [3]."


def test_the_baseline_counts_stars():
    docs = ["The little penguin counted 7 ★", "Ice.", "The little penguin counted 31 ★"]
    sample = make_sample("counting_stars", docs=docs, answer=[7, 31])
    assert json.loads(baseline(sample)) == {"little_penguin": [7, 31], "passage_id": [1, 3]}


def test_hf_generates_counts_and_knows_its_window(cli):
    write_jsonl(DATA, [make_record(), make_record(**needle(1, 12_000) | {"task": "qa"})])
    command = ["run", "--model", f"hf:{TOY_MODEL}", "--data", DATA, "--no-score", "--json"]
    outcome = cli(*command, "--out", RUN, "--max-output-tokens", 4)
    assert outcome.json["counts"] == {"cut_off": 1, "overflow": 1}
    assert outcome.json["cost"] == 0
    reply = stored()[0]
    assert reply["text"].strip()
    assert reply["usage"]["output_tokens"] == 4
    assert reply["usage"]["input_tokens"] == pytest.approx(190, abs=40)


def test_a_model_that_cannot_be_loaded_is_named(cli, tmp_path):
    (tmp_path / "empty").mkdir()
    outcome = cli("run", "--model", "hf:./empty", "--suite", "sample", "--no-score")
    assert outcome.code == 2
    assert "Cannot load the model ./empty" in outcome.err


@pytest.mark.slow
def test_hf_stops_cleanly_in_the_middle_of_a_prompt():
    # Both are long, because a much larger prompt would be sent first.
    write_jsonl(DATA, [needle(0, 4_000), needle(1, 5_000)])
    options = ["--data", DATA, "--out", RUN, "--no-score", "--max-output-tokens", 2]
    process = spawn("run", "--model", f"hf:{TOY_MODEL}", *options)
    wait_until(stored)
    time.sleep(1)
    process.terminate()
    _, err = process.communicate(timeout=120)
    assert process.returncode == 130, err
    assert len(stored()) == 1, err
