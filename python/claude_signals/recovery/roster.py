"""Which sessions are followed, and by which transport each is reached."""

from __future__ import annotations

from claude_signals.base import files
from claude_signals.base.errors import SignalsError
from claude_signals.base.exchange import snapshot
from claude_signals.recovery import processes, sessions, transports
from claude_signals.recovery.alerts import log
from claude_signals.recovery.engine import Shared
from claude_signals.recovery.expect_bridge import ExpectBridge
from claude_signals.recovery.follower import Follower
from claude_signals.recovery.observer import Observer
from claude_signals.recovery.sessions import Session


class Roster:
    def __init__(self, shared: Shared, cwd: str, chosen_pid: int) -> None:
        self.bridge: ExpectBridge | None = None
        self._shared = shared
        self._cwd = cwd  # Stands for the project of a log that no session goes with.
        self._chosen_pid = chosen_pid  # Unlike the session's id, it lasts through /clear.
        self._read: dict[str, tuple[str, Session]] = {}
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

    def _live_sessions(self) -> list[Session]:
        read = {}
        for path in sessions.files_of_sessions():
            stamp, earlier = files.stamp(path), self._read.get(path)
            session = earlier[1] if earlier and earlier[0] == stamp else Session(path)
            # A file that is caught half-written does not end its session.
            read[path] = (stamp, session) if session.id or not earlier else ("", earlier[1])
        self._read = read
        return [one for _, one in read.values() if one.interactive and one.is_alive()]

    def _is_wanted(self, session: Session) -> bool:
        return self._chosen_pid in (0, session.pid) and not snapshot.is_excluded(session.cwd)

    def _follow(self, session: Session) -> Follower:
        transport = _transport_of(session.pid)
        follower = Follower(Observer(session, transport), session.cwd, self._shared)
        log.info("Following %s%s.", follower.name, f" by {transport.name}" if transport else "")
        return follower

    def use_bridge(self, bridge: ExpectBridge | None) -> None:
        """An expect bridge does not say whose it is. Where that is in doubt, nobody gets it."""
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
