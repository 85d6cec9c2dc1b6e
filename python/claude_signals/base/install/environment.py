"""Build the private Python environment. Runs before any dependency exists."""

from __future__ import annotations

import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec

from claude_signals.base import files, paths
from claude_signals.base.errors import SignalsError, log_error
from claude_signals.base.exchange import announcements
from claude_signals.base.install import installation
from claude_signals.base.locks import Busy, locked
from claude_signals.base.redaction import redact

_OFFLINE_WORDS = ("connect", "dns", "name resolution", "network", "timed out", "failed to fetch")
# uv ignores pip's settings, and a machine behind a mirror may have only those.
_PIP_TO_UV = {"PIP_INDEX_URL": "UV_INDEX_URL", "PIP_CERT": "SSL_CERT_FILE"}
_INSTALLING_ELSEWHERE = ("PIP_TARGET", "PIP_PREFIX", "PIP_ROOT")


def main() -> None:
    environment = sys.argv[1]
    news = f"install-{os.path.basename(environment)}"
    try:
        build(environment)
    except (SignalsError, OSError) as error:
        log_error("environment", error)
        with suppress(OSError):  # The worker's first run has nobody else to tell.
            announcements.post(news, f"Signals is not running yet: {error}")
        sys.exit(f"signals: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    with suppress(OSError):
        announcements.withdraw_others("install-")
        _prune(environment)


def build(environment: str) -> None:
    """Build the environment. `ready` is written last, so a build that was killed is redone."""
    marker = os.path.join(environment, "ready")
    with locked(environment + ".lock") as lock:
        if os.path.exists(marker) and os.path.exists(_python_in(environment)):
            return
        if sys.stderr.isatty():
            print("signals: first run, installing dependencies...", file=sys.stderr)
        failures: list[str] = []
        downloads = environment + ".downloads"
        for recipe in _recipes(environment, failures):
            shutil.rmtree(environment, ignore_errors=True)
            failure = _first_failure(recipe, _installer_settings(downloads), lock)
            shutil.rmtree(downloads, ignore_errors=True)
            if failure is None:
                _make_private(environment)
                files.write_atomic(marker, paths.plugin_root())
                return
            failures.append(failure)
        shutil.rmtree(environment, ignore_errors=True)
        raise SignalsError(_explain("".join(failures)))


def _python_in(environment: str) -> str:
    return os.path.join(environment, "bin", "python")


def _recipes(environment: str, failures: list[str]) -> Iterator[list[list[str]]]:
    """Yield the ways to build it, each after the one before has added to `failures`.

    uv is faster; pip follows because only it knows a mirror named in pip.conf.
    """
    python = _python_in(environment)
    pins = ["-q", "-r", os.path.join(paths.plugin_root(), "requirements.txt")]
    if uv := shutil.which("uv"):
        options = ["--compile-bytecode", "--link-mode=copy", "--python", python]
        yield [
            [uv, "venv", "-q", "--no-project", "--python", sys.executable, environment],
            [uv, "pip", "install", *options, *pins],
        ]
    venv = [sys.executable, "-I", "-m", "venv", environment]
    install = ["-I", "-m", "pip", "install", "--no-user", "--no-input", "--retries=1", *pins]
    yield [venv, [python, *install]]
    # Debian packages ensurepip apart from pip, and pip has `--python` only from 22.3 on.
    if "ensurepip" in failures[-1] and find_spec("pip"):
        packages = sysconfig.get_path("purelib", "posix_prefix", {"base": environment})
        yield [[*venv, "--without-pip"], [sys.executable, *install, "--target", packages]]


def _prune(environment: str) -> None:
    """Remove the environments of this install's earlier pins, unless something runs in them."""
    if installation.current_root() != paths.plugin_root():
        return  # A session from before an update would remove the new version's.
    folder, own = os.path.split(environment)
    found = (re.match(r"env-\d+", name) for name in files.names_in(folder))
    for name in {match[0] for match in found if match} - {own}:
        old = os.path.join(folder, name)
        if not _is_of_another_install(old) and not _is_in_use(old):
            with suppress(Busy), locked(old + ".lock", wait=False):
                for path in (f"{old}/ready", old, f"{old}.downloads", f"{old}.lock"):
                    files.remove_tree(path)


def _is_of_another_install(environment: str) -> bool:
    """Return whether one that still exists built it, such as a clone beside the plugin."""
    marker = os.path.join(environment, "ready")
    builder = files.read_text(marker) if os.path.exists(marker) else ""
    return os.path.isdir(builder) and not installation.is_a_version_of_this(builder)


def _is_in_use(environment: str) -> bool:
    if not (ps := shutil.which("ps", path=os.defpath)):
        return False
    running = subprocess.run([ps, "-A", "-ww", "-o", "args="], capture_output=True).stdout
    return os.fsencode(_python_in(environment)) in running


def _installer_settings(downloads: str) -> dict[str, str]:
    """Unless the person has chosen a cache, nothing is left outside Signals's own folder."""
    settings = {"PIP_CACHE_DIR": downloads, "UV_CACHE_DIR": downloads}
    settings["PIP_DISABLE_PIP_VERSION_CHECK"] = "1"
    settings.update({uv: os.environ[pip] for pip, uv in _PIP_TO_UV.items() if pip in os.environ})
    settings.update(os.environ, PIP_REQUIRE_VIRTUALENV="0")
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
        cause = "the package index cannot be reached. Go online and try again"
    elif "no space left" in lowered:
        cause = "the disk is full. Free some space and try again"
    elif "ensurepip" in lowered:
        cause = "this Python has no venv support. Install python3-venv or uv, and try again"
    else:
        cause = f"the installer failed on Python {platform.python_version()}"
    return f"could not install dependencies: {cause} (details: {log})."
