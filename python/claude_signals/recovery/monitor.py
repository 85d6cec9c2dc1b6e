"""The monitor's loop, and which sessions it follows."""

from __future__ import annotations

import logging
import os
import signal
import sys
import time
from contextlib import closing
from dataclasses import dataclass

from claude_signals.base import clock, errors, files, paths
from claude_signals.base.errors import SignalsError
from claude_signals.base.exchange import snapshot
from claude_signals.base.install import installation
from claude_signals.base.settings import config
from claude_signals.base.settings.config import Config
from claude_signals.base.settings.table import defaults
from claude_signals.base.text import plural
from claude_signals.recovery import daemon, processes, sessions, states, tasks, transports
from claude_signals.recovery.alerts import Alerts, log
from claude_signals.recovery.changes import Changes
from claude_signals.recovery.engine import Shared
from claude_signals.recovery.follower import Follower
from claude_signals.recovery.observer import Observer
from claude_signals.recovery.sessions import SessionFile
from claude_signals.recovery.settings import Settings
from claude_signals.recovery.status import MonitorStatus
from claude_signals.recovery.transports import ExpectBridge

_POLL_SECONDS = 0.5
# Much gives no file event: a process that dies, a disabled plugin, a write on a network drive.
_CHECK_SECONDS = 2
_PAUSE_AFTER_A_FAULT = 5


@dataclass(frozen=True)
class Options:
    session: str = ""
    spec: str = ""
    dry_run: bool = False

    def as_arguments(self) -> list[str]:
        return [f"--session={self.session}", f"--spec={self.spec}", *["--dry-run"] * self.dry_run]


def run(options: Options) -> None:
    """Watch until the tasks are done, the plugin is gone or a signal says to stop."""
    with closing(Changes()) as changes:
        monitor = Monitor(options, changes)
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
            signal.signal(number, monitor.on_signal)
        with daemon.only_instance():
            monitor.run()


def chosen_pid(choice: str) -> int:
    """Return the process of the one live session that `choice` names; 0 without a choice."""
    if not choice:
        return 0
    live = sessions.live()
    matching = [session for session in live if session.matches(choice)]
    if len(matching) == 1:
        return matching[0].pid
    known = ", ".join(f"{session.id} (process {session.pid})" for session in live) or "none"
    how_many = "more than one" if matching else "no"
    raise SignalsError(f"{how_many} running session matches {choice}. Running: {known}.")


class Monitor:
    def __init__(self, options: Options, changes: Changes) -> None:
        self._options = options
        self._changes = changes
        self._has_events = False
        self._config_stamps: list[str] = []
        self._alerts = Alerts(console=True, dry_run=options.dry_run)
        self._shared = Shared(Settings.of(defaults()), self._alerts, options.spec, options.dry_run)
        self._cwd = os.getcwd()
        self._roster = Roster(self._shared, self._cwd, chosen_pid(options.session))
        self._own_tasks = tasks.TaskStatus()
        self._had_a_terminal = sys.stdout.isatty()
        self._bridge_settings: dict[str, object] = {}
        self._status: MonitorStatus = {}
        self._started = time.time()
        self._loads = 0
        self._must_reload = False
        self._reason_to_stop = ""
        self._install_checked = self._complete_since = 0.0

    def on_signal(self, number: int, _frame: object) -> None:
        if number != signal.SIGHUP:
            self._reason_to_stop = "it was asked to"
        elif self._had_a_terminal and not sys.stdout.isatty():
            self._reason_to_stop = "its terminal was closed"
        else:
            self._must_reload = True
        self._changes.wake()

    def run(self) -> None:
        self._load_settings()
        log.info("The monitor has started%s.", " as a dry run" if self._options.dry_run else "")
        while not self._reason_to_stop:
            try:
                self._tick()
                if not self._reason_to_stop:
                    self._changes.wait(self._pause())
            except Exception as error:  # One bad file or a full disk must not end the night.
                errors.log_error("monitor", error)
                log.error("Unexpected %s: %s", type(error).__name__, error)
                time.sleep(_PAUSE_AFTER_A_FAULT)
        log.info("The monitor has stopped: %s.", self._reason_to_stop)

    def _pause(self) -> float:
        """Return how long to sleep if no file changes."""
        bridge = self._roster.bridge
        if not self._has_events or self._complete_since or (bridge and bridge.is_connecting):
            return _POLL_SECONDS
        own_tasks_due = self._own_tasks.last_checked + self._shared.settings.task_check_interval
        due = min((one.next_look() for one in self._roster.followers), default=own_tasks_due)
        return min(max(due - time.time(), _POLL_SECONDS), _CHECK_SECONDS)

    def _follow_files(self, followers: list[Follower]) -> None:
        """Ask for events on the session files, the transcripts and the terminal log."""
        transcripts = {one.observer.tail.path: one.reading.state for one in followers}
        logs = [self._roster.bridge.file] if self._roster.bridge else []
        real = {path: os.path.realpath(path) for path in (*transcripts, *logs) if path}
        # A session at work writes all the time, and its session file says when it stops.
        awaited = [real[path] for path in real if transcripts.get(path) != states.WORKING]
        own = os.path.realpath(sessions.folder())  # FSEvents reports real paths.
        folders = {own, *map(os.path.dirname, real.values())}
        self._has_events = self._changes.follow(folders, [own, *awaited])

    def _load_masking(self) -> Config:
        """Read the config, which puts its redaction patterns in force. They await no reload."""
        self._config_stamps = snapshot.config_stamps()
        loaded = config.load()
        self._shared.can_mask = not loaded.masking_problem
        self._status = {}  # So that it is written, and masked, again.
        return loaded

    def _load_settings(self) -> None:
        loaded = self._load_masking()
        self._loads += 1
        self._shared.settings = Settings.of(loaded.values)
        self._alerts.configure(self._shared.settings)
        for warning in loaded.warnings:
            log.warning("%s", warning)
        if loaded.problems:
            body = f"{' '.join(loaded.problems)} Defaults are used instead."
            self._alerts.notify("The configuration is invalid", body)
        if transports.expect_settings(loaded) != self._bridge_settings:
            self._bridge_settings = transports.expect_settings(loaded)
            if self._roster.bridge:
                self._roster.bridge.close()
            self._roster.use_bridge(transports.configured_expect_bridge(loaded, self._alerts))

    def _tick(self) -> None:
        if self._must_reload:
            self._must_reload = False
            self._load_settings()
            log.info("The configuration was reloaded.")
        elif snapshot.config_stamps() != self._config_stamps:
            self._load_masking()
        if self._is_uninstalled():
            self._reason_to_stop = "the plugin is disabled or gone"
            return
        self._roster.update()
        if self._roster.bridge:
            self._roster.bridge.keep_connected()
        followers = self._roster.followers
        for follower in followers:
            follower.observe()
        for follower in followers:
            follower.plan(tasks_are_anothers=not _leads(follower, followers))
        self._follow_files(followers)
        self._publish_status(followers)
        for follower in followers:
            if not self._reason_to_stop:
                follower.act()
        if self._options.session and not followers:
            self._reason_to_stop = "the session has ended"
        else:
            self._watch_tasks(followers)

    def _is_uninstalled(self) -> bool:
        if time.monotonic() < self._install_checked + _CHECK_SECONDS:
            return False
        self._install_checked = time.monotonic()
        return not installation.is_active()

    def _watch_tasks(self, followers: list[Follower]) -> None:
        lists = {one.tasks.folder: one.tasks for one in followers} or self._tasks_here()
        self._say_what_is_wrong(list(lists.values()))
        # A session with other work than those tasks still wants watching.
        are_done = all(status.work_complete for status in lists.values())
        at_ease = (states.COMPLETED, states.UNKNOWN)
        if not are_done or any(one.reading.state not in at_ease for one in followers):
            self._complete_since = 0.0
            return
        cooldown = self._shared.settings.completion_cooldown
        if not self._complete_since:
            self._complete_since = time.time()
            log.info("All tasks are done. Stopping in %g s unless that changes.", cooldown)
        if time.time() >= self._complete_since + cooldown:
            self._finish(list(lists.values()))

    def _finish(self, lists: list[tasks.TaskStatus]) -> None:
        if all(tasks.read_folder(one.folder, self._options.spec).work_complete for one in lists):
            done = plural(sum(status.total_tasks for status in lists), "task")
            self._alerts.notify("All tasks are complete", f"{done} done.", logging.INFO)
            self._reason_to_stop = "all tasks are complete"

    def _tasks_here(self) -> dict[str, tasks.TaskStatus]:
        interval = self._shared.settings.task_check_interval
        if time.time() >= self._own_tasks.last_checked + interval:
            self._own_tasks = tasks.read(self._cwd, self._options.spec)
        return {self._own_tasks.folder: self._own_tasks}

    def _say_what_is_wrong(self, lists: list[tasks.TaskStatus]) -> None:
        for problem in (problem for status in lists for problem in status.problems):
            self._alerts.notify("A task list needs a look", problem)
        if not any(status.total_tasks for status in lists):
            where = f"{paths.abbreviate(lists[0].folder)}/{self._options.spec or '*'}/tasks.md"
            body = f"There are no tasks in {where}. The monitor keeps watching until you stop it."
            self._alerts.notify("No spec-workflow tasks", body, key="no tasks")

    def _publish_status(self, followers: list[Follower]) -> None:
        status: MonitorStatus = {
            "pid": os.getpid(),
            "started": clock.iso(self._started),
            "dry_run": self._options.dry_run,
            "log": self._alerts.log_file,
            "reloads": self._loads - 1,
            "file_events": self._has_events,
            "sessions": [follower.describe() for follower in followers],
        }
        if status != self._status:
            self._status = status
            files.write_json(daemon.status_file(), status)


def _leads(follower: Follower, followers: list[Follower]) -> bool:
    """Return whether this session gets its tasks. Of two that share them, the last used does."""
    if not follower.tasks.total_tasks:
        return True
    rivals = [other for other in followers if other.tasks.folder == follower.tasks.folder]
    return follower is max(rivals, key=_claim_on_the_tasks)


def _claim_on_the_tasks(follower: Follower) -> tuple[bool, bool, float]:
    reading = follower.reading
    is_engaged = reading.state in (states.WORKING, states.INPUT_WAITING)
    return is_engaged, bool(follower.observer.tail.path), reading.since


class Roster:
    def __init__(self, shared: Shared, cwd: str, chosen_pid: int) -> None:
        self.bridge: ExpectBridge | None = None
        self._shared = shared
        self._cwd = cwd  # Stands for the project of a log that no session goes with.
        self._chosen_pid = chosen_pid  # Unlike the session's id, it lasts through /clear.
        self._read: dict[str, tuple[str, SessionFile]] = {}
        self._by_session: dict[tuple[int, str], Follower] = {}
        self._passed_over: set[int] = set()  # The processes of sessions that are not followed.
        self._of_the_log: Follower | None = None

    @property
    def followers(self) -> list[Follower]:
        return [*self._by_session.values(), *filter(None, [self._of_the_log])]

    def update(self) -> None:
        running = self._live_sessions()
        live = {(session.pid, session.id): session for session in filter(self._is_wanted, running)}
        passed_over = {session.pid for session in running} - {pid for pid, _ in live}
        if live.keys() == self._by_session.keys() and passed_over == self._passed_over:
            return
        self._passed_over = passed_over
        for key in self._by_session.keys() - live.keys():
            log.info("%s has ended.", self._by_session.pop(key).name)
        for key in live.keys() - self._by_session.keys():
            self._by_session[key] = self._follow(live[key])
        self.use_bridge(self.bridge)

    def _live_sessions(self) -> list[SessionFile]:
        read = {}
        for path in sessions.files_of_sessions():
            stamp, earlier = files.stamp(path), self._read.get(path)
            session = earlier[1] if earlier and earlier[0] == stamp else SessionFile(path)
            # A file that is caught half-written does not end its session.
            read[path] = (stamp, session) if session.id or not earlier else ("", earlier[1])
        self._read = read
        return [one for _, one in read.values() if one.interactive and one.is_alive()]

    def _is_wanted(self, session: SessionFile) -> bool:
        return self._chosen_pid in (0, session.pid) and not snapshot.is_excluded(session.cwd)

    def _follow(self, session: SessionFile) -> Follower:
        transport = _transport_of(session.pid)
        follower = Follower(Observer(session, transport), session.cwd, self._shared)
        log.info("Following %s%s.", follower.name, f" by {transport.name}" if transport else "")
        return follower

    def use_bridge(self, bridge: ExpectBridge | None) -> None:
        """Give the bridge to its session. It does not say whose it is, so in doubt to none."""
        observers = {pid: follower.observer for (pid, _), follower in self._by_session.items()}
        for observer in observers.values():
            if observer.transport is self.bridge:
                observer.transport = None
        self.bridge = bridge
        if bridge:
            unreached = [pid for pid, observer in observers.items() if not observer.transport]
            unreached += [pid for pid in self._passed_over if not _transport_of(pid)]
            owners = list(filter(_runs_under_expect, unreached)) or unreached
            if len(owners) == 1 and owners[0] in observers:
                observers[owners[0]].transport = bridge
        if not bridge or observers or self._passed_over or self._chosen_pid:
            self._of_the_log = None
        elif self._of_the_log:
            self._of_the_log.observer.transport = bridge
        else:
            self._of_the_log = Follower(Observer(None, bridge), self._cwd, self._shared)


def _transport_of(pid: int) -> transports.Transport | None:
    try:
        return transports.find(pid)
    except SignalsError as error:
        log.warning("The terminal of process %d cannot be reached: %s", pid, error)
        return None


def _runs_under_expect(pid: int) -> bool:
    _, provider = processes.terminal_of(pid)
    name = processes.name_of(provider)  # A script that is run directly gives its own name.
    return name.startswith(("expect", "claude-code-bri")) or name.endswith(".exp")
