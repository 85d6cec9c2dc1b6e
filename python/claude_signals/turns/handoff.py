"""Notes on unfinished work: one file for each session, in a folder for each project."""

from __future__ import annotations

import os
import time

from claude_signals.base import files, paths, projects
from claude_signals.base.redaction import MASK, redact
from claude_signals.base.text import code_span, plural
from claude_signals.recovery import processes, sessions
from claude_signals.turns.turn import Memory, is_on

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, TypedDict

    from claude_signals.base.exchange.call import HookCall
    from claude_signals.turns.progress import Progress, Summary
    from claude_signals.turns.turn import State

    class Process(TypedDict):
        pid: int
        procStart: str

    class Note(Summary, total=False):
        """It lacks the summary until its session's transcript has been read."""

        session_id: str
        checkout: str
        project: str
        birthmark: str  # Its repository's, by which the note follows a move.
        moved_from: list[str]  # The project's earlier folders.
        transcript: str
        process: Process  # The Claude Code that wrote it.
        words: str
        read_to: str  # The transcript's stamp when it was read to its end; empty if time ran out.
        running: bool


_BRIEFING_SECONDS = 2.0
_MOST_BRIEFED = 2
_MOST_LISTED = 8
_STEPS_HOLD_FOR = 7 * 86400  # Nothing shows when somebody else has taken them.


def checkout_of(folder: str) -> str:
    """Return the folder's checkout. A worktree is its own, as its uncommitted files are."""
    folder = os.path.realpath(folder)
    return projects.checkout_of(folder) or folder


def _path(checkout: str, session_id: str, ending: str = "json") -> str:
    name = f"{paths.safe_name(session_id)}.{ending}"
    return paths.data_dir("handoffs", projects.key_of(projects.project_of(checkout)), name)


def blank_note(call: HookCall) -> Note:
    pid = sessions.own_pid()
    return {
        "session_id": call.session_id,
        "checkout": checkout_of(os.environ.get("CLAUDE_PROJECT_DIR") or call.cwd),
        "project": call.project,
        "birthmark": projects.birthmark_of(call.project),
        "transcript": call.transcript,
        "process": {"pid": pid, "procStart": processes.start_of(pid)},
    }


def keep(note: Note, progress: Progress, state: State, deadline: float) -> Note:
    """Bring the note up to date and save it. Git is asked only if files may have changed."""
    if progress.may_have_changed_files and progress.files:
        progress.files[:] = _uncommitted(note, progress.files, deadline)
    note = {**note, **progress.summary()}
    # Claude's own words describe the work as it stood when it wrote them.
    note["words"] = state.get("words", "") if state.get("words_at") == note["worked"] else ""
    files.write_json(_path(note["checkout"], note["session_id"]), note)
    return note


def is_unfinished(note: Note) -> bool:
    """Whether work is left. Steps count only if the session did work, and not merely advised."""
    has_steps = note.get("steps") and time.time() - note["worked"] < _STEPS_HOLD_FOR
    return bool(note.get("files") or note.get("tasks") or note.get("beads") or has_steps)


def _uncommitted(note: Note, changed: list[str], deadline: float) -> list[str]:
    """Return the files that git does not show as committed: a needless note beats a lost one."""
    names_by_checkout: dict[str, list[str]] = {}
    for path in (_after_moves(note, path) for path in changed):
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
    """Ask git which of these are uncommitted. A masked name is found by masking git's own."""
    from claude_signals.services import git

    if not any(MASK in name for name in names):
        return git.uncommitted(top, deadline, names)
    answer, wanted = git.uncommitted(top, deadline, []), set(map(redact, names))
    return answer and [name for name in answer if redact(name) in wanted]


def _open_beads(note: Note, deadline: float) -> list[str]:
    """Return the note's beads, less those that bd says were finished or deleted since."""
    import json

    from claude_signals.services.programs import output_of

    # `bd list` leaves out every status that means done. `bd show` would also make the bead the
    # "last touched" one, which the person's next bare `bd close` closes.
    command = ["bd", "list", "--json", "--limit=0", f"--id={','.join(note['beads'])}"]
    try:
        answer = json.loads(output_of(command, note["checkout"], deadline) or "")
        listed = answer["data"] if isinstance(answer, dict) else answer
        unfinished = {bead["id"] for bead in listed or () if bead["status"] != "closed"}
    except (ValueError, KeyError, TypeError):
        return note["beads"]
    return [bead for bead in note["beads"] if bead in unfinished]


def _stored(checkout: str) -> list[Note]:
    folder = os.path.dirname(_path(checkout, ""))
    if not os.path.isdir(folder):
        _follow_move(projects.project_of(checkout), folder)
    return [note for note in _notes_in(folder) if note.get("checkout") == checkout]


def _notes_in(folder: str) -> Iterator[Any]:
    names = (name for name in files.names_in(folder) if name.endswith(".json"))
    return (files.read_json(os.path.join(folder, name)) for name in names)


def _follow_move(project: str, folder: str) -> None:
    """Take over the notes that the same repository left under an earlier path."""
    if not (birthmark := projects.birthmark_of(project)):
        return
    for name in files.names_in(paths.data_dir("handoffs")):
        old_folder = paths.data_dir("handoffs", name)
        sample: Any = next((note for note in _notes_in(old_folder) if "birthmark" in note), {})
        is_same = sample.get("birthmark") == birthmark
        if is_same and projects.birthmark_of(sample["project"]) != birthmark:  # Or it is a copy.
            try:
                os.rename(old_folder, folder)
            except OSError:
                return  # Another session was faster.
            for note in filter(None, _notes_in(folder)):
                note["moved_from"] = [*note.get("moved_from", []), note["project"]]
                note["project"] = project
                note["checkout"] = _after_moves(note, note["checkout"])
                files.write_json(f"{folder}/{paths.safe_name(note['session_id'])}.json", note)
            return


def _after_moves(note: Note, path: str) -> str:
    for earlier in note.get("moved_from", ()):
        if paths.is_within(path, earlier) and not paths.is_within(path, note["project"]):
            return note["project"] + path.removeprefix(earlier)
    return path


def _caught_up(note: Note, deadline: float) -> Note:
    """Return the note with the rest of its transcript: no hook sees an interrupted turn."""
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
    """Return the notes of this folder's checkout that still hold, newest first."""
    deadline = time.monotonic() + seconds
    notes: list[Note] = []
    for stored in _stored(checkout_of(folder)):
        note = _as_it_stands(_caught_up(stored, deadline), deadline)
        if is_unfinished(note):
            note["running"] = is_running(note["session_id"], note["process"])
            notes.append(note)
    return sorted(notes, key=lambda note: -note["worked"])


def briefing(call: HookCall) -> str:
    """Return what ended sessions left unfinished here. Each note is handed on once."""
    if call.payload.get("source") == "compact" or not is_on(call, "handoff", "handoff.enabled"):
        return ""
    own = blank_note(call)
    notes = _left_for(call, own["checkout"])
    # Signing in now leaves a trail even if this session is killed before its first Stop.
    path = _path(own["checkout"], call.session_id)
    files.write_json(path, {**files.read_json(path), **own})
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
        and not is_running(note["session_id"], note["process"], replaced)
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


def is_running(session_id: str, process: Process, replaced: bool = False) -> bool:
    """Whether the session that left a note is still running.

    `replaced` says that our own Claude Code has just left another session, as /clear does.
    """
    own = sessions.own_pid()
    listed = list(map(sessions.SessionFile, sessions.files_of_sessions()))
    for session in listed:
        is_outdated = replaced and session.pid == own
        if session.id == session_id and not is_outdated and session.is_alive():
            return True
    # Older versions keep no session file. A process that has one has moved on to another session.
    pid = process.get("pid", 0)
    if pid in (0, own, *(session.pid for session in listed)):
        return False
    return processes.is_alive(pid, process.get("procStart", ""))


def public(note: Note) -> dict[str, Any]:
    """Return the note as `signals handoff --json` prints it."""
    from claude_signals.base import clock

    tracked = [*note["tasks"], *(f"bead {bead}" for bead in note["beads"])]
    steps = [] if note["tasks"] else note.get("steps", [])  # They would repeat the tasks.
    names = [redact(_relative(path, note["checkout"])) for path in note["files"]]
    return {
        "session_id": note["session_id"],
        "checkout": note["checkout"],
        "updated_at": clock.iso(note["worked"]),
        "running": note.get("running", False),
        "request": note["request"],
        "done": note["done"],
        "pending": [*tracked, *steps],
        "next": _next_step(note["failing_checks"], tracked, steps, len(names)),
        "failing_checks": note["failing_checks"],
        "files": names,
        "words": note["words"],
    }


def render(note: Note) -> str:
    """Return the note as Claude and the person read it."""
    from claude_signals.base import clock

    shown = public(note)
    running = ", still running" if shown["running"] else ""
    rows = {
        "Asked for": shown["request"] and code_span(shown["request"]),
        "Done": _listed(shown["done"][::-1]),
        "Pending": _listed(shown["pending"], 160),
        "Failing checks": _listed(shown["failing_checks"]),
        "Uncommitted files": _listed(shown["files"]),
        "Next": shown["next"],
        "In its own words": shown["words"] and code_span(shown["words"], 800),
    }
    heading = (
        f"Handoff: session {paths.safe_name(note['session_id'])[:8]} "
        f"({clock.minute(note['worked'])}{running}) left unfinished work in this checkout. "
        "This is background, not a request."
    )
    return "\n".join([heading, *(f"- {label}: {text}" for label, text in rows.items() if text)])


def _next_step(failing: list[str], tracked: list[str], steps: list[str], file_count: int) -> str:
    if failing:
        return f"get {code_span(failing[-1])} to pass"
    if tracked:
        return f"go on with {code_span(tracked[0])}"
    if steps:  # Claude may have repeated what it read, so this is never put as an order.
        return f"that session named {code_span(steps[0])}"
    return f"review and commit the {plural(file_count, 'changed file')}"


def _listed(items: list[str], longest: int = 80) -> str:
    more = f" and {len(items) - _MOST_LISTED} more" if len(items) > _MOST_LISTED else ""
    return ", ".join(code_span(item, longest) for item in items[:_MOST_LISTED]) + more


def _relative(path: str, checkout: str) -> str:
    return os.path.relpath(path, checkout) if paths.is_within(path, checkout) else path
