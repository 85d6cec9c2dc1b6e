import stat
import subprocess
import tempfile

import pytest

from claude_signals.base.settings.table import defaults
from claude_signals.recovery.alerts import Alerts, log, quote
from claude_signals.recovery.settings import Settings
from claude_signals.services import notify
from support import require
from support.home import wait_until

HOSTILE = '--help <a href="x">$(touch pwned)</a> & \\074b> "直して" \x1b[31m'


def alerts_with(changes=None):
    alerts = Alerts()
    alerts.configure(Settings.of({**defaults(), **(changes or {})}))
    return alerts


@pytest.fixture
def desktop(home, spawn, monkeypatch):
    """A private session bus with a notification daemon on it. Yields what that was sent."""
    require("/usr/bin/notify-send")
    require("/usr/lib/python3/dist-packages/dbusmock")
    with tempfile.TemporaryDirectory() as folder:
        options = ("--session", "--print-address", f"--address=unix:path={folder}/bus")
        bus = spawn(require("/usr/bin/dbus-daemon"), *options, stdout=subprocess.PIPE, text=True)
        env = {"DBUS_SESSION_BUS_ADDRESS": bus.stdout.readline().strip()}
        received = home.path / "received"
        template = ("--template", "notification_daemon", "-l", received)
        spawn("/usr/bin/python3", "-m", "dbusmock", *template, env=env)
        ask = ("dbus-send", "--print-reply", "--dest=org.freedesktop.DBus", "/")
        names = (*ask, "org.freedesktop.DBus.ListNames")
        wait_until(lambda: "Notifications" in home.exec(*names, env=env).stdout)
        monkeypatch.setenv(*env.popitem())
        yield lambda: [line for line in received.read_text().splitlines() if " Notify " in line]


@pytest.mark.real
def test_a_notification_crosses_the_bus_once_and_as_text(desktop):
    for alerts in (alerts_with(), alerts_with()):  # As the hook and the monitor.
        for _ in range(2):
            alerts.notify("Stopped", HOSTILE, key="one stall", session="a")

    (line,) = desktop()
    assert '"Signals: Stopped"' in line
    assert '--help &lt;a href="x"&gt;$(touch pwned)&lt;/a&gt; &amp; \\074b&gt; "直して"' in line
    assert "\x1b" not in line


def test_osascript_gets_the_texts_as_arguments(home, monkeypatch):
    home.program("osascript", 'printf "%s\\n" "$@" > "$HOME/arguments"')
    monkeypatch.setenv("PATH", str(home.bin))
    notify.send("Title", '" & (do shell script "id") & "')
    arguments = (home.path / "arguments").read_text().splitlines()
    assert arguments[-3:] == ["--", "Title", '" & (do shell script "id") & "']


def test_without_a_desktop_the_log_has_it_and_says_why_once(home, monkeypatch):
    monkeypatch.setenv("PATH", str(home.bin))
    alerts = alerts_with()
    secret = "sk-ant-api03-" + "aB3dE5fG7h" * 5
    alerts.notify("One", quote(f"bad key {secret}\nERROR forged"))
    alerts.notify("Two", "more")
    lines = (home.data / "logs/monitor.log").read_text().splitlines()
    assert len(lines) == 3
    assert "aB3dE5" not in lines[0]
    assert "neither notify-send nor osascript" in lines[1]


def test_the_log_rotates_and_stays_private(home):
    alerts_with({"logging.max_size_mb": 0.001})
    for number in range(200):
        log.info("Line %d", number)
    logs = sorted((home.data / "logs").iterdir())
    assert [path.name for path in logs] == ["monitor.log", "monitor.log.1", "monitor.log.2"]
    assert all(path.stat().st_size < 1100 for path in logs)
    assert {stat.S_IMODE(path.stat().st_mode) for path in logs} == {0o600}
