"""Stop: follow the turn once for all the Stop hooks, and join what they say."""

from __future__ import annotations

import time

from claude_signals.turns.turn import READING_TIME, follow, not_opted_out

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.base.exchange.call import HookCall, Reply
    from claude_signals.turns.turn import StopHook, Words


class _Logged:
    """A block whose error is logged and goes no further, so that the other hooks still run."""

    def __init__(self, hook: str) -> None:
        self._hook = hook
        self._has_failed = False

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> bool:
        if isinstance(error, Exception) and not self._has_failed:
            from claude_signals.base.errors import log_error

            self._has_failed = True
            log_error(f"hook stop_{self._hook}", error)
        return isinstance(error, Exception)


def handle(call: HookCall, *names: str) -> Reply:
    """Run the named hooks in order. Each is the class `Hook` of the module `stop_NAME`."""
    hooks: list[StopHook] = []
    for name in not_opted_out(call, names):
        with _Logged(name):
            module = __import__(f"claude_signals.hooks.stop_{name}", fromlist=["Hook"])
            if module.Hook.is_wanted(call):
                hooks.append(module.Hook(call, name))
    _read(hooks)
    said: list[Words] = []
    for hook in hooks:
        with _Logged(hook.hook), hook:
            said.append(hook.finish() or {})
    return call.reply(
        to_claude="\n\n".join(words["to_claude"] for words in said if "to_claude" in words),
        to_person="\n".join(words["to_person"] for words in said if "to_person" in words),
    )


def _read(hooks: list[StopHook]) -> None:
    """Hand the new events to the hooks. One that was off, or ran alone, catches up by itself."""
    by_place: dict[str, list[StopHook]] = {}
    for hook in hooks:
        by_place.setdefault(repr(sorted(hook.memory.cursor.places.items())), []).append(hook)
    started = time.monotonic()
    for count, group in enumerate(by_place.values(), 1):
        deadline = started + READING_TIME * count / len(by_place)
        takers = [(hook, _Logged(hook.hook)) for hook in group]
        with _Logged(group[0].hook):
            for event in follow(group, deadline):
                for hook, logged in takers:
                    with logged:
                        hook.take(event)
            continue
        group[0].memory.cursor.caught_up = False  # Half a turn is no ground for a request.
