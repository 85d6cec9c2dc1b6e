"""Other versions of the programs that Signals works with, and installs that are not whole."""

import json
import re
import sys
from time import monotonic

import pytest

from claude_signals.base.errors import SignalsError
from claude_signals.reports import doctor
from claude_signals.services import ollama
from support import ROOT
from support.history import save_history, stored_sessions
from support.ollama import FaultyOllama, reply

IN_EVERY_VERSION = {"SessionStart", "PreToolUse", "PostToolUse", "Stop", "SessionEnd"}


def test_each_newer_event_has_a_file_of_its_own_that_the_manifest_lists():
    events = {
        f"./hooks/{path.name}": set(json.loads(path.read_text())["hooks"])
        for path in ROOT.glob("hooks/*.json")
    }
    assert events.pop("./hooks/hooks.json") <= IN_EVERY_VERSION
    assert all(len(its) == 1 for its in events.values())
    for manifest in ("plugin.json", ".claude-plugin/plugin.json"):
        assert sorted(json.loads((ROOT / manifest).read_text())["hooks"]) == sorted(events)


def test_hooks_the_worker_and_printed_commands_need_no_execute_bit(home):
    save_history(home)
    plugin = home.plugin_copy()
    env = {"CLAUDE_PLUGIN_ROOT": str(plugin)}
    home.hook("SessionEnd", env=env, transcript_path=str(next(home.claude.glob("projects/*/*"))))
    home.wait_for_worker()
    assert stored_sessions(home) == 1
    listing = re.search("`(.*)` lists", home.slash("forget les-none", env=env))[1]
    assert "python3" in home.exec("sh", "-c", listing).stdout
    home.hook("SessionStart", env=env, source="startup")
    home.wait_for_worker()
    home.exec(plugin / "bin/signals", "--version")
    assert not home.swallowed_errors()


def test_no_hook_blocks_a_session_once_the_plugins_files_are_gone(home):
    """Exit code 2 blocks, and dash gives it for a script that is missing."""
    registered = [json.loads(path.read_text())["hooks"] for path in ROOT.glob("hooks/*.json")]
    groups = [group for hooks in registered for groups in hooks.values() for group in groups]
    for command in {hook["command"] for group in groups for hook in group["hooks"]}:
        assert command.startswith("/bin/sh ")
        home.exec("sh", "-c", command, env={"CLAUDE_PLUGIN_ROOT": "/gone"}, expect=1)


def findings(home):
    return {one.topic: one for one in doctor.diagnose(str(home.project))}


def test_doctor_names_each_version_and_what_an_old_one_lacks(home, monkeypatch):
    home.program("claude", "echo '2.1.114 (Claude Code)'")
    home.program("git", "echo 'git version 2.9.5 (Apple Git-1)'")
    home.program("bd", "echo 'bd version 1.10.0 (dev)'")
    home.program("gh", "exit 1")
    home.program("tmux", "echo 'tmux master'")
    with FaultyOllama() as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        found = findings(home)
    for topic, state, words in [
        ("claude", "note", "a model turn; the monitor needs a terminal log. Update to 2.1.139"),
        ("git", "note", "2.9.5 at"),
        ("bd", "ok", "1.10.0 at"),
        ("gh", "note", "failed at `gh --version`"),
        ("tmux", "ok", "an unknown version"),
        ("ollama", "ok", "0.24.0 answers"),
        ("sqlite", "ok", "3."),
    ]:
        assert found[topic].state == state and words in found[topic].detail
    assert "not running" in findings(home)["ollama"].detail


def test_the_manual_has_the_versions_that_doctor_checks():
    page = (ROOT / "docs/compatibility.md").read_text().lower()
    for program, lacking in doctor.LACKING_BEFORE.items():
        assert re.search(rf"^\|[^|]*{program}[^|]*\| {list(lacking)[-1]} \|", page, re.M)
        for version, what in lacking.items():
            assert re.search(rf"\| {version} \|.* {what.lower()}", page)


def thinking_model(tokens_of_thought):
    """It ignores `think: false`, and answers if there is room after its thoughts."""

    def answer(request):
        has_room = request["options"]["num_predict"] > tokens_of_thought
        status, body = reply({"cause": "x"} if has_room else "")
        body["message"]["thinking"] = "Let me think."
        return status, {**body, "done_reason": "stop" if has_room else "length"}

    return answer


def test_a_model_that_always_thinks_answers_or_is_named_as_the_cause(monkeypatch):
    monkeypatch.setattr(ollama, "_always_thinking", set())
    with FaultyOllama() as server:

        def ask(model):
            return ollama.chat(
                ollama.parse_address(server.url), model, "Why?", {}, monotonic() + 60
            )

        server.answer = thinking_model(900)
        assert ask("brief") == ask("brief") == {"cause": "x"}
        assert [request["think"] for request in server.requests] == [False, "low", "low"]
        server.answer = thinking_model(90_000)
        with pytest.raises(SignalsError, match="endless cannot turn thinking off"):
            ask("endless")


def test_urllib3_says_nothing_of_libressl(home):
    code = "import ssl; ssl.OPENSSL_VERSION = 'LibreSSL 2.8.3'; {}; import requests"
    env = {"PYTHONPATH": str(ROOT / "python")}

    def warned(statement):
        return home.exec(sys.executable, "-c", code.format(statement), env=env).stderr

    assert "LibreSSL" in warned("pass")
    assert warned("import claude_signals.services.ollama") == ""
