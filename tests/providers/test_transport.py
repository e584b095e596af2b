"""Connections, and the environment that they are made in."""

from pathlib import Path

import pytest

from citebench.providers import transport
from tests.support.harness import VENDORS, WIRES, statuses, write_needles


@pytest.mark.parametrize("provider", WIRES)
def test_connections_are_used_again(bench, provider):
    write_needles(40)
    seen = set()
    bench.vendor.script = lambda call: seen.update(bench.vendor.connections.copy())
    assert bench.run("--concurrency", 4, provider=provider).code == 0
    assert statuses() == ["ok"] * 40
    assert 1 <= len(seen) <= 5  # one more for looking the model up


@pytest.mark.parametrize("provider", VENDORS)
@pytest.mark.parametrize("proxy", ["ftp://me:sesame@127.0.0.1", "http://me:sesame/@127.0.0.1"])
def test_a_proxy_that_cannot_be_used_is_named_without_its_password(
    bench, monkeypatch, provider, proxy
):
    monkeypatch.setenv("https_proxy", proxy)
    outcome = bench.run(provider=provider)
    assert outcome.code == 2
    assert "HTTPS_PROXY" in outcome.err
    assert "sesame" not in outcome.err
    assert bench.vendor.requests == []


@pytest.mark.parametrize("provider", WIRES)
@pytest.mark.parametrize("file", ["missing.pem", "notes.txt"])
def test_certificates_that_cannot_be_loaded_are_named(bench, monkeypatch, provider, file):
    Path("notes.txt").write_text("No certificate.")
    monkeypatch.setenv("SSL_CERT_FILE", file)
    transport._certificates.cache_clear()
    outcome = bench.run(provider=provider)
    assert outcome.code == 2
    assert "SSL_CERT_FILE" in outcome.err
    assert bench.vendor.requests == []


@pytest.mark.parametrize("provider", VENDORS)
def test_requests_go_through_a_proxy(bench, serve, monkeypatch, provider):
    proxy = serve()
    monkeypatch.setenv("http_proxy", proxy.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    bench.run(provider=provider)
    assert bench.vendor.requests == []
    assert proxy.requests
    assert all(target.startswith(bench.vendor.url) for _, target, _ in proxy.requests)
