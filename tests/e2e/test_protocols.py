"""Which protocol a command's work is booked to."""

import pytest

from claude_signals.detect import protocols
from support.release import Release
from support.turns import Live, configure


@pytest.mark.parametrize(
    ("command", "protocol"),
    [
        ("/code-review", "code-review"),
        ("code-review:code-review", "code-review"),
        ("web:deploy", "web:deploy"),  # Another plugin's `deploy` is other work.
        ("a:a:a", "a:a:a"),
        ("", "session"),
    ],
)
def test_a_command_has_one_name(command, protocol):
    assert protocols.protocol_of(command) == protocol


def test_our_own_commands_begin_and_end_no_run(home):
    session = home.session().slash("signals:forget").reply("Forgotten.").prompt("Go.").edit("a.py")
    session.slash("feature").reply("Which?").slash("signals:status").reply("Here.")
    session.prompt("The first.").edit("b.py").prompt("More.")
    home.save(session.tool("Skill", {"skill": "signals:digest"}).edit("c.py"))
    calls = {retro["protocol"]: retro["tool_calls"] for retro in home.json("retro")}
    assert calls == {"session": 3, "feature": 1}


def test_runs_and_budgets_that_the_first_release_stored_under_two_names_become_one(home):
    configure(home, "analyzer: {enabled: false}\nvelocity: {budgets: {'ship:ship': 900}}")
    names = ["review:review"] * 5 + ["review", "ship", "signals:forget"]
    saved = [
        home.save(home.session().slash(one).reply("On it.", 1000).edit("a.py")) for one in names
    ]
    assert "signals:forget" in Release(home).json("velocity")["runs"]
    for path in saved:
        path.unlink()
    for command in ("review", "ship"):  # Hooks run before any scan.
        notice = Live(home).slash(command).reply("On it.", 5000).stop("budget")["systemMessage"]
        assert f"this /{command} run" in notice
    figures = home.json("velocity")
    assert figures["runs"] == {"review": 6, "ship": 1, "session": 1}
    assert figures["budgets"].keys() == {"review", "ship"} and figures["budgets"]["ship"] == 900
