"""One session, tick by tick, behind a terminal that can be made to misbehave."""

import time

import pytest

from claude_signals.base.errors import SignalsError
from claude_signals.base.settings.table import defaults
from claude_signals.detect.replies import LESSON_MARK
from claude_signals.recovery import activity, engine, responses, sessions, tasks
from claude_signals.recovery.alerts import Alerts
from claude_signals.recovery.follower import Follower
from claude_signals.recovery.ledger import HOOK, Ledger
from claude_signals.recovery.observer import Observer
from claude_signals.recovery.settings import Settings
from claude_signals.recovery.transports import Transport
from support.terminal import (
    OVERLOADED,
    PERMISSION_PROMPT,
    RULE,
    recoveries,
    screen,
    write_approval,
    write_session_file,
    write_tasks,
)

ASKING = "I need your approval to run the migration. Reply yes to proceed."
LIMIT_MENU = f"{RULE}\n ❯ 1. Upgrade your plan\n   2. Stop and wait for limit to reset\n"


class FakeTerminal(Transport):
    name = "fake"

    def __init__(self):
        self.typed = self.covered_by = ""
        self.conversation = ["● Earlier."]
        self.pasted, self.submitted = [], []
        self.while_typing = lambda: None

    def screen(self):
        return self.covered_by or screen(*self.conversation, typed=self.typed)

    def type(self, text, as_paste):
        self.pasted.append(as_paste)
        self.typed += text
        self.while_typing()

    def enter(self):
        self.submitted.append(self.typed)
        self.typed = ""


class Scene:
    def __init__(self, home, process, monkeypatch):
        self.home, self.process = home, process
        self.now = time.time()
        monkeypatch.setattr(time, "time", lambda: self.now)
        monkeypatch.setattr(engine, "_PAUSE_BEFORE_ENTER", 0)
        monkeypatch.setattr(engine, "_ECHO_SECONDS", 0.05)
        self.transcript = home.session().prompt("Start")
        self.terminal = FakeTerminal()
        self.settings = Settings.of({**defaults(), "notifications.desktop": False})
        alerts = Alerts()
        alerts.configure(self.settings)
        self.shared = engine.Shared(self.settings, alerts)
        observer = Observer(sessions.SessionFile(str(self.set_status("idle"))), self.terminal)
        self.follower = Follower(observer, str(home.project), self.shared)

    def set_status(self, status, **fields):
        pid, session_id = self.process.pid, self.transcript.session_id
        return write_session_file(self.home, pid, session_id, status, **fields)

    @property
    def next(self):
        """The transcript, to which the next record is added at the present time."""
        self.transcript.now = self.now - 2
        return self.transcript

    def run(self, seconds):
        self.home.save(self.transcript)
        for _ in range(seconds):
            self.now += 1
            self.follower.observe()
            self.follower.plan(tasks_are_anothers=False)
            self.follower.act()
        return self.terminal.submitted

    def log(self):
        return (self.home.data / "logs/monitor.log").read_text()

    def recorded(self):
        entries = recoveries(self.transcript.session_id)
        return [(entry["action"], entry["succeeded"]) for entry in entries]


@pytest.fixture
def scene(home, spawn, monkeypatch):
    return Scene(home, spawn("sleep", "600"), monkeypatch)


def test_an_error_is_resumed_after_the_delay_with_its_stall_recorded(scene):
    scene.next.api_error(OVERLOADED)
    assert scene.run(28) == []
    assert scene.run(3) == [responses.TEXTS["resume"]]
    scene.set_status("busy")
    scene.run(1)
    assert scene.recorded() == [("resume", True)]
    assert recoveries(scene.transcript.session_id)[0]["stalled_seconds"] == 30


def test_an_action_without_effect_is_retried_another_way_and_then_reported_once(scene):
    scene.next.api_error(OVERLOADED)
    assert [len(scene.run(seconds)) for seconds in (85, 10, 110, 10, 300)] == [1, 2, 2, 3, 3]
    assert scene.terminal.pasted == [True, False, True]
    assert scene.recorded() == [("resume", False)] * 3
    assert scene.log().count("ERROR Failed to resume") == 3
    assert scene.log().count("gave up after 3 attempts") == 1


def test_a_transport_that_fails_counts_as_an_attempt(scene):
    def fail():
        raise SignalsError("tmux failed: server exited.")

    scene.terminal.while_typing = fail
    scene.next.api_error(OVERLOADED)
    assert scene.run(40) == []
    assert scene.recorded() == [("resume", False)]
    assert scene.run(60) == [responses.TEXTS["resume"]]  # The text was there already.


@pytest.mark.parametrize(
    "surprise",
    [
        lambda scene: setattr(scene.terminal, "covered_by", PERMISSION_PROMPT),
        lambda scene: setattr(scene.terminal, "covered_by", "me@host:~$ "),
        lambda scene: setattr(scene.terminal, "typed", scene.terminal.typed + " and mine"),
        lambda scene: setattr(scene.terminal, "typed", ""),
        lambda scene: scene.set_status("waiting", waitingFor="permission prompt"),
        lambda scene: scene.set_status("busy"),
        lambda scene: scene.home.save(scene.next.prompt("I am back")),
        lambda scene: (scene.process.kill(), scene.process.wait()),
    ],
    ids=["prompt", "shell", "person", "lost", "waiting", "busy", "went on", "exited"],
)
def test_everything_is_checked_again_before_enter(scene, surprise):
    scene.terminal.while_typing = lambda: surprise(scene)
    scene.next.api_error(OVERLOADED)
    assert scene.run(40) == []
    assert "Enter was not pressed" in scene.log()


@pytest.mark.parametrize(
    "shown", [PERMISSION_PROMPT, LIMIT_MENU, "me@host:~$ ", screen(typed="half a th")]
)
def test_nothing_is_typed_unless_the_screen_has_an_empty_input_line(scene, shown):
    scene.terminal.covered_by = shown
    scene.next.api_error(OVERLOADED)
    scene.run(100)
    assert scene.terminal.pasted == []
    assert scene.log().count("needs you") == 1


def test_an_old_error_on_the_screen_or_in_a_reply_is_not_state(scene):
    scene.terminal.covered_by = screen(f"∷ {OVERLOADED}")
    scene.next.api_error(OVERLOADED).prompt("Again").reply(OVERLOADED)
    scene.run(100)
    assert (scene.follower.reading.state, scene.terminal.pasted) == ("idle", [])


def test_a_limit_is_waited_out_and_the_status_says_until_when(scene):
    scene.next.api_error("You've hit your limit · resets in 10 minutes", "rate_limit")
    assert scene.run(600) == []
    assert scene.follower.describe()["next_action"]["action_type"] == "resume"
    assert scene.run(31) == [responses.TEXTS["resume"]]


def test_a_background_agent_at_a_limit_is_resumed_through_its_parent_after_the_reset(scene):
    limit = ("You've hit your limit · resets in 5 minutes", "rate_limit")
    scene.next.reply("Started.").api_error(*limit).records[-1]["isSidechain"] = True
    assert scene.run(400) == []
    scene.next.prompt("<task-notification>failed</task-notification>")
    scene.next.api_error(*limit)
    assert scene.run(300) == []
    assert scene.run(31) == [responses.TEXTS["resume"]]


def test_a_waiting_hook_goes_first_and_a_lost_one_is_stood_in_for(scene):
    scene.next.api_error(OVERLOADED)
    with Ledger(scene.transcript.session_id).waiting_as_hook():
        assert scene.run(100) == []
    assert scene.run(1) == [responses.TEXTS["resume"]]


def test_an_error_that_the_hook_took_is_never_typed_at(scene):
    scene.next.api_error(OVERLOADED)
    error = scene.transcript.records[-1]["uuid"]
    assert Ledger(scene.transcript.session_id).claim("resume", error, HOOK, scene.now)
    assert scene.run(200) == []
    assert scene.log().count("It did not wake.") == 1


def test_a_low_context_is_compacted_only_for_the_sake_of_tasks(scene, home):
    notice = "Context low (6% remaining) · /compact to free up space"
    scene.terminal.conversation = ["● Done.", notice.rjust(98)]
    scene.next.reply("Done.")
    assert scene.run(100) == []
    write_tasks(home.project, " ")
    assert scene.run(31) == [responses.TEXTS["compact"]]


def test_a_billing_error_is_only_notified(scene):
    scene.next.api_error("Credit balance is too low", "billing_error")
    assert scene.run(100) == []
    assert scene.log().count("Add credit") == 1


def test_a_spend_limit_is_told_at_once_and_resumed_only_at_a_stated_reset(scene):
    limit = "You've hit your monthly spend limit"
    scene.next.api_error(limit, "rate_limit")
    assert scene.run(200) == []
    scene.next.prompt("Again").api_error(f"{limit} · your limit resets in 2 minutes", "rate_limit")
    assert scene.run(1) == []
    assert scene.log().count("Raise the spend limit") == 2
    assert scene.run(150) == [responses.TEXTS["resume"]]
    assert scene.log().count("Or wait: Signals resumes it at") == 1


def test_a_question_is_notified_after_the_input_timeout(scene):
    scene.set_status("waiting", waitingFor="input needed")
    scene.run(4)
    assert "needs you" not in scene.log()
    assert scene.run(60) == []
    assert scene.log().count("It asks you a question.") == 1


def test_a_slow_compaction_is_waited_for_and_a_failed_one_is_retried(scene):
    scene.next.api_error("Prompt is too long", "invalid_request")
    assert scene.run(11) == [responses.TEXTS["compact"]]
    scene.set_status("busy")
    scene.run(120)
    assert scene.recorded() == []
    scene.next.slash("compact", responses.TEXTS["compact"].removeprefix("/compact "))
    scene.set_status("idle")
    assert scene.run(10) == [responses.TEXTS["compact"]] * 2
    assert scene.recorded() == [("compact", False)]


def test_an_idle_session_is_nudged_again_only_after_progress(scene, home):
    def answer_the_nudge():
        scene.next.prompt(responses.TEXTS["input"]).bash("ls").reply("I had a look.")
        scene.set_status("idle")

    scene.next.reply("Done with that.")
    assert scene.run(100) == []
    write_tasks(home.project, "x  ")
    assert len(scene.run(32)) == 1
    answer_the_nudge()
    assert len(scene.run(300)) == 1
    assert scene.log().count("no progress") == 1
    write_tasks(home.project, "xx ")
    assert len(scene.run(32)) == 2


@pytest.mark.parametrize(
    ("ending", "boxes"),
    [
        (lambda transcript: transcript.reply("Shall I drop the table?"), " "),
        (lambda transcript: transcript.reply("Which one?\n\n1. Drop it\n2. Keep it"), " "),
        (lambda transcript: transcript.reply("Shall I drop it? That cannot be undone."), " "),
        (lambda transcript: transcript.prompt("[Request interrupted by user]"), " "),
        (lambda transcript: transcript.rejected("rm -rf build"), " "),
        (lambda transcript: transcript.reply("Done."), "x~"),
    ],
    ids=["asked", "options", "remark", "interrupted", "rejected", "blocked"],
)
def test_a_session_that_waits_for_its_person_is_not_nudged(scene, home, ending, boxes):
    write_tasks(home.project, boxes)
    ending(scene.next)
    assert scene.run(100) == []


def notified(scene, words):
    """Nothing was typed, and the person was told once."""
    scene.run(200)
    return scene.terminal.pasted == [] and scene.log().count(words) == 1


def after_a_background_task(transcript):
    return transcript.reply(ASKING).prompt("<task-notification>done</task-notification>")


def after_a_stop_hook(transcript):
    transcript.reply(ASKING).prompt("Stop hook feedback:\nUpdate the docs.")
    transcript.records[-1]["isMeta"] = True
    return transcript


@pytest.mark.parametrize(
    "ending",
    [
        lambda transcript: transcript.reply(ASKING),
        lambda transcript: transcript.reply(ASKING).slash("cost", ""),
        lambda transcript: after_a_background_task(transcript).bash("ls").reply("Tests pass."),
        lambda transcript: after_a_background_task(transcript).api_error(OVERLOADED),
        lambda transcript: after_a_background_task(transcript).api_error("Prompt is too long", ""),
        lambda transcript: after_a_stop_hook(transcript).bash("ls").reply("Updated the docs."),
    ],
    ids=["last", "command", "later turn", "error", "full context", "hook"],
)
def test_a_request_holds_every_prompt_until_the_person_answers(scene, home, ending):
    write_tasks(home.project, "x ")
    ending(scene.next)
    assert notified(scene, "Reply yes to proceed")

    scene.next.prompt("yes").reply("I will look first.").bash("ls").reply("Done.")
    assert scene.run(40) == [responses.TEXTS["input"]]


def test_a_question_on_the_way_to_a_tool_call_holds_nothing(scene):
    said, call, _ = scene.next.reply("Why does it fail?").bash("ls").records[-3:]
    call["message"]["id"] = said["message"]["id"]
    scene.next.api_error(OVERLOADED)
    assert scene.run(40) == [responses.TEXTS["resume"]]


def test_a_reply_that_is_not_understood_is_left_to_the_person(scene, home):
    write_tasks(home.project, "x ")
    scene.next.reply("Für die Migration brauche ich deine Freigabe.")
    assert notified(scene, "may be waiting for you")


def test_the_answer_to_a_stop_hook_does_not_hold_a_nudge(scene, home):
    write_tasks(home.project, "x ")
    scene.next.reply("Task 1 is done.").reply(f"{LESSON_MARK} If you need the tests, use uv.")
    assert scene.run(40) == [responses.TEXTS["input"]]


@pytest.mark.parametrize(
    "shown",
    [
        [f"● {ASKING}", "✻ Baked for 2s"],
        ["  rows of it.", f"  {ASKING}"],
        [f"● {ASKING}", "❯ /cost", "  ⎿  Total cost: $0.10"],
        [f"● {ASKING}", f"∷ {OVERLOADED}"],
        [f"● {ASKING}", "Context low (6% remaining) · /compact to free up space".rjust(98)],
    ],
    ids=["last", "scrolled", "command", "error", "low context"],
)
def test_a_request_that_only_the_screen_shows_holds_too(scene, home, monkeypatch, shown):
    monkeypatch.setattr(sessions.SessionFile, "find_transcript", lambda _: "")
    write_tasks(home.project, "x ")
    scene.terminal.conversation = shown
    assert notified(scene, "Reply yes to proceed")

    scene.terminal.conversation = [*shown[:1], "❯ yes", "● Bash(ls)", "  ⎿  a?", "● Done."]
    assert scene.run(65)[:1] == [responses.TEXTS["input"]]


@pytest.mark.parametrize(
    "ending",
    [
        lambda transcript: transcript.reply("Wrote the task list."),
        lambda transcript: transcript.api_error(OVERLOADED),
        lambda transcript: transcript.api_error("Prompt is too long", "invalid_request"),
    ],
    ids=["idle", "error", "full context"],
)
def test_a_pending_approval_holds_every_prompt_until_it_is_given(scene, home, ending):
    write_tasks(home.project, "  ")
    request = write_approval(home.project, "pending")
    ending(scene.next)
    assert notified(scene, request.name)

    request.write_text(request.read_text().replace("pending", "approved"))
    assert len(scene.run(32)) == 1


@pytest.mark.parametrize("status", ["rejected", "needs-revision"])
def test_a_refused_document_holds_a_nudge_until_a_later_one_is_approved(scene, home, status):
    write_tasks(home.project, "  ")
    write_approval(home.project, "approved", day=1)
    request = write_approval(home.project, status, day=2)
    write_approval(home.project, "approved", day=3, document="design.md")
    scene.next.reply("Done.")
    assert notified(scene, request.name)

    write_approval(home.project, "approved", day=4)
    assert len(scene.run(32)) == 1


def test_an_unreadable_request_is_pending_and_another_specs_can_be_left_out(home):
    write_tasks(home.project, " ")
    request = write_approval(home.project, "approved", spec="[other]")
    request.write_text('{"status": "appr')
    assert tasks.read(str(home.project)).approvals.pending == str(request)
    assert tasks.read(str(home.project), "[other]").approvals.pending == str(request)
    assert not tasks.read(str(home.project), "shop").approvals.pending


def test_a_project_can_opt_out(scene, home):
    (home.project / ".claude").mkdir()
    (home.project / ".claude/signals.no-recovery").touch()
    scene.next.api_error(OVERLOADED)
    assert scene.run(100) == []


def test_a_dry_run_only_reports(scene):
    scene.shared.dry_run = True
    scene.next.api_error(OVERLOADED)
    scene.run(100)
    assert scene.log().count("Dry run: would resume") == 1
    assert (scene.terminal.pasted, scene.recorded()) == ([], [])


def test_the_status_says_what_will_be_typed_how_and_how_often_it_was_tried(scene):
    scene.next.api_error(OVERLOADED)
    scene.run(1)
    first = scene.follower.describe()["next_action"]
    scene.run(50)
    second = scene.follower.describe()["next_action"]

    assert (first["command"], first["timeout"]) == (responses.TEXTS["resume"], 5)
    reason = f"It stopped at “{OVERLOADED}”"
    assert first["parameters"] == {"reason": reason, "method": "paste", "max_retries": 3}
    assert (first["retry_count"], second["retry_count"]) == (0, 1)
    assert second["parameters"]["method"] == "keys"

    scene.next.prompt("Go on").api_error("Prompt is too long", "invalid_request")
    scene.run(1)
    third = scene.follower.describe()["next_action"]
    assert (third["command"][:8], third["timeout"], third["retry_count"]) == ("/compact", 30, 0)


def test_the_context_is_the_last_few_things_said_and_done_but_no_output(scene):
    token = "ghp_" + "a1B2" * 9
    scene.next.reply("Too old.").prompt("Deploy it").reply("On it.")
    scene.next.bash(f"deploy --token {token}", "its output").bash("ls").api_error(OVERLOADED)
    scene.run(1)

    error, listing, deploy, *said = scene.follower.describe()["context_lines"]

    assert (error, listing) == (f"“{OVERLOADED}”", "Bash: “ls”")
    assert deploy.startswith("Bash: “deploy --token") and token not in deploy
    assert said == ["Claude: “On it.”", "You: “Deploy it”"]
    scene.shared.can_mask = False
    assert scene.follower.describe()["context_lines"] == []


def test_without_a_transcript_the_context_comes_from_the_screen(scene, monkeypatch):
    monkeypatch.setattr(sessions.SessionFile, "find_transcript", lambda _: "")
    scene.terminal.conversation = ["❯ Go", "● Bash(ls)", "  ⎿  its output", f"∷ {OVERLOADED}"]
    scene.run(1)
    lines = scene.follower.describe()["context_lines"]
    assert lines == [f"“{OVERLOADED}”", "“● Bash(ls)”", "“❯ Go”"]


def test_a_session_with_a_background_shell_is_at_rest(scene):
    scene.set_status("shell")
    scene.next.api_error(OVERLOADED)
    assert scene.run(31) == [responses.TEXTS["resume"]]


def test_what_follows_an_attempt_is_read_once_and_a_half_written_line_is_not_lost(
    scene, home, monkeypatch
):
    path = home.save(scene.next.api_error(OVERLOADED))
    ledger = Ledger(scene.transcript.session_id, str(path))
    ledger.claim("resume", "", HOOK, scene.now)
    starts, since = [], activity.since
    monkeypatch.setattr(activity, "since", lambda *given: starts.append(given[1]) or since(*given))
    sizes = []
    for _ in range(3):
        sizes.append(path.stat().st_size)
        home.save(scene.next.bash("make"))
        assert (ledger.tally().attempts, ledger.tally().unattended) == ({}, 1)
    assert starts == sizes

    whole = home.save(scene.next.prompt("I am back")).read_bytes()
    path.write_bytes(whole[:-20])
    assert ledger.tally().unattended == 1
    path.write_bytes(whole)
    assert ledger.tally().unattended == 0
