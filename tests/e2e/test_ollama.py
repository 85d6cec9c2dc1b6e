"""The protocol, against the real Ollama. A model this small says nothing about quality."""

import time

import pytest
import requests

from claude_signals.base.errors import SignalsError
from claude_signals.services import ollama
from support.ollama import MODEL, real_ollama, save_pattern

pytestmark = [pytest.mark.real, pytest.mark.xdist_group("ollama")]

SCHEMA = {"type": "object", "properties": {"say": {"type": "string"}}, "required": ["say"]}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with real_ollama(tmp_path_factory.mktemp("ollama")) as running:
        yield running


def chat(url, prompt, model=MODEL):
    return ollama.chat(ollama.parse_address(url), model, prompt, SCHEMA, time.monotonic() + 240)


def test_a_pattern_gets_a_cause_and_a_fix_and_the_day_a_summary(home, url):
    home.repository({"CLAUDE.md": "Run `python x.py`.\n"})
    save_pattern(home, times=3)
    home.configure(f"analyzer: {{model: {MODEL}, ollama_url: '{url}'}}")

    assert f"{MODEL} has commented on 1 pattern" in home.run("daily").stdout

    (saved,) = (home.claude / "history/signals/digests").iterdir()
    assert saved.read_text().count(f"The model ({MODEL}) says") == 2
    digest = home.json("digest")
    (pattern,) = digest["patterns"]
    opinion = digest["analysis"]["by_pattern"][pattern["id"]]
    assert opinion["root_cause"] and opinion["suggested_fix"] and digest["analysis"]["summary"]
    assert set(opinion["files"]) <= {"CLAUDE.md"}


def test_a_cloud_model_under_another_name_is_known_and_not_asked(home, tmp_path):
    save_pattern(home, times=3)
    with real_ollama(tmp_path, tmp_path / "models") as url, requests.Session() as http:
        http.trust_env = False
        stub = {"model": "stub", "from": "big", "remote_host": url, "stream": False}
        http.post(f"{url}/api/create", json=stub).raise_for_status()
        http.post(f"{url}/api/copy", json={"source": "stub", "destination": "Mine"})
        home.configure(f"analyzer: {{model: mine, ollama_url: '{url}'}}")

        assert "mine is a cloud model" in home.run("daily").stdout
        assert "set analyzer.allow_cloud" in home.run("doctor", expect=None).stdout

    assert "/api/chat" not in (tmp_path / "ollama.log").read_text()


def test_a_missing_model_is_named_with_its_remedy(url):
    with pytest.raises(SignalsError, match=r"`ollama pull llama3\.2`") as raised:
        chat(url, "Hello", model="llama3.2")
    assert not isinstance(raised.value, ollama.Unavailable)


def test_a_prompt_that_is_too_long_is_refused_and_not_cut(url):
    with pytest.raises(ollama.Unusable, match="did not fit"):
        chat(url, "word " * 6000)


def test_an_answer_that_is_cut_off_is_discarded(url, monkeypatch):
    monkeypatch.setattr(ollama, "_ANSWER_TOKENS", 2)
    with pytest.raises(ollama.Unusable, match="cut off"):
        chat(url, "Hello")
