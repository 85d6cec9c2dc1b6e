"""Which sessions are followed, and by which transport each is reached."""

from __future__ import annotations

from claude_signals import files
from claude_signals.errors import SignalsError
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
        self._of_the_log: Follower | None = None

    @property
    def followers(self) -> list[Follower]:
        return [*self._by_session.values(), *filter(None, [self._of_the_log])]

    def update(self) -> None:
        live = {(session.pid, session.id): session for session in self._live_sessions()}
        if live.keys() == self._by_session.keys():
            return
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
        wanted = (one for _, one in read.values() if self._chosen_pid in (0, one.pid))
        return [session for session in wanted if session.interactive and session.is_alive()]

    def _follow(self, session: Session) -> Follower:
        try:
            transport = transports.find(session.pid)
        except SignalsError as error:
            log.warning("The terminal of process %d cannot be reached: %s", session.pid, error)
            transport = None
        follower = Follower(Observer(session, transport), session.cwd, self._shared)
        log.info("Following %s%s.", follower.name, f" by {transport.name}" if transport else "")
        return follower

    def use_bridge(self, bridge: ExpectBridge | None) -> None:
        """An expect bridge does not say whose it is. Where that is in doubt, nobody gets it."""
        observers = [follower.observer for follower in self._by_session.values()]
        for observer in observers:
            if observer.transport is self.bridge:
                observer.transport = None
        self.bridge = bridge
        unreached = [observer for observer in observers if not observer.transport]
        owners = [observer for observer in unreached if _runs_under_expect(observer)] or unreached
        if bridge and len(owners) == 1:
            owners[0].transport = bridge
        if not bridge or observers or self._chosen_pid:
            self._of_the_log = None
        elif self._of_the_log:
            self._of_the_log.observer.transport = bridge
        else:
            self._of_the_log = Follower(Observer(None, bridge), self._cwd, self._shared)


def _runs_under_expect(observer: Observer) -> bool:
    _, provider = processes.terminal_of(observer.session.pid) if observer.session else (0, 0)
    name = processes.name_of(provider)  # A script that is run directly gives its own name.
    return name.startswith(("expect", "claude-code-bri")) or name.endswith(".exp")
