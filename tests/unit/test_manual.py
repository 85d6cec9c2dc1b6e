"""The manual covers every command, option, slash command and setting, and its links hold."""

import json
import re

import click
import pytest

from claude_signals.base.settings.table import SETTINGS
from claude_signals.cli.main import MODULES, signals
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def commands(group=signals, prefix="signals"):
    for name in MODULES if group is signals else group.commands:
        command = group.get_command(None, name)
        if not command.hidden:
            yield f"{prefix} {name}", command
            if isinstance(command, click.Group):
                yield from commands(command, f"{prefix} {name}")


def row_of(setting):
    mark = " †" if setting.per_project else ""
    return f"| `{setting.key}`{mark} | `{json.dumps(setting.default)}` | {setting.meaning} |"


@pytest.mark.parametrize(("name", "command"), list(commands()), ids=lambda value: str(value)[:30])
def test_a_command_has_help_and_a_row_with_its_options(name, command):
    rows = [row for row in page("commands.md").splitlines() if re.match(rf"\| `{name}[ `]", row)]
    assert command.help
    assert rows
    shared = {"--json", "--days", "--all", "--project"}
    options = {
        one.opts[0] for one in command.params if isinstance(one, click.Option) and not one.hidden
    }
    assert [option for option in options - shared if option not in "".join(rows)] == []


def test_every_slash_command_is_listed():
    names = [f"/signals:{path.stem}" for path in (ROOT / "commands").glob("*.md")]
    assert [name for name in names if name not in page("commands.md")] == []


def test_the_table_of_settings_is_exact():
    documented = re.findall(r"^\| `[\w.-]+`(?: †)? \| `.*\|$", page("configuration.md"), re.M)
    assert sorted(documented) == sorted(map(row_of, SETTINGS.values()))


def test_every_opt_out_file_is_listed():
    shims = "".join(path.read_text() for path in (ROOT / "hooks").glob("*.sh"))
    names = re.findall(r"^signals_exit_if_off (\S+)", shims, re.M)
    assert [name for name in names if f"`{name}`" not in page("configuration.md")] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    text = path.read_text(encoding="utf-8")
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", linked.read_text(encoding="utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings
            ]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [path.name for path in PAGES[1:] if f"docs/{path.name}" not in readme] == []
