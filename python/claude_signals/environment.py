"""Build the private Python environment. Runs before any dependency exists."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys

from claude_signals import files, paths
from claude_signals.errors import SignalsError, log_error
from claude_signals.locks import locked

_OFFLINE_WORDS = ("connect", "dns", "resolution", "network", "timed out", "failed to fetch")


def main() -> None:
    try:
        build(sys.argv[1])
    except (SignalsError, OSError) as error:
        log_error("environment", error)
        sys.exit(f"signals: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def build(environment: str) -> None:
    """The `ready` marker is written last, so a build that was killed is simply done again."""
    marker = os.path.join(environment, "ready")
    with locked(environment + ".lock") as lock:
        if os.path.exists(marker) and os.path.exists(_python_in(environment)):
            return
        if sys.stderr.isatty():
            print("signals: first run, installing dependencies...", file=sys.stderr)
        output = ""
        for recipe in _recipes(environment):
            shutil.rmtree(environment, ignore_errors=True)
            failure = _first_failure(recipe, lock)
            if failure is None:
                files.write_atomic(marker, "")
                return
            output += failure
        shutil.rmtree(environment, ignore_errors=True)
        raise SignalsError(_explain(output))


def _python_in(environment: str) -> str:
    return os.path.join(environment, "bin", "python")


def _recipes(environment: str) -> list[list[list[str]]]:
    """uv is faster; pip follows because only it knows a mirror named in pip.conf."""
    python = _python_in(environment)
    pins = ["-q", "-r", os.path.join(paths.plugin_root(), "requirements.txt")]
    with_pip = [
        [sys.executable, "-I", "-m", "venv", environment],
        [python, "-I", "-m", "pip", "install", "--no-user", "--no-input", "--retries=1", *pins],
    ]
    uv = shutil.which("uv")
    if not uv:
        return [with_pip]
    with_uv = [
        [uv, "venv", "-q", "--no-project", "--python", sys.executable, environment],
        [uv, "pip", "install", "--compile-bytecode", "--python", python, *pins],
    ]
    return [with_uv, with_pip]


def _first_failure(recipe: list[list[str]], lock: int) -> str | None:
    for command in recipe:
        # The installer inherits the lock: if we are killed, nobody builds under its feet.
        done = subprocess.run(
            command,
            cwd=paths.cache_dir(),
            pass_fds=[lock],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        if done.returncode:
            return f"$ {' '.join(command)}\n{done.stdout}\n"
    return None


def _explain(output: str) -> str:
    log = os.path.join(paths.cache_dir(), "install.log")
    files.write_atomic(log, output)
    lowered = output.lower()
    if any(word in lowered for word in _OFFLINE_WORDS):
        cause = "the package index cannot be reached. Go online and run this again"
    elif "ensurepip" in lowered:
        cause = "this Python has no venv support. Install python3-venv or uv, and run this again"
    else:
        cause = "the installer failed"
    return f"could not install dependencies: {cause} (details: {log})."
