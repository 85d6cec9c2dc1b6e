"""Notes on unfinished work: one file for each session, in a folder for each project."""

from __future__ import annotations

import os
import time

from claude_signals.base import files, paths, projects
from claude_signals.turns import authors
from claude_signals.turns.turn import Memory, is_on

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from claude_signals.base.exchange.call import HookCall
    from claude_signals.turns.progress import Progress

    Note = dict[str, Any]

_BRIEFING_SECONDS = 2.0
_MOST_BRIEFED = 2


def checkout_of(folder: str) -> str:
    """Unlike a project, a worktree stands for itself: its uncommitted files are its own."""
    folder = os.path.realpath(folder)
    return projects.checkout_of(folder) or folder


def _path(checkout: str, session_id: str, ending: str = "json") -> str:
    name = f"{paths.safe_name(session_id)}.{ending}"
    return paths.data_dir("handoffs", projects.key_of(projects.project_of(checkout)), name)


def blank_note(call: HookCall) -> Note:
    return {
        "session_id": call.session_id,
        "checkout": checkout_of(os.environ.get("CLAUDE_PROJECT_DIR") or call.cwd),
        "project": call.project,
        "transcript": call.transcript,
        "process": authors.this_process(),
    }


def keep(note: Note, progress: Progress, state: dict[str, Any], deadline: float) -> Note:
    """Bring the note up to date and save it. Git is asked only if files may have changed."""
    if progress.may_have_changed_files and progress.files:
        progress.files[:] = _uncommitted(note, progress.files, deadline)
    note = {**note, **progress.summary()}
    # Claude's own words describe the work as it stood when it wrote them.
    note["words"] = state.get("words", "") if state.get("words_at") == note["worked"] else ""
    files.write_json(_path(note["checkout"], note["session_id"]), note)
    return note


def is_unfinished(note: Note) -> bool:
    return bool(note.get("files") or note.get("tasks") or note.get("beads"))


def _uncommitted(note: Note, changed: list[str], deadline: float) -> list[str]:
    """Where git cannot answer in time, the files are kept: a needless note beats a lost one."""
    names_by_checkout: dict[str, list[str]] = {}
    for path in changed:
        folder = os.path.realpath(os.path.dirname(path))
        top = projects.git_top_of(folder)
        is_ours = paths.is_within(folder, note["checkout"])
        if top and (is_ours or projects.project_of(top) == note["project"]):
            name = os.path.relpath(os.path.join(folder, os.path.basename(path)), top)
            if name.partition("/")[0] != ".git":
                names_by_checkout.setdefault(top, []).append(name)
    still = []
    for top, names in names_by_checkout.items():
        answer = _uncommitted_names(top, deadline, names)
        still += [os.path.join(top, name) for name in (names if answer is None else answer)]
    return still


def _uncommitted_names(top: str, deadline: float, names: list[str]) -> list[str] | None:
    """A name that was stored masked is found by masking those that git lists."""
    from claude_signals.base.redaction import MASK, redact
    from claude_signals.services import git as quickgit

    if not any(MASK in name for name in names):
        return quickgit.uncommitted(top, deadline, names)
    answer, wanted = quickgit.uncommitted(top, deadline, []), set(map(redact, names))
    return answer and [name for name in answer if redact(name) in wanted]


def _open_beads(note: Note, deadline: float) -> list[str]:
    """Somebody else may have closed them since. Without an answer from bd, they stay."""
    import json

    from claude_signals.services.programs import output_of

    output = output_of(["bd", "show", "--json", *note["beads"]], note["checkout"], deadline)
    try:
        answer = json.loads(output or "[]")
        shown = answer["data"] if isinstance(answer, dict) else answer
        closed = {bead["id"] for bead in shown if bead["status"] == "closed"}
    except (ValueError, KeyError, TypeError):
        closed = set()
    return [bead for bead in note["beads"] if bead not in closed]


def _stored(checkout: str) -> list[Note]:
    folder = os.path.dirname(_path(checkout, ""))
    names = [name for name in files.names_in(folder) if name.endswith(".json")]
    notes = [files.read_json(os.path.join(folder, name)) for name in names]
    return [note for note in notes if note.get("checkout") == checkout]


def _caught_up(note: Note, deadline: float) -> Note:
    """No Stop hook sees a turn that was interrupted or killed, so read what is left of it."""
    stamp = files.stamp(note["transcript"])
    if not stamp or stamp == note.get("read_to"):
        return note
    from claude_signals.turns.progress import Progress

    memory = Memory(note["session_id"], "handoff", note["transcript"])
    progress = Progress(memory.state.setdefault("progress", {}))
    for event in memory.new_events(deadline):
        progress.take(event)
    read_to = stamp if memory.cursor.caught_up else ""
    note = keep({**note, "read_to": read_to}, progress, memory.state, deadline)
    memory.save()
    return note


def _as_it_stands(note: Note, deadline: float) -> Note:
    return {
        **note,
        "files": _uncommitted(note, note["files"], deadline) if note.get("files") else [],
        "beads": _open_beads(note, deadline) if note.get("beads") else [],
    }


def current_notes(folder: str, seconds: float = 30) -> list[Note]:
    """The notes of this folder's checkout that still hold, newest first. Some may be `running`."""
    deadline = time.monotonic() + seconds
    notes = []
    for stored in _stored(checkout_of(folder)):
        note = _as_it_stands(_caught_up(stored, deadline), deadline)
        if is_unfinished(note):
            notes.append(
                {**note, "running": authors.is_running(note["session_id"], note["process"])}
            )
    return sorted(notes, key=lambda note: -note["worked"])


def briefing(call: HookCall) -> str:
    """For SessionStart: what ended sessions left unfinished here. Each note is handed on once."""
    if call.payload.get("source") == "compact" or not is_on(call, "handoff", "handoff.enabled"):
        return ""
    own = blank_note(call)
    # Signing in now leaves a trail even if this session is killed before its first Stop.
    path = _path(own["checkout"], call.session_id)
    files.write_json(path, {**files.read_json(path), **own})
    notes = _left_for(call, own["checkout"])
    if not notes:
        return ""
    from claude_signals.turns.notes import render

    for note in notes:
        call.record("handoff", note["session_id"], text=render(note))
    return "\n\n".join(map(render, notes))


def _left_for(call: HookCall, checkout: str) -> list[Note]:
    deadline = time.monotonic() + _BRIEFING_SECONDS
    replaced = call.payload.get("source") in ("clear", "resume", "fork")
    ended = [
        _caught_up(note, deadline)
        for note in _stored(checkout)
        if note["session_id"] != call.session_id
        and not authors.is_running(note["session_id"], note["process"], replaced)
    ]
    notes: list[Note] = []
    for note in sorted(ended, key=lambda note: -note.get("worked", 0)):
        handed_on = _path(checkout, note["session_id"], f"{note.get('worked', 0):.0f}.handed-on")
        if os.path.exists(handed_on) or len(notes) == _MOST_BRIEFED:
            continue
        note = _as_it_stands(note, deadline)
        if is_unfinished(note):
            # A script's run is told too, but does not use up the person's note.
            if call.headless or files.claim(handed_on):
                notes.append(note)
        elif note.get("read_to") != "":
            files.remove(_path(checkout, note["session_id"]))
    return notes
