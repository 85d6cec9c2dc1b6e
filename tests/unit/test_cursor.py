import json
import time

import pytest

from claude_signals.cli.demo.transcript import Transcript
from claude_signals.turns.turn import Memory


@pytest.fixture
def path(tmp_path):
    return tmp_path / "session.jsonl"


def lines_of(transcript):
    return [json.dumps(record) + "\n" for record in transcript.records]


def session():
    return Transcript("/app", 1_800_000_000)


def read(path, seconds=60):
    memory = Memory("session", "test", str(path))
    found = list(memory.new_events(time.monotonic() + seconds))
    memory.save()
    return found


def test_wherever_a_turn_is_cut_each_event_and_token_comes_once(home, path):
    transcript = session().prompt("Go.").bash("ls", "a").reply("One.").bash("pwd", "/app")
    transcript.records.insert(4, {**transcript.records[3], "uuid": "second-line-of-one-message"})
    text = "".join(lines_of(transcript))
    path.write_text(text)
    whole = [event.to_row() for event in read(path)]
    for cut in range(1, len(text), 97):
        (home.data / "sessions/session/test.cursor.json").unlink()
        path.write_text(text[:cut])
        first = read(path)
        path.write_text(text)
        parts = [*first, *read(path), *read(path)]
        assert [event.uuid for event in parts] == [row[1] for row in whole]
        assert sum(event.tokens for event in parts) == sum(row[4] for row in whole)


def test_old_lines_are_not_read_again(path):
    transcript = session().prompt("x" * 5000).reply("y" * 5000)
    path.write_text("".join(lines_of(transcript)))
    read(path)
    path.write_text("".join(lines_of(transcript.prompt("Next."))).replace("x" * 10, "z" * 10))
    assert [event.text for event in read(path)] == ["Next."]


def test_a_replaced_transcript_is_read_from_its_start(path):
    path.write_text("".join(lines_of(session().prompt("Old."))))
    read(path)
    path.write_text("".join(lines_of(session().prompt("New.").prompt("Newer."))))
    assert [event.text for event in read(path)] == ["New.", "Newer."]


def test_what_the_deadline_leaves_is_read_the_next_time(path):
    path.write_text("".join(lines_of(session().prompt("One.").prompt("Two.").prompt("Three."))))
    assert [event.text for event in read(path, seconds=-1)] == ["One."]
    assert [event.text for event in read(path)] == ["Two.", "Three."]


def test_only_the_end_of_a_huge_history_is_read_at_first(path):
    transcript = session().prompt("Old.").reply("x" * 17_000_000).prompt("New.")
    path.write_text("".join(lines_of(transcript)))
    assert [event.text for event in read(path)] == ["New."]


def test_a_subagents_events_come_in_time_order(home):
    main = Transcript("/app", 1000).prompt("Go.").wait(60).reply("Done.")
    agent = Transcript("/app", 1010, main.session_id, isSidechain=True, agentId="a1").bash("ls")
    found = read(home.save(agent, main))
    assert [(event.kind, event.agent) for event in found] == [
        ("prompt", ""),
        ("tool", "a1"),
        ("reply", ""),
    ]
