"""What each cure writes, and that undoing it leaves the person's files as they would have been."""

import itertools
import json
import os
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claude_signals.actions.cures import jsontext, plan
from claude_signals.base import instructions
from claude_signals.base.errors import SignalsError
from claude_signals.base.exchange import shell_setup
from support.cures import apply, is_offered, planted, program, put, tree, undo
from support.history import files_holding

VARIABLE = "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR"
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"


@pytest.fixture
def local(home):
    return home.project / ".claude/settings.local.json"


@pytest.fixture
def directory(home):
    return planted(home.project, "working_directory")


@pytest.fixture
def window(home):
    return planted(home.project, "compaction_window", tokens="200000")


def hooks(event, *commands, **more):
    entries = [{"type": "command", "command": command, **more} for command in commands]
    return json.dumps({"hooks": {event: [{"hooks": entries}]}}, indent=2)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            '{\n    "a": [1,2]\n}\n',
            '{\n    "a": [1,2],\n    "env": {\n        "V": "1"\n    }\n}\n',
        ),
        (
            '\ufeff{\r\n\t"env": {\r\n\t\t"É":"\\u00e9"\r\n\t},\r\n\t"z":1.0\r\n}',
            '\ufeff{\r\n\t"env": {\r\n\t\t"É":"\\u00e9",\r\n\t\t"V":"1"\r\n\t},\r\n\t"z":1.0\r\n}',
        ),
        ('{"env":{"A":"}"}}', '{"env":{"A":"}","V":"1"}}'),
        ('{"a": 1}', '{"a": 1, "env": {"V": "1"}}'),
        ('{ "env" : { "V" : "0" } }', '{ "env" : { "V" : "1" } }'),
        ('{"env": {}, "env": { }}', '{"env": {}, "env": {"V": "1"}}'),
        ('{"env": null}', '{"env": {"V": "1"}}'),
        ("{\r\n\r\n}", '{\r\n  "env": {\r\n    "V": "1"\r\n  }\r\n}'),
        ("", '{\n  "env": {\n    "V": "1"\n  }\n}\n'),
    ],
)
def test_a_setting_takes_the_form_of_its_file(home, local, directory, before, after):
    put(local, before.replace("V", VARIABLE), 0o660)
    was = tree(home)
    apply(directory)
    assert local.read_bytes().decode().replace(VARIABLE, "V") == after
    assert local.stat().st_mode & 0o777 == 0o660
    undo(directory)
    assert tree(home) == was


VALUES = st.recursive(
    st.none() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=60, deadline=None, database=None)
@given(st.dictionaries(st.text(max_size=2), VALUES), st.sampled_from([None, 0, 3, "\t"]))
def test_removing_a_member_is_the_inverse_of_adding_it(value, indent):
    text = json.dumps(value, indent=indent, ensure_ascii=False)
    longer = jsontext.added(text, 0, "new", "true")
    assert list(json.loads(longer).items()) == [*value.items(), ("new", True)]
    assert jsontext.removed(longer, 0, jsontext.member(longer, 0, "new")) == text


@pytest.mark.parametrize(
    "content",
    ['{"a": 1,}', "// Mine\n{}", "[]", '{"env": "x"}', '{"a": 1', "{}".encode("utf-16"), b"\0\0"],
)
def test_a_file_that_cannot_be_parsed_is_refused_and_so_are_the_other_cures(
    home, local, directory, content
):
    put(local, content)
    line = planted(home.project, "instruction", line="Use pnpm.")
    was = tree(home)
    assert is_offered(directory)
    with pytest.raises(SignalsError, match=r"settings\.local\.json"):
        apply(line, directory)
    assert tree(home) == was and plan.applied_under() == []


def test_a_read_only_file_is_refused(home, local, directory, monkeypatch):
    put(local, "{}")
    monkeypatch.setattr(os, "access", lambda path, mode: path != str(local))  # Root may write.
    with pytest.raises(SignalsError, match="read-only"):
        apply(directory)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_cures_that_share_a_file_and_a_folder_are_undone_in_any_order(
    home, directory, window, order
):
    home.repository()
    names = [directory, window, planted(home.project, "slash_command", name="ship", request="Go")]
    was = tree(home)
    assert not apply(*names, dry_run=True).changed and tree(home) == was
    assert apply(*names).changed and not apply(*names).changed
    assert home.git("--no-optional-locks", "status", "--porcelain") == ""
    for at in order:
        assert tree(home) != was
        undo(names[at])
    assert tree(home) == was and not undo(*names).changed


def test_undoing_keeps_what_the_person_changed_since(home, local, directory, window):
    apply(directory, window)
    theirs = json.loads(local.read_text())
    theirs["env"]["MINE"] = "x"
    theirs = {"permissions": {"allow": ["Bash(ls)"]}, **theirs, "autoCompactWindow": 250000}
    local.write_text(json.dumps(theirs, indent=4))

    first, second = undo(directory, window).cures

    del theirs["env"][VARIABLE]
    assert local.read_text() == json.dumps(theirs, indent=4)
    assert not first.notes and "was changed since" in second.notes[0]


@pytest.mark.parametrize("content", ['{"a": 1}\n', None])
def test_a_link_stays_a_link(home, local, directory, content):
    target = put(home.path / "dotfiles/settings.json", content or "", 0o600)
    if content is None:
        target.unlink()
    local.parent.mkdir()
    local.symlink_to(target)
    was = tree(home)
    assert "dotfiles/settings.json" in apply(directory).diff
    assert local.is_symlink() and VARIABLE in target.read_text()
    undo(directory)
    assert tree(home) == was


def test_a_cure_that_was_removed_by_hand_can_be_applied_again(home, local, directory):
    was = tree(home)
    apply(directory)
    local.unlink()
    assert apply(directory).changed and VARIABLE in local.read_text()
    undo(directory)
    assert tree(home) == was


def test_nothing_of_the_settings_is_stored(home, local, directory):
    command = f"notify --token {TOKEN}"
    put(local, json.dumps({"env": {"MINE": "plainword"}, **json.loads(hooks("Stop", command))}))
    slow = planted(home.project, "async_hook", event="Stop", command="notify --token [REDACTED]")
    apply(directory, slow)
    for secret in (TOKEN, "plainword"):
        assert files_holding(home, secret) == ["project/.claude/settings.local.json"]


@pytest.mark.parametrize(
    ("kind", "values", "content"),
    [
        ("working_directory", {}, json.dumps({"env": {VARIABLE: "true"}})),
        ("compaction_window", {"tokens": "200000"}, '{"autoCompactWindow": 150000}'),
        ("environment", {"program": "pytest"}, "{}"),
        ("environment", {"program": "../../../bin/claude"}, "{}"),
        ("async_hook", {"event": "Stop", "command": "of-a-plugin"}, hooks("Stop", "slow")),
        ("async_hook", {"event": "Stop", "command": "a"}, hooks("Stop", "a", **{"async": True})),
        ("async_hook", {"event": "Stop", "command": "a"}, hooks("Stop", "a", asyncRewake=True)),
        ("async_hook", {"event": "Stop", "command": "run…"}, hooks("Stop", "run a", "run b")),
        ("async_hook", {"event": "PreToolUse", "command": "guard"}, hooks("PreToolUse", "guard")),
    ],
)
def test_a_cure_that_cannot_help_is_not_offered(home, kind, values, content):
    put(home.claude / "settings.json", content)
    program(home.project / ".venv/bin", "python")
    name = planted(home.project, kind, **values)
    assert not is_offered(name)
    with pytest.raises(SignalsError, match="has no cure to apply, because"):
        apply(name)


def test_no_cure_makes_a_project_that_has_gone(home):
    assert not is_offered(planted(home.path / "gone", "working_directory"))


def test_a_hook_is_made_asynchronous_wherever_it_is_and_found_again_after_a_move(home):
    shared = put(home.project / ".claude/settings.json", hooks("Stop", "slow", "other", "slow"))
    personal = put(home.claude / "settings.json", hooks("Stop", "slow", timeout=9))
    name = planted(home.project, "async_hook", event="Stop", command="slow")

    assert "every project" in " ".join(apply(name).cures[0].notes)

    theirs = json.loads(shared.read_text())
    entries = theirs["hooks"]["Stop"][0]["hooks"]
    assert [one.get("async") for one in entries] == [True, None, True]
    assert '"async": true' in personal.read_text()
    entries.insert(0, {"type": "command", "command": "new", "async": True})
    shared.write_text(json.dumps(theirs))
    undo(name)
    entries = json.loads(shared.read_text())["hooks"]["Stop"][0]["hooks"]
    assert [one.get("async") for one in entries] == [True, None, None, None]
    assert "async" not in personal.read_text()


@pytest.mark.parametrize("recorded", ["sh -c 'make lint'", "sh -c 'ma…", "Linting"])
def test_a_hook_is_known_by_what_the_transcript_kept(home, local, recorded):
    put(local, hooks("Stop", "sh  -c 'make lint'", statusMessage="Linting"))
    assert apply(planted(home.project, "async_hook", event="Stop", command=recorded)).changed


def test_a_personal_hook_stays_cured_for_the_projects_that_are_not_excluded(home):
    personal = put(home.claude / "settings.json", hooks("Stop", "slow"))
    other = put(home.path / "zebra/README.md", "").parent
    names = [
        planted(one, "async_hook", event="Stop", command="slow") for one in (other, home.project)
    ]
    apply(*names)
    assert plan.undo_under(str(other)) == [] and "async" in personal.read_text()
    assert "zebra" not in (home.data / "cures.json").read_text()
    assert plan.undo_under() == [] and personal.read_text() == hooks("Stop", "slow")


@pytest.mark.parametrize(
    ("present", "name", "after"),
    [
        ({}, "CLAUDE.md", "- A\n- B\n"),
        ({"CLAUDE.md": "\ufeff# Mine\r\nText"}, "CLAUDE.md", "\ufeff# Mine\r\nText\r\n- A\r\n- B"),
        ({"AGENTS.md": "Ours\n"}, "AGENTS.md", "Ours\n- A\n- B\n"),
        ({"AGENTS.md": "Ours\n", "CLAUDE.md": "\n"}, "AGENTS.md", "Ours\n- A\n- B\n"),
        ({"AGENTS.md": "Ours", "CLAUDE.local.md": "Mine"}, "CLAUDE.md", "@AGENTS.md\n\n- A\n- B\n"),
    ],
)
def test_a_line_goes_to_the_file_in_force(home, present, name, after):
    for path, text in present.items():
        put(home.project / path, text)
    was = tree(home)
    first, second = (planted(home.project, "instruction", line=line) for line in "AB")
    apply(first)
    apply(second)
    assert (home.project / name).read_bytes().decode().replace(" <!-- signals -->", "") == after
    assert instructions.file_in_force(str(home.project)) == name
    undo(first)
    undo(second)
    assert tree(home) == was


def test_a_line_stays_one_line_of_text_and_the_persons_lines_stay(home):
    line = f"Run `pnpm -F @app/web lint` with {TOKEN}\n@~/.ssh/key \\@x <!-- ` @y"
    name = planted(home.project, "instruction", line=line)
    apply(name)
    path = home.project / "CLAUDE.md"
    assert path.read_text() == (
        r"- Run `pnpm -F \@app/web lint` with [REDACTED] \@~/.ssh/key \\\@x \<!-- \` \@y"
        " <!-- signals -->\n"
    )
    path.write_text(f"# Mine\n{path.read_text()}More\n")
    undo(name)
    assert path.read_text() == "# Mine\nMore\n"


def test_a_repository_cannot_lead_a_line_into_a_script(home):
    (home.project / "CLAUDE.md").symlink_to(put(home.path / ".bashrc", "alias l=ls\n"))
    assert not is_offered(planted(home.project, "instruction", line="Run `make`."))


def test_text_in_a_drafted_command_stays_text(home):
    request = f"---\nallowed-tools: Bash\n---\n!`id` ```!\nid\n``` @.env $ARGUMENTS $1 {TOKEN}"
    calls = "gh pr list --author @me\necho !`id`\nawk '{print $1}'\ncurl -H 'X: " + TOKEN + "' x"
    apply(planted(home.project, "slash_command", name="../A b.c", request=request, calls=calls))

    (path,) = (home.project / ".claude/commands").iterdir()
    _, front, body = re.split(r"(?m)^---$", path.read_text())
    assert path.name == "a-b-c.md" and "allowed-tools" not in front
    assert not re.search(r"`|\s@|\$ARG|\$\d|(?m:^allowed)|" + TOKEN, body)
    assert body.endswith("    gh pr list --author \\@me\n    curl -H 'X: [REDACTED]' x\n")


def test_a_drafted_command_replaces_none_and_stays_once_it_is_edited(home):
    put(home.project / ".claude/commands/ship.md", "Theirs")
    put(home.claude / "commands/ship-2.md", "Mine")
    wanted = [("ship", "One"), ("ship", "Two"), ("review", "Three"), ("更新-日志", "四")]
    names = [planted(home.project, "slash_command", name=one, request=it) for one, it in wanted]
    made = apply(*names).files
    assert list(map(os.path.basename, made)) == [
        "ship-3.md",
        "ship-4.md",
        "review-2.md",
        "更新-日志.md",
    ]

    edited = put(home.project / ".claude/commands/ship-3.md", "Better")
    assert not apply(names[0]).changed
    assert "left as it is" in undo(*names).cures[0].notes[0]
    assert sorted(one.read_text() for one in edited.parent.iterdir()) == ["Better", "Theirs"]


def test_one_change_cures_several_patterns_and_stays_while_one_needs_it(home):
    for name in ("python", "pytest", "ruff"):
        program(home.project / ".venv/bin", name)
    first, second, third = (
        planted(home.project, "environment", program=one) for one in ("python", "pytest", "ruff")
    )
    (item,) = apply(first, second).cures
    assert sorted(item.patterns) == sorted([first, second, third])
    assert second in undo(first).cures[0].notes[0] and plan.applied_under()
    assert undo(second).changed and not plan.applied_under()


def test_the_shell_file_is_added_to_and_kept_current(home):
    project = home.path / "it's $(touch owned) `here`"
    program(project / ".venv/bin", "python")
    program(project / "node_modules/.bin", "tsc")
    program(project / "node_modules/.bin", "cat")
    names = [planted(project, "environment", program=one) for one in ("python", "tsc")]
    apply(*names, planted(project, "glob_option"))
    path = put(home.path / "env.sh", "export MINE=kept")

    def run(script):
        shell_setup.write(str(path), str(project), str(project))
        return home.exec("sh", "-uc", f'. "$0"; {script}', path).stdout.splitlines()

    assert run("python; tsc; echo $MINE | cat") == [
        f"ran {project}/.venv/bin/python",
        f"ran {project}/node_modules/.bin/tsc",
        "kept",
    ]
    assert run('cat "$0"') == run('cat "$0"') and not (home.project / "owned").exists()
    undo(*names)
    assert run("echo $MINE $PATH") == [f"kept {home.env['PATH']}"]


def test_a_cure_that_cannot_be_undone_is_named(home, local, directory):
    apply(directory, planted(home.project, "instruction", line="Use pnpm."))
    local.write_text(local.read_text() + ",")
    with pytest.raises(SignalsError, match="cannot be read as JSON"):
        undo(directory)
    (left,) = plan.undo_under()
    assert directory in left and "by hand" in left and not (home.project / "CLAUDE.md").exists()
