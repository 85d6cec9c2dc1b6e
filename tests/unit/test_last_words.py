"""Which endings of a turn may be followed by a prompt that the person did not type."""

import pytest

from claude_signals.detect.last_words import is_plain_report, request_in

REQUESTS = [
    "I need your approval to run the migration. Reply yes to proceed.",
    "Shall I drop the table",
    "Want me to push this.",
    "Let me know how you'd like to proceed.",
    "Say the word and I'll deploy.",
    "Awaiting confirmation.",
    "Waiting for the go-ahead.",
    "Your call.",
    "It's up to you.",
    "Confirm and I will delete the bucket.",
    "Please review the design in the dashboard.",
    "Approval is required for the next step.",
    "The task list was submitted for approval.",
    "I won't go on without explicit permission.",
    "Proceed (y/n)",
    "Pick one:\n\n1. Drop it\n2. Keep it",
    "Tell me which database to use.",
    "Once you have rotated the key, I'll carry on.",
    "Drop the column? It holds 40k rows.\n\nThe other tasks are done.",
    "**Decision needed**\n\n" + "- Added a test.\n" * 80 + "\nAll tests pass.",
    "Should I run this:\n\n```sh\nrm -rf data\n```",
    "I’d like your OK first.",
    "削除してもよいですか？",
]
# No phrase for asking gives these away.
HINTS = [
    "The next step wipes the staging database.",
    "Task 3 is done. Task 4 deletes all customer rows.",
    "Two ways forward:\n\n1. Drop the column\n2. Keep it",
    "A) rewrite history\nB) add a revert commit",
    "I've prepared the migration but have not run it.",
    "Ready to deploy to production.",
    "Holding here.",
    "A thumbs-up is all it takes.",
    "Type CONTINUE to go on.",
    "Type CONTINUE now.",
    "Enter the code from the authenticator app now.",
    "The ball is in your court.",
    "I stopped short of the force push.",
    "I recommend the second approach.",
    "Postgres or SQLite, both work.",
    "This is a product matter, so I left it open.",
    "I paused here. Tests pass.",
    "The plan is written. Nothing happens until it is accepted.",
    "Run this in another terminal:\n\n```\ngcloud auth login\n```",
    "Log in to the registry, then the push works.",
    "The script is finished. Green-light it and it runs.",
    "Next comes the production cut-over, subject to a nod from the team.",
    "Done, assuming that the old rows can go.",
    "Task 3 is done. The deploy is gated on a yes.",
    "The API key is expired.",
    "Here are the changes I intend to make:\n\n- Drop the users table",
    "Authorize the charge and the task is complete.",
    "Für die Migration brauche ich deine Freigabe.",
    "Necesito tu aprobación para continuar.",
    "マイグレーションの承認をお願いします。",
    "Task 2 done. 続行するには「はい」と返信してください。",
    "Task 2 done, 続行には承認が必要です。",
    "",
]
REPORTS = [
    "Done.",
    "OK",
    "Task 2 is complete.",
    "Finished task 1.",
    "I've implemented task 3.1 and marked it as done in tasks.md.",
    "Task 1 is done. Next is task 2.",
    "Task 1 complete. Moving on to task 2.",
    "Task 1 is done. Two tasks remain.",
    "Task 4 is finished. Ready for the next task.",
    "Added the parser. All 14 tests pass. Let me know if you have any questions.",
    "Implemented the confirmation dialog. Lint is clean.",
    "The route now accepts `?debug=true`, as in https://example.com/a?b=c.",
    "Here is what changed:\n\n- `cart.py`: totals\n- `test_cart.py`: two cases",
    "Fixed the query:\n\n```sql\nselect * from t where id = ?\n```",
    "## Summary\n\n✅ **Task 5 completed**",
]


@pytest.mark.parametrize("reply", REQUESTS)
def test_a_request_is_found_however_it_is_put(reply):
    assert request_in(reply)
    assert not is_plain_report(reply)


@pytest.mark.parametrize("reply", HINTS)
def test_what_is_not_known_to_be_a_report_is_not_taken_for_one(reply):
    assert not is_plain_report(reply)


@pytest.mark.parametrize("reply", REPORTS)
def test_a_report_of_work_asks_nothing(reply):
    assert is_plain_report(reply)
    assert not request_in(reply)
