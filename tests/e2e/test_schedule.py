"""The schedulers are stand-ins that record what they are given: no real timer is installed."""

import json
import os
import plistlib
import re
import shutil

import pytest

from claude_signals.actions import schedule, shim
from support import ROOT, require
from support.home import Home
from support.release import Release

THEIR_TABLE = b"MAILTO=me\n\n# caf\xe9\r\n5 4 * * * backup # claude-signals-of-mine\n"
CRONTAB = """
if [ "$1" = - ]; then cat >"$HOME/table"
elif [ -e "$HOME/table" ]; then cat "$HOME/table"
else echo "no crontab for you" >&2; exit 1; fi"""


def with_schedulers(home, *working):
    for name in ("systemctl", "launchctl"):
        home.program(name, f'echo "{name} $*" >>"$HOME/calls"; exit {int(name not in working)}')
    home.program("crontab", CRONTAB)
    home.program("ps", "echo init; echo cron")
    return home


@pytest.fixture
def odd_home(tmp_path):
    return Home(tmp_path / """it's 100% "é" $HOME""")


def calls(home):
    return (home.path / "calls").read_text().splitlines()


def files_of(home):
    return {path for path in home.path.rglob("*") if path.is_file() and path.name != "calls"}


def fire(home, *command):
    """With as little environment as a scheduler gives."""
    bare = ("env", "-i", f"HOME={home.path}", "PATH=/usr/bin:/bin")
    done = home.exec(*bare, *(command or ("/bin/sh", home.data / "daily.sh")))
    assert done.stdout + done.stderr == ""  # cron would mail it.
    return (home.data / "daily.json").exists()


def test_systemd(odd_home):
    home = with_schedulers(odd_home, "systemctl")
    before = files_of(home)

    said = home.run("schedule", "install").stdout

    assert "midnight, by systemd" in said and "spends no Claude tokens" in said
    assert "systemctl --user enable --now claude-signals.timer" in calls(home)
    service, timer = sorted((home.path / ".config/systemd/user").iterdir())
    assert "OnCalendar=*-*-* 00:00:00\nPersistent=true" in timer.read_text()
    assert """it's 100%% \\"é\\" $$HOME/.claude/signals/daily.sh"\n""" in service.read_text()
    assert home.json("schedule", "status")["installed"]

    home.run("schedule", "remove")
    assert "systemctl --user disable --now claude-signals.timer" in calls(home)
    assert files_of(home) == before
    assert not home.json("schedule", "status")["installed"]


@pytest.mark.real
def test_systemd_accepts_the_units(odd_home, tmp_path):
    home = with_schedulers(odd_home, "systemctl")
    home.run("schedule", "install")
    units = shutil.copytree(home.path / ".config/systemd/user", tmp_path / "units")

    done = home.exec(require("/usr/bin/systemd-analyze"), "verify", *units.iterdir())

    assert "claude-signals" not in done.stdout + done.stderr


def test_launchd(odd_home):
    home = with_schedulers(odd_home, "launchctl")
    before = files_of(home)

    home.run("schedule", "install", "--scheduler", "launchd")

    (path,) = (home.path / "Library/LaunchAgents").iterdir()
    agent = plistlib.loads(path.read_bytes())
    assert agent["StartCalendarInterval"] == {"Hour": 0, "Minute": 0}
    assert agent["ProgramArguments"] == ["/bin/sh", str(home.data / "daily.sh")]
    assert f"launchctl bootstrap gui/{os.getuid()} {path}" in calls(home)

    home.run("schedule", "remove")
    assert calls(home)[-1] == f"launchctl bootout gui/{os.getuid()}/{agent['Label']}"
    assert files_of(home) == before


def test_cron_keeps_every_other_byte_and_its_line_starts_the_run(odd_home):
    home = with_schedulers(odd_home)
    table = home.path / "table"
    table.write_bytes(THEIR_TABLE)
    home.configure("actions: {autofix: {enabled: true, max_per_day: 3, max_budget_usd: 0.5}}")

    home.run("schedule", "install", env={"ANTHROPIC_API_KEY": "made-up"})
    said = home.run("schedule", "install", env={"ANTHROPIC_API_KEY": "made-up"}).stdout

    assert "by cron" in said and "is skipped" in said and "$1.50 a day" in said
    assert "made-up" not in (home.data / "daily.sh").read_text()
    (line,) = table.read_bytes().removeprefix(THEIR_TABLE).decode().splitlines()
    assert line.startswith("0 0 * * * ") and not re.search(r"(?<!\\)%", line)
    command = ("/bin/sh", "-c", line.removeprefix("0 0 * * * ").replace(r"\%", "%"))
    assert fire(home, *command)
    assert "scan:" in (home.data / "daily.log").read_text()
    assert (home.data / "daily.log").stat().st_mode & 0o077 == 0
    assert "every step worked" in home.run("schedule").stdout

    home.run("schedule", "remove")
    assert table.read_bytes() == THEIR_TABLE
    (home.data / "daily.json").unlink()
    assert not fire(home, *command)


@pytest.mark.skipif(not os.path.exists("/proc/1"), reason="cron is started on demand here")
def test_a_crontab_without_a_daemon_is_no_healthy_timer(home):
    with_schedulers(home).program("ps", "echo init; echo anacron; echo crontab")

    said = home.run("schedule", "install").stdout

    assert "will not fire: no cron daemon is running" in said and "service cron start" in said
    assert home.json("schedule", "status")["problem"]
    home.program("ps", "echo /usr/sbin/crond")
    assert not home.json("schedule", "status")["problem"]


NO_DESKTOP = 'echo "Bootstrap failed: 125: Domain does not support specified action" >&2; exit 125'


def test_over_ssh_without_a_desktop_launchd_says_why_and_cron_stands_in(home, monkeypatch):
    with_schedulers(home).program("launchctl", NO_DESKTOP)
    before = files_of(home)

    said = home.run("schedule", "install", "--scheduler", "launchd", expect=1).stderr

    assert "desktop" in said and "--scheduler cron" in said and files_of(home) == before
    as_on_macos = {name: schedule.SCHEDULERS[name] for name in ("launchd", "systemd", "cron")}
    monkeypatch.setattr(schedule, "SCHEDULERS", as_on_macos)
    schedule.install()
    assert schedule.status().entries == ["a line in your crontab"]


def test_a_launchd_timer_that_waits_for_a_login_says_so(home):
    with_schedulers(home, "launchctl").run("schedule", "install", "--scheduler", "launchd")
    home.program("launchctl", NO_DESKTOP)
    assert "desktop" in home.json("schedule", "status")["problem"]
    home.program("launchctl", 'echo "Could not find service in domain for port" >&2; exit 113')
    assert home.json("schedule", "status")["problem"] == "launchd has not loaded it"


@pytest.mark.parametrize(
    ("answer", "folder"),
    [
        ("", ".config"),
        (
            '[ "$2" != show ] || echo "\\"$HOME/a b/systemd/user.control\\" /etc/systemd/user"',
            "a b",
        ),
        ("""[ "$2" != show-environment ] || echo "XDG_CONFIG_HOME=\\$'$HOME/c d'" """, "c d"),
    ],
    ids=["shell only", "search path", "environment"],
)
def test_units_go_where_systemd_looks_whatever_the_shell_says(home, answer, folder):
    with_schedulers(home).program("systemctl", f"{answer}\nexit 0")
    before = files_of(home)

    home.run("schedule", "install", env={"XDG_CONFIG_HOME": str(home.path / "shell")})

    assert list(home.path.rglob("*.timer")) == [
        home.path / folder / "systemd/user/claude-signals.timer"
    ]
    assert home.json("schedule", "status")["installed"]
    home.run("schedule", "remove")
    assert files_of(home) == before


@pytest.mark.parametrize("scheduler", ["systemd", "launchd", "cron"])
def test_a_timer_of_the_first_release_runs_the_update_which_can_remove_it(home, scheduler):
    with_schedulers(home, "systemctl", "launchctl")
    old = home.claude / "plugins/cache/market/signals/0.1.0"
    shutil.copytree(Release(home).root, old, symlinks=True)
    note_installs(home, old)
    home.exec(old / "bin/signals", "schedule", "install", "--scheduler", scheduler)
    install_version(home, "0.2.0")
    shutil.rmtree(old)

    assert fire(home)
    status = home.json("schedule", "status")
    assert (status["scheduler"], status["problem"]) == (scheduler, "")
    assert status["last_run"]["failed"] == []
    home.run("schedule", "remove")
    assert not any(map(os.path.exists, status["entries"]))
    assert "No timer" in home.run("schedule").stdout


def test_a_crontab_that_cannot_be_read_is_not_overwritten(home):
    with_schedulers(home).program(
        "crontab", '[ "$1" = - ] && touch "$HOME/table"; echo "Permission denied" >&2; exit 1'
    )
    before = files_of(home)

    assert "Permission denied" in home.run("schedule", "install", expect=1).stderr
    assert files_of(home) == before


def test_a_timer_that_cannot_be_started_leaves_nothing(home):
    with_schedulers(home).program("systemctl", '[ "$2" != enable ] || { echo no >&2; exit 1; }')
    before = files_of(home)

    assert "systemctl" in home.run("schedule", "install", expect=1).stderr
    assert files_of(home) == before


def test_a_unit_of_the_persons_own_is_left_alone(home):
    theirs = with_schedulers(home, "systemctl").path / ".config/systemd/user/claude-signals.timer"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("[Timer]\n")
    before = files_of(home)

    assert "not written by Signals" in home.run("schedule", "install", expect=1).stderr
    assert "No timer" in home.run("schedule", "remove").stdout
    assert files_of(home) == before and theirs.read_text() == "[Timer]\n"
    assert not any("disable" in call for call in calls(home))


def test_there_is_one_timer_for_each_configuration_folder(home):
    other = {"CLAUDE_CONFIG_DIR": str(home.path / "work")}
    with_schedulers(home, "systemctl").run("schedule", "install", "--scheduler", "cron")
    home.run("schedule", "install")
    home.run("schedule", "install", env=other)
    home.run("schedule", "remove", env=other)

    assert (home.path / "table").read_text() == ""
    assert len(list((home.path / ".config/systemd/user").iterdir())) == 2
    with_schedulers(home)
    assert "will not fire" in home.run("schedule", "status").stdout
    assert "no systemd" in home.run("schedule", "install", "--scheduler=systemd", expect=1).stderr


def install_version(home, version, says=""):
    """As Claude Code does it. With `says`, a launcher that only prints that."""
    folder = home.claude / "plugins/cache/market/signals" / version
    if says:
        (folder / "bin").mkdir(parents=True)
        (folder / "bin/signals").write_text(f'#!/bin/sh\necho {says} "$@"\n')
    else:
        for part in ("bin", "lib", "python"):
            shutil.copytree(ROOT / part, folder / part)
    note_installs(home, folder)
    return folder


def note_installs(home, *folders):
    plugins = {"signals@market": [{"installPath": str(folder)} for folder in folders]}
    listing = json.dumps({"version": 2, "plugins": plugins}, indent=2)
    (home.claude / "plugins/installed_plugins.json").write_text(listing)


def test_the_timer_follows_updates_and_rests_when_the_plugin_is_off_or_gone(odd_home):
    home = with_schedulers(odd_home)
    first = install_version(home, "0.9.0")
    home.exec(first / "bin/signals", "schedule", "install")
    log, settings = home.data / "daily.log", home.claude / "settings.json"

    settings.write_text('{"enabledPlugins": {"signals@market": false}}')
    assert not fire(home)
    settings.unlink()
    note_installs(home)
    assert not fire(home)

    second = install_version(home, "0.10.0", says="updated")
    fire(home)
    assert log.read_text() == "updated daily --scheduled\n"

    note_installs(home, first)  # Back to the older version, while the newer one's files stay.
    assert fire(home)

    shutil.rmtree(first)
    fire(home)
    assert log.read_text() == "updated daily --scheduled\n"

    log.unlink()
    (home.claude / "plugins/installed_plugins.json").write_text('{"plugins": {}}')
    fire(home)
    note_installs(home, second)
    shutil.rmtree(second)
    fire(home)
    assert not log.exists()


def test_the_shim_passes_arguments_on_and_says_when_signals_is_gone(home, monkeypatch):
    script = home.bin / "signals"
    installed = home.path / "a wheel's bin" / "signals"
    installed.parent.mkdir()
    installed.write_text('#!/bin/sh\nprintf "[%s]" "$@"\n')
    installed.chmod(0o755)
    monkeypatch.setattr(shim.invocation, "executable", lambda: str(installed))
    script.write_text(shim.script())

    assert shim.is_ours(str(script)) and not shim.is_ours(str(installed))
    assert home.exec("sh", script, "learn", "two words").stdout == "[learn][two words]"
    installed.unlink()
    assert "no longer installed" in home.exec("sh", script, expect=1).stderr
