"""A scan decodes only some fields of a record. The reader must not be able to tell."""

import json

import pytest

from claude_signals.store import facts
from claude_signals.transcripts import claude_code, lines
from claude_signals.transcripts.reader import Reader
from support import SHARED, needs_shared
from support.analysis import transcript


def read(path, decode):
    reader = Reader()
    with lines.open_lines(path) as file:
        events = list(reader.read_to_end(lines.records(file, reader.header, decode)))
    return facts.pack(reader.header, events)


def test_on_every_kind_of_record(home):
    made = transcript().slash("review").reply("Yes.").bash("make", "no", 2).edit("a.py")
    made.rejected("rm x", "keep it").compaction().api_error().prompt("Skill", isMeta=True)
    made.tool("Bash", {"command": "make"}, "Going", toolUseResult={"backgroundTaskId": "b"})
    made.add("attachment", attachment={"type": "queued_command", "prompt": "Also this"})
    made.usage(1, 2, 3, 4).approved("rm x", 9).hook("PostToolUse", "fmt", 2).turn_took(5)
    made.stop_hooks({"lint": None, "test": 3}, blocked="lint").tool("Grep", {"path": "src"})
    made.rewind("Again").prompt("Hello", origin={"kind": "peer"}).add(
        "pr-link", prUrl="https://a/1"
    )
    made.reply("Advised.").records[-1]["message"]["usage"]["iterations"] = [
        {"type": "advisor_message", "input_tokens": 7, "cache_creation": None}
    ]
    made.add("user").add("assistant", message={"content": [{"type": "text"}]})
    made.prompt("No zone", timestamp="2026-01-02T03:04:05").prompt("No time", timestamp="soon")
    path = home.save(made.tool("Odd", ["not", "an", "object"], toolUseResult=7))
    assert read(path, claude_code.decode) == read(path, json.loads)


def test_input_that_only_the_last_line_of_a_message_gives_is_counted_once():
    made = transcript()
    for sent, written in ((0, 0), (22, 77), (22, 77)):
        usage = {"input_tokens": sent, "output_tokens": written}
        made.add("assistant", message={"id": "one", "content": "Yes.", "usage": usage})
    reader = Reader()
    assert sum(event.tokens for event in reader.read_to_end(made.records)) == 99
    assert [(one.input, one.output) for one in reader.header.requests] == [(22, 77)]


@needs_shared
@pytest.mark.parametrize("folder", ["corpus/projects", "host/samples/transcripts"])
def test_on_real_transcripts(folder):
    for path in (SHARED / folder).rglob("*.jsonl"):
        assert read(path, claude_code.decode) == read(path, json.loads), path
