"""What is known of each prompt before it is sent is true of the prompt that is sent."""

from dataclasses import replace
from pathlib import Path

import pytest

from citebench.records import Prefix, Prompt
from citebench.runner.workload import Workload
from citebench.settings import PromptSettings
from citebench.store.samples import SampleFile
from citebench.suites.source import Source, open_source
from tests.support import make_record, make_sample, write_jsonl
from tests.support.harness import DATA, needle, number_in, stored
from tests.support.vendor import error

FIRST = make_record(task="qa", docs=["Café opened.", {"title": "Quay", "text": "Quay\nStone."}])
SECOND = FIRST | {"question": "And who ran it?"}
SUMMARY = make_record(task="summary")
UNANSWERABLE = make_record(task="qa", answerable=False)


def stage(source, **options):
    return Workload.stage(source, PromptSettings(**options), Path(), "standard", None)


def saved(records):
    write_jsonl(Path("data.jsonl"), records)
    return open_source(None, Path("data.jsonl"))


def assert_true_of_the_prompts(workload, count):
    jobs = list(workload.jobs(1))
    assert len(jobs) == count
    for job in jobs:
        sent, _ = job.load()
        assert (job.prompt_sha256, job.size) == (
            Prompt.of(sent.text, sent.system).sha256,
            sent.size,
        )
        if job.prefix:
            start = Prompt.of(sent.text[: job.prefix.end], sent.system)
            assert job.prefix == Prefix(start.sha256, len(start.text), start.size)
    return jobs


@pytest.mark.parametrize("options", [{}, {"system": "Sé breve."}, {"retrieve": "bm25", "top_k": 1}])
@pytest.mark.parametrize("place", range(4))
def test_an_unanswerable_sample_changes_the_prompts_before_it_too(place, options):
    records = [FIRST, SUMMARY, SECOND]
    records.insert(place, UNANSWERABLE)
    jobs = assert_true_of_the_prompts(stage(saved(records), **options), 4)
    assert all("do not say" in job.load()[0].text for job in jobs)
    assert sum(job.prefix is not None for job in jobs) >= 2


def test_half_a_character_is_measured_as_it_is_stored():
    whole = make_sample()
    samples = [whole, replace(whole, index=1, question="When \ud83d?"), replace(whole, index=2)]
    jobs = assert_true_of_the_prompts(stage(Source("data", lambda: samples)), 3)
    assert "When \ufffd?" in jobs[1].load()[0].text


def test_samples_are_not_read_back_to_be_measured(monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(SampleFile, "read")
        workload = stage(saved([FIRST, SUMMARY, SECOND]))
    assert_true_of_the_prompts(workload, 3)


def test_a_fault_of_the_whole_file_is_named_before_what_it_does_to_a_prompt(cli):
    saved([FIRST, SECOND])
    outcome = cli("run", "--provider", "baseline", "--data", "data.jsonl", "--column", "question=q")
    assert outcome.code == 2
    assert "there is no column `q`" in outcome.err


def test_a_run_goes_on_where_the_same_samples_are_stored_in_other_bytes(bench):
    def write(name):
        records = map(needle, range(3))
        write_jsonl(DATA, [r | {"docs": [{"id": name, "text": r["docs"][0]}]} for r in records])

    write("a.txt")
    bench.vendor.script = lambda call: number_in(call.prompt) > 0 and error(400, "No")
    assert bench.run().json["counts"] == {"ok": 1, "failed": 2}
    write("a-much-longer-name.txt")
    bench.vendor.script = lambda call: None
    assert bench.run().code == 0
    assert [response["text"] for response in stored()] == ["K0 [1]", "K1 [1]", "K2 [1]"]
