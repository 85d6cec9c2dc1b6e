"""A fix never switches a project's AGENTS.md off."""

import pytest

from support.fixing import fix_branches, recur, scanned_patterns, stand_in, state_of

RULES = "Indent with tabs."
LINE = "Use python3."
WRITE = f"echo {LINE} >"


def fixed(home, script):
    """The files on the fix branch."""
    recur(home)
    stand_in(home, script)
    before = state_of(home)
    home.run("fix", scanned_patterns()[0].id)
    assert state_of(home) == before
    (branch,) = fix_branches(home)
    names = home.git("ls-tree", "-r", "--name-only", branch).split("\n")
    return {name: home.git("show", f"{branch}:{name}") for name in names}


@pytest.mark.parametrize(
    "script",
    [
        f"{WRITE} CLAUDE.md",
        f"{WRITE} CLAUDE.local.md",
        f"mkdir .claude; {WRITE} .claude/CLAUDE.md",
        f"echo @AGENTS.md > CLAUDE.md; {WRITE}> CLAUDE.md",
        f"cp AGENTS.md CLAUDE.md; {WRITE}> CLAUDE.md",
    ],
)
def test_the_text_of_a_new_claude_md_goes_into_agents_md(home, script):
    home.repository({"AGENTS.md": f"{RULES}\n"})
    assert fixed(home, script) == {"AGENTS.md": f"{RULES}\n\n{LINE}"}


def test_an_empty_claude_md_stays_empty(home):
    home.repository({"web/AGENTS.md": f"{RULES}\n", "web/CLAUDE.md": ""})
    files = fixed(home, f"{WRITE} web/CLAUDE.md")
    assert files == {"web/AGENTS.md": f"{RULES}\n\n{LINE}", "web/CLAUDE.md": ""}


@pytest.mark.parametrize("kind", ["uncommitted", "link", "off for this person only"])
def test_an_agents_md_that_cannot_take_the_text_is_imported(home, kind):
    agents, outside = home.project / "AGENTS.md", home.path / "rules.md"
    outside.write_text(RULES)
    if kind == "link":
        agents.symlink_to(outside)
    home.repository({"AGENTS.md": RULES} if kind.startswith("off") else {"notes.txt": "x"})
    if kind != "link":
        (agents if kind == "uncommitted" else home.project / "CLAUDE.local.md").write_text(RULES)

    assert fixed(home, f"{WRITE} CLAUDE.md")["CLAUDE.md"] == f"@AGENTS.md\n\n{LINE}"
    assert outside.read_text() == RULES


@pytest.mark.parametrize("start", [{"notes.txt": "x"}, {"AGENTS.md": RULES, "CLAUDE.md": "Old."}])
def test_claude_md_is_left_alone_where_it_switches_nothing_off(home, start):
    home.repository(start)
    assert fixed(home, f"{WRITE} CLAUDE.md") == {**start, "CLAUDE.md": LINE}


def test_a_patch_keeps_it_in_force_too(home):
    home.repository({"AGENTS.md": f"{RULES}\n"})
    recur(home)
    refused = {"file_path": ".claude/CLAUDE.md", "content": LINE}
    stand_in(home, "", permission_denials=[{"tool_name": "Write", "tool_input": refused}])

    home.git("apply", home.json("fix", scanned_patterns()[0].id)["patch"])

    assert (home.project / "AGENTS.md").read_text() == f"{RULES}\n\n{LINE}\n"
    assert not (home.project / ".claude/CLAUDE.md").exists()
