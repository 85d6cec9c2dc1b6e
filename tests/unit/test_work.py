import json

import pytest

from claude_signals.base.settings.table import defaults
from claude_signals.cli.demo.transcript import Transcript
from claude_signals.detect import replies, work
from claude_signals.shell.edits import files_changed
from claude_signals.transcripts.reader import Reader
from support.analysis import analysed
from support.turns import GREEN, RED


def session():
    return Transcript("/app", 1_800_000_000)


def evidence(transcript):
    """The state goes through JSON after each event, as it does between turns."""
    state = {}
    for event in Reader().read(transcript.records):
        work.Work(state).take(event)
        state = json.loads(json.dumps(state))
    return work.Work(state).fresh(transcript.now)


def signals(transcript):
    return {item["signal"] for item in evidence(transcript)}


def lesson_weight(transcript):
    return work.weight_of(work.worth_recording(evidence(transcript)), defaults())


@pytest.mark.parametrize(
    ("command", "output", "exit_code", "counts"),
    [
        ("git commit -m Fix", "[main 3f2a1bc] Fix", 0, True),
        ("cd app && git -C . commit -qm Fix", "", 0, True),
        ("git commit -m Fix && git push", "[main 3f2a1bc] Fix\nerror: failed to push", 1, True),
        ("git commit -m Fix", "nothing to commit, working tree clean", 1, False),
        ("git commit -m Fix 2>&1 | tail -3", "nothing to commit, working tree clean", 0, False),
        ("git commit -m Fix | tail", "ruff.........Failed", 0, False),
        ("git commit --dry-run", "", 0, False),
        ("echo 'git commit -m Fix'", "git commit -m Fix", 0, False),
        ("git log --grep commit", "[main 3f2a1bc] Fix", 0, False),
    ],
)
def test_a_commit_is_one_that_succeeded(command, output, exit_code, counts):
    assert (signals(session().bash(command, output, exit_code)) == {"commit"}) is counts


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("bd close app-12 --reason done", {"bead-closed"}),
        ("bd update app-12 --status=closed", {"bead-closed"}),
        ("bd update app-12 --status in_progress", set()),
        ("npm version patch", {"version-bump"}),
        ("uv version --bump minor", {"version-bump"}),
        ("bash scripts/bump-version.sh 1.2.0", {"version-bump"}),
        ("npm version", set()),
        ("cat scripts/bump-version.sh", set()),
    ],
)
def test_beads_and_version_bumps_come_from_commands_that_ran(command, expected):
    assert signals(session().bash(command)) == expected
    assert not signals(session().bash(command, "no", exit_code=1))


def test_editing_a_manifests_own_version_is_a_bump():
    own = session().edit("package.json", '  "version": "1.2.3",', '  "version": "1.3.0",')
    other = session().edit("Cargo.toml", 'log = { version = "0.3" }', 'log = { version = "0.4" }')
    assert (signals(own), signals(other)) == ({"version-bump"}, set())


def test_words_that_claude_only_read_or_quoted_count_for_nothing():
    text = f"The root cause was a race. That worked. ★ Insight ───\ngit commit\n{RED}\n{GREEN}"
    transcript = session().tool("Read", {"file_path": "NOTES.md"}, text).bash("cat NOTES.md", text)
    transcript.reply("The notes say:\n```\nThe root cause was a race.\n```\n> That worked.")
    assert not signals(transcript)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("**Root cause:** the cache key left out the locale.", {"investigation"}),
        ("The import crashed because two modules share a name.", {"investigation"}),
        ("I traced it to a stale lock file.", {"investigation"}),
        ("That worked.", {"resolution"}),
        ("★ Insight ─────\nSets are unordered.", {"insight"}),
        ("Let me look for the root cause.", set()),
        ("The root cause is unknown.", set()),
        ("I don't think it's fixed.", set()),
        ("I used a set because order does not matter.", set()),
        ("LESSON: The root cause was the locale.", set()),
    ],
)
def test_what_a_reply_shows(reply, expected):
    assert signals(session().reply(reply)) == expected


def test_the_person_can_confirm_a_resolution():
    assert signals(session().prompt("Thanks, that worked!")) == {"resolution"}


@pytest.mark.parametrize("when", ["before the fix", "at the end"])
@pytest.mark.parametrize(
    "cause",
    [
        "The root cause is that prices are rounded too early.",
        "The root cause is that it returns None if the cart might be empty.",
        "The parser assumed UTC while the input was local time.",
        "The discount was applied twice.",
        "The test fails because prices are rounded too early.",
        "Each price was rounded before the sum, so the total lost a cent.",
        "The loop stopped at len - 1 instead of len.",
        "The fixture was never reset between tests.",
        "It comes down to rounding: the code rounded each price, which made the total drift.",
        "Found it: the parser dropped the last row.",
    ],
)
def test_a_cause_in_any_wording_with_a_mended_test_and_a_commit_is_worth_a_lesson(cause, when):
    transcript = session().bash("pytest | tail", RED)
    if when == "before the fix":
        transcript.reply(cause)
    transcript.edit("app.py").bash("pytest -q", GREEN).bash("git commit -qam Fix")
    transcript.reply(f"Fixed and committed. {cause}" if when == "at the end" else "Done.")
    assert lesson_weight(transcript) == 5


def test_routine_work_is_a_recovery_but_not_worth_a_lesson():
    transcript = session().bash("pytest", RED, 1).reply("Let me fix that.").edit("app.py")
    transcript.bash("pytest", GREEN).bash("git commit -qam Fix")
    transcript.reply("Added the flag, so it now prints totals. All tests pass.")
    assert signals(transcript) == {"recovery", "commit"}
    assert lesson_weight(transcript) == 1


def test_bringing_a_test_up_to_date_is_routine():
    transcript = session().bash("pytest", RED, 1).reply("It fails because the label changed.")
    transcript.edit("tests/test_app.py").bash("pytest", GREEN).bash("git commit -qam Label")
    assert lesson_weight(transcript) == 1


def test_a_test_that_resisted_three_times_is_worth_a_lesson():
    transcript = session()
    for _ in range(3):
        transcript.bash("pytest", RED, 1).edit("app.py")
    assert lesson_weight(transcript.bash("pytest", GREEN).bash("git commit -qam Fix")) == 3


@pytest.mark.parametrize(
    ("failed", "passed", "recovers"),
    [
        ("pytest tests/test_app.py", "pytest -q /app/tests/test_app.py | tail", True),
        ("pytest tests/test_app.py", "pytest", True),
        ("pytest", "pytest tests/test_app.py", True),
        ("pytest", "pytest tests/test_other.py", False),
        ("pytest", "ruff check .", False),
        ("pytest", "pytest -x", True),
        ("pytest tests/unit", "pytest tests/unit tests/e2e", True),
        ("pytest tests/test_app.py", "pytest tests/", True),
        ("pytest tests/test_app.py::test_total", "pytest tests/test_app.py", True),
        ("pytest tests/test_app.py tests/test_other.py", "pytest tests/test_app.py", True),
        ("pytest tests/test_app.py tests/test_other.py", "pytest tests/test_other.py", False),
        ("pytest", "pytest tests/test_app.py -k other", False),
        ("ruff check . && pytest", "pytest", True),
        ("ruff check . && pytest", "ruff check .", False),
        ("pytest", "ruff check . && pytest", True),
        ("make test", "make", False),
    ],
)
def test_hooks_and_scans_agree_on_what_is_the_same_check(failed, passed, recovers):
    transcript = session().bash(failed, RED, 1).bash(passed, GREEN)
    assert bool(signals(transcript)) is recovers
    assert bool(analysed(transcript).checks[0].closed_at) is recovers


def test_a_failure_is_flaky_also_when_its_file_was_first_run_alone():
    transcript = session().bash("pytest", RED, 1).bash("pytest tests/test_app.py", GREEN)
    assert not analysed(transcript).checks[0].flaky
    assert analysed(transcript.bash("pytest", GREEN)).checks[0].flaky


def test_an_edit_after_which_the_test_still_failed_did_not_mend_it():
    transcript = session().bash("pytest", RED, 1).edit("guess.py")
    transcript.bash("pytest tests/test_app.py", RED, 1).edit("prices.py").bash("pytest", GREEN)
    assert [run.mended_in for run in analysed(transcript).checks[:2]] == [["prices.py"]] * 2


def test_passing_and_then_failing_is_no_recovery():
    assert not signals(session().bash("pytest", GREEN).bash("pytest", RED, 1))


def test_each_signal_counts_once_at_its_configured_weight():
    found = evidence(session().bash("git commit -qm A").bash("git commit -qm B"))
    assert work.weight_of(found, {**defaults(), "work.weights.commit": 4}) == 4


def test_old_scraps_do_not_add_up():
    def cause():
        return session().reply("The root cause was a race.")

    assert lesson_weight(cause().prompt("Commit.").bash("git commit -qm A")) == 3
    assert lesson_weight(cause().wait(86400).bash("git commit -qm A")) == 1
    assert lesson_weight(cause().prompt("A").prompt("B").prompt("C").bash("git commit -qm A")) == 1


@pytest.mark.parametrize(
    ("reply", "asks"),
    [
        ("Fixed.\n\n**Shall I push it?**", True),
        ("Want me to push? It is one commit.", True),
        ("Which do you prefer?\n\n1. Rebase\n2. Merge", True),
        ("プッシュしますか？", True),
        ("Why did it fail? The key was stale.\n\nFixed and committed.", False),
        ("It reads `/items?id=1`. Let me know if you need more.", False),
    ],
)
def test_a_question_to_the_person(reply, asks):
    assert replies.asks_question(reply) is asks


@pytest.mark.parametrize(
    ("command", "changed"),
    [
        ("sed -i 's/a/b/' src/app.py", ["/app/src/app.py"]),
        ("cat > 'my notes.md' <<'END'\na > b\nEND", ["/app/my notes.md"]),
        ("cd src && git mv a.py b.py", ["/app/src/a.py", "/app/src/b.py"]),
        ("sed -n 1p app.py", []),
        ("echo 'a > b' 2>/dev/null >/tmp/out", []),
    ],
)
def test_files_that_a_shell_command_changes(command, changed):
    (event,) = Reader().read(session().bash(command).records)
    assert files_changed(event) == changed


@pytest.mark.parametrize(
    ("sentence", "describes"),
    [
        ("the list is changed while we walk over it, which skips every second item.", True),
        ("this happens since the lock is let go before the write.", True),
        ("the test fails as expected, since the function is not implemented yet.", False),
        ("let me read the module first, so that i know what it does.", False),
    ],
)
def test_a_mechanism_counts_without_any_word_for_cause(sentence, describes):
    assert replies.describes_mechanism(sentence) == describes
