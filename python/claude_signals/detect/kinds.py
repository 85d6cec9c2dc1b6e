"""Every kind of friction, by name: each module of this package that has a `KIND`."""

from __future__ import annotations

from importlib import import_module
from pkgutil import iter_modules

from claude_signals import detect
from claude_signals.detect.kind import Kind

# These two are built on the kinds.
_NAMES = sorted({module.name for module in iter_modules(detect.__path__)} - {"kinds", "session"})
_MODULES = [import_module(f"{detect.__name__}.{name}") for name in _NAMES]
KINDS: dict[str, Kind] = {one.KIND.name: one.KIND for one in _MODULES if hasattr(one, "KIND")}
