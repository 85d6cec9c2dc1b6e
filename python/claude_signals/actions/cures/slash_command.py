"""Draft a slash command from a request that is often typed, and the calls that worked for it."""

from __future__ import annotations

import itertools
import os
import re

from claude_signals.actions.cures.draft import Draft
from claude_signals.base import paths
from claude_signals.base.redaction import masked_line
from claude_signals.base.text import without_local_paths

# Only the person can start it, and it is allowed no tool that Claude is not.
_FRONT_MATTER = """\
---
description: A request that you often made (drafted by Signals)
disable-model-invocation: true
---
"""
_CALLS = "These commands worked for it before. Adapt them to the present case:"
_LONGEST_NAME = 40
_LONGEST_LINE = 600
# Claude Code's own, which a new command must not stand in for.
_BUILT_IN = """
    add-dir agents batch branch clear code-review commit-push-pr compact config context copy cost
    debug diff doctor effort exit export feedback fork help hooks init login logout loop mcp memory
    model permissions plan plugin pr-comments release-notes rename resume review rewind run
    schedule security-review simplify skills stats status tasks upgrade usage verify
""".split()  # noqa: SIM905

# Anywhere in a command's file, Claude Code runs what follows `!` in backticks, fills in these
# placeholders, and attaches the file that a word with `@` names.
_PLACEHOLDER = r"\$(?=ARGUMENTS|\d|\{CLAUDE_)"
_MENTION = r"""(?<![A-Za-z0-9'"=/\\])@"""


def make(draft: Draft, values: dict[str, str]) -> list[str]:
    name = _free_name(draft, values["name"])
    request = _line(values["request"], draft.project).replace("`", "'")
    parts = [_FRONT_MATTER, "My request: " + re.sub(_PLACEHOLDER, "$ ", request) + "\n"]
    calls = (_line(one, draft.project) for one in values.get("calls", "").split("\n"))
    # A call cannot be altered to make it harmless, as words can.
    if kept := [one for one in calls if one and not re.search(f"`|{_PLACEHOLDER}", one)]:
        parts += [_CALLS + "\n", "".join(f"    {call}\n" for call in kept)]
    draft.add_personal_file(f"{draft.project}/.claude/commands/{name}.md", "\n".join(parts))
    return [
        f"Type /{name} in this project, with any details after it. Nothing runs until you do.",
        "The file is yours to edit, and is kept out of commits. `git add -f` shares it.",
    ]


def _line(text: str, project: str) -> str:
    line = without_local_paths(masked_line(text, _LONGEST_LINE), project)
    return re.sub(_MENTION, r"\\@", line)


def _free_name(draft: Draft, wanted: str) -> str:
    words = re.sub(r"[\x00-/:-@\[-`{-\x7f]", " ", masked_line(wanted).lower()).split()
    stem = "-".join(words)[:_LONGEST_NAME].rstrip("-") or "request"
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if not _is_taken(draft, name))


def _is_taken(draft: Draft, name: str) -> bool:
    homes = (os.path.join(draft.project, ".claude"), paths.claude_dir())
    places = [
        f"{home}/{one}" for home in homes for one in (f"commands/{name}.md", f"skills/{name}")
    ]
    is_drafted = draft.files.look(os.path.realpath, places[0]) in draft.files.changed()
    return name in _BUILT_IN or is_drafted or any(map(os.path.lexists, places))
