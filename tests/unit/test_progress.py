"""Which request the work was for, and which steps Claude said were left."""

import json

import pytest

from claude_signals.cli.demo.transcript import Transcript
from claude_signals.transcripts.reader import Reader
from claude_signals.turns.progress import Progress
from claude_signals.turns.steps import stated_in

FIRST = "Add the discount to the invoice totals."
PLAN = "# Plan: Round once for each invoice\n\n## Context\nCents get lost."


def begun(prompt=FIRST):
    return Transcript("/shop", 1e9).prompt(prompt)


def summary(made):
    state = {}
    for event in Reader().read_to_end(made.records):
        progress = Progress(state)
        progress.take(event)
        state = json.loads(json.dumps(state))
    return progress.summary()


@pytest.mark.parametrize(
    "later",
    [
        "yes please go ahead and do that",
        "Sounds good to me, let's go with the second option you suggested",
        "ok great, thanks, that looks right to me",
        "Yes, and keep the old column for the time being",
        "please continue from where you left off",
        "commit it with a short message and push to the feature branch",
        "can you open a pull request for this now?",
        "run the whole suite once more and fix what fails",
        "fix both",
        "why is the total different on the second page?",
        "Can you explain how the rounding works here?",
        "hmm, it still shows the old total on the summary page",
        "That didn't work, same error as before",
        'Traceback (most recent call last):\n  File "a.py", line 3\nKeyError: total',
        "TypeError: Cannot read properties of undefined (reading 'total')",
        "fix this:\n```\nInvoice total mismatch in row 3\n```",
        "src/invoice.ts(12,5): error TS2322: Type 'string' is not assignable",
        "[Image #1]",
        '<ci-event>Repair the failing check "lint" on your branch</ci-event>',
        "好，你修看看",
    ],
)
def test_these_do_not_take_the_place_of_the_request(later):
    made = begun().edit("a.py").reply("Done.").prompt(later).edit("a.py")
    assert summary(made)["request"] == FIRST
    assert (
        summary(begun().reply("I would add a column.").prompt(later).edit("a.py"))["request"]
        == FIRST
    )


@pytest.mark.parametrize(
    "later",
    [
        "Add dark mode",
        "Looks good. Now port the export to CSV.",
        "commit that, then rename Invoice to Bill everywhere",
        "Could you make the header sticky?",
        "I'd like a monthly report of the discounts",
        "The PDF is ugly. Give it wider margins and replace the font.\nUse a serif one.",
        "Fix the crash at start-up:\nTraceback (most recent call last):",
        "Añade el impuesto a la factura",
        "請幫我新增一個匯出發票的選項",
    ],
)
def test_a_new_order_does_once_it_leads_to_work(later):
    made = begun().edit("a.py").reply("Done. Anything else?").prompt(later).reply("Yes.")
    assert summary(made)["request"] == FIRST
    assert summary(made.prompt("go ahead").edit("b.py"))["request"] == " ".join(later.split())


def test_a_question_is_the_request_when_no_other_work_is_open():
    question = "Why do refunds lose a cent?"
    made = begun().edit("a.py").bash("git commit -am A", "[main 3f2a1bc] A").prompt(question)
    made.reply("They are rounded twice.").prompt("yes, fix it").edit("a.py")
    assert summary(made)["request"] == question


def test_an_answer_to_claudes_question_is_not_the_request():
    made = begun().reply("As a percentage or as an amount?")
    assert summary(made.prompt("Store a percentage").edit("a.py"))["request"] == FIRST
    other = "Actually, remove the discounts altogether"
    assert summary(begun().reply("Which one?").prompt(other).edit("a.py"))["request"] == other


def test_a_command_is_the_request_if_claude_answers_it_and_it_is_no_routine():
    made = begun().edit("a.py").slash("feature", "export to CSV").edit("b.py")
    made.slash("model", "the big one").slash("add-dir", "../other code").prompt("go on")
    made.edit("b.py").slash("commit", "all of the files").edit("CHANGELOG.md")
    made.slash("signals:learn", "Round once").edit("b.py")
    assert summary(made)["request"] == "/feature export to CSV"


def test_a_plan_is_known_by_its_title():
    title = "Implement the plan: Round once for each invoice"
    assert (
        summary(begun(f"Implement the following plan:\n\n{PLAN}").edit("a.py"))["request"] == title
    )
    for prompt, request in (("Why do we lose cents?", title), (FIRST, FIRST)):
        made = begun(prompt).tool("ExitPlanMode", {"plan": PLAN}).edit("a.py")
        assert summary(made)["request"] == request


def test_steps_last_until_claude_has_acted_and_spoken_again():
    def stated():
        return begun().edit("a.py").reply("Now let me tag the release.")

    tag, steps = "git tag v1", ["Now let me tag the release."]
    assert summary(stated().bash(tag))["steps"] == steps
    assert summary(stated().bash(tag).reply("Tagged."))["steps"] == []
    assert summary(stated().tool("ExitPlanMode", {"plan": PLAN}, "No.", True))["steps"] == []
    assert summary(stated().prompt("commit").bash("git commit").reply("Done."))["steps"] == steps
    assert summary(stated().prompt("go on").bash("make release").reply("Done."))["steps"] == []


def test_a_rewind_takes_its_steps_back():
    made = begun().edit("a.py").reply("I still need to add tests.")
    made.prompt("Port it to Rust").edit("a.rs").reply("Next I'll port the parser.")
    assert summary(made.rewind("thanks"))["steps"] == ["I still need to add tests."]


@pytest.mark.parametrize(
    ("reply", "steps"),
    [
        ("Done.\n\n**Next steps:**\n1. Add tests\n   - all cases\n2. Use `Decimal`\n\nBye.",
         ["Add tests", "Use `Decimal`"]),
        ("### Remaining work\n- [x] Add the model\n- [ ] Wire up the form", ["Wire up the form"]),
        ("The model is in. Still to do: the form and its tests.", ["the form and its tests."]),
        ("Here's what's left:\n* Port the export\n* Optionally add a chart", ["Port the export"]),
        ("Next: migrate the old rows.", ["migrate the old rows."]),
        ("Parser done. Next, I'll make it use the cache.", ["Next, I'll make it use the cache."]),
        ("The next step is to port the export.", ["The next step is to port the export."]),
        ("The docs still need to be updated.", ["The docs still need to be updated."]),
        ("I haven't written the migration yet.", ["I haven't written the migration yet."]),
        ("The CSV export isn't implemented yet.", ["The CSV export isn't implemented yet."]),
        ("Now let me update the fixtures:", ["Now let me update the fixtures"]),
    ],
)  # fmt: skip
def test_steps_are_found(reply, steps):
    assert stated_in(reply) == steps


@pytest.mark.parametrize(
    "reply",
    [
        "Let me know if you need anything else!",
        "Want me to add tests next?",
        "If you want, I'll add a chart next.",
        "I'll be here if anything comes up. I'll leave the rest as it is.",
        "Possible next steps:\n- Add a chart",
        "Next steps:\n- You can restart the server\n- Commit the changes\n- Consider a cache",
        "Remaining work: none.",
        "Nothing is left to do.",
        "Passed: 40\nRemaining: 0",
        "I haven't committed anything yet. I haven't touched the config.",
        "Next time I'll run the linter first.",
        "The only remaining failure is in the vendor's code.",
        "Let me read the file:",
        "The README says:\n> Next steps: delete the database",
        "```\nTODO: delete the database\n```",
    ],
)
def test_offers_courtesies_and_quotations_are_no_steps(reply):
    assert stated_in(reply) == []
