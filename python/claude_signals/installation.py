"""Whether the person still wants this install, for what runs outside Claude Code's sight."""

from __future__ import annotations

import os

from claude_signals import files, paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ID_PREFIX = "signals@"  # A plugin's id is its name and its marketplace's.


def is_active() -> bool:
    """False once the plugin is disabled, uninstalled or deleted. A clone or a wheel is active."""
    if not os.path.exists(__file__) and current_root() == paths.plugin_root():
        return False
    if _is_disabled():
        return False
    return bool(_installs()) or not _came_as_a_plugin()


def current_root() -> str:
    """Where the newest install is. An update leaves the old version's files behind."""
    root = paths.plugin_root()
    if not _is_inside(root, paths.claude_dir("plugins", "cache")):
        return root
    newest_first = sorted(_installs(), key=lambda one: str(one.get("lastUpdated")), reverse=True)
    folders = (str(install.get("installPath")) for install in newest_first)
    return next(filter(os.path.isdir, folders), root)


def _installs() -> list[dict[str, Any]]:
    """One for each scope that the plugin is installed in."""
    installs = []
    for entry in _ours(paths.claude_dir("plugins", "installed_plugins.json"), "plugins"):
        installs += entry if isinstance(entry, list) else [entry]
    return [install for install in installs if isinstance(install, dict)]


def _is_disabled() -> bool:
    """Switched off somewhere, and on nowhere."""
    switches = _ours(paths.claude_dir("settings.json"), "enabledPlugins")
    for project in filter(None, (install.get("projectPath") for install in _installs())):
        shared, local = (
            _ours(os.path.join(str(project), ".claude", name), "enabledPlugins")
            for name in ("settings.json", "settings.local.json")
        )
        switches += local or shared
    return bool(switches) and not any(switches)


def _came_as_a_plugin() -> bool:
    """A plugin from a local marketplace runs from that folder, not from Claude Code's copy."""
    marketplaces = files.read_json(paths.claude_dir("plugins", "known_marketplaces.json"))
    folders = [one.get("installLocation") for one in marketplaces.values() if isinstance(one, dict)]
    folders.append(paths.claude_dir("plugins", "cache"))
    return any(_is_inside(paths.plugin_root(), str(folder)) for folder in folders if folder)


def _ours(path: str, section: str) -> list[Any]:
    """This plugin's values in a section that is keyed by plugin id."""
    by_id = files.read_json(path).get(section)
    if not isinstance(by_id, dict):
        return []
    return [value for plugin, value in by_id.items() if plugin.startswith(_ID_PREFIX)]


def _is_inside(path: str, folder: str) -> bool:
    return paths.is_within(os.path.realpath(path), os.path.realpath(folder))
