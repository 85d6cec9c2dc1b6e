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
