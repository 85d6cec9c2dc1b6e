"""From a recurring error to its cure and its return, with the real Claude Code and Beads."""

import pytest

from support.fixing import BROKEN, MENDED, clean, failing, fix_branches, later, recur

pytestmark = [pytest.mark.real, pytest.mark.xdist_group("beads")]


def test_an_error_is_ticketed_fixed_judged_and_reopened(home, claude, beads):
    home.repository({"CLAUDE.md": BROKEN})
    beads.init()
    home.configure("actions: {autofix: {enabled: true}}")
    edit = {"file_path": "CLAUDE.md", "old_string": "python ", "new_string": "python3 "}
    steps = [{"tool": "Read", "input": {"file_path": "CLAUDE.md"}}, {"tool": "Edit", "input": edit}]
    claude.script({"Remove the cause": steps})
    recur(home)
    (pattern,) = home.json("patterns")
    assert (pattern["frequency"], pattern["verdict"]) == (6, None)

    home.run("daily")
    (ticket,), (branch,) = beads.tickets(), fix_branches(home)
    assert pattern["description"] in ticket["title"] and branch == f"signals/fix-{pattern['id']}"
    assert (home.project / "CLAUDE.md").read_text() == BROKEN

    home.git("merge", "--squash", branch)
    home.git("commit", "-m", "Name the right interpreter")
    beads.run("close", ticket["id"])
    assert (home.project / "CLAUDE.md").read_text() == MENDED
    assert home.json("patterns")[0]["verdict"]["status"] == "too_early"

    home.save(*(clean(later(home, minute)) for minute in range(1, 6)))
    verdict = home.json("patterns")[0]["verdict"]
    assert (verdict["status"], verdict["by"]) == ("fixed", "merge")
    assert verdict["before"] == {"hits": 6, "opportunities": 6}
    assert verdict["after"] == {"hits": 0, "opportunities": 5}

    home.save(failing(later(home, 6)))
    (pattern,) = home.json("patterns")
    assert (pattern["verdict"]["status"], pattern["type"]) == ("regressed", "regression")

    home.run("daily")
    assert [(one["id"], one["status"]) for one in beads.tickets()] == [(ticket["id"], "open")]
