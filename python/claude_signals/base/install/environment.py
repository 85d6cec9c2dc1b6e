"""Build the private Python environment. Runs before any dependency exists."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

from claude_signals.base import files, paths
from claude_signals.base.errors import SignalsError, log_error
from claude_signals.base.locks import locked
from claude_signals.base.redaction import redact

_OFFLINE_WORDS = ("connect", "dns", "name resolution", "network", "timed out", "failed to fetch")
# uv ignores pip's settings, and a machine behind a mirror may have only those.
_PIP_TO_UV = {"PIP_INDEX_URL": "UV_INDEX_URL", "PIP_CERT": "SSL_CERT_FILE"}
_INSTALLING_ELSEWHERE = ("PIP_TARGET", "PIP_PREFIX", "PIP_ROOT")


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
        downloads = environment + ".downloads"
        for recipe in _recipes(environment):
            shutil.rmtree(environment, ignore_errors=True)
            failure = _first_failure(recipe, _installer_settings(downloads), lock)
            shutil.rmtree(downloads, ignore_errors=True)
            if failure is None:
                _make_private(environment)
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
    install = ["install", "--no-user", "--no-input", "--retries=1", *pins]
    venv = [sys.executable, "-I", "-m", "venv", environment]
    with_pip = [venv, [python, "-I", "-m", "pip", *install]]
    if not find_spec("ensurepip") and find_spec("pip"):  # Debian packages the two apart.
        outer_pip = [sys.executable, "-I", "-m", "pip", "--python", python]
        with_pip = [[*venv, "--without-pip"], [*outer_pip, *install]]
    uv = shutil.which("uv")
    if not uv:
        return [with_pip]
    with_uv = [
        [uv, "venv", "-q", "--no-project", "--python", sys.executable, environment],
        [uv, "pip", "install", "--compile-bytecode", "--link-mode=copy", "--python", python, *pins],
    ]
    return [with_uv, with_pip]


def _installer_settings(downloads: str) -> dict[str, str]:
    """Unless the person has chosen a cache, nothing is left outside Signals's own folder."""
    settings = {"PIP_CACHE_DIR": downloads, "UV_CACHE_DIR": downloads}
    settings["PIP_DISABLE_PIP_VERSION_CHECK"] = "1"
    settings.update({uv: os.environ[pip] for pip, uv in _PIP_TO_UV.items() if pip in os.environ})
    settings.update(os.environ)
    return {name: value for name, value in settings.items() if name not in _INSTALLING_ELSEWHERE}


def _make_private(folder: str) -> None:
    for parent, _, names in os.walk(folder):
        for path in (parent, *(os.path.join(parent, name) for name in names)):
            if not os.path.islink(path):
                os.chmod(path, os.stat(path).st_mode & 0o700)


def _first_failure(recipe: list[list[str]], settings: dict[str, str], lock: int) -> str | None:
    for command in recipe:
        # The installer inherits the lock: if we are killed, nobody builds under its feet.
        done = subprocess.run(
            command,
            cwd=paths.cache_dir(),
            env=settings,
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
    files.write_atomic(log, redact(output))  # A mirror's address may hold a password.
    lowered = output.lower()
    if any(word in lowered for word in _OFFLINE_WORDS):
        cause = "the package index cannot be reached. Go online and run this again"
    elif "no space left" in lowered:
        cause = "the disk is full. Free some space and run this again"
    elif "ensurepip" in lowered:
        cause = "this Python has no venv support. Install python3-venv or uv, and run this again"
    else:
        cause = "the installer failed"
    return f"could not install dependencies: {cause} (details: {log})."
