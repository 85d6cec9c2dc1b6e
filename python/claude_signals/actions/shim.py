"""A small sh script that finds the current install on each run, and so outlives updates."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping, Sequence

from claude_signals.base import files, paths
from claude_signals.base.install import invocation

MARKER = "Written by Signals, which replaces or removes it."

# Each version of a plugin has its own folder, and an old one may stay or vanish.
_NEWEST_VERSION = """\
newest() {
  [ -f "$1" ] || return 0
  if [ -z "$program" ] || [ -n "$(find "${1%/bin/*}" -prune -newer "${program%/bin/*}")" ]; then
    program=$1
  fi
}
program=
for launcher in "$versions"/*/bin/signals; do
  folder=${launcher%/bin/*}
  grep -qsF "/${versions##*/}/${folder##*/}\\"" "$installed" && newest "$launcher"
done
if [ -z "$program" ]; then
  for launcher in "$versions"/*/bin/signals; do newest "$launcher"; done
fi"""
# Uninstalling leaves the files. They still serve for `signals purge`, but a timer must rest.
_STILL_INSTALLED = """grep -qsF '"signals@' "$installed" || exit 0"""
_GONE = 'echo "signals: Signals is no longer installed. Install it, or delete $0." >&2; exit 1'


def script(
    arguments: Sequence[str] = (), environment: Mapping[str, str] | None = None, log: str = ""
) -> str:
    """Return a script that runs Signals with `arguments`, and then with its own.

    With a `log` it is for unattended use: output goes there, and a missing install is no error.
    """
    exports = [f"export {name}={shlex.quote(value)}" for name, value in (environment or {}).items()]
    interpreter = invocation.argv()[:-1]
    command = " ".join(["exec", *interpreter, '"$program"', *map(shlex.quote, arguments), '"$@"'])
    lines = [
        "#!/bin/sh",
        f"# {MARKER}",
        *exports,
        *_finding_the_program(is_unattended=bool(log)),
        f'[ -f "$program" ] || {"exit 0" if log else "{ " + _GONE + "; }"}',
        f"{command} >{shlex.quote(log)} 2>&1" if log else command,
    ]
    return "\n".join(lines) + "\n"


def is_ours(path: str) -> bool:
    """Return whether Signals wrote this file. A link is the person's, wherever it leads."""
    try:
        return not os.path.islink(path) and MARKER in files.read_text(path)[:500]
    except OSError:
        return False


def _finding_the_program(is_unattended: bool) -> list[str]:
    versions = os.path.dirname(paths.plugin_root())
    cache = os.path.dirname(os.path.dirname(versions))
    if cache.split(os.sep)[-2:] != ["plugins", "cache"]:
        return [f"program={shlex.quote(invocation.executable())}"]
    installed = os.path.join(os.path.dirname(cache), "installed_plugins.json")
    places = [f"versions={shlex.quote(versions)}", f"installed={shlex.quote(installed)}"]
    return [*places, *([_STILL_INSTALLED] if is_unattended else []), _NEWEST_VERSION]
