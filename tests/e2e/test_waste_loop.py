"""Each kind of running cost, from its finding to the verdict on its remedy."""

import json

from support.fixing import later, scanned_patterns


def walk(home, kind, before, after):
    """Return the pattern as first reported, having seen that it is then judged fixed."""
    home.save(*(before(home.session(days)) for days in range(1, 6)))
    (pattern,) = home.json("patterns")
    assert (pattern["signal"], pattern["frequency"], pattern["state"]) == (kind, 5, "open")
    assert not any(session["signals"] for session in home.json("sessions"))
    assert pattern["description"] in home.run("show", pattern["id"]).stdout
    home.run("resolve", pattern["id"])
    home.save(*(after(later(home, minute)) for minute in range(1, 6)))
    assert [one.status for one in scanned_patterns()] == ["fixed"]
    return pattern


def test_a_slow_hook_is_made_asynchronous(home):
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": "./upload"}]}]}
    home.repository({".claude/settings.json": json.dumps({"hooks": hooks})})

    def turn(seconds):
        return lambda made: made.prompt("Hello").reply("Hi.").stop_hooks({"./upload": seconds})

    pattern = walk(home, "slow_hook", turn(11), turn(None))
    assert pattern["cost"] == {"calls": 0, "seconds": 55, "tokens": 0, "is_inferred": False}
    assert pattern["affected_files"] == [".claude/settings.json:1"]
    assert pattern["cure"]["kind"] == "async_hook"


def test_a_repeated_request_becomes_a_slash_command(home):
    home.repository()
    for days in range(1, 31):
        home.save(home.session(days + 5).prompt("Hello").reply("Hi."))

    def chore(made):
        return made.bash("gh pr view 12 --comments", "Looks fine.").reply("Nothing to do.")

    home.save(*(chore(home.session(day).prompt("看看 PR 的评论意见")) for day in range(1, 6)))
    (pattern,) = home.json("patterns")
    assert (
        pattern["cost"]["tokens"] and pattern["cost"]["seconds"] and pattern["cost"]["is_inferred"]
    )
    home.run("apply", pattern["id"], "--yes")
    (command,) = (home.project / ".claude/commands").iterdir()
    assert "gh pr view <number> --comments" in command.read_text()

    home.save(*(later(home, minute).prompt("Hello").reply("Hi.") for minute in range(1, 30)))
    assert [one.status for one in scanned_patterns()] == ["too_early"]
    home.save(*(chore(later(home, minute).slash(command.stem)) for minute in range(31, 36)))
    assert [one.status for one in scanned_patterns()] == ["fixed"]


def test_waits_for_approval_get_shorter(home):
    def turn(seconds):
        return lambda made: made.prompt("Go").approved("./deploy", seconds).reply("Done.")

    pattern = walk(home, "approval_wait", turn(100), turn(3))
    assert (pattern["cost"]["seconds"], pattern["cure"]) == (500, None)


def test_the_context_is_compacted_sooner(home):
    def turn(tokens):
        return lambda made: made.prompt("Go").usage(cache_read=tokens).reply("Done.")

    home.repository()
    pattern = walk(home, "context_cost", turn(350_000), turn(160_000))
    assert (pattern["cost"]["tokens"], pattern["cure"]["kind"]) == (75_000, "compaction_window")


def test_show_marks_a_call_as_failed_only_if_it_failed(home):
    lint = "calc.py:{}:9: B904 Raise from it\nFound 1 error."
    for day in range(1, 4):
        made = home.session(day).edit("calc.py").bash("ruff check | tail", lint.format(day))
        home.save(made.edit("calc.py").bash("ruff check").approved("./deploy", 75))
    shown = {one["signal"]: home.run("show", one["id"]).stdout for one in home.json("patterns")}
    assert "✗ ruff check | tail" in shown["lint_rule"]
    assert "./deploy" in shown["approval_wait"] and "✗" not in shown["approval_wait"]
