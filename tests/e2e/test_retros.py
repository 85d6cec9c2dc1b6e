import os
import time
from pathlib import Path

import pytest

from claude_signals.base import yamlfiles
from claude_signals.lessons.runs import retro_files
from claude_signals.lessons.runs.gates import gates_of
from claude_signals.store.store import open_store
from support.analysis import analysed, transcript
from support.turns import GREEN, RED, Live


def feature(home, tokens=1000, **fields):
    """A clean run: 200 tokens of calls, and the rest in its plan."""
    session = home.session(**fields).slash("feature").reply("Plan.", tokens - 200)
    return session.edit("app.py").bash("pytest", GREEN)


def flaky(home):
    return feature(home).bash("pytest", RED, 1).bash("pytest", GREEN)


def codified(home):
    home.run("scan")
    with open_store() as store:
        return [one.data["text"] for one in store.decisions("lesson")]


def test_a_scan_writes_a_retro_with_tokens_by_phase_and_subagent(home):
    main = home.session().slash("feature").reply("Plan.", 1000).edit("a.py").reply("More.", 500)
    agent = home.session(session_id=main.session_id, isSidechain=True, agentId="a1")
    agent.now = main.now
    agent.reply("Found.", 3000)
    home.save(agent, main.wait(60).edit("b.py").bash("pytest", GREEN).reply("Done.", 40))
    home.run("scan")
    (path,) = home.data.glob("retros/*/*.yaml")
    retro = yamlfiles.load(str(path))
    assert retro["protocol"] == "feature"
    assert retro["tokens_per_phase"] == {"plan": 1000, "implement": 3700, "review": 140}
    assert (retro["tokens_used"], retro["tokens_per_agent"]) == (4840, {"a1": 3000})
    assert (retro["agent_count"], retro["wall_clock_seconds"]) == (1, 78)
    assert retro["checks"] == {"passed": 1, "failed": 0, "flaky": 0}
    assert retro["recommendations"] == []
    assert home.json("retro") == [{**retro, "path": str(path)}]
    assert "plan 1,000, implement 3,700, review 140" in home.run("retro").stdout


def test_runs_are_commands_skills_and_the_rest(home):
    session = home.session().slash("model").prompt("Tidy up.").edit("a.py")
    session.slash("feature").reply("Which one?").prompt("The first.").edit("b.py")
    session.tool("Skill", {"skill": "nested"}).prompt("Ship it.")
    session.tool("Skill", {"skill": "ship"}).bash("git commit -qam A").prompt("More.").edit("c.py")
    home.save(session, home.session().prompt("Hello.").bash("ls").reply("Hello."))
    calls = {retro["protocol"]: retro["tool_calls"] for retro in home.json("retro")}
    assert calls == {"session": 2, "feature": 2, "ship": 2}


def test_each_recommendation_cites_records_of_its_own_run(home):
    session = flaky(home)
    failure = session.records[-3]["uuid"]
    session.slash("patch")
    for _ in range(3):
        session.edit("a.py").bash("pytest tests/test_a.py", RED, 1)
    home.save(session)
    patch, first = home.json("retro")
    assert first["checks"] == {"passed": 2, "failed": 1, "flaky": 1}
    assert [(one["uuids"], "flaky" in one["text"]) for one in first["recommendations"]] == [
        ([failure], True)
    ]
    assert patch["recommendations"][0]["evidence"] == "It failed 3 times."
    assert home.json("retro", first["id"]) == [first]
    assert "No run has the id" in home.run("retro", "nope", expect=1).stderr


def test_a_remedy_is_recommended_unless_it_overrides_a_safeguard(home):
    for days_ago in (2, 1):
        session = home.session(days_ago).prompt("Set it up.")
        session.bash("pip install six", "error: externally-managed-environment", 1)
        session.bash("pip install --break-system-packages six", "Installed.")
        session.bash("python a.py", "bash: python: command not found", 127)
        home.save(session.bash("python3 a.py", "ok"))
    assert all(pattern["remedy"] for pattern in home.json("patterns"))
    advice = " ".join(one["text"] for one in home.json("retro")[0]["recommendations"])
    assert "`python3 a.py`" in advice
    assert "--break-system-packages six" not in advice
    home.run("mute", next(one["id"] for one in home.json("patterns") if "a.py" in one["command"]))
    assert "a.py" not in str(home.json("retro")[0]["recommendations"])


def test_a_recommendation_that_recurs_becomes_one_lesson(home):
    home.save(flaky(home))
    assert codified(home) == []
    home.save(flaky(home))
    assert [text[:17] for text in codified(home)] == ["`pytest` is flaky"]
    home.save(flaky(home))
    assert len(codified(home)) == 1


def test_the_switches(home):
    home.configure("visibility: {cost_tracking: false, auto_retro: false}")
    home.save(flaky(home), flaky(home))
    assert home.json("retro") == codified(home) == list(home.data.glob("retros/*/*")) == []
    home.configure("visibility: {cost_tracking: false}\nmemory: {auto_codify: false}")
    assert codified(home) == []
    assert "tokens_per_phase" not in {
        **home.json("retro")[0],
        **home.json("velocity")["executions"][0],
    }


def test_a_retro_follows_its_run_until_the_person_edits_it(home):
    session = feature(home)
    home.save(session)
    path = Path(home.json("retro")[0]["path"])
    home.save(session.reply("More.", 500))
    home.run("scan")
    assert "tokens_used: 1500" in path.read_text()
    path.write_text(path.read_text() + "# Mine.\n")
    home.save(session.reply("More.", 500))
    home.run("retro")
    assert path.read_text().endswith("# Mine.\n")


def test_the_p75_replaces_the_configured_budget_after_five_runs(home):
    home.configure("velocity: {budgets: {feature: 77000}}")
    home.save(*(feature(home, tokens) for tokens in (1000, 2000, 3000, 9000)))
    home.save(feature(home, 500_000, version="2.1.50"))
    before = home.json("velocity")
    assert (before["calibrated_budgets"], before["budgets"]) == ({}, {"feature": 77000})
    assert before["runs_left_out"] == 1
    home.save(feature(home, 4000))
    assert "4,000 (p75)" in home.run("velocity").stdout
    (path,) = home.data.glob("velocity/*/velocity.yaml")
    written = yamlfiles.load(str(path))
    assert written["calibrated_budgets"] == written["budgets"] == {"feature": 4000}
    assert written["rolling_averages"] == {"feature": 3800}
    assert len(written["executions"]) == 5


def test_totals_survive_a_fork_and_the_loss_of_transcripts(home):
    session = feature(home)
    original = home.save(session)
    fork = original.with_name("fork.jsonl")
    fork.write_text(original.read_text().replace(session.session_id, "fork"))
    figures = home.json("velocity")
    assert figures["runs"] == {"feature": 1}
    original.unlink()
    fork.unlink()
    assert home.json("velocity") == figures


def test_a_run_past_its_budget_gets_one_notice_for_the_person_only(home):
    home.save(*(feature(home, 1000) for _ in range(5)))
    home.run("scan")
    live = Live(home).slash("feature").reply("Plan.", 900)
    assert not live.stop("budget")
    assert live.reply("More.", 600).stop("budget") == {
        "systemMessage": "Signals: this /feature run has used 1,500 tokens, past its budget of "
        "1,000 (three quarters of its recent runs took no more)."
    }
    assert not live.reply("More.", 5000).stop("budget")
    assert not live.slash("other").reply("Plan.", 5000).stop("budget")
    assert live.slash("feature").reply("Plan.", 5000).stop("budget")
    assert not Live(home, version="2.1.50").slash("feature").reply("Plan.", 5000).stop("budget")


def test_an_empty_history_is_said_plainly(home):
    assert "No Claude Code history" in home.run("retro").stdout
    assert "No runs were counted" in home.run("velocity").stdout


def test_a_build_that_another_check_stood_in_for_is_no_lesson(home):
    def left_failing(*calls):
        for _ in range(3):
            session = home.session().slash("feature").reply("Plan.").edit("a.go")
            for call in calls:
                session.bash(*call)
            home.save(session)
        return codified(home)

    build = ("go build -tags=e2e ./e2e", "e2e/a.go:3:2: undefined: setUp", 1)
    vet = ("go vet -tags=e2e ./e2e",)
    assert left_failing(build, vet) == []
    assert [retro["recommendations"] for retro in home.json("retro")] == [[]] * 3
    assert left_failing(vet, build) == []
    (lesson,) = left_failing(vet, ("pytest", RED, 1))
    assert lesson.startswith("`pytest` has been left failing")


def test_a_retro_leads_with_what_to_do_differently_or_says_that_there_is_nothing(home):
    session = feature(home).prompt("No, that is wrong.").rejected("ls", "not that").edit("b.py")
    for _ in range(3):
        session.tool("Edit", {"file_path": "b.py"}, "String to replace not found", error=True)
    for attempt in range(3):
        session.edit("a.py").bash("pytest", RED.replace("total", f"case{attempt}"), 1)
    home.save(session.edit("a.py").bash("pytest", GREEN))
    assert "nothing to do differently" in home.run("retro").stdout.splitlines()[1]
    home.save(session.edit("a.py").bash("pytest", RED, 1))
    shown = home.run("retro").stdout
    assert shown.splitlines()[2].startswith("  - Get `pytest` to pass")
    assert "Left failing `pytest`" in shown


@pytest.mark.parametrize(
    ("steps", "result", "reason"),
    [
        ("G", "passed", ""),
        ("ReG", "passed", ""),
        ("GeR", "failed", "last run"),
        ("RG", "borderline", "run again"),
        ("ReReReG", "borderline", "3 failures"),
        ("ReO", "borderline", "not seen to pass"),
        ("W", "borderline", "warnings"),
        ("D", "passed", ""),
    ],
)
def test_a_gate_passes_fails_or_is_borderline(steps, result, reason):
    made = transcript().edit("app.py")
    do = {
        "e": lambda: made.edit("app.py"),
        "G": lambda: made.bash("pytest", GREEN),
        "R": lambda: made.bash("pytest", RED, 1),
        "O": lambda: made.bash("pytest tests/test_other.py", GREEN),
        "D": lambda: made.bash("pytest", "4 passed, 2 warnings in 0.10s"),
        "W": lambda: made.bash("eslint .", "✖ 3 problems (0 errors, 3 warnings)"),
    }
    for step in steps:
        do[step]()
    found = gates_of(analysed(made).checks)[0].outcome
    assert found[0] == result
    assert reason in found[1]


def test_a_commit_hook_that_failed_is_no_gate_and_no_advice(home):
    refused = "ruff.....Failed\n- hook id: ruff\n- exit code: 1\nFound 1 error."
    home.save(feature(home).bash("git commit -am A && git push", refused, 1).bash("ls"))
    (retro,) = home.json("retro")
    assert (retro["checks"]["failed"], retro["recommendations"]) == (1, [])
    assert retro["gates"] == [{"check": "pytest", "result": "passed"}]


def test_each_protocol_has_its_own_switch(home):
    home.save(feature(home), home.session().slash("patch:patch").reply("Yes.").edit("a.py"))
    home.configure("protocols: {/patch: {auto_retro: false}}")
    assert [retro["protocol"] for retro in home.json("retro")] == ["feature"]
    assert len(list(home.data.glob("retros/*/*"))) == 1
    assert set(home.json("velocity")["runs"]) == {"feature", "patch"}
    home.configure("visibility: {auto_retro: false}\nprotocols: {patch: {auto_retro: true}}")
    (home.project / ".claude").mkdir()
    (home.project / ".claude/signals.yaml").write_text("protocols: {feature: {auto_retro: true}}")
    assert [retro["protocol"] for retro in home.json("retro")] == ["patch"]
    home.configure("protocols: {patch: {autoretro: false}}")
    assert "`auto_retro`" in home.run("retro", expect=None).stderr


def fork_of(home, session, since=0):
    fork = home.session()
    fork.records = [{**one, "sessionId": fork.session_id} for one in session.records[since:]]
    fork.now = session.now
    return fork


@pytest.mark.parametrize("has_the_start", [True, False])
def test_both_ways_of_a_fork_count_and_what_they_share_counts_once(home, has_the_start):
    main = home.session().prompt("Add the discount.").edit("a.py")
    agent = home.session(session_id=main.session_id, isSidechain=True, agentId="a1")
    agent.now = main.now
    agent.reply("Found.", 3000)
    start = 0 if has_the_start else len(main.records)
    main.wait(9).compaction().bash("pytest", RED, 1).bash("pytest", GREEN)
    fork = fork_of(home, main, start).wait(60).prompt("Try it in Rust.").reply("No.", 50_000)
    home.save(agent, main.prompt("Round it.").edit("a.py").reply("Done.", 700), fork.edit("a.rs"))
    (retro,) = home.json("retro")
    assert (retro["tokens_used"], retro["tokens_per_agent"]) == (54_200, {"a1": 3000})
    assert retro["tool_calls"] == 5
    assert retro["checks"] == {"passed": 1, "failed": 1, "flaky": 1}
    assert home.json("retro", main.session_id) == home.json("retro", fork.session_id) == [retro]


def test_a_run_that_was_rewound_loses_its_file_and_its_tokens_go_to_the_next(home):
    session = flaky(home)
    home.save(session)
    assert len(home.json("retro")) == 1
    session.rewind("<command-name>/patch</command-name>").edit("a.py")
    home.save(session.prompt("Now add the tax.").edit("b.py"))
    retros = home.json("retro")
    assert [(one["protocol"], one["tokens_used"]) for one in retros] == [
        ("session", 100),
        ("patch", 1300),
    ]
    assert {*map(str, home.data.glob("retros/*/*"))} == {one["path"] for one in retros}


def test_two_clones_write_each_file_once(home):
    home.repository({"app.py": "old\n"})
    home.git("remote", "add", "origin", "https://example.com/acme/shop.git")
    clone = home.path / "clone"
    home.git("clone", "-q", home.project, clone)
    home.git("-C", clone, "remote", "set-url", "origin", "git@example.com:acme/shop")
    for place in (home.project, clone):
        home.save(Live(home, place).slash("feature").edit("app.py"))
        home.run("scan", cwd=place)
    assert len(list(home.data.glob("retros/*/*"))) == 2
    assert len(list(home.data.glob("velocity/*/*"))) == 1


def test_an_old_file_is_pruned_unless_it_was_edited_and_is_made_again_on_request(home):
    home.save(feature(home), feature(home), feature(home))
    recent, old, edited = (Path(retro["path"]) for retro in home.json("retro"))
    edited.write_text(edited.read_text() + "# Mine.\n")
    for path in (old, edited):
        os.utime(path, (time.time() - 91 * 86400,) * 2)
    retro_files.prune()
    assert set(home.data.glob("retros/*/*")) == {recent, edited}
    home.run("retro", old.stem)
    assert old.exists()
