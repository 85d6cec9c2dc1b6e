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
    "--json", "--quiet", "-q", "--verbose", "-v", "--", "--sandbox", "--readonly", "--global",
    "--profile", "--no-daemon", "--no-db", "--stdin", "--cascade", "--ephemeral", "--persistent",
    "--dry-run", "--help", "-h",
))  # fmt: skip
_BEAD = r"(\w{1,40}-[\w.-]{0,80}\w)"
_TICK = r"^\W{0,4}"
_ITS_ID = r'\s*\{\s*"id":\s*"'
_BEAD_CLOSED = rf"(?m){_TICK}Closed {_BEAD}(?: —|:)"
_BEAD_UPDATED = rf"(?m){_TICK}Updated issue: {_BEAD}"
_BEAD_CLAIMED = (
    rf'(?m)(?:{_TICK}(?:Claimed|Auto-claimed next ready) issue: |"claimed":{_ITS_ID}){_BEAD}'
)
_BEAD_IN_JSON = rf'(?m)(?:^|"closed": ?|"data": ?)\[{_ITS_ID}{_BEAD}'
# Whether it is then closed. None is for a bead that nobody is working on.
_BEAD_VERBS = {"close": True, "done": True, "delete": None, "defer": None, "reopen": None}
_BEAD_STATUSES = {
    "in_progress": False, "closed": True, "completed": True, "done": True, "open": None,
    "deferred": None,
}  # fmt: skip


def commits_of(event: Event) -> list[tuple[str, str]]:
    """Return the hash and subject of each commit that a call made. A quiet one shows no hash."""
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
    """Return the command's steps, looking through a wrapper as in `proxy git commit`."""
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
    """Return the project's own version in some lines of a manifest, and not a dependency's."""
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


def bead_changes(event: Event) -> dict[str, bool | None]:
    """Return the beads that a call took up (False), closed (True) or let go of (None), by id."""
    if not event.is_shell or "bd " not in event.target:
        return {}
    invocations = _invocations(event, "bd")
    changes: dict[str, bool | None] = {}
    if _succeeded(event) and "cannot close" not in event.text:
        for words in invocations:
            changes.update(_beads_changed_by(words, event.text))
    # What bd says that it did counts even if the call failed later.
    if any({"close", "done", "ready"} & set(words) for words in invocations):
        changes.update(dict.fromkeys(re.findall(_BEAD_CLAIMED, event.text), False))
        changes.update(dict.fromkeys(re.findall(_BEAD_CLOSED, event.text), True))
    return changes


def _beads_changed_by(words: list[str], output: str) -> dict[str, bool | None]:
    (verb, *named), options = _bead_arguments(words)
    status = options.get("--status") or options.get("-s") or ""
    is_preview = verb == "delete" and not {"--force", "-f"} & set(options)
    if is_preview or {"--dry-run", "--help", "-h"} & set(options):
        return {}
    if verb in _BEAD_VERBS:
        change = _BEAD_VERBS[verb]
    elif verb == "update" and status in _BEAD_STATUSES:
        change = _BEAD_STATUSES[status]
    elif verb in ("update", "ready") and "--claim" in options:
        change = False
    else:
        return {}
    printed = re.findall(_BEAD_UPDATED if verb == "update" else _BEAD_CLOSED, output)
    printed += re.findall(_BEAD_IN_JSON, output) if "--json" in options else []
    # bd takes the end of an id too. With none, it takes the bead that was last touched.
    ids = [
        next((whole for whole in printed if whole.endswith(f"-{name}")), name)
        for name in named
        if re.fullmatch(r"\w[\w.-]{0,80}", name)
    ]
    return dict.fromkeys(ids or printed[-1:], change)


def _bead_arguments(words: list[str]) -> tuple[list[str], dict[str, str]]:
    """Return bd's subcommand with its arguments, and its options, which may stand anywhere."""
    arguments, options = [], {}
    rest = iter(words[1:])
    for word in rest:
        if not word.startswith("-"):
            arguments.append(word)
            continue
        name, has_value, value = word.partition("=")
        options[name] = value if has_value or name in _BEAD_SWITCHES else next(rest, "")
    return arguments or [""], options
