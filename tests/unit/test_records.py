"""A scan decodes only some fields of a record. The reader must not be able to tell."""

import json

import pytest

from claude_signals.transcripts import lines, records
from claude_signals.transcripts.reader import Reader
from support import SHARED, needs_shared
from support.analysis import transcript


def read(path, decode):
    reader = Reader()
    with lines.open_lines(path) as file:
        events = list(reader.read_to_end(lines.records(file, reader.header, decode)))
    return vars(reader.header), [event.to_row() for event in events]


def test_on_every_kind_of_record(home):
    made = transcript().slash("review").reply("Yes.").bash("make", "no", 2).edit("a.py")
    made.rejected("rm x", "keep it").compaction().api_error().prompt("Skill", isMeta=True)
    made.tool("Bash", {"command": "make"}, "Going", toolUseResult={"backgroundTaskId": "b"})
    made.add("attachment", attachment={"type": "queued_command", "prompt": "Also this"})
    path = home.save(made.tool("Odd", ["not", "an", "object"], toolUseResult=7))
    assert read(path, records.decode) == read(path, json.loads)


@needs_shared
@pytest.mark.parametrize("folder", ["corpus/projects", "host/samples/transcripts"])
def test_on_real_transcripts(folder):
    for path in (SHARED / folder).rglob("*.jsonl"):
        assert read(path, records.decode) == read(path, json.loads), path
