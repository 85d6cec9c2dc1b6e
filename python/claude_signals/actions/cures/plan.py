"""Apply and undo cures. A plan is made in memory, so what is shown is what is then written."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from claude_signals.actions.cures import ledger, offers
from claude_signals.actions.cures.draft import Unavailable
from claude_signals.actions.cures.files import Files
from claude_signals.actions.cures.ledger import Applied, Claim, Ledger
from claude_signals.actions.cures.steps import InShell, Step
from claude_signals.base import errors, paths, projects
from claude_signals.base.errors import SignalsError
from claude_signals.base.exchange import shell_setup
from claude_signals.patterns import catalog, verdicts
from claude_signals.patterns.pattern import PREFIX, Pattern
from claude_signals.store.store import Store


class Item(Struct, kw_only=True):
    """What is done about one cure."""

    id: str  # The pattern that was named.
    patterns: list[str]  # All that it cures.
    kind: str
    summary: str
    is_change: bool  # False if it already is as the person asks.
    notes: list[str]  # Side effects, and what is left as it is.


class Report(Struct, kw_only=True):
    cures: list[Item]
    diff: str
    files: list[str]
    changed: bool  # False for a preview.

    @property
    def has_changes(self) -> bool:
        return any(one.is_change for one in self.cures)


class _Plan:
    def __init__(self, applied: Ledger, renamed: dict[str, str]) -> None:
        self.ledger = applied
        self.files = Files()
        self.items: list[Item] = []
        self._renamed = renamed
        self._shell_diff: list[str] = []

    def find(self, pattern_id: str) -> tuple[Applied, Claim] | None:
        claims = ((cure, *claim) for cure in self.ledger.cures for claim in cure.claims.items())
        wanted = (one for one in claims if self._renamed.get(one[1], one[1]) == pattern_id)
        return next(((cure, claim) for cure, _, claim in wanted), None)

    def apply(self, pattern: Pattern, along: Sequence[Pattern]) -> None:
        if found := self.find(pattern.id):
            cure, claim = found
            if cure.is_in_force(self.files):
                is_change = claim.standing == "withdrawn"
                claim.standing = "named"
                if not any(pattern.id in one.patterns for one in self.items):
                    self._note(pattern.id, cure, is_change, ["The change is already made."])
                return
            self.remove(cure)
        try:
            draft, side_effects = offers.drafted(pattern, self.files, self.ledger)
        except Unavailable as reason:
            refusal = f"{pattern.id} has no cure to apply, because {reason}. {pattern.fix}"
            raise SignalsError(refusal.rstrip()) from None
        draft.keep_out_of_commits()
        claims = {
            one.id: Claim(one.project, one.cure.summary, "along")
            for one in (pattern, *(one for one in along if not self.find(one.id)))
            if one.cure
        }
        claims[pattern.id].standing = "named"
        birthmark = projects.birthmark_of(draft.project)
        cure = Applied(draft.kind, draft.project, birthmark, draft.steps, claims)
        self.ledger.cures.append(cure)
        self.ledger.supports.setdefault(cure.project, []).extend(draft.supports)
        self._show_shell("+", cure.steps)
        self._note(pattern.id, cure, True, side_effects)

    def undo(self, pattern_id: str, cure: Applied, claim: Claim) -> None:
        was = claim.standing
        claim.standing = "withdrawn"
        named = [name for name, one in cure.claims.items() if one.standing == "named"]
        if named and was != "along":
            note = f"The change stays, because you also applied it for {' and '.join(named)}."
            self._note(pattern_id, cure, was == "named", [note])
            return
        self.items = [one for one in self.items if one.id not in cure.claims]
        self._note(pattern_id, cure, True, self.remove(cure))

    def remove(self, cure: Applied) -> list[str]:
        """Undo the cure and what only it needed. Returns a line for each file that is left."""
        changed_since = []
        for step in reversed(cure.steps):
            if step.is_in(self.files):
                step.undo(self.files)
            elif self.files.read(step.path) is not None:
                changed_since.append(paths.abbreviate(step.path))
        self._show_shell("-", cure.steps)
        self.ledger.cures.remove(cure)
        supports = self.ledger.supports.pop(cure.project, [])
        while spare := next((one for one in reversed(supports) if self._is_spare(one)), None):
            spare.undo(self.files)
            supports = [one for one in supports if one != spare]
        self.ledger.supports[cure.project] = supports
        if cure.is_in_checkout and not os.path.isdir(cure.project):
            gone = paths.abbreviate(cure.project)
            return [f"{gone} is gone. If it was moved, remove the change there by hand."]
        return [
            f"What it added to {path} was changed since, and is left as it is."
            for path in dict.fromkeys(changed_since)
        ]

    def _is_spare(self, support: Step) -> bool:
        with suppress(SignalsError, OSError):  # It may be in another cure's file.
            return support.is_in(self.files)
        return False

    def _show_shell(self, sign: str, steps: list[Step]) -> None:
        for step in steps:
            if isinstance(step, InShell):
                name = f"CLAUDE_ENV_FILE, as each session starts in {paths.abbreviate(step.path)}"
                line = shell_setup.line_for(step.change, step.path)
                self._shell_diff += [f"--- {name}", f"+++ {name}", sign + line]

    def _note(self, pattern_id: str, cure: Applied, is_change: bool, notes: list[str]) -> None:
        item = Item(
            id=pattern_id,
            patterns=[self._renamed.get(name, name) for name in cure.claims],
            kind=cure.kind,
            summary=cure.claims[pattern_id].summary if pattern_id in cure.claims else cure.summary,
            is_change=is_change,
            notes=notes,
        )
        self.items.append(item)

    def report(self, is_saved: bool) -> Report:
        diff = "\n".join(filter(None, (*self._shell_diff, self.files.diff())))
        changed = is_saved and any(one.is_change for one in self.items)
        return Report(cures=self.items, diff=diff, files=self.files.changed(), changed=changed)


def apply(store: Store, given_ids: Sequence[str], dry_run: bool = False) -> Report:
    """Apply the cures of these patterns: all of them, or none. The next scan starts verdicts."""
    named = [_here(store, catalog.find(store, one)) for one in given_ids]
    with ledger.locked() as applied:
        plan = _Plan(applied, verdicts.current_ids(store))
        curable = [_here(store, one) for one in catalog.load(store, with_muted=True) if one.cure]
        groups = offers.sharing_a_change(
            [one for one in curable if not one.is_cure_applied], applied
        )
        for pattern in named:
            plan.apply(pattern, next((group for group in groups if pattern in group), []))
        plan.files.check_writable()
        if not dry_run:
            ledger.write(applied)
            plan.files.save()
    return plan.report(is_saved=not dry_run)


def _here(store: Store, pattern: Pattern) -> Pattern:
    """Return the pattern for the clone that the person is in, if they are in one of its project."""
    here = projects.project_at()
    is_its_checkout = pattern.project in store.project(here).checkouts
    return replace(pattern, project=here) if is_its_checkout else pattern


def undo(store: Store, given_ids: Sequence[str], dry_run: bool = False) -> Report:
    """Undo the cures of these patterns: all of them, or none."""
    with ledger.locked() as applied:
        plan = _Plan(applied, verdicts.current_ids(store))
        for pattern_id in [_id_of(store, applied, one) for one in given_ids]:
            if found := plan.find(pattern_id):
                plan.undo(pattern_id, *found)
        plan.files.check_writable()
        if not dry_run:
            plan.files.save()
            ledger.write(applied)
    return plan.report(is_saved=not dry_run)


def _id_of(store: Store, applied: Ledger, given: str) -> str:
    """Return a pattern's present id. A cure can be undone after its pattern has gone."""
    wanted = PREFIX + given.removeprefix(PREFIX)
    if any(wanted in cure.claims for cure in applied.cures):
        return verdicts.current_ids(store).get(wanted, wanted)
    return catalog.find(store, given).id


def applied_under(folder: str = "/") -> list[str]:
    """Return a line for each cure that `undo_under` would undo."""
    try:
        cures = ledger.read().cures
    except SignalsError as error:
        return [str(error)]
    return [_described(one) for one in cures if not _is_needed_outside(one, folder)]


def undo_under(folder: str = "/") -> list[str]:
    """Undo and forget the cures of the projects in a folder. Returns what is left, a line each."""
    left = []
    try:
        with ledger.locked() as applied:
            for cure in list(applied.cures):
                if not _is_needed_outside(cure, folder):
                    left += _undo_or_name(applied, cure)
                elif kept := _claims_outside(cure, folder):
                    cure.claims, cure.project = kept, next(iter(kept.values())).project
                ledger.write(applied)
    except SignalsError as error:
        left.append(str(error))
    return left


def _claims_outside(cure: Applied, folder: str) -> dict[str, Claim]:
    claims = cure.claims.items()
    return {name: one for name, one in claims if not paths.is_within(one.project, folder)}


def _is_needed_outside(cure: Applied, folder: str) -> bool:
    return any(one.standing == "named" for one in _claims_outside(cure, folder).values())


def _undo_or_name(applied: Ledger, cure: Applied) -> list[str]:
    plan = _Plan(applied, {})
    try:
        left = plan.remove(cure)
        plan.files.check_writable()
        plan.files.save()
    except (SignalsError, OSError) as error:
        applied.cures = [one for one in applied.cures if one is not cure]
        return [f"Undo {_described(cure)} by hand. {error}"]
    return left


def _described(cure: Applied) -> str:
    where = ", ".join(map(paths.abbreviate, cure.paths or [cure.project]))
    return f"the cure of {next(iter(cure.claims))} in {where} ({cure.summary.rstrip('.')})"


def notice(store: Store) -> None:
    """Start and end verdicts so that they follow the files, also if a cure was removed by hand."""
    try:
        with ledger.locked() as applied:
            applied.follow_moves(lambda checkout: store.project(checkout).place_of(checkout))
            ledger.write(applied)
            files = Files()
            in_force = {
                name: (cure.kind, claim)
                for cure in applied.cures
                if cure.is_in_force(files)
                for name, claim in cure.claims.items()
                if claim.standing != "withdrawn"
            }
    except SignalsError as error:
        errors.log_error("cures", error)
        return
    started = store.switched_on(verdicts.APPLY)
    for name in sorted(in_force.keys() - started):
        kind, claim = in_force[name]
        store.decide(verdicts.APPLY, name, claim.project, cure=kind, summary=claim.summary)
    for name in sorted(started - in_force.keys()):
        project = store.decisions(verdicts.APPLY, name)[-1].project
        store.decide(verdicts.APPLY, name, project, undone=True)
