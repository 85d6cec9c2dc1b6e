"""Where everything lives. Paths are plain strings because hooks cannot afford pathlib."""

from __future__ import annotations

import os


def _from_environment(variable: str, default: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))


def claude_dir(*parts: str) -> str:
    """Return Claude Code's own configuration folder."""
    return os.path.join(_from_environment("CLAUDE_CONFIG_DIR", "~/.claude"), *parts)


def claude_settings(project: str) -> tuple[str, str, str]:
    """Return Claude Code's local, shared and personal settings files. An earlier one wins."""
    local = os.path.join(project, ".claude", "settings.local.json")
    return local, os.path.join(project, ".claude", "settings.json"), claude_dir("settings.json")


def data_dir(*parts: str) -> str:
    return claude_dir("signals", *parts)


def history_dir(*parts: str) -> str:
    return claude_dir("history", "signals", *parts)


def cache_dir(*parts: str) -> str:
    return os.path.join(_from_environment("XDG_CACHE_HOME", "~/.cache"), "claude-signals", *parts)


def state_dir(*parts: str) -> str:
    base = _from_environment("XDG_STATE_HOME", "~/.local/state")
    return os.path.join(base, "claude-signals", *parts)


def session_dir(session_id: str, *parts: str) -> str:
    """Return a path in the folder of one session's journal, sentinels and cursors."""
    return data_dir("sessions", safe_name(session_id), *parts)


def scan_lock() -> str:
    """Return the lock whose holder may rewrite findings, lessons and snapshots."""
    return data_dir("locks", "scan")


def digest_dir(configured: str) -> str:
    return os.path.abspath(os.path.expanduser(configured)) if configured else history_dir("digests")


def config_files(project: str = "") -> list[str]:
    """Return the files that settings come from; a later one wins."""
    personal = [data_dir("config.json"), _yaml_file(data_dir("config"))]
    return [*personal, _yaml_file(f"{project}/.claude/signals")] if project else personal


def _yaml_file(stem: str) -> str:
    is_short = os.path.exists(f"{stem}.yml") and not os.path.exists(f"{stem}.yaml")
    return f"{stem}.yml" if is_short else f"{stem}.yaml"


def plugin_root() -> str:
    """Return the checkout or plugin that this code runs from. A wheel has none of its files."""
    return os.path.normpath(os.path.join(os.path.abspath(__file__), "..", "..", "..", ".."))


def launcher() -> str:
    return os.path.join(plugin_root(), "bin", "signals")


def safe_name(text: str) -> str:
    """Make any text usable as one file name."""
    kept = (c if c.isascii() and (c.isalnum() or c in "-_") else "_" for c in text[:120])
    return "".join(kept) or "_"


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def abbreviate(path: str) -> str:
    home = os.path.expanduser("~").rstrip("/")
    return "~" + path[len(home) :] if home and is_within(path, home) else path
