"""Read a rendered Claude Code screen. Only its live end counts: old errors stay in view.

Claude Code draws its own marks in the first column and indents all that it quotes.
"""

from __future__ import annotations

import re
from functools import cached_property

from claude_signals.base.text import printable, short_hash
from claude_signals.recovery import resets, states
from claude_signals.recovery.activity import CONTEXT_LINES, hold_on_nudging, hold_on_resuming
from claude_signals.recovery.alerts import quote
from claude_signals.recovery.states import Reading
from claude_signals.transcripts import api_causes
from claude_signals.transcripts.events import OWN_PROMPT_PREFIX

_STYLE = re.compile(r"\x1b\[([0-9;:]{0,80})m")
_RULE = "─" * 10
_PROMPT = re.compile(r"[❯>](?: |$)")
_SPINNER = re.compile(r"[✻✽✢✶✳*·] ")
_SAID = re.compile(r"[❯>●⏺] \S")
_ITEM = re.compile(r" {1,9}(?:[-*]|\w[.)]) ")
_AT_WORK = re.compile(r"…|retrying in|Waiting for", re.I)
_CHOICES = re.compile(r"❯ \d{1,2}\. |enter to (?:select|confirm)|esc to (?:cancel|close)", re.I)
_FAILURE = re.compile(
    r"API Error|Context limit reached|Prompt is too long|Credit balance|Invalid API key"
    r"|Please run /login|Not logged in|OAuth token|Request timed out|You've hit your"
    r"|You're out of|Your (?:seat type|usage allocation)|[\w -]{0,30}limit reached",
    re.I,
)
_AFTER_FAILURE = ("Send a message to try again", "Once fixed, send a message")
_PLACEHOLDERS = (*_AFTER_FAILURE, "Press up to edit queued messages")
_LINES_IN_KEY = 12


class Screen:
    """One screen's text. Its colour escapes, if any, tell a placeholder from typed text."""

    def __init__(self, text: str) -> None:
        self._lines = [_plain(line) for line in text.split("\n")]
        self._rules = [row for row, line in enumerate(self._lines) if line.startswith(_RULE)]
        self.typed: str | None = None  # What the input line holds; None when there is none.
        self._placeholder = ""
        if self._has_input_box():
            top, bottom = self._rules[-2:]
            self._placeholder = " ".join(self._lines[top + 1 : bottom])[1:].strip()
            solid = " ".join(map(_plain, _without_faint(text).split("\n")[top + 1 : bottom]))
            typed = _PROMPT.sub("", solid, count=1).strip()
            is_known_hint = typed in _PLACEHOLDERS and "\x1b" not in text
            self.typed = "" if is_known_hint else typed

    @cached_property
    def context_lines(self) -> list[str]:
        """The first line of each of the last prompts, replies and calls, newest first."""
        if self.reading().state == states.UNKNOWN:
            return []
        end = self._rules[-1 if self.typed is None else -2]
        firsts = [line for line in self._lines[:end] if _SAID.match(line)]
        return [quote(line) for line in reversed(firsts[-CONTEXT_LINES:])]

    def holds(self, text: str) -> bool:
        """Return whether the input line has this text and nothing else, however it was wrapped."""
        return self.typed is not None and "".join(self.typed.split()) == "".join(text.split())

    def reading(self) -> Reading:
        if self.typed is None:
            return self._dialog()
        top, bottom = self._rules[-2:]
        above, notice = self._lines[:top], ""
        if above and above[-1].startswith("    ") and len(above[-1]) >= len(self._lines[top]) - 4:
            notice = above.pop().strip()  # Right-aligned, directly over the box.
        above = [line for line in above if line]
        state, cause, message = self._state(above, notice, "\n".join(self._lines[bottom + 1 :]))
        key = short_hash(*above[-_LINES_IN_KEY:])
        is_cut_short = bool(cause) and cause != states.CONTEXT_LOW
        replies = _unanswered(above)
        request = hold_on_resuming(replies)
        if request and state == states.IDLE and not cause:
            cause = states.ASKED
        hold = request if is_cut_short else hold_on_nudging(replies)
        return Reading(state, states.FROM_SCREEN, cause, message, key, hold=hold)

    def _has_input_box(self) -> bool:
        if len(self._rules) < 2:
            return False
        top, bottom = self._rules[-2:]
        inside, below = self._lines[top + 2 : bottom], self._lines[bottom + 1 :]
        return bool(_PROMPT.match(self._lines[top + 1])) and _all_indented(inside + below)

    def _dialog(self) -> Reading:
        rows = self._lines[self._rules[-1] + 1 :] if self._rules else []
        text = "\n".join(rows)
        if not _CHOICES.search(text) or not _all_indented([row.lstrip("╌") for row in rows]):
            return Reading()
        cause: states.Cause = states.PERMISSION if "Do you want to" in text else states.MENU
        cause = states.QUESTION if text.lstrip().startswith("Ask ·") else cause
        return Reading(states.INPUT_WAITING, states.FROM_SCREEN, cause, key=short_hash(text))

    def _state(
        self, above: list[str], notice: str, footer: str
    ) -> tuple[states.State, states.Cause, str]:
        if _CHOICES.search(footer):
            return states.INPUT_WAITING, states.MENU, ""
        block = _last_block(above)
        spinning = bool(block and _SPINNER.match(block[0]))
        if "esc to interrupt" in footer or (spinning and _AT_WORK.search(block[0])):
            return states.WORKING, "", ""
        if spinning:  # Its last word on a finished turn.
            block = _last_block(above[: -len(block)])
        outcome = self._outcome(block)
        if resets.continues_by_itself(outcome + notice + footer):
            return states.WORKING, "", ""
        if _FAILURE.match(outcome):
            failure = api_causes.of_error("", outcome)
            return states.after_error(failure), failure, outcome
        cause = _why_idle(block)
        if notice.startswith("Context low") and not cause:
            return states.CONTEXT_PRESSURE, states.CONTEXT_LOW, notice
        return states.IDLE, cause, ""

    def _outcome(self, block: list[str]) -> str:
        """Return what Claude Code itself said of the last turn. Tool output has the same mark."""
        text = " ".join(line.strip() for line in block)
        if text.startswith("∷"):
            return text[1:].strip()
        answers_a_prompt = _PROMPT.match(text) and block[1:] and block[1].startswith("  ⎿")
        if answers_a_prompt or (self._placeholder in _AFTER_FAILURE and "⎿" in text):
            return text.rpartition("⎿")[2].strip()
        return ""


def _why_idle(block: list[str]) -> states.Cause:
    text = " ".join(block)
    if "Interrupted ·" in text:
        return states.INTERRUPTED
    if text[2:].startswith(f"/compact {OWN_PROMPT_PREFIX}") and "Compacted" in text:
        return states.COMPACTED
    return ""


def _unanswered(lines: list[str]) -> list[str]:
    """Return the replies under the person's last prompt, but for remarks before a tool call."""
    replies: list[str] = []
    is_before_a_tool = False
    while lines:
        block = _last_block(lines) or lines  # A long reply's start has scrolled away.
        lines = lines[: -len(block)]
        if _PROMPT.match(block[0]) and not block[0][2:].startswith(("/", OWN_PROMPT_PREFIX)):
            break
        is_tool = any(line.startswith("  ⎿") for line in block)
        if block[0].startswith(("●", "⏺", "  ")) and not is_tool and not is_before_a_tool:
            replies.insert(0, _unwrapped(block).lstrip("●⏺ "))
        is_before_a_tool = is_tool and block[0].startswith(("●", "⏺"))
    return replies


def _unwrapped(block: list[str]) -> str:
    """Return a reply as one line, but for the items of a list."""
    return "".join(("\n" if _ITEM.match(line) else " ") + line.strip() for line in block)


def _last_block(lines: list[str]) -> list[str]:
    """Return the last line that starts in the first column, and those that hang from it."""
    starts = [row for row, line in enumerate(lines) if not line.startswith(" ")]
    return lines[starts[-1] :] if starts else []


def _all_indented(lines: list[str]) -> bool:
    """Return whether no line starts in the first column, as a shell's prompt would."""
    return all(not line or line.startswith(" ") for line in lines)


def _plain(line: str) -> str:
    return printable(_STYLE.sub("", line)).replace("\xa0", " ").rstrip()


def _without_faint(text: str) -> str:
    """Drop faint text, and the letter under the inverse cursor that begins it."""
    first, *rest = _STYLE.split(text)
    kept = [first]
    faint = inverse = after_cursor = False
    for codes, piece in zip(rest[::2], rest[1::2]):
        faint, inverse = _restyle(codes, faint, inverse)
        if not piece:
            continue
        if faint and after_cursor and not piece.startswith("\n"):
            kept.pop()
        kept.append("\n" * piece.count("\n") if faint else piece)
        after_cursor = inverse and not faint and len(piece) == 1 and piece != "\n"
    return "".join(kept)


def _restyle(codes: str, faint: bool, inverse: bool) -> tuple[bool, bool]:
    colourless = re.sub(r"\b[345]8;(?:5;\d+|2;\d+;\d+;\d+)", "39", codes)
    for code in colourless.split(";"):
        faint = code == "2" or (faint and code not in ("", "0", "22"))
        inverse = code == "7" or (inverse and code not in ("", "0", "27"))
    return faint, inverse
