"""Pacing in simulated time, and concurrency against the simulated vendor."""

import heapq
import random
import threading
from itertools import count

import pytest

from citebench.providers.base import Allowance
from citebench.providers.headers import read_limits
from citebench.records import Usage
from citebench.runner.pacing import Pacer
from citebench.runner.workload import Workload
from tests.support.harness import DATA, right_answer, write_needles
from tests.support.vendor import error
from tests.support.vendor.limits import Limit

#: Thousands of tokens.
SIZES = (1, 2, 4, 8, 16, 32)


def simulate(
    api, seed, *, density=1.0, extra=0, late=False, burst=2, latency=1, hidden=False, sizes=SIZES
):
    """Send 200 prompts under a limit that allows them in 40 s beyond the burst.

    The server makes `density` times our estimate of a prompt, charges `extra` tokens on top, and
    if `late` writes its headers when it answers. Returns the time over the ideal, and the 429s.
    """
    rng = random.Random(seed)
    queue = [rng.choice(sizes) * 1_000 for _ in range(200)]
    limit = Limit(
        "tokens", round(sum(n * density + extra for n in queue) / (38 + burst) * 60), burst
    )
    pacer, in_flight, order = Pacer(), [], count()
    now = began = 1.0
    throttled, answered = 0, 0

    def headers():
        limit.fill(now)
        found = read_limits(limit.headers(api))
        return {n: a._replace(remaining=a.per_minute) if hidden else a for n, a in found.items()}

    while queue or in_flight:
        room = queue and len(in_flight) < (8 + answered if answered else 1)
        due = now + pacer.delay(queue[0], 200, now) if room else float("inf")
        if in_flight and in_flight[0][0] <= due:
            now, _, permit, early, tokens = heapq.heappop(in_flight)
            pacer.settle(permit, headers() if late else early, Usage(tokens, 20), now)
            answered += 1
        elif due > now + 1e-3:
            now = due
        else:
            estimate = queue.pop(0)
            permit, tokens = pacer.take(estimate, 200, now), round(estimate * density)
            if wait := limit.wait(tokens + extra, now):
                throttled += 1
                queue.append(estimate)
                pacer.throttled(permit, headers(), now)
                pacer.pause(now + wait)
            else:
                limit.level -= tokens + extra
                heapq.heappush(in_flight, (now + latency, next(order), permit, headers(), tokens))
    return (now - began) / (38 + latency), throttled


@pytest.mark.parametrize("api", ["openai", "anthropic"])
@pytest.mark.parametrize(
    "server",
    [
        {},
        {"density": 0.75},
        {"density": 1.6},
        {"extra": 1_000},
        {"late": True},
        {"late": True, "density": 1.3, "extra": 200},
        {"burst": 1},
        {"burst": 10},
    ],
    ids=str,
)
def test_the_pace_is_learned_from_headers(api, server):
    for seed in range(5):
        ratio, throttled = simulate(api, seed, **server)
        assert ratio <= 1.07
        assert throttled <= 4


def test_a_prompt_larger_than_the_burst_goes_when_the_bucket_is_full():
    ratios = [simulate("openai", seed, sizes=(*[1] * 18, 5, 30))[0] for seed in range(12)]
    assert sum(ratios) / len(ratios) <= 1.07


def test_a_burst_limit_that_headers_hide_is_learned_from_429s():
    ratio, throttled = simulate("openai", 0, hidden=True)
    assert ratio <= 1.15
    assert throttled <= 4


@pytest.mark.parametrize(("limits", "gap"), [({"rpm": 30}, 2), ({"tpm": 12_000}, 6)])
def test_a_given_limit_spaces_requests_evenly(limits, gap):
    pacer = Pacer(**limits)
    assert pacer.delay(1_000, 200, 5.0) == 0
    pacer.take(1_000, 200, 5.0)
    assert pacer.delay(1_000, 200, 5.0) == pytest.approx(gap)


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_request_limit_in_the_headers_is_kept(bench, serve, provider):
    write_needles(30)
    bench.vendor = serve(right_answer, rpm=1_200, burst=0.5)
    assert bench.run(provider=provider).code == 0
    assert len(bench.vendor.calls) <= 33


def test_a_given_concurrency_is_reached_and_not_passed(bench):
    write_needles(25)
    bench.vendor.latency = 0.1
    bench.run("--concurrency", 4)
    assert bench.vendor.most_in_flight == 4


def test_a_server_that_takes_three_at_once_answers_them_all(bench):
    write_needles(120)
    vendor = bench.vendor
    vendor.latency = 0.05
    vendor.script = lambda call: error(503, "Busy") if vendor.in_flight > 3 else None
    assert bench.run().json["counts"] == {"ok": 120}


def test_a_slow_model_does_not_hold_up_another(bench):
    write_needles(40)
    quick, done = [], threading.Event()

    def script(call):
        if call.body["model"] == "slow":
            return None if done.wait(60) else error(400, "The quick model never finished")
        quick.append(call)
        return done.set() if len(quick) == 40 else None

    bench.vendor.script = script
    assert (
        bench.cli(
            "run",
            *bench.vendor.options("compatible", model="slow"),
            "--model",
            "quick",
            "--data",
            DATA,
            "--no-score",
            "--concurrency",
            2,
        ).code
        == 0
    )


def test_prompts_are_built_only_as_they_are_sent(bench, monkeypatch):
    write_needles(100)
    load, built, ahead = Workload.load, [], []
    monkeypatch.setattr(Workload, "load", lambda *call: built.append(1) or load(*call))
    bench.vendor.script = lambda call: ahead.append(len(built) - len(bench.vendor.calls))
    assert bench.run("--concurrency", 4).code == 0
    assert max(ahead) <= 4


def test_the_room_left_is_that_under_the_nearest_limit():
    pacer = Pacer()
    first = pacer.take(1_000, 10, 0)
    assert pacer.room(first) == float("inf")
    limits = {"requests": Allowance(600, 500), "input": Allowance(60_000, 11_000)}
    pacer.settle(first, limits, None, 0)
    assert pacer.room(pacer.take(1_000, 10, 0)) == 10
    even = Pacer(rpm=600)
    assert even.room(even.take(1_000, 10, 0)) == 0
