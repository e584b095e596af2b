"""Both vendors for real, with your keys, for a few cents."""

import os

import pytest

from tests.support import JUDGE

pytestmark = pytest.mark.live


@pytest.mark.parametrize(
    ("provider", "model"), [("openai", "gpt-6-luna"), ("anthropic", "claude-haiku-4-5")]
)
def test_a_vendor_answers_and_cites(cli, provider, model):
    key = f"{provider.upper()}_API_KEY"
    if not os.environ.get(key):
        pytest.skip(f"needs {key}")
    outcome = cli(
        *("run", "--provider", provider, "--model", model, "--suite", "sample"),
        *("--judge", JUDGE, "--budget", 0.10, "--json"),
    )
    assert outcome.code == 0, outcome.err
    assert set(outcome.json["counts"]) <= {"ok", "cut_off"}
    assert outcome.json["tasks"]["niah"]["citation_recall"] > 0
    assert 0 < outcome.json["cost"] <= 0.10
