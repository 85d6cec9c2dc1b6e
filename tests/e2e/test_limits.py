"""Input of absurd size or shape is refused by name, or read in linear time.

Nothing here is timed. Quadratic work on 10 MB takes hours, and runs into every command's limit.
"""

import json

import pytest

from claude_signals.base.redaction import redact
from claude_signals.base.settings import config
from claude_signals.transcripts import lines
from claude_signals.transcripts.events import Header
from claude_signals.transcripts.reader import Reader
from support.history import save_history, stumble

TEN_MEGABYTES = 10_000_000
# Each is repeated on one line: the openings of things that are never closed.
UNITS = ["a", " ", "1.", "/a", "a-", "'", '"\\', "(", "$(", "<a ", "`", "a=b ", "\x1b[", "error: "]


def bomb(first, width, levels, wrap="[{}]"):
    rows = (
        f"a{n + 1}: &a{n + 1} " + wrap.format(", ".join([f"*a{n}"] * width)) for n in range(levels)
    )
    return "\n".join([f"a0: &a0 {first}", *rows, f"tcp: {{port: *a{levels}}}"])


EXCESSIVE = {
    "many aliases": ("config.yaml", bomb("x", 9, 30), "aliases"),
    "long aliases": ("config.yaml", bomb("x" * 50_000, 9, 4), "aliases"),
    "merged aliases": ("config.yaml", bomb("{k: v}", 9, 12, "{{<<: [{}]}}"), "aliases"),
    "an alias in itself": ("config.yaml", "tcp: {port: &a [*a]}", "aliases"),
    "nesting by alias": ("config.yaml", bomb("x", 1, 60, "[" * 30 + "{}" + "]" * 30), "nesting"),
    "nesting": ("config.yaml", "a: " + "[" * 100_000, "nesting"),
    "size": ("config.yaml", "# " + "x" * 2_000_000, "1 MiB"),
    "json nesting": ("config.json", "[" * 500_000 + "]" * 500_000, "nesting"),
    "json digits": ("config.json", '{"tcp": {"port": ' + "9" * 9000 + "}}", "digits|a port"),
    "json size": ("config.json", " " * 2_000_000, "1 MiB"),
}


@pytest.mark.parametrize("name", EXCESSIVE)
def test_an_excessive_config(home, name):
    file, content, said = EXCESSIVE[name]
    home.data.mkdir()
    (home.data / file).write_text(content)
    (problem,) = config.load().problems
    assert file in problem and any(words in problem for words in said.split("|"))


def with_line(home, line):
    """A sound session, with this line in its middle."""
    path = home.save(stumble(home))
    first, rest = path.read_text().split("\n", 1)
    path.write_text(f"{first}\n{line}\n{rest}")
    return path


def test_a_line_over_64_mib(home):
    path = with_line(home, json.dumps({"type": "user", "padding": "x" * 64 * 1024 * 1024}))
    assert f"{path}: a line over the limit of 64 MiB" in home.run("scan").stderr
    assert home.json("sessions")[0]["facets"]["tool_calls"] == 2
    path.unlink()


def test_nesting_at_the_depths_where_decoders_differ(home):
    """msgspec and json each give up at a depth of their own."""
    paths = {}
    for depth in (300, 990, 1020, 1100, 9000, 1_000_000):
        session = home.session().prompt("DEEP").tool("mcp__x", {"a": "DEEP"}, "DEEP", error=True)
        session.tool("Bash", {"command": "DEEP"}).tool("TodoWrite", {"todos": "DEEP"})
        nested = "[" * depth + "]" * depth
        lines = "\n".join(map(json.dumps, session.records)).replace('"DEEP"', nested)
        paths[depth] = with_line(home, lines)
    problems = home.json("scan")["problems"]
    assert all("nesting is too deep" in problem for problem in problems)
    assert any(str(paths[1_000_000]) in problem for problem in problems)
    assert len(home.json("sessions")) == len(paths)
    for depth in (990, 1_000_000):
        home.hook("Stop", session_id=str(depth), transcript_path=str(paths[depth]))
    assert not home.swallowed_errors()


def long_lines(units):
    """A 10 MB line with a run of each unit, and each run alone: only a start is often read."""
    runs = [unit * (TEN_MEGABYTES // len(units) // len(unit)) for unit in units]
    return ["".join(runs), *runs]


def test_ten_megabytes_in_a_prompt_a_command_or_an_output(home):
    save_history(home)
    home.repository()
    home.run("lessons", "guard", home.json("lessons")[0]["id"])
    whole, *runs = long_lines(UNITS)
    session = home.session()
    for line in (whole, *runs):
        session.prompt(line).bash(line, line, 1).bash("pytest", line, 1).reply(line)
    path = home.save(session)
    assert home.json("scan")["problems"] == []

    live = {"session_id": path.stem, "transcript_path": str(path)}
    for command in (f"python {whole}", "pytest"):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, **live}
        home.hook("PreToolUse", **call)
        home.hook("PostToolUse", tool_response={"stdout": whole, "stderr": ""}, **call)
        home.hook("PostToolUseFailure", error=f"Exit code 1\n{whole}", **call)
    home.hook("Stop", last_assistant_message=whole, **live)
    home.hook("StopFailure", error="unknown", last_assistant_message=whole, **live)
    assert not home.swallowed_errors()
    path.unlink()


@pytest.mark.parametrize(
    "unit",
    ["token:", "key=", 'secret "', "://a:", "eyJ", "sk-", "npm_", "curl -u ", "mysql ", "bearer ",
     "authorization: bearer", "-----BEGIN PRIVATE KEY-----", "aB3" * 22 + "\n", "password>"],
)  # fmt: skip
def test_redaction_reads_a_long_line_to_its_end(unit):
    assert "hunter22" not in redact(unit * (300_000 // len(unit)) + "\n\nPASSWORD=hunter22")


def test_a_long_line_keeps_the_ends_of_its_texts(home):
    output = 'first "line"\n' + 'a \\ é " \x01,' * 900_000 + "\nlast line"
    path = home.save(home.session().prompt("Go").bash("./run", output, 1))
    with lines.open_lines(path) as file:
        *_, call = Reader().read_to_end(lines.records(file, Header()))
    assert call.text[:1000] == f"Exit code 1\n{output}"[:1000] and call.text[-999:] == output[-999:]
    assert len(call.text) < 1024 * 1024


@pytest.mark.parametrize("value", ['{"text":"a"},', "[],"])
def test_a_long_line_of_countless_values_is_skipped_by_name(home, value):
    path = with_line(home, '{"type":"user","message":{"content":[' + value * 3_000_000 + "0]}}")
    assert f"{path}: a line over the limit" in home.run("scan").stderr
    path.unlink()
