import json
import shutil
import sys

import pytest

from claude_signals.base.install import installation
from support import ROOT

ASK = (
    "import sys; sys.path.insert(0, sys.argv[1]);"
    "from claude_signals.base.install import installation as i;"
    "import shutil; sys.argv[2:] and shutil.rmtree(sys.argv[1]);"
    "print(i.is_active(), i.current_root())"
)


def copy_to(root):
    package = root / "python/claude_signals"
    package.mkdir(parents=True)
    shutil.copy(ROOT / "python/claude_signals/__init__.py", package)
    shutil.copytree(ROOT / "python/claude_signals/base", package / "base")
    return root


def ask(home, root, *then_delete):
    return home.exec(sys.executable, "-I", "-c", ASK, root / "python", *then_delete).stdout.strip()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def test_a_plain_clone_is_active_until_it_is_deleted(home):
    clone = copy_to(home.path / "clone")
    assert ask(home, clone) == f"True {clone}"
    assert ask(home, clone, "delete") == f"False {clone}"


def test_an_old_version_points_to_the_new_one_until_that_is_uninstalled(home):
    old, new = (copy_to(home.claude / "plugins/cache/m/signals" / name) for name in "12")
    record = home.claude / "plugins/installed_plugins.json"
    write(record, {"plugins": {"signals@m": [{"installPath": str(new)}]}})
    assert ask(home, old, "delete") == f"True {new}"
    write(record, {"plugins": {"other@m": [{}]}})
    assert ask(home, new) == f"False {new}"


def test_a_project_that_enables_it_outweighs_the_persons_settings(home):
    write(home.claude / "settings.json", {"enabledPlugins": {"signals@m": False}})
    assert not installation.is_active()
    installs = {"signals@m": [{"projectPath": str(home.project)}]}
    write(home.claude / "plugins/installed_plugins.json", {"plugins": installs})
    write(home.project / ".claude/settings.json", {"enabledPlugins": {"signals@m": True}})
    assert installation.is_active()


@pytest.mark.real
def test_it_follows_claude_codes_own_plugin_commands(home, claude):
    source = copy_to(home.path / "source")
    shutil.copytree(ROOT / ".claude-plugin", source / ".claude-plugin")
    claude.run("plugin", "marketplace", "add", source)
    answers = []
    for command in ("install", "disable", "uninstall"):
        claude.run("plugin", command, "signals@signals")
        answers.append(ask(home, source).split()[0])
    assert answers == ["True", "False", "False"]
