"""Put lessons that were inferred before there was a gate through it. Standard library only.

After an update, hooks run before any scan, on the snapshots of the last release.
"""

from __future__ import annotations

import json
import re

from claude_signals.base import files
from claude_signals.base.exchange import snapshot
from claude_signals.base.text import CODE_SPAN
from claude_signals.shell import messages, names, safety, syntax

_TEST_LESSON = " broke in several sessions, and an edit of "
QUOTES_OUTPUT = "it repeats a name that a tool printed"


def why_held(learning: str, failed: str, worked: str, kind: str, project: str) -> str:
    """Return why a stored lesson must wait for the person, going by its own words alone."""
    quoted = [span[2].strip() for span in re.finditer(CODE_SPAN, learning)]
    names_a_test = _TEST_LESSON in learning and learning.startswith("`")
    if names_a_test or any(names.without_wordy(command) != command for command in quoted):
        return QUOTES_OUTPUT
    old, new = syntax.parse(failed), syntax.parse(worked)
    if not old or not new:
        return ""
    if kind == messages.MISSING_TOOL:
        return safety.why_stand_in_is_held(worked)
    if kind == messages.NETWORK and len(new) > 1:
        return safety.ANOTHER_STEP
    return safety.why_held(old[-1], new[-1], kind, new[:-1], project, [project], is_example=True)


def may_be_told(lesson_id: str, text: str, project: str) -> bool:
    """Return whether an old snapshot's entry is safe. What the person wrote or edited is."""
    fields = _fields(lesson_id, project)
    is_inferred = fields.get("type") == "recurring_error" or _TEST_LESSON in text
    if fields and not (is_inferred or fields.get("source") == "retro"):
        return True
    failed, worked = fields.get("failed", ""), fields.get("worked", "")
    if fields.get("guard") == "true" or (worked and not _is_as_generated(text, fields)):
        return True
    if not fields and text.endswith((" works.", " first.")):
        return False  # Its file is elsewhere, so only a scan can tell.
    return not why_held(text, failed, worked, fields.get("kind", ""), project)


def _is_as_generated(text: str, fields: dict[str, str]) -> bool:
    change = fields.get("change", "")
    opening = f"{fields.get('summary')}. {change[:1].upper()}{change[1:]}"
    rest = text.removeprefix(opening)
    return rest != text and bool(re.fullmatch(r"\.|: `.*` works\.", rest))


def _fields(lesson_id: str, project: str) -> dict[str, str]:
    """The one-line fields of a file that Signals wrote. A hook cannot load a YAML library."""
    try:
        content = files.read_text(f"{snapshot.lessons_folder(project)}/{lesson_id}.yaml")
    except OSError:
        return {}
    fields = {}
    for name, value in re.findall(r"(?m)^ *(\w+): +(.+?)\r?$", content):
        try:
            fields[name] = json.loads(value) if value.startswith('"') else value.strip("'")
        except ValueError:
            continue
    kinds = re.findall(r"(?m)^ *- (\w+)\r?$", content)
    fields["kind"] = next((kind for kind in kinds if kind in messages.MEANINGS), "")
    return fields
