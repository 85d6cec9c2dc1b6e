"""Every way to install Signals ends with the main job running. These download from PyPI."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from claude_signals import __version__
from support import ROOT, TOOLS, require
from support.history import files_under, processes_of, save_history, stored_sessions
from support.home import wait_until
from support.release import Release

pytestmark = pytest.mark.real

PACKAGE_SETTINGS = r"(?i)PIP_.*|UV_.*|SSL_CERT_.*|.*_CA_BUNDLE|(HTTPS|NO)_PROXY"
BASIC_PROGRAMS = ("sh", "cksum", "dirname", "readlink", "mkdir", "mv", "git", "uname")


@pytest.fixture
def newcomer(home):
    """A home with some history, no Python environment and the machine's package settings."""
    del home.env["SIGNALS_ENVIRONMENT"]
    home.env.update({k: v for k, v in os.environ.items() if re.fullmatch(PACKAGE_SETTINGS, k)})
    save_history(home)
    return home


def with_uv(home):
    (home.bin / "uv").symlink_to(require(TOOLS / "uv/bin/uv"))


def environments(home):
    return list(home.path.glob(".cache/claude-signals/env-*/ready"))


def assert_main_job(home, *program):
    page = home.path.parent / "report.html"
    assert "3 of 3 sessions" in home.exec(*program, "digest", "--html", page).stdout
    assert "python3" in page.read_text()


@pytest.fixture
def clone(home):
    """The project as a git repository of its own, with what is not yet committed."""
    folder = home.path.parent / "the clone"
    listed = ["git", "-c", "safe.directory=*", "ls-files", "-zco", "--exclude-standard"]
    for name in home.exec(*listed, cwd=ROOT).stdout.split("\0"):
        if (ROOT / name).is_file() and not name.startswith("tests/"):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    for command in ("init -q -b main", "add -A", "commit -qm Release"):
        home.git(*command.split(), cwd=folder)
    return folder


def test_a_first_session_with_only_python_39_and_pip(newcomer):
    home = newcomer
    (home.bin / "python3").symlink_to(require(TOOLS / "python-3.9/bin/python"))
    for name in BASIC_PROGRAMS:
        (home.bin / name).symlink_to(shutil.which(name))
    del home.env["SIGNALS_PYTHON"]
    home.env["PATH"] = str(home.bin)
    before = files_under(home.path)

    home.hook("SessionStart", source="startup")
    wait_until(lambda: not processes_of(home), seconds=280)
    assert not home.swallowed_errors() and stored_sessions(home) == 3
    assert (environments(home)[0].parent / "lib/python3.9").is_dir()
    assert "Signals read 3 sessions" in str(home.hook("SessionStart", source="startup"))
    wait_until(lambda: not processes_of(home))
    assert_main_job(home, ROOT / "bin/signals")

    home.run("purge", "--yes")
    assert files_under(home.path) == before


def python_without_ensurepip(home):
    """Python 3.9 with pip 22.0.2, as Ubuntu 22.04 packages it without python3-venv."""
    real, prefix = require(TOOLS / "python-3.9"), home.path.parent / "python"
    for folder in ("bin", "lib/python3.9"):
        (prefix / folder).mkdir(parents=True)
    for path in (*real.glob("lib/*.so*"), *real.glob("lib/python3.9/*")):
        if path.name not in ("ensurepip", "site-packages"):
            (prefix / path.relative_to(real)).symlink_to(path)
    return shutil.copy(
        real / "bin/python3.9", prefix / "bin"
    ), prefix / "lib/python3.9/site-packages"


def test_a_slash_command_comes_first_and_python_has_no_venv_support(newcomer):
    home = newcomer
    python, packages = python_without_ensurepip(home)
    home.env["SIGNALS_PYTHON"] = python
    assert "Install python3-venv or uv" in home.slash("learn Round once.")

    uv = require(TOOLS / "uv/bin/uv")
    home.exec(uv, "pip", "install", "-q", "--python", python, "--target", packages, "pip==22.0.2")
    assert "Learned les-" in home.slash("learn Round once.")
    assert [path.name for path in packages.glob("*.dist-info")] == ["pip-22.0.2.dist-info"]


def test_with_uv_one_build_is_killed_and_two_start_at_once(newcomer):
    home = newcomer
    with_uv(home)
    first = subprocess.Popen([ROOT / "bin/signals", "scan"], env=home.env, start_new_session=True)
    wait_until(lambda: list(home.path.glob(".cache/claude-signals/env-*/pyvenv.cfg")))
    os.killpg(first.pid, signal.SIGKILL)
    first.wait()

    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(home.json, ["sessions", "sessions"]))
    assert found[0] == found[1] and len(found[0]) == 3
    (ready,) = environments(home)
    assert "uv = " in (ready.parent / "pyvenv.cfg").read_text()
    made = [one for one in (home.path / ".cache").rglob("*") if not one.is_symlink()]
    assert [one for one in made if one.stat().st_mode & 0o077] == []
    assert os.listdir(home.path / ".cache") == ["claude-signals"]


def test_a_mirror_that_cannot_be_reached(newcomer):
    home = newcomer
    with_uv(home)
    home.env = {name: value for name, value in home.env.items() if not name.startswith("UV_")}
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        mirror = f"http://me:hunter22@127.0.0.1:{deaf.getsockname()[1]}/simple"
        offline = {"PIP_INDEX_URL": mirror, "PIP_EXTRA_INDEX_URL": "", "UV_HTTP_RETRIES": "0"}
        said = home.run("digest", env=offline, expect=1).stderr
    assert "cannot be reached" in said and said.count("\n") == 1
    log = Path(re.search(r"details: (.*)\)", said)[1]).read_text()
    assert "hunter22" not in log and not environments(home)


def test_a_wheel_and_pip_install_outside_the_checkout(newcomer, clone):
    home, uv = newcomer, require(TOOLS / "uv/bin/uv")
    venv, built = home.path.parent / "venv", home.path.parent / "dist"
    home.exec(
        uv, "build", "-q", "--python", sys.executable, "-o", built, clone
    )  # By way of an sdist.
    home.exec(uv, "venv", "-q", "--seed", "--python", sys.executable, venv)
    home.exec(uv, "pip", "install", "-q", "--python", venv, *built.glob("*.whl"))
    assert_main_job(home, venv / "bin/signals")
    program = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)[1]
    assert re.search("→ .*python3", home.exec(venv / "bin/python", "-I", "-c", program).stdout)

    home.exec(venv / "bin/pip", "install", "-q", "--force-reinstall", "--no-deps", ".", cwd=clone)
    shutil.rmtree(clone)
    home.exec(venv / "bin/signals", "setup")
    assert_main_job(home, home.path / ".local/bin/signals")
    assert "sessions" in home.exec(venv / "bin/signals", "digest", "--demo").stdout
    assert not environments(home)


def install_plugin(claude, source):
    claude.run("plugin", "marketplace", "add", source)
    claude.run("plugin", "install", "signals@signals")


def run_a_session(claude):
    """With the installed plugin, whose hooks scan without being asked."""
    claude.run("-p", "hello")
    claude.home.wait_for_worker()
    assert not claude.home.swallowed_errors()


def test_the_plugin_from_a_folder(claude, home, clone):
    save_history(home)
    install_plugin(claude, clone)
    run_a_session(claude)
    assert stored_sessions(home) >= 3


def publish(home, source, repository):
    """Make these files the repository's next commit."""
    git = (f"--git-dir={repository}", f"--work-tree={source}")
    home.git(*git, "add", "-A")
    home.git(*git, "commit", "-qm", "Release")


def test_the_first_release_from_a_git_url_and_its_update(claude, home, clone):
    first, *_ = save_history(home)
    repository = home.path.parent / "signals.git"
    home.git("init", "-q", "--bare", "-b", "main", repository)
    publish(home, Release(home).root, repository)
    address = "https://git.example.invalid/signals.git"
    home.git("config", "--global", f"url.file://{repository}.insteadOf", address)
    install_plugin(claude, address)
    run_a_session(claude)
    first.unlink()

    home.program(
        "crontab", 'case $1 in -l) cat ~/cron 2>/dev/null || :;; *) cat "$1" >~/cron;; esac'
    )
    home.program("ps", "echo cron")
    versions = home.claude / "plugins/cache/signals/signals"
    command = home.path / ".local/bin/signals"
    home.exec(versions / "0.1.0/bin/signals", "setup")
    home.exec(command, "learn", "Keep this")
    home.exec(command, "schedule", "install", "--scheduler", "cron")
    (pattern,) = json.loads(home.exec(command, "patterns", "--json").stdout)

    for name in (".claude-plugin/plugin.json", "python/claude_signals/__init__.py"):
        (clone / name).write_text((clone / name).read_text().replace(__version__, "99.0.0"))
    for path in (*clone.glob("hooks/*.sh"), clone / "bin/signals"):
        path.chmod(0o644)  # As some updates leave them.
    publish(home, clone, repository)
    claude.run("plugin", "marketplace", "update", "signals")
    claude.run("plugin", "update", "signals@signals")

    run_a_session(claude)
    assert "Keep this" in claude.requests()[-1]["text"]
    assert "python3" in claude.run("-p", f"/signals:show {pattern['id']}").stdout
    assert home.exec(command, "--version").stdout == "signals 99.0.0\n"
    shutil.rmtree(versions / "0.1.0")
    assert first.stem in home.exec(command, "sessions", "--json").stdout
    home.exec("sh", "-c", (home.path / "cron").read_text().partition("* * * ")[2])
    status = json.loads(home.exec(command, "schedule", "status", "--json").stdout)
    assert status["installed"] and status["last_run"] and not status["problem"]
    home.exec(command, "purge", "--yes")
    assert "signals" not in (home.path / "cron").read_text()
