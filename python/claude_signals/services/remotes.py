"""The repositories that a project's git remotes name."""

from __future__ import annotations

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from claude_signals.services import git, programs

# The order in which `gh` prefers them.
_NAMES = ("upstream", "github", "origin")
_SHORT_SSH = re.compile(r"^([^/:]+):(?!//)/?")
_CHOSEN = "base"


class Remote(NamedTuple):
    name: str
    host: str
    port: int | None  # Of the web server. That of ssh says nothing about it.
    repository: str  # owner/name
    is_default: bool  # By `gh repo set-default`.


def of(project: str) -> list[Remote]:
    """Return them, the likeliest first: the default, then those on the same host as `origin`."""
    found = [one for name in git.answer(project, "remote").split() if (one := _read(project, name))]
    home = next((one.host for one in found if one.name == "origin"), "")

    def rank(remote: Remote) -> tuple[bool, bool, int]:
        by_name = _NAMES.index(remote.name) if remote.name in _NAMES else len(_NAMES)
        return not remote.is_default, remote.host != home, by_name

    return sorted(found, key=rank)


def _read(project: str, name: str) -> Remote | None:
    url = git.answer(project, "remote", "get-url", "--", name)
    try:
        address = urlsplit(_SHORT_SSH.sub(r"ssh://\1/", url))
        port = address.port if address.scheme == "https" and address.port != 443 else None
    except ValueError:
        return None
    default = git.answer(project, "config", f"remote.{name}.gh-resolved")
    repository = address.path.strip("/").removesuffix(".git")
    if default and default != _CHOSEN:
        repository = default
    if not address.hostname or not re.fullmatch(r"[\w.-]+/[\w.-]+", repository):
        return None
    host = _behind_alias(project, address.hostname) if "ssh" in address.scheme else address.hostname
    host = "github.com" if host.endswith(".github.com") else host  # Such as ssh. and www.
    return Remote(name, host, port, repository, bool(default))


def _behind_alias(project: str, host: str) -> str:
    """Return the host that ssh would connect to. It only prints its settings here."""
    if not programs.find("ssh"):
        return host
    settings = programs.attempt(["ssh", "-G", "--", host], project, {}).stdout
    named = re.search(r"(?m)^hostname (\S+)$", settings)
    return named[1].lower() if named else host
