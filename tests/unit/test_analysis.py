import sys
import time
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from claude_signals.base.errors import SignalsError
from claude_signals.base.settings import config
from claude_signals.jobs import pipeline
from claude_signals.patterns import catalog
from claude_signals.reports import analysis
from claude_signals.services import ollama
from claude_signals.store.store import open_store
from support import ROOT
from support.ollama import FaultyOllama, free_port, reply, save_pattern, words_for

DELIGHTS = ["pytest passed first time in most sessions", "Edits need no second try"]


@pytest.fixture
def server(home, monkeypatch):
    with FaultyOllama() as running:
        monkeypatch.setenv("OLLAMA_HOST", running.url)
        home.repository({"CLAUDE.md": "Run `python x.py`.\n"})
        save_pattern(home, times=3)
        yield running


def analyse(batch=True, delights=(), ask=True, **settings):
    loaded = config.load()
    loaded.values.update({f"analyzer.{k}": v for k, v in {"retry_seconds": 0, **settings}.items()})
    pipeline.scan(loaded)
    with open_store() as store:
        arguments = store, loaded, catalog.load(store), list(delights)
        return analysis.analyse(*arguments, batch) if ask else analysis.cached(*arguments)


def only_opinion(found):
    (opinion,) = found.by_pattern.values()
    return opinion


def test_one_request_for_a_pattern_and_one_for_the_rest(server):
    found = analyse(delights=DELIGHTS)

    assert (found.status, found.reason, found.model) == ("done", "", "llama3.2")
    assert only_opinion(found).root_cause == "Model's root_cause."
    assert found.summary == "Model's summary."
    assert found.insights == {DELIGHTS[0]: "Model's insight_1.", DELIGHTS[1]: "Model's insight_2."}
    about_pattern, _ = server.prompts()
    assert all(text in about_pattern for text in ("not found", "python3 x.py", "CLAUDE.md:1"))


def test_answers_are_kept_until_the_evidence_or_the_model_changes(home, server):
    first = analyse()
    home.save(home.session().prompt("Hello").bash("ls", "CLAUDE.md"))
    (home.project / "notes.txt").write_text("")
    assert analyse() == analyse(ask=False) == first
    assert len(server.requests) == 2

    save_pattern(home, times=1)
    assert not analyse(ask=False).by_pattern
    assert len(server.requests) == 2
    assert analyse().by_pattern

    server.requests.clear()
    analyse(model="other")
    assert [request["model"] for request in server.requests] == ["other", "other"]


def test_every_scope_gets_a_turn_before_any_gets_a_second(home, server):
    save_pattern(home, "pip", times=3)
    save_pattern(home, "ruby", times=3)
    save_pattern(home, "lua", cwd=home.path / "other")

    found = analyse(patterns_per_scope=2)

    assert len(found.by_pattern) == 3
    assert "lua: command not found" in server.prompts()[1]
    assert "summary" in server.requests[2]["format"]["properties"]


def test_a_file_that_the_model_names_must_exist(home, server):
    (home.path / "outside.txt").write_text("")
    (home.project / "link.txt").symlink_to(home.path / "outside.txt")
    names = ["made-up.py", "../outside.txt", "link.txt", ".", "CLAUDE.md:1", "./CLAUDE.md", 7]
    fix = "Edit src/pytest.py and CLAUDE.md, so that Node.js runs x.py."
    server.answer = lambda request: reply(words_for(request, files=names, suggested_fix=fix))

    opinion = only_opinion(analyse())

    assert opinion.files == ["CLAUDE.md"]
    assert opinion.suggested_fix == "Edit (unknown file) and CLAUDE.md, so that Node.js runs x.py."
    (home.project / "CLAUDE.md").unlink()
    assert only_opinion(analyse()).files == []


def test_the_models_words_are_one_harmless_line(server):
    hostile = "\x1b[2JUse\n# token=abc123def456 \ud83d" + "long " * 900
    server.answer = lambda request: reply(words_for(request, root_cause=hostile))

    words = only_opinion(analyse()).root_cause

    assert words.startswith("Use # token=") and "abc123" not in words
    assert words.isprintable() and len(words) <= 500


def test_prompts_fit_the_context_in_any_script(home, server):
    analyse()
    with open_store() as store:
        (pattern,) = catalog.load(store)
    long = "😀{}" * 3000
    remedy = replace(pattern.remedy, change=long)
    pattern = replace(pattern, title=long, command=long, example=long, remedy=remedy)
    numbered = enumerate(pattern.occurrences)
    occurrences = [replace(one, sample=f"{number}" + "語" * 5000) for number, one in numbered]
    pattern = replace(pattern, occurrences=occurrences)

    narrow = analysis.about_pattern(pattern).prompt
    wide = analysis.about_everything([pattern] * 50, ["😀" * 900] * 50)

    for prompt in (narrow, wide.prompt):
        assert len(prompt.encode()) <= ollama.MOST_PROMPT_BYTES
        assert "Problem" in prompt and prompt.endswith("Give no counts.")
    assert all(name in wide.prompt for name in wide.schema["required"])


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (lambda asked: reply(words_for(asked), done_reason="length"), "cut off"),
        (lambda asked: reply(words_for(asked), prompt_eval_count=4096), "did not fit"),
        (lambda asked: reply('{"root_cause": "It'), "not the JSON"),
        (lambda asked: reply([]), "not the JSON"),
        (lambda asked: reply(words_for(asked, root_cause=4, summary=" ")), "not the JSON"),
    ],
)
def test_a_bad_answer_is_discarded_and_not_asked_for_again_at_once(server, answer, why):
    server.answer = answer

    found = analyse()

    assert (found.status, found.by_pattern, found.summary) == ("skipped", {}, "")
    assert "discarded" in found.reason and why in found.reason
    assert len(server.requests) == 2


def test_the_batch_tries_three_times_with_backoff_and_the_digest_once(server, monkeypatch):
    pauses = []
    clock = SimpleNamespace(time=time.time, monotonic=time.monotonic, sleep=pauses.append)
    monkeypatch.setattr(analysis, "time", clock)
    server.answer = lambda _: (503, {"error": "server busy"})

    found = analyse(retry_seconds=1)

    assert (found.status, len(server.requests), pauses) == ("skipped", 3, [1, 2])
    assert "server busy (tried 3 times)" in found.reason
    assert analyse(ask=False).reason == found.reason
    assert analyse(batch=False).status == "skipped"
    assert (len(server.requests), pauses) == (4, [1, 2])


def test_a_passing_fault_is_got_over(server):
    faults = [(500, {"error": "runner died"}), (200, "<html>")]
    server.answer = lambda request: faults.pop() if faults else reply(words_for(request))

    assert analyse().status == "done"


def test_a_redirect_is_not_followed(server):
    server.answer = lambda _: (307, {})

    assert "answered 307" in analyse().reason
    assert len(server.requests) == 1


def test_the_budget_ends_a_reply_that_trickles_and_keeps_what_came_before(server):
    analyse()
    server.answer = lambda _: None

    found = analyse(delights=DELIGHTS, time_budget_seconds=0.5)

    assert (found.status, found.summary, len(found.by_pattern)) == ("partial", "", 1)
    assert "analyzer.time_budget_seconds" in found.reason


def test_the_digest_does_not_ask_a_server_that_hangs(server):
    server.greets = False

    assert "does not answer" in analyse(batch=False).reason
    assert not server.requests


def test_the_digest_loads_no_http_library_for_an_absent_server(home):
    save_pattern(home)
    home.run("scan")
    program = """
import sys
from claude_signals.base.settings import config
from claude_signals.reports import analysis
from claude_signals.patterns import catalog
from claude_signals.store.store import open_store
with open_store() as store:
    found = analysis.analyse(store, config.load(), catalog.load(store), [], batch=False)
print(found.status, found.reason, "requests" in sys.modules)
"""
    address = f"127.0.0.1:{free_port()}"
    env = {"PYTHONPATH": str(ROOT / "python"), "OLLAMA_HOST": address}

    printed = home.exec(sys.executable, "-c", program, env=env).stdout

    assert printed == f"skipped Ollama is not running at {address} False\n"


def test_switched_off_it_asks_nothing(server):
    assert analyse(enabled=False).status == "off"
    assert "not been asked" in analyse(batch=False, interactive_budget_seconds=0).reason
    assert not server.requests


def test_a_proxy_never_sees_what_goes_to_this_machine(server, monkeypatch):
    with FaultyOllama() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        assert analyse().status == "done"
    assert not proxy.requests


@pytest.mark.parametrize(
    ("value", "url"),
    [
        ("", "http://localhost:11434"),
        ("localhost", "http://localhost:11434"),
        (' "127.0.0.1" ', "http://127.0.0.1:11434"),
        ("[::1]:5", "http://[::1]:5"),
        ("::", "http://[::1]:11434"),
        ("http://127.0.0.1", "http://127.0.0.1:80"),
        ("https://127.0.0.1/", "https://127.0.0.1:443"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":5", "http://127.0.0.1:5"),
        ("127.0.0.1:5/pre", "http://127.0.0.1:5/pre"),
        ("127.0.0.1:99999", "http://127.0.0.1:11434"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, value, url):
    monkeypatch.setenv("OLLAMA_HOST", value)
    assert analysis.server_of(config.load()).url("") == url


@pytest.mark.parametrize("value", ["gpu.invalid", "localhost@gpu.invalid", "ftp://localhost", "[x"])
def test_only_the_config_file_can_name_another_machine(home, monkeypatch, value):
    monkeypatch.setenv("OLLAMA_HOST", value)
    with pytest.raises(SignalsError, match="OLLAMA_HOST"):
        analysis.server_of(config.load())

    home.configure("analyzer: {ollama_url: 'https://me:word@gpu.invalid'}")
    named = analysis.server_of(config.load())
    assert (str(named), named.url("/")) == ("gpu.invalid:443", "https://me:word@gpu.invalid:443/")


def listed(name, **fields):
    return 200, {"models": [{"name": "llama3.2:latest"}, {"name": name, **fields}]}


@pytest.mark.parametrize(
    "model",
    [
        "gpt-oss:120b-cloud",
        "glm-4.6:cloud",
        "GLM-4.6:Cloud",
        "gpt-oss:20b:cloud",
        "mine",
        "library/Mine:latest",
    ],
)
def test_a_cloud_model_gets_no_evidence_until_that_is_allowed(server, model):
    server.listing = listed("mine:latest", remote_host="https://ollama.com:443")

    found = analyse(model=model)

    assert (found.status, server.requests) == ("skipped", [])
    assert "ollama.com" in found.reason and "analyzer.allow_cloud" in found.reason
    assert analyse(model=model, allow_cloud=True).status == "done"


@pytest.mark.parametrize("model", ["llama3.2", "mine:7b", "word-cloud", "cloud:latest"])
def test_a_local_model_is_asked_beside_a_cloud_one(server, model):
    server.listing = listed("mine:latest", remote_host="https://ollama.com:443")
    assert analyse(model=model).status == "done"


def test_nothing_is_sent_when_the_server_fails_to_say_where_a_model_runs(server):
    server.listing = (500, {"error": "unreadable manifest"})
    assert (analyse().status, server.requests) == ("skipped", [])


def test_the_model_is_given_the_daily_counts(home, server):
    (day, *_) = home.json("digest", env={"OLLAMA_HOST": server.url})["trend"]
    assert "| {day} | {sessions} | {signals} | {high} |".format(**day) in server.prompts()[-1]
