"""Telling overload from noise, in simulated time and against the simulated vendor."""

import heapq
import random
import time

import pytest

from citebench.runner.concurrency import Concurrency
from tests.support.harness import RUN, number_in, statuses, write_needles
from tests.support.vendor import Raw, error

SEEDS = range(4)


def simulate(seed, chance, *, prompts=600, given=None, error_seconds=0.01, shared=False):
    """Replies take a second. `chance(load, now)` is that of an error, which with `shared` hits
    every request in flight. Returns the seconds until the last prompt leaves, and the errors."""
    rng, concurrency = random.Random(seed), Concurrency(given, timeout=600)
    now, errors, ends, doomed = 0.0, 0, [], set()
    while prompts:
        if not concurrency.full:
            attempt, prompts, now = concurrency.enter(), prompts - 1, now + 0.002
            seconds = rng.uniform(0.9, 1.1)
            if rng.random() < chance(concurrency.in_flight, now):
                doomed |= {attempt, *(other for _, _, other in ends if shared)}
                seconds = seconds if shared else error_seconds
            heapq.heappush(ends, (now + seconds, attempt.number, attempt))
        while ends and (concurrency.full or ends[0][0] <= now):
            end, _, attempt = heapq.heappop(ends)
            now = max(now, end)
            if attempt in doomed:
                concurrency.failed(attempt)
                prompts, errors = prompts + 1, errors + 1
            else:
                concurrency.answered(attempt, 1)
    return now, errors


def clean(**options):
    return simulate(0, lambda load, now: 0, **options)[0]


@pytest.mark.parametrize("given", [None, 8])
@pytest.mark.parametrize("error_seconds", [0.01, 1])
@pytest.mark.parametrize("start", [0, 3])
def test_errors_that_do_not_depend_on_load_leave_the_rate_near_the_clean_one(
    given, error_seconds, start
):
    for seed in SEEDS:
        options = {"given": given, "error_seconds": error_seconds}
        seconds, _ = simulate(seed, lambda load, now: 0.3 * (now > start), **options)
        assert seconds <= 3 * clean(given=given)


@pytest.mark.parametrize(
    ("capacity", "error_seconds"), [(1, 0.01), (2, 0.01), (6, 0.01), (40, 0.01), (2, 1), (6, 1)]
)
def test_concurrency_settles_where_errors_begin(capacity, error_seconds):
    for seed in SEEDS:
        seconds, errors = simulate(seed, lambda n, _: n > capacity, error_seconds=error_seconds)
        assert seconds <= 1.2 * clean(given=capacity) + 3
        assert errors <= 100


@pytest.mark.parametrize("capacity", [1, 2, 3])
def test_it_settles_where_one_request_too_many_fails_them_all(capacity):
    for seed in SEEDS:
        seconds, _ = simulate(seed, lambda n, _: n > capacity, prompts=200, shared=True)
        assert seconds <= 1.6 * clean(prompts=200, given=capacity)


@pytest.mark.parametrize(
    "chance",
    [
        lambda load, now: 1 - 6 / load,
        lambda load, now: 0.2 if load <= 6 else 1,
        lambda load, now: now > 5 and load > 6,
        lambda load, now: 0.5 * (now > 6 and load > 50),
    ],
    ids=["gradually", "amid noise", "from some time on", "for half, from some time on"],
)
def test_it_falls_when_errors_rise_with_load(chance):
    for seed in SEEDS:
        assert simulate(seed, chance, prompts=1_500)[1] <= 650


def test_concurrency_grows_until_replies_near_the_timeout():
    concurrency = Concurrency(None, timeout=600)
    for latency, expected in ((5, 128), (300, 1)):
        for _ in range(6):
            for attempt in [concurrency.enter() for _ in range(int(concurrency.limit))]:
                concurrency.answered(attempt, latency)
        assert concurrency.limit == expected


@pytest.mark.parametrize("fit", [1, 2])
def test_long_prompts_that_share_one_context_window_are_all_answered(bench, fit):
    write_needles(8)
    vendor, crashes = bench.vendor, []

    def llama_server(call):
        seen = len(crashes)
        if vendor.in_flight > fit:
            crashes.append(call)
        time.sleep(0.03)
        return error(500, "Context size has been exceeded.") if len(crashes) > seen else None

    bench.monkeypatch.setattr("citebench.runner.limiter._FIRST_ALONE_SECONDS", 0)
    vendor.script = llama_server
    assert bench.run().json["counts"] == {"ok": 8}


@pytest.mark.parametrize("status", [429, 500, 503, 529])
def test_noise_of_any_status_leaves_many_requests_in_flight(bench, status):
    write_needles(200)
    rng, vendor, loads = random.Random(0), bench.vendor, []
    vendor.latency = 0.2
    fault = error(status, "No", headers={"retry-after": "0.1"} if status == 429 else {})
    vendor.script = lambda call: loads.append(vendor.in_flight) or (rng.random() < 0.3 and fault)
    assert bench.run().code == 0
    assert max(loads[100:]) >= 8


@pytest.mark.parametrize("fault", [error(500, "Down"), error(503, "Down"), Raw(None)])
@pytest.mark.parametrize("count", [12, 80])
def test_an_outage_longer_than_any_samples_attempts_is_waited_out(bench, fault, count):
    write_needles(count)
    bench.monkeypatch.setattr("citebench.runner.outage.LONGEST", 60)
    calls = bench.vendor.calls
    bench.vendor.script = lambda call: fault if 4 < len(calls) < 140 else None
    assert bench.run().json["counts"] == {"ok": count}


def test_an_outage_shows_a_countdown_and_ends_the_run_at_its_limit(bench):
    write_needles(12)
    bench.monkeypatch.setattr("citebench.runner.scheduler._QUIET", 0)
    shown, calls = [], bench.vendor.calls
    figures = "citebench.runner.progress._figures"
    bench.monkeypatch.setattr(figures, lambda row, rate: shown.append(row.activity) or "")
    bench.vendor.script = lambda call: error(503, "Down") if len(calls) > 1 else None
    outcome = bench.run()
    assert outcome.code == 1
    assert "the server is not answering: waiting up to 0:00:01 more" in shown
    assert "No request was answered for" in outcome.json["notes"][-1]
    bench.vendor.script = lambda call: None
    assert bench.cli("resume", RUN).code == 0


def test_a_server_that_never_answered_is_not_waited_for(bench):
    write_needles(500)
    bench.monkeypatch.setattr("citebench.runner.outage.LONGEST", 10**6)
    bench.vendor.reply = lambda prompt: error(503, "Down")
    assert bench.run().code == 1


def test_samples_that_always_fail_are_not_taken_for_an_outage(bench):
    write_needles(12)
    bench.monkeypatch.setattr("citebench.runner.outage.LONGEST", 10**6)
    bench.vendor.script = lambda call: number_in(call.prompt) in (1, 3, 5, 7) and error(503, "No")
    assert bench.run("--concurrency", 1).json["counts"] == {"ok": 8, "failed": 4}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("count", [12, 80])
def test_nor_are_they_among_requests_that_go_together(bench, count, seed):
    write_needles(count)
    bad = random.Random(seed).sample(range(1, count - 3), 4)
    bench.vendor.script = lambda call: number_in(call.prompt) in bad and error(503, "No")
    result = bench.run().json
    assert result["counts"] == {"ok": count - 4, "failed": 4}
    assert "No request was answered" not in str(result["notes"])


def test_a_failed_sample_is_tried_again_before_the_run_ends(bench):
    faults = [error(500, "No")] * 8
    bench.vendor.script = lambda call: number_in(call.prompt) == 0 and faults and faults.pop()
    assert bench.run().code == 0
    assert statuses() == ["ok"] * 3
