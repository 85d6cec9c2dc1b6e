"""No secret reaches a file, a reply, a ticket or a prompt, and an update masks what was stored."""

import json
import random

import pytest

from claude_signals.patterns import catalog
from claude_signals.reports import analysis
from claude_signals.store.store import open_store
from support.history import files_holding, stumble
from support.release import Release
from support.secrets import EVERY_SHAPE, filled

FIELDS = (
    "prompt", "rule", "command", "error", "test", "file", "url", "reason", "slash", "task", "reply",
    "tool", "skill", "agent", "commit", "api error", "uuid", "version", "branch", "cwd",
)  # fmt: skip


def session_with(home, days_ago, text):
    """`text` gives what goes into each of FIELDS."""
    session = home.session(days_ago, version=text["version"], gitBranch=text["branch"])
    session.prompt(f"Please deploy the shop with {text['prompt']}").slash("ship", text["slash"])
    session.tool("TodoWrite", {"todos": [{"content": text["task"], "status": "pending"}]})
    session.bash(
        f"deploy {text['command']}", f"bash: deploy: command not found\n{text['error']}", 127
    )
    session.bash(f"uv run deploy {text['command']}", "done")
    session.bash("pytest", f"FAILED test_a.py::test_a - {text['test']}\n1 failed in 0.1s", 1)
    session.edit(f"notes {text['file']}").edit("app.py").bash("pytest", "1 passed in 0.1s")
    session.bash("git commit -am x", f"[main 1a2b3c4] {text['commit']}\n 1 file changed")
    for _ in range(3):
        session.tool("WebFetch", {"url": text["url"]}, f"Error: {text['url']}", error=True)
        session.tool(
            text["tool"], {}, "Error: no", error=True, uuid=f"{session.now} {text['uuid']}"
        )
    session.tool("Skill", {"skill": text["skill"]}).tool("Task", {"subagent_type": text["agent"]})
    session.rejected("git push", reason=text["reason"]).api_error(text["api error"])
    session.prompt(f"No, that's wrong. Always use {text['rule']}")
    session.cwd = f"{home.project}/in {text['cwd']}"
    session.bash("cat x", "cat: x: No such file or directory", 1).reply(text["reply"])
    session.cwd = str(home.project)
    return home.save(session)


def everything_said(home, path):
    event = {"session_id": path.stem, "transcript_path": str(path)}
    said = [home.run("digest", "--all", "--html", home.path / "report.html").stdout]
    said += [home.run(*words.split()).stdout for words in ("lessons --json", "retro", "status")]
    said += home.hook("Stop", last_assistant_message="Done.", **event)
    said += home.hook("SessionEnd", **event) + home.hook("SessionStart", source="startup")
    home.wait_for_worker()
    said.append(home.run("lessons", "codify", "--write").stdout)
    with open_store() as store:
        patterns = catalog.load(store)
    assert patterns
    said += [home.run("fix", one.id, "--dry-run", expect=None).stdout for one in patterns[:2]]
    said += [repr(analysis.about_pattern(one)) for one in patterns]
    return json.dumps(said)


@pytest.mark.parametrize("seed", range(4))
def test_a_secret_of_any_shape_in_any_field_reaches_nothing(home, seed):
    home.repository()
    (home.project / ".beads").mkdir()
    home.program("bd", f'{{ echo "$@"; cat; }} >> "$HOME/tickets"; {FAKE_BD}')
    shapes = random.Random(seed).sample(list(EVERY_SHAPE.values()), len(FIELDS))
    for days_ago in (2, 1, 0):
        path = session_with(home, days_ago, dict(zip(FIELDS, (text for text, _ in shapes))))
    said = everything_said(home, path) + home.run("daily", expect=None).stdout
    assert "[REDACTED]" in said and "create" in (home.path / "tickets").read_text()
    leaks = {
        field: (text, files_holding(home, secret), secret in said)
        for field, (text, secret) in zip(FIELDS, shapes)
        if files_holding(home, secret) or secret in said
    }
    assert leaks == {}
    assert not home.swallowed_errors()


FAKE_BD = """case "$*" in *create*) echo '{"id": "a-1"}' ;; *) echo '[]' ;; esac"""


def test_no_shape_is_stored_from_any_field(home):
    shapes = list(EVERY_SHAPE.values())
    for text, _ in shapes:
        session_with(home, 0, dict.fromkeys(FIELDS, text))
    home.run("scan")
    stored = b"".join(path.read_bytes() for path in home.data.rglob("*") if path.is_file())
    assert [text for text, secret in shapes if secret.encode() in stored] == []


def test_file_names_and_tags_are_masked_and_the_handoff_still_follows_the_file(home):
    name, secret = filled("ghp_{}.txt")
    (home.repository() / name).write_text("new")
    path = home.save(home.session().prompt("Write down the settings for later").edit(name))
    home.hook("Stop", session_id=path.stem, transcript_path=str(path))
    home.run("learn", "Keep it short", "--tag", name)
    home.run("learn", "Keep it short", "--tag", name, "--file", name)
    assert [note["files"] for note in home.json("handoff")] == [["[REDACTED].txt"]]
    assert files_holding(home, secret) == [f"project/{name}"]
    (home.project / name).unlink()
    assert home.json("handoff") == []


def test_a_secret_in_the_name_of_a_folder_that_is_gone(home):
    name, secret = filled("ghp_{}")
    home.save(stumble(home, cwd=home.path / name))
    assert len(home.json("sessions", "--all")) == 1
    assert files_holding(home, secret) == []


def test_an_update_masks_what_the_first_release_stored(home):
    first_release = Release(home).exec
    home.repository()
    command, secret = filled("fetch --user me:{} https://api.example")
    rule, in_rule = filled("Always use API_KEY2={} for the staging server")
    tag, in_tag = filled("glrt-{}")
    (home.project / "app.py").write_text("new")
    for days_ago in (2, 1, 0):
        session = home.session(days_ago).prompt(f"Get the figures with {command}").edit("app.py")
        session.bash(command, "bash: fetch: command not found", 127).bash(f"uv run {command}", "ok")
        for _ in range(10):
            session.bash(f"TOKEN2={secret} pytest", "1 failed in 0.1s", 1)
        path = home.save(session.prompt(f"No, that's wrong. {rule}").reply("Done."))
    first_release("bin/signals", "digest", "--all")
    first_release("bin/signals", "learn", "Prices are in cents.", "--tag", tag)
    event = {"session_id": path.stem, "transcript_path": str(path), "cwd": str(home.project)}
    first_release("hooks/stop-handoff.sh", stdin=json.dumps({**event, "hook_event_name": "Stop"}))
    first_release("hooks/session-start.sh", stdin=json.dumps({**event, "session_id": "next"}))
    home.wait_for_worker()
    (folder,) = home.data.glob("lessons/*")
    own_text, in_own = filled("learning: Log in with DB_PW={}\n")
    (folder / "mine.yaml").write_text(own_text)

    def ids(run):
        kinds = {"sessions": "session_id", "patterns": "id", "lessons": "id"}
        return {one[key] for kind, key in kinds.items() for one in json.loads(run(kind))}

    before = ids(lambda kind: first_release("bin/signals", kind, "--all", "--json"))
    places = " ".join(files_holding(home, secret))
    for place in ("signals.db", "backups", "lessons", "snapshots", "handoffs", "retros", "journal"):
        assert place in places
    assert "signals.jsonl" in places and "digest.md" in places
    for transcript in home.claude.glob("projects/*/*.jsonl"):
        transcript.unlink()

    no_scan = {"SIGNALS_ENVIRONMENT": str(home.path / "missing")}
    told = json.dumps(home.hook("SessionStart", source="startup", env=no_scan))
    assert "Prices are in cents." in told
    assert [one for one in (secret, in_rule, in_own) if one in told] == []

    home.run("scan")
    assert [files_holding(home, one) for one in (secret, in_rule, in_tag)] == [[], [], []]
    assert files_holding(home, in_own) == [str((folder / "mine.yaml").relative_to(home.path))]
    assert (folder / "mine.yaml").read_text() == own_text
    assert ids(lambda kind: home.run(kind, "--all", "--json").stdout) == before
    assert files_holding(home, "masked secrets that it had stored")
    assert files_holding(home, "mine.yaml as it is")


def test_a_new_pattern_reaches_all_that_is_stored_but_an_edited_lesson(home):
    for days_ago in (1, 0):
        home.save(stumble(home, days_ago, words="Always use ACME-5551234 for staging"))
    home.run("digest", "--all")
    kept = home.json("learn", "Bill ACME-7770001")["id"]
    (path,) = home.data.glob(f"lessons/*/{kept}.yaml")
    path.write_text(edited := path.read_text().replace("Bill", "Never bill"))
    home.run("config", "set", "redaction.patterns", json.dumps([r"ACME-\d+"]))
    home.run("scan")
    assert files_holding(home, "5551234") == []
    assert files_holding(home, "7770001") == [str(path.relative_to(home.path))]
    assert path.read_text() == edited


@pytest.mark.parametrize(
    "content",
    [
        rb'redaction: {patterns: ["\bACME-\d+"]}',
        rb'redaction: {patterns: ["\bACME-\\d+"]}',
        "redaction:\n  patterns: ['(Müller|ACME)-\\d+']\n".encode("cp1252"),
        rb"redaction: {pattern: ['ACME-\d+']}",
        rb"redaction: {patterns: 'ACME-\d+'}",
        rb"redaction: {patterns: ['ACME-(\d+']}",
    ],
)
def test_patterns_that_cannot_be_read_as_typed_are_refused_and_nothing_is_stored(home, content):
    home.run("scan")
    (home.data / "config.yaml").write_bytes(content)
    error = home.run("scan", expect=1).stderr
    assert "config.yaml" in error and "redaction.patterns" in error
    path = home.save(stumble(home, words="Bill ACME-5551234 for all of the work").edit("app.py"))
    for event in ("Stop", "SessionEnd"):
        home.hook(event, session_id=path.stem, transcript_path=str(path))
    home.wait_for_worker()
    assert files_holding(home, "5551234") == []
    assert "redaction.patterns" in home.hook("SessionStart", source="startup")[0]["systemMessage"]
    home.wait_for_worker()

    home.configure("redaction: {patterns: ['ACME-\\d+']}")
    assert len(home.json("sessions")) == 1 and files_holding(home, "5551234") == []


def test_setting_a_value_leaves_a_file_in_another_encoding_alone(home):
    home.configure("")
    (home.data / "config.yaml").write_bytes(content := "# Müller\n".encode("cp1252"))
    assert "not UTF-8" in home.run("config", "set", "tcp.port", "7", expect=1).stderr
    assert (home.data / "config.yaml").read_bytes() == content
