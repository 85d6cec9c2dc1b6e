"""Commits, version bumps and beads, read from the tool calls that succeeded in making them."""

from __future__ import annotations

import re

from claude_signals.transcripts import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.transcripts.events import Event

_COMMITTED = r"(?m)^\[[^\]\n]{1,200} ([0-9a-f]{7,64})\] ?(.*)"
# What a pipe or `|| true` leaves of a failure.
_REFUSED = (
    r"(?im)^(?:nothing (?:added )?to commit|no changes added|aborting commit|fatal:|error\b"
    r"|npm err|husky - .{0,80}failed)|\.{3}failed$|hook failed|command not found"
)
_MANIFESTS = frozenset((
    "package.json", "plugin.json", "manifest.json", "composer.json", "deno.json", "pyproject.toml",
    "setup.py", "setup.cfg", "__init__.py", "__about__.py", "Cargo.toml", "Chart.yaml", "mix.exs",
    "pubspec.yaml", "build.gradle", "build.gradle.kts", "gradle.properties",
))  # fmt: skip
_NUMBER = r"v?(\d{1,9}\.\d{1,9}(?:\.\d{1,9})?(?:[-.]?[a-z][a-z0-9.]{0,20})?)"
_DECLARED = (
    r"(?im)(?:^[ \t{]{0,40}(?:(?:export |pub )?(?:const|var|val) )?"
    rf"""["']?_*version_*["']?(?:: str)? ?[:=] ?["']?|\A){_NUMBER}(?![\w.])"""
)
_BUMPERS = ("bump-version", "bump_version", "bumpversion", "bump2version", "bump-my-version")
_VERSION_COMMANDS = frozenset((
    "npm version", "pnpm version", "yarn version", "poetry version", "hatch version", "uv version",
    "cargo set-version", "pdm bump", "cz bump",
))  # fmt: skip
_RUN_A_SCRIPT = ("sh", "bash", "python", "python3", "node", "make", "just")
_VERSION_PARTS = ("major", "minor", "patch", "pre")
# Any other option of bd is taken to have a value, which is no bead.
_BEAD_SWITCHES = frozenset((
    "--claim", "--claim-next", "--continue", "--suggest-next", "--no-auto", "--force", "-f",
    "--json", "--quiet", "-q", "--verbose", "-v", "--",
))  # fmt: skip


def commits_of(event: Event) -> list[tuple[str, str]]:
    """The hash and subject of each commit that a call made. A quiet commit shows no hash."""
    if not event.is_shell or "commit" not in event.target:
        return []
    attempts = list(filter(_is_commit, _invocations(event, "git")))
    if not attempts:
        return []
    # This line counts even when the call failed: `git commit && git push` may fail at the push.
    printed = re.findall(_COMMITTED, event.text)
    if printed or not _succeeded(event):
        return printed
    return [("", _subject(words, event.target)) for words in attempts]


def _is_commit(words: list[str]) -> bool:
    from claude_signals.shell import syntax

    return syntax.program_key(words) == "git commit" and not {"--dry-run", "--help"} & set(words)


def _subject(words: list[str], command: str) -> str:
    for option, value in zip(words, words[1:]):
        if re.fullmatch(r"--message|-[a-zA-Z]*m", option):  # -m, -am
            in_heredoc = command[command.find("commit") :].partition("<<")[2].partition("\n")[2]
            return (in_heredoc if "<<" in value else value).strip().partition("\n")[0]
    return ""


def _succeeded(event: Event) -> bool:
    return event.status == events.OK and not re.search(_REFUSED, event.text[-4000:])


def _invocations(event: Event, program: str = "") -> list[list[str]]:
    """The command's steps. An unknown wrapper, as in `proxy git commit`, is looked through."""
    from claude_signals.shell import programs, syntax

    found = []
    for step in syntax.parse(event.target):
        words = step.unwrapped
        if words[1:2] == [program] and words[0] not in programs.MENTION_PROGRAMS:
            words = words[1:]
        if words and program in ("", syntax.program_name(words[0])):
            found.append(words)
    return found


def is_manifest(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name in _MANIFESTS or name.partition(".")[0].strip("_").lower() == "version"


def declared_version(text: str) -> str:
    """The project's own version in some lines of a manifest, and not a dependency's."""
    found = re.search(_DECLARED, text[:20_000])
    return found[1] if found else ""


def bumps_version(event: Event) -> bool:
    if event.status != events.OK:
        return False
    if event.tool == "Skill":
        return event.target == "interpub:release"
    if event.is_shell:
        named = "version" in event.target or "bump" in event.target
        return named and any(map(_is_bump, _invocations(event))) and _succeeded(event)
    if event.tool not in events.EDIT_TOOLS or not event.input or not is_manifest(event.target):
        return False
    edits = event.input.get("edits")
    for change in edits if isinstance(edits, list) else [event.input]:
        old, new = (declared_version(str(change.get(key))) for key in ("old_string", "new_string"))
        if old and new and old != new:
            return True
    return False


def _is_bump(words: list[str]) -> bool:
    if words[0] in _RUN_A_SCRIPT and words[1:]:
        words = words[1:]
    if {"--help", "--dry-run", "show"} & set(words):
        return False
    if words[0].rpartition("/")[2].startswith(_BUMPERS):
        return True
    return " ".join(words[:2]) in _VERSION_COMMANDS and any(
        word.lstrip("-v").startswith(_VERSION_PARTS) or word.lstrip("v")[:1].isdigit()
        for word in words[2:]
    )


def bead_changes(event: Event) -> dict[str, bool]:
    """The beads that a call took up (False) or closed (True), by id."""
    if not event.is_shell or "bd " not in event.target or not _succeeded(event):
        return {}
    changes = {}
    for words in _invocations(event, "bd"):
        said = {part for word in words[1:] for part in word.split("=")}
        updates = words[1:2] == ["update"]
        closes = words[1:2] == ["close"] or (updates and bool(said & {"closed", "completed"}))
        if closes or (updates and said & {"in_progress", "--claim"}):
            for before, word in zip(words[1:], words[2:]):
                is_value = before[:1] == "-" and "=" not in before and before not in _BEAD_SWITCHES
                if not is_value and re.fullmatch(r"\w[\w.-]{0,80}", word):
                    changes[word] = closes
    return changes
