"""Every setting, in one table. Values travel as a flat dict with dotted keys."""

from __future__ import annotations

from claude_signals.base.settings import batch, detection, fixes, lessons, recovery, stop, tickets

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SETTINGS = {
    setting.key: setting
    for area in (detection, lessons, stop, batch, tickets, fixes, recovery)
    for setting in area.SETTINGS
}


def defaults() -> dict[str, Any]:
    return {key: setting.default for key, setting in SETTINGS.items()}
