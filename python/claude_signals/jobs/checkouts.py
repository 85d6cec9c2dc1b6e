"""Work out which checkouts are one project.

Each path has marks, such as its remote. Paths that share a mark are one project. What was seen
on disk is kept as a decision, because a checkout cannot be asked once it is gone.
"""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from msgspec import Struct, convert, to_builtins
from msgspec.structs import replace

from claude_signals.base import files, paths, projects
from claude_signals.base.exchange import snapshot
from claude_signals.base.redaction import redact_identifier
from claude_signals.base.text import short_hash
from claude_signals.jobs import access
from claude_signals.services import git, programs, remotes
from claude_signals.store.store import CHECKOUT, PROJECT, Activity, Project, Store
from claude_signals.transcripts.events import Thread

# Where tools keep worktrees outside their repository, under its name.
_NAMED_WORKTREE = re.compile(
    r"/\.codex/worktrees/[^/]+/([^/]+)"
    r"|/(?:\.[\w-]+/worktrees|worktrees|\.[\w-]+-worktrees|conductor/workspaces)/([^/]+)/."
    r"|/([^/.]+)[-_]worktrees/."
)
_WORKTREE_INSIDE = re.compile(r"(.+?)/(?:\.[^/]+/)?worktrees/.")
_HOME = re.compile(r"/root\b|(?:\w:)?/(?:Users|home)/[^/]+|")
_PUSHED_TO = re.compile(r"(?:To|From) (\S+[:/]\S+/\S+)$")
_COMMITTED = re.compile(r"\[[^\]]+ ([0-9a-f]{7})[0-9a-f]*\] (.+)")
_IN_REFLOG = re.compile(r"(?m)^\w+ (\w{7})[^\t\n]*\tcommit(?: \(\w+\))?: (.+)")
_COMMIT = "commit "  # Starts what a session shows when that is no remote.


class Sighting(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a checkout was when it was last on disk."""

    stamp: str = ""  # While it stays the same, git need not be asked again.
    birthmark: str = ""
    repository: str = ""  # The git folder.
    url: str = ""  # Its remote, as `projects.address_of` spells it.
    written: str = ""  # The same before aliases, which is all that a hook can read.
    root: str = ""  # Its first commit.
    base: str = ""  # The path that it was moved from, or is a worktree of.


def sort_into_projects(store: Store) -> None:
    """Bring the table of checkouts up to date, and tell the hooks."""
    here = _here()
    visited = [here] if _is_new_checkout(store, here) else []
    with store.transaction():
        starts, activity = store.latest_starts(), store.activity()
        changes_before = store.connection.total_changes
        seen = _look(store, [*starts, *activity, *visited])
        if store.connection.total_changes != changes_before:  # A checkout may have been set aside.
            starts, activity = store.latest_starts(), store.activity()
        used = {**dict.fromkeys(seen, 0.0), **starts, here: float("inf")}
        for path, (_, latest, _) in activity.items():
            used[path] = max(used.get(path, 0.0), latest)
        marks = _marks(seen, activity)
        found = [_project(group, seen, used) for group in _groups(marks)]
        changed = [one for one in found if store.checkouts.get(one.folder) != one]
        if changed or len(marks) != len(store.checkouts):
            _save(store, found, changed)
    _publish(found, seen)


def remote_shown(checkout: str, whole: Thread) -> str:
    """The one remote that a session used, if its folder is named after it.

    A session may also push another repository, which the name rules out. Without a remote, a
    checkout that is gone is known by the session's last commit.
    """
    pushes = (_PUSHED_TO.match(event.excerpt) for event in whole[1] if event.excerpt)
    urls = [found[1] for found in pushes if found]
    urls += [url.partition("/pull/")[0] for url in whole[0].pull_requests]
    folders = checkout.lower().split("/")
    named = {one for one in map(projects.address_of, urls) if os.path.basename(one) in folders}
    if len(named) == 1:
        return named.pop()
    commits = [found for event in whole[1] if (found := _COMMITTED.match(event.excerpt))]
    return _commit_mark(*commits[-1].groups()) if commits and not os.path.isdir(checkout) else ""


def _commit_mark(start_of_hash: str, subject: str) -> str:
    return _COMMIT + short_hash(start_of_hash, "".join(subject.split())[:16])


def _here() -> str:
    try:
        return projects.project_at()
    except FileNotFoundError:  # The worker outlives the worktree in which it was started.
        return ""


def _is_new_checkout(store: Store, folder: str) -> bool:
    """Whether a command is run in a clone, or the new place, of a project that is known."""
    is_known = len(store.project(folder).checkouts) > 1
    return is_known and not snapshot.is_excluded(folder)


def _look(store: Store, checkouts: list[str]) -> dict[str, Sighting]:
    """What is known of each checkout that was ever on disk, in the order of first sight."""
    seen = {one.subject: convert(one.data, Sighting) for one in store.decisions(CHECKOUT)}

    def note(path: str, sighting: Sighting) -> None:
        seen[path] = sighting
        store.decide(CHECKOUT, path, path, **to_builtins(sighting))

    on_disk = [
        path
        for path in dict.fromkeys(checkouts)
        if _is_checkout(path) and not access.problem_with(path)
    ]
    for path in on_disk:
        before = seen.get(path)
        if before and before.stamp == _stamp(path) and before.root:
            continue
        now = _sighting(path)
        if before and _is_another_repository(path, before, now):
            aside = _set_aside(store, path, before)
            for other in [one for one in seen if seen[one].base == path]:
                note(other, replace(seen[other], base=aside))
            note(aside, replace(before, repository=""))
            before = None
        now = replace(now, base=before.base if before else _moved_from(now, seen))
        if now != before:
            note(path, now)
    unseen = {path for path in checkouts if path not in seen and not os.path.isdir(path)}
    for gone, path in _traced(store, unseen, on_disk):
        note(gone, Sighting(base=path))
    return seen


def _is_checkout(path: str) -> bool:
    return os.path.isabs(path) and os.path.exists(f"{projects.repository_of(path)}/HEAD")


def _stamp(checkout: str) -> str:
    repository = projects.repository_of(checkout)
    birthmark = projects.birthmark_of(checkout)
    return short_hash(repository, birthmark, files.stamp(f"{repository}/config"))


def _sighting(checkout: str) -> Sighting:
    has_git = bool(programs.find("git"))
    first_commit = ("rev-list", "--first-parent", "--max-parents=0", "HEAD", "--")
    url = _remote(checkout) if has_git else projects.remote_of(checkout)
    return Sighting(
        stamp=_stamp(checkout),
        birthmark=projects.birthmark_of(checkout),
        repository=projects.repository_of(checkout),
        url=redact_identifier(url),
        written=redact_identifier(projects.remote_of(checkout)),
        root=git.answer(checkout, *first_commit) if has_git else "",
    )


def _remote(checkout: str) -> str:
    """Like `projects.remote_of`, but behind the aliases of git and ssh."""
    # In the order in which they were added: `git remote` would sort them.
    keys = git.answer(checkout, "config", "--name-only", "--get-regexp", r"^remote\..+\.url$")
    names = [key.removeprefix("remote.").removesuffix(".url") for key in keys.split()]
    if not names:
        return ""
    name = "origin" if "origin" in names else names[0]
    url = projects.address_of(git.answer(checkout, "remote", "get-url", "--", name), checkout)
    host, _, path = url.partition("/")
    if host and not re.search(r"\.[a-z]+$", host):
        host = next((one.host for one in remotes.of(checkout) if one.name == name), host)
    return url and f"{host}/{path}"


def _is_another_repository(checkout: str, before: Sighting, now: Sighting) -> bool:
    """Whether the path was given to a repository that is no copy of the one that had it."""
    if now.birthmark == before.birthmark != "" or now.url == before.url != "":
        return False
    if now.url and before.url and now.birthmark and before.birthmark:
        return True
    has_both_roots = bool(before.root and now.root) and before.root != now.root
    return has_both_roots and not git.answer(checkout, "cat-file", "-t", before.root)


def _set_aside(store: Store, checkout: str, before: Sighting) -> str:
    """Store what came from the earlier repository under a path of its own, and return that."""
    aside = f"{checkout}/.replaced-{before.stamp}/{projects.name_of(checkout)}"
    store.rename_checkout(checkout, aside)
    for folder in glob.glob(f"{glob.escape(paths.data_dir())}/*/{projects.key_of(checkout)}"):
        renamed = os.path.join(os.path.dirname(folder), projects.key_of(aside))
        if not os.path.exists(renamed):
            os.rename(folder, renamed)
    store.mark(PROJECT, checkout)
    return aside


def _moved_from(now: Sighting, seen: Mapping[str, Sighting]) -> str:
    """The earlier path of a checkout that has just appeared.

    Two repositories made from one template share a first commit, so the earlier must be gone.
    """
    for path, before in reversed(list(seen.items())):
        # An archive or a coarse clock can give two repositories one birthmark.
        has_other_root = bool(now.root and before.root) and now.root != before.root
        is_same = now.birthmark == before.birthmark != "" and not has_other_root
        is_copy = now.root == before.root != "" and not (now.url and before.url)
        if is_same and projects.birthmark_of(path) != now.birthmark:
            return path
        if is_copy and not _is_checkout(path):
            return path
    return ""


def _traced(store: Store, gone: set[str], on_disk: list[str]) -> list[tuple[str, str]]:
    """Return each path that went unseen with the checkout that remembers it."""
    if not gone:
        return []
    listed = {one: path for path in on_disk for one in _listed_worktrees(path) if one in gone}
    return [*listed.items(), *_traced_by_commits(store, gone - listed.keys(), on_disk)]


def _listed_worktrees(checkout: str) -> Iterator[str]:
    """Git remembers a deleted worktree until it is pruned."""
    for path in glob.glob(f"{glob.escape(projects.repository_of(checkout))}/worktrees/*/gitdir"):
        yield os.path.dirname(files.read_text(path).strip())


def _traced_by_commits(
    store: Store, gone: set[str], on_disk: list[str]
) -> Iterator[tuple[str, str]]:
    """Yield each path that is gone with the one repository in which its commits were made.

    Git's reflog moves with a repository, and no clone or fork has it.
    """
    wanted = {
        path: commits
        for path, activity in store.activity().items()
        if path in gone and (commits := activity.remotes - _urls_in(activity))
    }
    asked = short_hash(*sorted(on_disk), *sorted(set().union(*wanted.values())))
    if not wanted or store.cached("traced", "") == asked:
        return
    store.cache("traced", "", "", asked)
    repositories = {os.path.realpath(projects.repository_of(path)): path for path in on_disk}
    made = {path: _commits_made_in(repository) for repository, path in repositories.items()}
    for path, commits in wanted.items():
        makers = [one for one in made if commits & made[one]]
        if len(makers) == 1:
            yield path, makers[0]


def _commits_made_in(repository: str) -> set[str]:
    branches = glob.glob(f"{glob.escape(repository)}/logs/refs/heads/**", recursive=True)
    logs = filter(os.path.isfile, (f"{repository}/logs/HEAD", *branches))
    return {_commit_mark(*one) for log in logs for one in _IN_REFLOG.findall(files.read_text(log))}


def _urls_in(activity: Activity) -> set[str]:
    return {one for one in activity.remotes if not one.startswith(_COMMIT)}


def _marks(seen: Mapping[str, Sighting], activity: Mapping[str, Activity]) -> dict[str, set[str]]:
    """By path, oldest first. A path is a mark too, so that another can point to it."""
    oldest_first = [*seen, *sorted(activity, key=lambda path: activity[path].first)]
    marks = {path: {path} for path in oldest_first}
    for path, sighting in seen.items():
        marks[path].update(filter(None, (sighting.url, sighting.base)))
        if sighting.repository:
            marks[path].add(f"{sighting.repository} {sighting.birthmark}")
    shown = {path: _urls_in(one) for path, one in activity.items()}
    urls = {path: min(shown[path]) for path in shown if len(shown[path]) == 1}
    urls.update({path: one.url for path, one in seen.items() if one.url})
    for path, url in urls.items():
        # History from another account or machine has other paths and tools, and stays apart.
        if path in seen or not os.path.isdir(path):
            marks[path].add(f"{_home_of(path)} {url}")
    layout = _Layout(marks, seen, urls)
    for path in marks.keys() - seen.keys():
        if not os.path.isdir(path):
            marks[path].update(layout.marks_of(path))
    return marks


def _home_of(path: str) -> str:
    found = _HOME.match(path)
    return found[0] if found else ""


class _Layout:
    """What the place of a folder that is gone says of its repository."""

    def __init__(
        self, known: Collection[str], seen: Iterable[str], urls: Mapping[str, str]
    ) -> None:
        self._known = known
        self._urls = urls
        self._gone = {path for path in seen if not os.path.isdir(path)}
        self._by_name: dict[tuple[str, str], list[str]] = {}
        for path in known:
            if not _NAMED_WORKTREE.search(path):
                self._by_name.setdefault((_home_of(path), projects.name_of(path)), []).append(path)

    def marks_of(self, path: str) -> Iterator[str]:
        urls, home = self._urls, _home_of(path)
        above = (path[:at] for at in reversed(range(len(path))) if path[at] == "/")
        around = next(filter(self._gone.__contains__, above), "") if self._gone else ""
        inside, named = _WORKTREE_INSIDE.match(path), _NAMED_WORKTREE.search(path)
        is_home = inside and inside[1] in (home, os.path.expanduser("~"))
        if around:
            mains = [around]
        elif inside and inside[1] in self._known and not is_home and not os.path.isdir(inside[1]):
            mains = [inside[1]]
        elif named:
            name = named[named.lastindex or 0]
            mains = self._by_name.get((home, name), [])
            is_unique = len({urls.get(one, one) for one in mains}) == 1
            if not mains and path not in urls:
                yield f"worktrees of {home} {name}"
            mains = mains if is_unique else []
        else:
            mains = []
        for main in mains:
            if urls.get(main, "") in ("", urls.get(path, urls.get(main))):
                yield main


def _groups(marks: Mapping[str, set[str]]) -> list[list[str]]:
    """The paths that share a mark, directly or through others."""
    leaders: dict[str, str] = {}

    def leader_of(mark: str) -> str:
        while leaders.get(mark, mark) != mark:
            leaders[mark] = leaders.get(leaders[mark], leaders[mark])  # It halves the way.
            mark = leaders[mark]
        return mark

    for path, own in marks.items():
        for mark in own:
            leaders[leader_of(mark)] = leader_of(path)
    groups: dict[str, list[str]] = {}
    for path in marks:
        groups.setdefault(leader_of(path), []).append(path)
    return list(groups.values())


def _project(group: list[str], seen: Mapping[str, Sighting], used: Mapping[str, float]) -> Project:
    def fitness(path: str) -> tuple[bool, bool, float]:
        is_worktree = _NAMED_WORKTREE.search(path) or _WORKTREE_INSIDE.match(path)
        exists = os.path.isdir(path)
        return exists, exists or not is_worktree, used[path]

    folder = max(group, key=fitness)
    sightings = [seen[path] for path in group if path in seen]
    urls = sorted((one.url for one in reversed(sightings) if one.url), key=os.path.isabs)
    if urls and urls[0] not in group:
        project_id = urls[0]
    elif sightings:
        project_id = f"local-{short_hash(group[0], sightings[0].birthmark)}"
    else:
        project_id = folder
    return Project(project_id, folder, tuple(sorted(group)))


def _save(store: Store, found: list[Project], changed: list[Project]) -> None:
    before = store.checkouts
    store.save_projects(found)
    known = set(store.cached_keys("project"))
    for project in changed:
        if known.intersection(project.checkouts):
            store.mark(PROJECT, project.folder)
        if any(path not in before or before[path].id != project.id for path in project.checkouts):
            store.mark_days_of(project.folder)
        for path in set(project.checkouts) - {project.folder}:
            snapshot.hand_over(path, project.folder)


def _publish(found: list[Project], seen: Mapping[str, Sighting]) -> None:
    folders = {}
    for project in found:
        for path in project.checkouts:
            if path in seen or len(project.checkouts) > 1:
                one = seen.get(path, Sighting())
                folders[path] = {
                    "home": project.folder,
                    "remotes": sorted({one.url, one.written} - {""}),
                    "birthmark": one.birthmark,
                }
    if folders != snapshot.read("checkouts").get("folders", {}):
        snapshot.publish("checkouts", "", {"folders": folders} if folders else {})
