"""Tell what a person typed from the many other things that arrive as `user` text."""

from __future__ import annotations

from claude_signals.transcripts import events

_INJECTED_ELEMENTS = ("ide_opened_file", "ide_selection", "system-reminder")
_NOT_PROMPTS = (
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "Stop hook feedback",
    "Operation stopped by hook:",  # As are the answers to our own slash commands.
    "This session is being continued from",
    "Caveat: The messages below",
)
_FROM_PROGRAMS = (
    "<task-notification>",
    "<teammate-message",
    "<agent-message",
    "<cross-session-message",
    "<channel ",
    "<scheduled-task",
    "Another Claude session sent a message",
    events.OWN_PROMPT_PREFIX,
)
_KINDS_BY_START: tuple[tuple[str, events.Kind], ...] = (
    ("[Request interrupted by user", events.INTERRUPT),
    ("<command-name>", events.COMMAND),
    ("<command-message>", events.COMMAND),
    ("Implement the following plan:", events.PLAN),
    *((start, events.NOTICE) for start in _FROM_PROGRAMS),
)


def prompt_event(text: str, has_image: bool = False) -> events.Event | None:
    """The event for this text, still without uuid and time; None if it is only an echo."""
    if "<" in text:
        for element in _INJECTED_ELEMENTS:
            text = _without_element(text, element)
    text = text.strip()
    if not (text or has_image) or text.startswith(_NOT_PROMPTS):
        return None
    kinds = (kind for start, kind in _KINDS_BY_START if text.startswith(start))
    kind: events.Kind = next(kinds, events.PROMPT)
    if kind == events.COMMAND:
        name = _inside(text, "command-name") or _inside(text, "command-message")
        arguments = _inside(text, "command-args")
        kind = events.NOTICE if arguments.startswith(events.OWN_PROMPT_PREFIX) else kind
        return events.Event(kind=kind, text=arguments, target=name.lstrip("/"))
    return events.Event(kind=kind, text=text)


def _inside(text: str, element: str) -> str:
    return text.partition(f"<{element}>")[2].partition(f"</{element}>")[0].strip()


def _without_element(text: str, element: str) -> str:
    opening, closing = f"<{element}>", f"</{element}>"
    kept = []
    position = 0
    while (start := text.find(opening, position)) >= 0:
        end = text.find(closing, start)
        if end < 0:
            break
        kept.append(text[position:start])
        position = end + len(closing)
    return "".join(kept) + text[position:]
