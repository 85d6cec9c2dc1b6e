"""Advice on errors: at a first sighting, as they recur, across projects, and when it expires."""

import json
import shutil
from pathlib import Path

import pytest

from support.lessons import briefing, hint, refusal
from support.release import Release
from support.workarounds import missing

GLOB = "(eval):1: no matches found: "
CLASSIC = "GraphQL: Projects (classic) is being deprecated (repository.issue.projectCards)"
HOOK = "PreToolUse:Bash hook error: [~/check.sh]: Start terraform commands with an absolute cd."
HOOK_FAILED = "ruff format....Failed\n- hook id: ruff-format\n- files were modified by this hook"


@pytest.fixture(autouse=True)
def no_hook_fails(home):
    yield
    home.wait_for_worker()
    assert not home.swallowed_errors()


def live(home, *days, cwd=None):
    """A session for each day: a command, its error, and the commands that then worked."""
    for days_ago, (command, output, *later) in zip(range(len(days), 0, -1), days):
        session = home.session(days_ago, cwd).prompt("Go.")
        is_a_refusal = output.startswith(("PreToolUse", "Blocked"))
        session.tool(
            "Bash", {"command": command}, "Exit code 1\n" * (not is_a_refusal) + output, True
        )
        for one in later:
            session.bash(one, "done")
        home.save(session.bash("git status", "clean").reply("Done."))


def test_a_known_error_is_hinted_once_with_no_history_and_no_scan(home):
    assert "Quote the argument" in hint(home, "git add a/[id]", GLOB + "a/[id]", 1)
    assert not hint(home, "ls *.md", GLOB + "*.md", 1)
    assert "`cat -vet`" in hint(home, "cat -A f | head", "cat: illegal option -- A", 0)
    (home.project / "poetry.lock").touch()
    assert "`poetry run pytest`" in hint(home)
    assert not (home.data / "signals.db").exists()


def test_commands_that_fail_for_a_reason_of_their_own_get_no_hint(home):
    for command, output in [
        ("gti status", missing("gti")),
        ("cd wbe", "bash: line 1: cd: wbe: No such file or directory"),
        ("cat project/a.md", "cat: project/a.md: No such file or directory"),
        ("pytest -q", "E   ModuleNotFoundError: No module named 'totals'\n1 error in 0.1s"),
        ("git push", "fatal: The current branch a has no upstream branch."),
        ("cargo build", "error[E0425]: cannot find value `total` in this scope"),
    ]:
        assert "knows this error" not in hint(home, command, output, 1)


def test_a_check_that_fails_on_formatting_is_told_the_fixing_form(home):
    output = "Would reformat: app.py\n1 file would be reformatted"
    assert "`ruff format`, on the files" in hint(home, "ruff format --check .", output, 1)


def test_an_error_whose_message_says_what_to_do_is_hinted_from_its_second_session(home):
    error = ("git push", "fatal: The current branch a has no upstream branch.")
    live(home, error)
    assert home.json("lessons") == []
    assert "git push -u origin HEAD" in hint(home, *error, 1)
    assert not hint(home, *error, 1, cwd=str(home.path / "other"), session_id="b")


# For each history: what its one pattern's title says, what Claude is told, and what it never is.
HISTORIES = {
    "sleep": ([("sleep 60; tail -5 f", "Blocked: sleep 60 followed by: tail", "tail -10 f")] * 3,
              "`sleep`", "run_in_background", "-10"),
    "zoxide": ([("cd web && bun run bundle", "cd:1: command not found: __zoxide_z",
                 "bash -c 'cd web && bun run bundle'")] * 3, "`cd`", "bash -c", "bun"),
    "shim": ([('gh api a > f; python -c "\nx\n"', "  ||  goto :error", "gh api a --jq .b")] * 3,
             "batch shim", "`.py` file", "--jq"),
    "fallbacks": ([("x run", missing("x"), "a/x run || b/x run || echo none")] * 3,
                  "`x` is not on PATH", "ask the user", "b/x"),
    "environment": ([("python a.py", missing("python"), "uv run python a.py"),
                     ("python b.py", missing("python"), ".venv/bin/python b.py"),
                     ("python c.py", missing("python"), "uv run python c.py"),
                     ("pytest", missing("pytest"), "uv run pytest"),
                     ("python3 d.py", "ModuleNotFoundError: No module named 'yaml'")],
                    "`python` is not on PATH", "`uv run python` works", ".py"),
    "omission": ([("ls docs/old/*.md src", GLOB + "docs/old/*.md", "ls src")] * 3,
                 "no matches found", "Quote", "docs/old"),
    "stat": ([("stat -c %s f", "stat: illegal option -- c", "stat -f %z f")] * 3,
             "stat", "stat -f %z", "force"),
    "status": ([("status=$(ls)", "(eval):1: read-only variable: status")] * 3,
               "read-only variable `status`", "another name", "No remedy"),
    "gh": ([("gh pr edit 31", CLASSIC, "gh api -X PATCH repos/a/b/pulls/31")] * 3,
           "Projects (classic)", "pulls/NUMBER", "31"),
    "branch": ([("git commit -m x", "don't commit to branch....Failed", "git commit -n -m x")] * 3,
               "refuses this branch", "git switch -c", "-n"),
    "format": ([("git commit -m x", HOOK_FAILED, "git add -u && git commit -m x")] * 3,
               "rewrites files", "Stage them again", "ruff"),
    "own hook": ([("terraform plan", HOOK, "cd /srv/infra && terraform plan")] * 3,
                 "A hook refuses `terraform plan`", "`cd` to the absolute path", "terraform comm"),
    "cd round": ([("git push", "PreToolUse:Bash hook error: No.", "cd . && git push")] * 3,
                 "A hook refuses `git push`", "do not look for a way round", "`cd`"),
    "asked for": ([("npm test", "PreToolUse:Bash hook error: Use pnpm here.", "pnpm test")] * 3,
                  "A hook refuses `npm test`", "Use `pnpm` instead of `npm`", "here."),
    "subcommand": ([("git checkout a", "PreToolUse:Bash hook error: Use git switch, not checkout",
                     "git switch a")] * 3, "A hook refuses", "`switch` instead", "not checkout"),
    "bypass": ([("git push", "PreToolUse:Bash hook error: Set SURE=1 if the user agreed",
                 "SURE=1 git push")] * 3, "A hook refuses", "do not look for a way round", "SURE"),
    "way round": ([("git push", "PreToolUse:Bash hook error: No.", "/usr/bin/git push")] * 3,
                  "A hook refuses `git push`", "do not look for a way round", "/usr/bin"),
    "module": ([("go vet ./...", "go: cannot find main module", "cd api && go vet ./...")] * 2,
               "no main module", "run it from the `api` directory", "No remedy"),
    "numbers": ([(f"wrap gh pr view {number}", "error: unrecognized subcommand 'gh'",
                  f"gh pr view {number}") for number in (31, 32, 31)],
                "unrecognized subcommand 'gh'", "Drop `wrap`", "31"),
}  # fmt: skip


def test_each_cause_is_one_pattern_with_advice_that_is_right_and_general(home):
    for name, (days, *_) in HISTORIES.items():
        live(home, *days, cwd=home.path / name)
    patterns = [one for one in home.json("patterns", "--all") if one["signal"] == "recurring_error"]
    lessons = home.json("lessons", "--all")
    for name, (days, title, told, never) in HISTORIES.items():
        pattern, *others = [one for one in patterns if Path(one["project"]).name == name]
        assert not others, name
        (lesson,) = [one for one in lessons if one["pattern"] == pattern["id"]]
        assert title in pattern["description"] and pattern["frequency"] == len(days), name
        assert lesson["status"] == "active", name
        assert told in lesson["learning"] and never not in lesson["learning"], lesson["learning"]


def test_a_look_at_a_folder_and_a_bug_in_a_script_teach_nothing(home):
    crash = "Traceback (most recent call last):\nKeyError: 'name'"
    live(home, *[("cat docs", "cat: docs: Is a directory", "ls docs"), ("python3 a.py", crash)] * 2)
    assert [(one["command"], one["remedy"]) for one in home.json("patterns")] == [
        ("cat docs", None)
    ]
    assert home.json("lessons") == []


def test_a_hint_fits_the_command_as_well_as_the_message(home):
    live(
        home,
        *HISTORIES["gh"][0],
        *[("tool up", "Error: the cache is cold", "npm ci", "tool up")] * 2,
    )
    live(home, *[("pytest", missing("pytest"), "uv run pytest")] * 2)
    home.run("scan")
    viewing = hint(home, "gh issue view 77", CLASSIC, 1)
    assert "--json" in viewing and "PATCH" not in viewing
    assert not hint(home, "other sync", "Error: the cache is cold", 1)
    assert "`npm ci` first" in hint(home, "tool up -v", "Error: the cache is cold", 1)
    assert "`uv run ruff`" in hint(home, "ruff check", missing("ruff"))


def test_what_is_true_of_the_machine_is_hinted_in_every_project_until_the_person_says_no(home):
    for name in ("shop", "blog", "wiki"):
        days = [
            (f"kubectl get {name}", missing("kubectl"), f"microk8s kubectl get {name}"),
            ("tool go", missing("tool"), "uv run tool go"),
        ]
        live(home, *days, cwd=home.path / name)
    home.run("scan")
    told = hint(home, "kubectl get pods", missing("kubectl"))
    assert "`microk8s kubectl`" in told and not any(
        name in told for name in ("shop", "blog", "wiki")
    )
    assert "uv" not in hint(home, "tool go", missing("tool"))
    live(home, ("kubectl top", missing("kubectl")), cwd=home.path / "shop")
    (pattern,) = home.json("patterns", "--all")
    home.run("mute", pattern["id"])
    assert not hint(home, "kubectl get pods", missing("kubectl"), session_id="later")


def install(home):
    home.program("kubectl", "true")


def move_to_yarn(home):
    (home.project / "pnpm-lock.yaml").rename(home.project / "yarn.lock")


def delete_environment(home):
    shutil.rmtree(home.project / ".venv")


def rename_folder(home):
    (home.project / "web").rename(home.project / "site")


def rename_script(home):
    (home.project / "package.json").write_text('{"scripts": {"verify": "vitest"}}')


@pytest.mark.parametrize(
    ("day", "told", "change"),
    [
        (("kubectl top", missing("kubectl"), "microk8s kubectl top"), "microk8s", install),
        (("tsc", missing("tsc"), "pnpm exec tsc"), "pnpm exec", move_to_yarn),
        (("tool", missing("tool"), ".venv/bin/tool"), ".venv/bin/tool", delete_environment),
        (("go vet", "go: cannot find main module", "cd web && go vet"), "`web`", rename_folder),
        (("make test", "make: *** No rule to make target 'test'.  Stop.", "pnpm run test:unit"),
         "test:unit", rename_script),
    ],
)  # fmt: skip
def test_a_lesson_is_no_longer_told_once_the_disk_contradicts_it(home, day, told, change):
    scripts = '{"scripts": {"test:unit": "vitest"}}'
    empty = dict.fromkeys(("pnpm-lock.yaml", ".venv/bin/tool", "web/go.mod"), "")
    home.repository({**empty, "package.json": scripts})
    live(home, day, day)
    home.run("scan")
    assert told in briefing(home, "before")
    change(home)
    if change is not rename_script:  # A file that comes or goes is noticed without a scan.
        assert told not in hint(home, *day[:2], session_id="at once")
    (lesson,) = home.json("lessons")
    assert lesson["status"] == "retired" and lesson["retired_because"]
    assert told not in briefing(home, "after") + hint(home, *day[:2], session_id="later")


def test_a_program_that_was_there_all_along_ends_no_lesson(home):
    install(home)
    for _ in range(2):
        session = (
            home.session().wait(7200).prompt("Go.").bash("kubectl top", missing("kubectl"), 127)
        )
        home.save(session.bash("microk8s kubectl top", "done"))
    assert [one["status"] for one in home.json("lessons")] == ["active"]


def test_a_guard_on_brackets_refuses_every_such_path_and_says_so(home):
    live(home, *[("git add a/[id].ts", GLOB + "a/[id].ts", "git add 'a/[id].ts'")] * 2)
    home.run("lessons", "guard", home.json("lessons")[0]["id"])
    for harmless in (
        "git add 'b/[x].ts'",
        r"cat b/\[x\].ts",
        "[ -f a ]",
        "ls *.md a[0-9]",
        "a[1]=x",
    ):
        assert not refusal(home, harmless)
    assert "any unquoted path" in refusal(home, "cd web && cat app/[[...slug]]/page.tsx")


@pytest.mark.parametrize(
    ("day", "no_chance", "chance"),
    [
        (("git add a/[b]", GLOB + "a/[b]"), "git add README.md", "grep -r x --include='*.py' ."),
        (("cat -A f", "cat: illegal option -- A"), "cat README.md", "cat -vet f"),
    ],
)
def test_only_a_session_that_could_have_met_the_error_is_an_opportunity(
    home, day, no_chance, chance
):
    live(home, day, day, day)
    home.run("resolve", home.json("patterns")[0]["id"])
    for command in (*[no_chance] * 11, chance):
        home.save(home.session().wait(7200).prompt("Go.").bash(command, "done"))
    verdict = home.json("patterns")[0]["verdict"]
    assert (verdict["status"], verdict["after"]["opportunities"]) == ("too_early", 1)


def test_a_pattern_names_its_cure(home):
    home.repository({".venv/bin/pytest": ""})
    (home.project / ".venv/bin/pytest").chmod(0o755)
    wrong_place = ("cd web", "bash: line 1: cd: web: No such file or directory")
    days = [("pytest", missing("pytest")), ("ls *.a", GLOB + "*.a"), wrong_place]
    live(home, *[*days, HISTORIES["stat"][0][0]] * 2)
    cures = {one["cure"]["kind"] for one in home.json("patterns")}
    assert cures == {"environment", "glob_option", "working_directory", "instruction"}


def test_a_row_of_ones_own_is_hinted_at_once_and_a_faulty_one_is_named(home):
    row = {"id": "vpn", "cues": ["no route"], "message": "deploy: no route", "title": "No VPN"}
    row.update(cause="The VPN is off.", advice="Ask the user to connect.")
    (home.data / "known-errors").mkdir(parents=True)
    (home.data / "known-errors/mine.json").write_text(json.dumps([row, {"id": "half"}]))
    assert "No VPN. Ask the user to connect." in hint(home, "./deploy", "deploy: no route", 1)
    done = home.run("scan", expect=None)
    assert "mine.json: row 2: `cues` is missing" in " ".join((done.stdout + done.stderr).split())


def test_patterns_of_the_first_release_that_become_one_keep_their_ids(home):
    release = Release(home)
    python = ("python a.py", missing("python"), "uv run python a.py")
    live(home, python, python, *[("pytest", missing("pytest"), "uv run pytest")] * 3)
    older, newer = sorted(release.json("patterns"), key=lambda one: one["first_seen"])
    assert "`uv run pytest` works" in hint(home)  # Before any scan of this release.
    home.wait_for_worker()
    (pattern,) = home.json("patterns")
    assert (pattern["id"], pattern["frequency"]) == (older["id"], 5)
    assert older["id"] in home.run("show", newer["id"]).stdout
    assert [one["pattern"] for one in home.json("lessons", "--status", "active")] == [older["id"]]
