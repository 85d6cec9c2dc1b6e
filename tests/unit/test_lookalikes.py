"""Records that other tools of this kind have miscounted, or taken for what they are not."""

import copy
import uuid

import pytest

from claude_signals.transcripts import events
from claude_signals.transcripts.reader import Reader
from support.analysis import analysed, transcript

MISSING = "bash: pytest: command not found"


def written_again(made):
    """The last record once more under a new uuid, as for each block of a streamed response."""
    made.records.append({**copy.deepcopy(made.records[-1]), "uuid": str(uuid.uuid4())})


@pytest.mark.parametrize("request_id", [{"requestId": "req_1"}, {"requestId": None}, {}], ids=str)
def test_a_response_and_its_call_count_once_with_or_without_a_request_id(request_id):
    call = {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {"command": "ls"}}
    made = transcript(**request_id).assistant(call, tokens=70)
    written_again(made)
    made.prompt([{"type": "tool_result", "tool_use_id": "toolu_1", "content": "a"}])
    facets = analysed(made.reply("One file.", tokens=5)).facets
    assert (facets.output_tokens, facets.tool_calls) == (75, 1)


@pytest.mark.parametrize("choice", ["1", "2.", "b", "no", "No."])
def test_a_typed_menu_choice_is_no_signal_and_no_rule(choice):
    made = transcript()
    for _ in range(4):
        made.reply("Which one?\n1. Keep it\n2. Drop it\n3. Ask me later").prompt(choice)
    session = analysed(made.reply("Done."))
    assert (session.signals, session.rules) == ([], [])


def test_the_options_of_a_question_are_not_the_persons_words():
    answer = (
        'User has answered your questions: "Is it right?"="No, that\'s wrong. Always use pnpm."'
    )
    made = transcript().reply("A question.").tool("AskUserQuestion", {"questions": []}, answer)
    session = analysed(made.reply("Done."))
    assert (session.signals, session.rules) == ([], [])


def test_a_skills_text_and_claudes_own_apology_are_no_correction():
    words = "No, that's wrong. Always use pnpm here."
    made = transcript().reply(f"You're right, let me fix that. {words}").prompt(words, isMeta=True)
    assert (analysed(made).signals, analysed(made).rules) == ([], [])
    made.prompt(words)
    assert len(analysed(made).signals) == len(analysed(made).rules) == 1


def test_an_error_that_no_hook_sees_is_read_from_the_transcript():
    refusal = "<tool_use_error>File has not been read yet.</tool_use_error>"
    made = transcript().tool("Edit", {"file_path": "a.py"}, refusal, error=True)
    *_, edit = Reader().read(made.records)
    assert (edit.status, analysed(made).facets.tool_errors) == (events.ERROR, 1)


def test_a_file_that_was_read_is_no_error_and_no_remedy_for_a_missing_one():
    made = transcript().tool("Read", {"file_path": "a.py"}, "File does not exist.", error=True)
    made.tool("Read", {"file_path": "b.py"}, f"Exit code 127\n{MISSING}\nError: it broke")
    assert analysed(made).errors == []
    assert len(analysed(made.bash("pytest", MISSING, 127)).errors) == 1
