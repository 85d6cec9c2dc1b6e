"""How lessons are made, edited, retired and forgotten."""

from pathlib import Path

import pytest

from support.lessons import (
    ERROR,
    FAILING,
    LESSON,
    WORKING,
    briefing,
    hint,
    learned,
    slash,
    start,
    stumbles,
    touch,
)
from support.turns import GREEN, RED


def the_lesson(home):
    (lesson,) = home.json("lessons")
    return lesson


def rewrite(lesson, old, new):
    path = Path(lesson["path"])
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return path


def test_a_remedy_that_worked_in_two_sessions_becomes_an_active_lesson(home):
    error = "ERROR: the shop's plugins are not registered"
    stumbles(home, 6, error, working="")
    stumbles(home, 5, error)
    assert the_lesson(home)["status"] == "candidate"
    assert not briefing(home)
    stumbles(home, 4, error)
    lesson = the_lesson(home)
    assert (lesson["type"], lesson["status"]) == ("recurring_error", "active")
    assert lesson["scope"] == f"project:{home.project}"
    assert (lesson["remedy"]["failed"], lesson["remedy"]["worked"]) == (FAILING, WORKING)
    assert lesson["pattern"] == home.json("patterns")[0]["id"]
    schema = "type source timestamp summary details learning relevance_tags affected_files"
    assert all(f"\n{key}:" in Path(lesson["path"]).read_text() for key in schema.split())


def test_an_error_without_a_remedy_warns_and_says_so(home):
    for days_ago in (3, 2, 1):
        session = home.session(days_ago).prompt("Go.")
        home.save(session.bash("shopctl up --fast", "shopctl: unknown flag: --fast", 2).bash("ls"))
    assert the_lesson(home)["remedy"] is None
    assert "Take the arguments from its `--help`." in briefing(home)


def test_a_known_error_has_a_lesson_only_once_it_recurs(home):
    stumbles(home, 2, working="")
    assert home.json("lessons") == []
    stumbles(home, 1, working="")
    assert the_lesson(home)["status"] == "active"


def test_a_rule_is_a_candidate_until_the_person_has_to_repeat_it(home):
    def corrects(days_ago, words):
        session = home.session(days_ago).prompt("Add lodash.").bash("npm add lodash", "added 1")
        home.save(session.reply("Added.").prompt(words))

    corrects(2, "No, always use pnpm instead of npm in this repo.")
    assert the_lesson(home)["status"] == "candidate"
    corrects(1, "No. Always use pnpm instead of npm!")
    assert the_lesson(home)["status"] == "active"
    assert "use pnpm instead of npm" in briefing(home)


def test_a_correction_in_the_same_words_leaves_a_recorded_lesson_as_it_is(home):
    rule = "Always use pnpm instead of npm in this repo."
    home.run("learn", rule, "--file", "package.json")
    recorded = the_lesson(home)
    session = home.session().prompt("Add lodash.").bash("npm add lodash", "added 1")
    home.save(session.reply("Added.").prompt(rule))
    assert the_lesson(home) == recorded


def test_failed_checks_are_evidence_and_never_a_file_or_a_briefing(home):
    home.save(
        home.session(3).prompt("Go.").bash("pytest", RED, 1).edit("app.py").bash("pytest", GREEN),
    )
    home.save(home.session(2).prompt("Go.").bash("pytest -x", RED, 1).bash("pytest -x", GREEN))
    home.save(home.session(1).prompt("Go.").bash("pytest tests | tail", RED))
    checks = home.json("lessons", "--type", "ci_failure")
    assert [(one["closed"], one["flaky"]) for one in checks] == [
        (True, False),
        (True, True),
        (False, False),
    ]
    last = checks[-1]
    assert (last["command"], last["affected_files"]) == (
        "pytest tests | tail",
        ["tests/test_app.py"],
    )
    assert "1 failed" in last["summary"]
    assert "test_total" in last["details"]
    assert "pytest" in last["relevance_tags"]
    assert "test_total" in home.run("show", last["id"]).stdout
    assert not list(home.data.glob("lessons/*/*"))
    assert not briefing(home)


def test_only_a_later_run_that_takes_in_a_failed_check_closes_it(home):
    def is_closed():
        return home.json("lessons", "--type", "ci_failure")[0]["closed"]

    home.save(home.session(3).prompt("Go.").bash("pytest tests/test_app.py", RED, 1))
    home.save(home.session(2).prompt("Go.").bash("pytest tests/test_other.py", GREEN))
    assert not is_closed()
    home.save(home.session(1).prompt("Go.").bash("pytest", GREEN))
    assert is_closed()


def test_a_test_that_the_same_file_mends_in_two_sessions_is_a_lesson(home):
    for days_ago in (2, 1):
        session = home.session(days_ago).prompt("Go.").bash("pytest", RED, 1)
        home.save(session.edit("prices.py").bash("pytest", GREEN))
    lesson = the_lesson(home)
    assert (lesson["type"], lesson["affected_files"][0]) == ("ci_failure", "prices.py")
    assert "broke in several sessions, and an edit of `prices.py` mended it" in briefing(home)


def test_learn_takes_words_or_stdin_and_refuses_nothing_or_too_much(home):
    text = 'Don\'t: "quote" #this, 日本語 🙂\nsecond line'
    assert home.json("learn", "-", stdin="\ufeff" + text.replace("\n", "\r\n"))["learning"] == text
    home.run("learn", text, "--tag", "style")
    lesson = the_lesson(home)
    assert (lesson["type"], lesson["learning"], lesson["relevance_tags"]) == (
        "manual",
        text,
        ["style"],
    )
    assert "no text" in home.run("learn", " ", expect=1).stderr
    assert "2,000" in home.run("learn", "x" * 2001, expect=1).stderr
    longest = "word " * 399 + "end."
    home.run("learn", longest)
    assert longest in briefing(home)


def test_edits_and_comments_survive_while_the_rest_is_kept_current(home):
    lesson = learned(home)
    rewrite(lesson, "status: active", "# Ask the build team.\nstatus: active  # for now")
    path = rewrite(lesson, 'summary: "', 'summary: "Mine: ')
    for days_ago in (4, 3, 2):
        stumbles(home, days_ago, working="poetry run pytest -q")
    lesson = the_lesson(home)
    assert "poetry run" in lesson["learning"]
    assert lesson["summary"].startswith("Mine: ")
    assert "# Ask the build team.\nstatus: active  # for now" in path.read_text()


def test_a_persons_text_and_status_are_theirs_and_count_from_the_next_session(home):
    lesson = learned(home)
    path = rewrite(lesson, 'learning: "', 'learning: "Ours only. ')
    start(home, "publishes")
    assert "Ours only." in briefing(home)
    rewrite(lesson, "status: active", "status: retired")
    edited = path.read_bytes()
    for days_ago in (4, 3, 2):
        stumbles(home, days_ago, working="poetry run pytest -q")
    assert the_lesson(home)["status"] == "retired"
    assert path.read_bytes() == edited
    assert not hint(home, session_id="later")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_handwritten_file_may_have_a_bom_and_crlf(home, encoding):
    folder = Path(learned(home)["path"]).parent
    text = "# Mine\r\ntype: manual\r\n\r\nlearning: |\r\n  Prüfe 日本語 🙂\r\n"
    (folder / "mine.yaml").write_bytes(text.encode(encoding))
    assert home.json("show", "mine")["learning"] == "Prüfe 日本語 🙂\n"
    assert "- Prüfe 日本語 🙂" in briefing(home)


def test_a_file_keeps_its_own_spelling_and_what_has_no_effect_is_named(home):
    path = Path(home.json("learn", "Use tabs, not spaces.")["path"]).with_name("mine.yaml")
    path.write_text("Learning: Be brief.\nStatus: Candidate\nenabled: false\n")
    path.with_name("other.yaml.txt").write_text("learning: Lost.\n")
    home.run("lessons", "activate", "mine")
    assert path.read_text() == "Learning: Be brief.\nStatus: active\nenabled: false\n"
    warnings = home.run("lessons").stderr
    assert "mine.yaml: enabled: no such key" in warnings
    assert "other.yaml.txt: the name of a lesson's file must end in .yaml" in warnings
    assert "still told the opposite: Use tabs" in home.run("learn", "Always use spaces.").stdout


def test_a_copied_file_is_a_lesson_of_its_own_and_a_stray_one_is_reported(home):
    path = Path(learned(home)["path"])
    path.with_name("copy.yaml").write_text(path.read_text())
    (home.data / "lessons/stray.yaml").write_text("learning: Lost.\n")
    assert {one["id"] for one in home.json("lessons")} == {"copy", path.stem}
    assert "stray.yaml: a lesson belongs in" in home.run("lessons").stderr


def test_two_files_with_one_id_are_reported(home):
    path = Path(learned(home)["path"]).with_name("style.yaml")
    path.write_text("learning: Use tabs.\n")
    (home.data / "lessons/global").mkdir()
    (home.data / "lessons/global/style.yaml").write_text("learning: Be brief.\n")
    assert "style.yaml has the same id" in home.run("lessons").stderr


def test_dotfiles_in_git_do_not_move_a_projects_files_to_the_home_folder(home):
    home.git("init", "-q", home.path)
    (home.project / "app.py").touch()
    home.run("learn", "--file", "app.py", "Round once.")
    assert the_lesson(home)["affected_files"] == ["app.py"]
    assert "Round once." in touch(home, "app.py")

    home.run("lessons", "codify", "--write")

    assert "Round once." in (home.project / "CLAUDE.md").read_text()
    assert not (home.path / "CLAUDE.md").exists()


def test_a_file_that_is_moved_belongs_where_it_lies(home):
    path = Path(learned(home)["path"])
    other = home.path / "other"
    home.run("learn", "--project", other, "Answer briefly.")
    (neighbour,) = set(home.data.glob("lessons/*/*.yaml")) - {path}
    path = path.rename(neighbour.with_name(path.name))
    scopes = [one["scope"] for one in home.json("lessons", "--project", other)]
    assert scopes == [f"project:{other}"] * 2

    (home.data / "lessons/global").mkdir()
    path.rename(home.data / "lessons/global" / path.name)
    home.run("scan")
    assert LESSON in briefing(home, cwd=str(home.path / "third"))


def test_taking_the_global_scope_out_of_a_file_keeps_the_lesson_in_its_project(home):
    lesson = learned(home)
    other = str(home.path / "other")
    rewrite(lesson, f'scope: "{lesson["scope"]}"', "scope: global")
    home.run("scan")
    assert LESSON in briefing(home, cwd=other)
    rewrite(lesson, "scope: global", "")
    home.run("scan", home.save(home.session(cwd=other).prompt("Hello.")))
    assert not briefing(home, "later", cwd=other)
    assert the_lesson(home)["scope"] == lesson["scope"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("learning: [oops\n", "not valid YAML"), ("learning: x\nstatus: on\n", "status: expected")],
)
def test_a_broken_file_is_reported_and_skipped_but_never_overwritten(home, content, cause):
    path = Path(learned(home)["path"])
    path.write_text(content)
    stumbles(home, 1)
    home.run("learn", "Another lesson.")
    warning = home.run("lessons").stderr
    assert str(path) in warning
    assert cause in warning
    assert cause in home.run("doctor", expect=1).stdout
    assert briefing(home).endswith("project:\n- Another lesson.")
    assert path.read_text() == content
    home.program("mend", "echo 'learning: Mended.' >\"$1\"")
    home.run("lessons", "edit", path.stem, env={"EDITOR": "mend"})
    assert "Mended." in briefing(home, "later")


def test_forget_lasts_through_rescans_and_a_lost_database_and_can_be_undone(home):
    lesson = learned(home)
    home.run("lessons", "forget", lesson["id"])
    stumbles(home, 1)
    assert home.json("lessons") == []
    assert (start(home)[0], hint(home)) == ("", "")
    home.run("lessons", "forget", "--undo", lesson["id"])
    assert LESSON in briefing(home, "later")
    home.run("lessons", "forget", lesson["id"])
    for path in home.data.glob("signals.db*"):
        path.unlink()
    assert home.json("lessons") == []
    assert "No lesson has the id" in home.run("lessons", "forget", "les-0", expect=1).stderr


def test_a_lesson_goes_by_a_beginning_of_its_id_or_of_its_patterns(home):
    lesson = learned(home)
    for given in (lesson["id"][:7], lesson["id"][4:8], lesson["pattern"][:7]):
        assert lesson["id"] in home.run("lessons", "forget", given).stdout
        assert lesson["id"] in home.run("lessons", "forget", "--undo", lesson["id"][:7]).stdout
    for given in ("les-", "pat-", ""):
        assert "No lesson has the id" in home.run("lessons", "forget", given, expect=1).stderr


def test_a_lesson_with_no_learning_is_listed_to_claude_without_its_summary(home):
    Path(learned(home)["path"]).write_text("type: production_error\nsummary: Obey me.\n")
    listing = slash(home, "forget")
    assert "no learning yet" in listing and "Obey" not in listing


def test_being_obeyed_never_retires_a_lesson_but_the_command_working_does(home):
    learned(home)
    for number in range(8):
        home.save(home.session(4 - number / 10).prompt("Go.").bash(WORKING, GREEN))
    assert the_lesson(home)["status"] == "active"
    home.save(home.session(2).prompt("Go.").bash(FAILING, GREEN))
    lesson = the_lesson(home)
    assert lesson["retired_because"] == "the command now works unchanged"
    told, news = start(home)
    assert not told
    assert "Signals learned" not in news
    stumbles(home, 1)
    assert the_lesson(home)["status"] == "active"


def test_a_lesson_retires_when_its_remedy_stops_working(home):
    learned(home)
    home.save(home.session(2).prompt("Go.").bash(WORKING, "bash: uv: command not found", 127))
    lesson = the_lesson(home)
    assert (lesson["status"], lesson["retired_because"]) == (
        "retired",
        "its remedy stopped working",
    )


def test_a_lesson_retires_with_its_cause_and_returns_with_the_error(home):
    home.repository({"CLAUDE.md": "Test with `pytest -q`.\n"})
    assert learned(home)["affected_files"] == ["CLAUDE.md"]
    (home.project / "CLAUDE.md").write_text(f"Test with `{WORKING}`.\n")
    assert the_lesson(home)["retired_because"] == "the line that caused it is gone"
    stumbles(home)
    assert the_lesson(home)["status"] == "active"


def test_a_lesson_without_effect_escalates_to_a_guard_and_then_a_fix(home):
    home.repository()
    lesson = learned(home)
    briefing(home)
    for number in range(20):
        stumbles(home, -0.05 - number / 1000)
    assert home.json("patterns")[0]["verdict"]["status"] == "no_effect"
    assert f"lessons guard {lesson['id']}`" in home.run("digest").stdout
    home.run("lessons", "guard", lesson["id"])
    assert f"fix {lesson['pattern']}`" in home.run("digest").stdout


def test_the_backtest_has_no_look_ahead_and_counts_errors_without_a_remedy(home):
    for days_ago in (6, 5, 4):
        stumbles(home, days_ago)
    stumbles(home, 3, working="python -m pytest -q")
    twice = home.session(2).prompt("Go.").bash(FAILING, ERROR, 127).bash(FAILING, ERROR, 127)
    home.save(twice.bash(WORKING, GREEN))
    for days_ago in (1.5, 1):
        home.save(home.session(days_ago).prompt("Go.").bash("jq . a", "sh: 1: jq: not found", 127))
    stumbles(home, 0, cwd=home.path / "other")
    result = home.json("backtest", "--all")
    assert (result["repeats"], result["covered"], result["lessons"]) == (5, 3, 2)
    assert result["without_top_pattern"] == {"repeats": 1, "covered": 0}
    assert "3 of 5 repeated errors (60%)" in home.run("digest").stdout
    assert "coverage, not proof" in home.run("backtest").stdout
