import json

import pytest

from claude_signals.base import files
from support.turns import Live, configure

FILES = {
    "README.md": "# App\n\nRun `tools/sync.py` first.\nInstall app==1.2.3.\n",
    "CHANGELOG.md": "## 1.2.3\nAdded tools/sync.py.\n",
    "docs/my guide.md": "See sync.py.\nNot lib/tools/sync.pyc, 11.2.30, or flags added in 1.2.3.\n",
    "tools/sync.py": "print('sync')\n",
    "pyproject.toml": '[project]\nversion = "1.2.3"\n',
    "unmentioned.py": "pass\n",
}
REMOVE = "git rm -q tools/sync.py && git commit -m 'Drop it'"


@pytest.fixture
def live(home):
    home.repository(FILES)
    return Live(home)


def test_a_removed_file_is_raised_once_with_file_and_line(live):
    finding, _ = live.runs(REMOVE).asked("drift").split("\n")
    assert finding.endswith(
        "README.md:3 mentions `tools/sync.py` (removed); "
        "docs/my guide.md:1 mentions `tools/sync.py` (removed)."
    )
    live.wait(700).runs("git commit --amend -m 'Drop sync'")
    assert not live.asked("drift")


def test_a_rename_names_the_new_path_and_spares_the_bare_name_that_still_exists(live):
    asked = live.runs("git mv tools scripts && git commit -qm Move").asked("drift")
    assert "README.md:3 mentions `tools/sync.py` (now `scripts/sync.py`)." in asked
    assert "guide" not in asked


@pytest.mark.parametrize("option", ["-m", "-qm"])
def test_every_commit_of_one_command_is_looked_at(live, option):
    commands = (
        f"git rm -q tools/sync.py; git commit {option} A; git commit --allow-empty {option} B"
    )
    assert "README.md:3" in live.runs(commands).asked("drift")


def test_a_bumped_version(live):
    live.writes("pyproject.toml", '[project]\nversion = "1.3.0"\n').runs("git commit -am Release")
    assert "behind: README.md:4 mentions `1.2.3` (now `1.3.0`).\n" in live.asked("drift")


@pytest.mark.parametrize(
    "command",
    [
        "git rm -q unmentioned.py && git commit -m Drop",
        "git rm -q tools/sync.py",
        f"{REMOVE} && git revert --no-edit HEAD",
        f"{REMOVE} && echo Gone >README.md && echo Gone >'docs/my guide.md'",
    ],
)
def test_nothing_stale_means_silence(live, command):
    assert not live.runs(command).reply("The root cause was the script.").asked("drift")


def test_somebody_elses_commit_is_not_this_sessions(home, live):
    home.exec("sh", "-c", REMOVE)
    assert not live.runs("git commit --allow-empty -qm Mine").asked("drift")


def test_the_threshold_can_be_raised(home, live):
    configure(home, "drift: {threshold: 5}")
    assert not live.runs(REMOVE).asked("drift")


def test_interwatch_counts_only_while_it_is_installed_and_enabled(home):
    def asked():
        return Live(home).bash("npm version patch", "v1.0.1").asked("drift")

    (home.claude / "plugins/cache/market/interwatch/1.0.0").mkdir(parents=True)
    assert "/interwatch:watch" in asked()
    registry = home.claude / "plugins/installed_plugins.json"
    registry.write_text(json.dumps({"plugins": {"interwatch@market": []}}))
    assert "/interwatch:watch" in asked()
    (home.claude / "settings.json").write_text('{"enabledPlugins": {"interwatch@market": false}}')
    assert not asked()
    (home.claude / "settings.json").unlink()
    registry.write_text('{"plugins": {}}')
    assert not asked()


def test_interwatch_counts_only_in_the_projects_that_have_it(home):
    def asked(installed_in):
        installs = {"interwatch@market": [{"scope": "project", "projectPath": str(installed_in)}]}
        files.write_json(str(home.claude / "plugins/installed_plugins.json"), {"plugins": installs})
        return Live(home).bash("npm version patch", "v1.0.1").asked("drift")

    assert "/interwatch:watch" in asked(home.project)
    assert not asked(home.path / "other")
    switched_off = {"enabledPlugins": {"interwatch@market": False}}
    files.write_json(str(home.project / ".claude/settings.local.json"), switched_off)
    assert not asked(home.project)
