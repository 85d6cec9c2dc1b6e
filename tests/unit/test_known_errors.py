"""Each known error is recognised in its samples, and nowhere else."""

import json
import re
from pathlib import Path

import pytest

from claude_signals.hooks import hint
from claude_signals.shell.disk import Disk
from claude_signals.shell.facts import distill
from claude_signals.shell.known import own_rows, table
from claude_signals.shell.known.advice import words_for
from claude_signals.shell.known.matching import recognise
from claude_signals.shell.outcome import judge
from claude_signals.transcripts import tools

SAMPLES = Path(__file__).parents[1] / "samples" / "known_errors"
TOPICS = {
    path.stem: json.loads(path.read_text(encoding="utf-8"))
    for path in sorted(Path(table.__file__).with_name("rows").glob("*.json"))
}
FIELDS = [fields for topic in TOPICS.values() for fields in topic]
CASES = {
    row_id: cases
    for path in SAMPLES.glob("*.json")
    for row_id, cases in json.loads(path.read_text(encoding="utf-8")).items()
}
each_topic = pytest.mark.parametrize("topic", TOPICS)

UNSAFE = (
    r"\b(?:sudo|doas|rm|rmdir|kill|pkill|chmod|chown)\b|--force|--no-verify|--no-gpg-sign|--hard"
    r"|--insecure|--break-system|--legacy-peer|--admin|--global|install -g|git (?:add|push) -f"
    r"|git (?:clean|reset|restore)|branch -D|SKIP=|HUSKY=|[dD]angerously|safe\.directory"
    r"|command (?:cp|mv)|>\||CI=true|git stash|StrictHostKey|-auto-approve|force-unlock| --yes"
)
OWN = {
    "id": "stale-schema",
    "cues": ["is stale"],
    "message": r"schema (?P<word>\S+) is stale",
    "command": r"^make\b",
    "title": "The schema is stale",
    "cause": "The schema was not generated again.",
    "advice": "Run `make {word}` first.",
}


def error_in(command, output, failed=True, directory="/app"):
    """The error as the hook finds it: past the cheap test, and in what is kept of the output."""
    event = "PostToolUseFailure" if failed else "PostToolUse"
    payload = {"tool_name": "Bash", "tool_input": {"command": command}, "cwd": directory}
    result = {"error": output} if failed else {"tool_response": {"stdout": output}}
    call = tools.call_from_payload({**payload, **result, "hook_event_name": event})
    if hint.went_wrong(call):
        return judge(distill(call)).error
    return None


def row_in(command, output, failed=True, directory="/app", source=""):
    error = error_in(command, output, failed, directory)
    return error.known.row.id if error and error.known and not error.is_probe else None


def key_of(command, output, failed=True):
    match = recognise(command, output, failed)
    return match and match.key


def cases_in(topic, part):
    return [(one["id"], case) for one in TOPICS[topic] for case in CASES[one["id"]][part]]


@pytest.fixture
def write_rows(home):
    """Put files into the folder for the person's own rows."""

    def write(**contents):
        (home.data / "known-errors").mkdir(parents=True, exist_ok=True)
        for name, content in contents.items():
            data = content if isinstance(content, bytes) else json.dumps(content).encode()
            (home.data / "known-errors" / f"{name}.json").write_bytes(data)
        table.version()

    yield write
    for path in home.data.glob("known-errors/*"):
        path.unlink()
    table.version()


def test_ids_and_titles_are_unique_and_each_row_has_a_sample_and_a_look_alike():
    assert sorted(fields["id"] for fields in FIELDS) == sorted(CASES)
    assert all(cases["samples"] and cases["look_alikes"] for cases in CASES.values())
    titles = [row.title for row in table.rows().values() if not row.each_word]
    assert len(titles) == len(set(titles))


@each_topic
def test_rows_are_well_formed_and_their_advice_is_safe(topic):
    for fields in TOPICS[topic]:
        own_rows.check(fields)
        row = table.Row(fields)
        assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", row.id)
        assert ("{word}" in row.title) == row.each_word, row.id
        for advice in (row.advice, *(variant["advice"] for variant in row.variants)):
            assert not re.search(UNSAFE, advice), row.id
            assert len(advice) <= 280, row.id


@each_topic
def test_rows_match_their_samples_and_not_their_look_alikes(topic):
    missed = [(row, one) for row, one in cases_in(topic, "samples") if row_in(**one) != row]
    mistaken = [(row, one) for row, one in cases_in(topic, "look_alikes") if row_in(**one) == row]
    assert (missed, mistaken) == ([], [])


@each_topic
def test_a_pipe_may_hide_the_exit_code(topic):
    missed = []
    for fields in TOPICS[topic]:
        sample = CASES[fields["id"]]["samples"][0]
        output = re.sub(r"\AExit code \d+\n", "", sample["output"])
        command = sample["command"] + " 2>&1 | tail -20" * ("\n" not in sample["command"])
        found = row_in(command, output, False, sample.get("directory", "/app"))
        if found != (None if fields.get("only_failed") else fields["id"]):
            missed.append(fields["id"])
    assert missed == []


@pytest.mark.parametrize("script", ["make check", "npm run check", "./scripts/check.sh"])
@pytest.mark.parametrize(
    "row",
    [
        "go-outside-module",
        "cargo-outside-project",
        "maven-outside-project",
        "compose-file-not-here",
        "pytest-plugin-missing",
        "hook-protects-branch",
        "vitest-reporter-removed",
        "xcode-no-such-scheme",
    ],
)
def test_a_script_may_stand_in_for_the_tool(script, row):
    assert row_in(script, CASES[row]["samples"][0]["output"]) == row


@each_topic
def test_text_that_is_only_displayed_does_not_match(topic):
    mistaken = []
    for row, sample in cases_in(topic, "samples"):
        text = re.sub(r"\AExit code \d+\n", "", sample["output"])
        lines = text.split("\n")
        logged = re.sub(r"(?m)^[=_]{3}.*", "", text)  # These would end pytest's section.
        captured = f"----- Captured stderr call -----\n{logged}\n===== 1 failed in 0.1s ====="
        for command, output, failed in (
            ("cat old.log", text, False),
            ("tail -50 old.log | sort", text, False),
            ("git status --short; head -40 NOTES.md", text, False),
            ("gh run view 9 --log", "\n".join(f"ci\tRun\t{one}" for one in ["", *lines]), False),
            ("grep -rn zzz docs", "\n".join(f"docs/faq.md:7:{one}" for one in lines), False),
            ("git diff", "\n".join(f"+{one}" for one in lines), False),
            ("pytest -q", captured, True),
        ):
            mistaken += [(row, command)] * bool(key_of(command, output, failed))
    assert mistaken == []


@pytest.mark.parametrize(
    ("command", "line", "failed"),
    [
        ("git commit -m x", "- files were modified by this hook", True),
        ("./build.sh; ls dist/*.map; ./test.sh", "(eval):1: no matches found: dist/*.map", False),
        ("cat a.py; echo ===; cat b.py", "(eval):1: == not found", False),
    ],
)
def test_an_error_in_the_middle_of_long_output_is_found_and_kept(command, line, failed):
    filler = "".join(f"step {number} went well\n" for number in range(400))
    assert error_in(command, f"{filler}{line}\n{filler}", failed).message == line


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pytest -q", "E   assert 1 == 2\nFAILED test_a.py::test_a - assert 1 == 2\n1 failed"),
        ("cat READM.md", "cat: READM.md: No such file or directory"),
        ("git add READM.md", "fatal: pathspec 'READM.md' did not match any files"),
        ("python3 mian.py", "python3: can't open file '/a/mian.py': [Errno 2] No such file"),
        ("go build ./...", "./main.go:3:9: undefined: total"),
        ("npx tsc --noEmit", "a.ts(1,20): error TS2307: Cannot find module './b'."),
        ("cargo build", "error[E0425]: cannot find value `total` in this scope"),
        ("npm run tset", 'npm error Missing script: "tset"'),
        ("gti status", "bash: line 1: gti: command not found"),
        ("git diff mian.py", "fatal: ambiguous argument 'mian.py': unknown revision or path"),
        ("pytest tests/tset_a.py", "ERROR: file or directory not found: tests/tset_a.py"),
        ("python3 app.py", "AttributeError: 'list' object has no attribute 'get'"),
        ("node app.js", "Error: Cannot find module './cart'"),
        ("git merge topic", "CONFLICT (content): Merge conflict in a.py"),
    ],
)
def test_an_ordinary_failure_has_no_advice_at_a_first_sighting(command, output):
    match = recognise(command, f"Exit code 1\n{output}", True)
    assert not match or match.row.obvious


@pytest.mark.parametrize(
    ("command", "output", "blamed"),
    [
        ("sleep 60; tail -5 f", "Blocked: sleep 60 followed by", "sleep 60"),
        ("cd web && bun run bundle", "cd:1: command not found: __zoxide_z", "cd web"),
        (
            "git fetch && git checkout a",
            "fatal: 'a' is already used by worktree at",
            "git checkout a",
        ),
        ("ls a*; ls b*", "a1\n(eval):1: no matches found: b*", "ls b*"),
        ("ls | xargs stat -c %s", "stat: illegal option -- c", "xargs stat -c %s"),
        (
            "make >out.log; tail out.log",
            "make: *** No targets specified and no makefile found",
            "make",
        ),
        ("python -V", "\x1b(B\x1b[mbash: line 1: python: command not found\r\n", "python -V"),
    ],
)
def test_the_step_that_failed_is_blamed(command, output, blamed):
    assert recognise(command, output, True).step.text == blamed


def test_one_cause_has_one_key_and_two_causes_have_two():
    glob = "(eval):1: no matches found: "
    assert key_of("ls *.md", glob + "*.md") == key_of("git add a/[id]", glob + "a/[id]")
    missing = "(eval):1: command not found: "
    assert key_of("helm ls", missing + "helm") != key_of("task ci", missing + "task")
    in_german = "bash: Zeile 1: helm: Kommando nicht gefunden."
    assert key_of("helm ls", in_german) == key_of("helm ls", missing + "helm")


def test_an_obvious_error_yields_to_another():
    output = "bash: line 1: helm: command not found\ncat: illegal option -- A"
    assert key_of("helm ls; cat -A f", output) == "bsd-cat-show-all"


def test_a_word_from_the_output_alone_never_reaches_advice(write_rows):
    write_rows(mine=[OWN])
    assert recognise("make orders", "schema orders is stale", True).word == "orders"
    assert recognise("make orders", "schema upload is stale", True) is None
    assert recognise("make 'a;b'", "schema a;b is stale", True) is None


def test_the_disk_sharpens_advice(tmp_path):
    def advice():
        row = table.rows()["python-tool-not-on-path"]
        return words_for(row, "pytest", Disk(str(tmp_path / "src"))).advice

    (tmp_path / ".git").mkdir()
    (tmp_path / "src").mkdir()
    assert "`uv run pytest` in a uv project, and otherwise `.venv/bin/pytest`" in advice()
    (tmp_path / ".venv/bin").mkdir(parents=True)
    (tmp_path / ".venv/bin/pytest").touch()
    assert advice() == "Run it from the project's environment: `.venv/bin/pytest`."
    (tmp_path / "uv.lock").touch()
    assert advice() == "Run it in the project's environment: `uv run pytest`."


def test_the_disk_vetoes_advice_but_an_absent_folder_does_not(tmp_path):
    row = table.rows()["bun-test-is-not-the-script"]
    assert words_for(row, "", Disk(str(tmp_path))) is None
    assert words_for(row, "", Disk(str(tmp_path / "gone")))
    (tmp_path / "vitest.config.ts").touch()
    assert words_for(row, "", Disk(str(tmp_path)))


def test_a_row_of_ones_own_changes_ours_by_id(write_rows):
    write_rows(mine=[{"id": "no-jq", "advice": "Use `jaq`."}, {"id": "no-yq", "off": True}])
    rows = table.rows()
    assert words_for(rows["no-jq"], "jq", Disk("")).advice == "Use `jaq`."
    assert words_for(rows["no-yq"], "yq", Disk("")) is None


def test_a_file_is_read_as_people_save_it_and_a_faulty_one_spoils_no_other(write_rows):
    saved = b"\xef\xbb\xbf" + json.dumps(OWN, indent=2).replace("\n", "\r\n").encode()
    write_rows(a=b'[{"id": "x",}]', b=[{**OWN, "id": "y", "advice": ""}], c=saved)
    assert key_of("make orders", "schema orders is stale") == "stale-schema"
    first, second = table.problems()
    assert "a.json" in first and "line 1" in first
    assert "b.json: row 1: `advice` is missing" in second


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"advice": ""}, "`advice` is missing"),
        ({"advise": "x"}, "`advise` is not a field"),
        ({"cues": "is stale"}, "`cues` must be a list"),
        ({"obvious": "yes"}, "`obvious` must be true or false"),
        ({"when": {"file": ["a"]}}, "`when` must be a mapping"),
        ({"variants": [{"advice": "x"}]}, "`variants` must be a list"),
        ({"command": "(make"}, "is not a regular expression"),
        ({"message": "schema is stale"}, "needs a group"),
    ],
)
def test_a_faulty_row_is_refused_with_the_cause(change, complaint):
    with pytest.raises(ValueError, match=complaint):
        own_rows.check({**OWN, **change})


def test_output_without_a_cue_parses_no_row():
    table.row_at.cache_clear()
    assert recognise("make", "all done", False) is None
    assert table.row_at.cache_info().currsize == 0


def test_the_steps_after_a_long_message_are_kept():
    command = f'git commit -m "{"Many words. " * 300}" && git push'
    error = error_in(command, "Exit code 1\n ! [rejected]        a -> a (fetch first)")
    assert (error.fingerprint, error.step.text) == ("git-push-behind", "git push")
