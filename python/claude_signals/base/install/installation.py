"""What Claude Code's records say of plugins: above all, whether the person still wants this one."""

from __future__ import annotations

import os

from claude_signals.base import files, paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NAME = "signals"


def is_active() -> bool:
    """Return False once the plugin is disabled, uninstalled or deleted. A clone is active."""
    if not os.path.exists(__file__) and current_root() == paths.plugin_root():
        return False
    if _is_disabled():
        return False
    return bool(_installs()) or not _came_as_a_plugin()


def current_root() -> str:
    """Return where the newest install is. An update leaves the old version's files behind."""
    root = paths.plugin_root()
    if not _is_inside(root, paths.claude_dir("plugins", "cache")):
        return root
    newest_first = sorted(_installs(), key=lambda one: str(one.get("lastUpdated")), reverse=True)
    folders = (str(install.get("installPath")) for install in newest_first)
    return next(filter(os.path.isdir, folders), root)


def is_a_version_of_this(root: str) -> bool:
    """Return whether that folder is this install, or another version in Claude Code's cache."""
    own = paths.plugin_root()
    is_cached = _is_inside(own, paths.claude_dir("plugins", "cache"))
    return root == own or (is_cached and os.path.dirname(root) == os.path.dirname(own))


def has_plugin(name: str, project: str) -> bool:
    """Return whether a session in this project has another plugin."""
    if not os.path.exists(_registry()):  # The cache also keeps what was uninstalled.
        cache = paths.claude_dir("plugins", "cache")
        installed = any(files.names_in(f"{cache}/{it}/{name}") for it in files.names_in(cache))
    else:
        installed = bool(_entries(_registry(), "plugins", name))
    switches = _project_switches(name, project) or _personal_switches(name)
    if switches:
        return installed and any(switches)
    scopes = [str(install.get("projectPath") or "/") for install in _installs(name)] or ["/"]
    return installed and any(_is_inside(project, scope) for scope in scopes)


def _registry() -> str:
    return paths.claude_dir("plugins", "installed_plugins.json")


def _installs(name: str = _NAME) -> list[dict[str, Any]]:
    """One for each scope that the plugin is installed in."""
    installs = []
    for entry in _entries(_registry(), "plugins", name):
        installs += entry if isinstance(entry, list) else [entry]
    return [install for install in installs if isinstance(install, dict)]


def _is_disabled() -> bool:
    """Switched off somewhere, and on nowhere."""
    switches = _personal_switches(_NAME)
    for project in filter(None, (install.get("projectPath") for install in _installs())):
        switches += _project_switches(_NAME, str(project))
    return bool(switches) and not any(switches)


def _personal_switches(name: str) -> list[Any]:
    return _entries(paths.claude_dir("settings.json"), "enabledPlugins", name)


def _project_switches(name: str, project: str) -> list[Any]:
    local, shared, _ = paths.claude_settings(project)
    return _entries(local, "enabledPlugins", name) or _entries(shared, "enabledPlugins", name)


def _came_as_a_plugin() -> bool:
    """A plugin from a local marketplace runs from that folder, not from Claude Code's copy."""
    marketplaces = files.read_json(paths.claude_dir("plugins", "known_marketplaces.json"))
    folders = [one.get("installLocation") for one in marketplaces.values() if isinstance(one, dict)]
    folders.append(paths.claude_dir("plugins", "cache"))
    return any(_is_inside(paths.plugin_root(), str(folder)) for folder in folders if folder)


def _entries(path: str, section: str, name: str) -> list[Any]:
    """A plugin's values in a section that is keyed by its name and its marketplace's."""
    by_id = files.read_json(path).get(section)
    if not isinstance(by_id, dict):
        return []
    return [value for plugin, value in by_id.items() if plugin.startswith(f"{name}@")]


def _is_inside(path: str, folder: str) -> bool:
    return paths.is_within(os.path.realpath(path), os.path.realpath(folder))
