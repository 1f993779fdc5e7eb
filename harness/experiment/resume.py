"""Which of a plan's runs are stored already, and why others are stale."""

import json
from collections.abc import Collection, Sequence
from dataclasses import astuple
from itertools import product
from typing import Any, NamedTuple

from harness.entrants import Entrant, Native
from harness.experiment.plan import Plan
from harness.experiment.suite import Instance
from harness.store.database import history
from harness.store.records import Ending, Kind, Limits
from harness.store.writer import Writer

Key = tuple[int, int, int]  # the rows of an instance and an entrant, and a seed


def reconcile(plan: Plan, writer: Writer, retry: Collection[str], keep_stale: bool) -> None:
    """Fills in what is pending, and marks the stored runs that answer for the rest as current."""
    database = writer.database
    entrants = {writer.entrant_ids[one.facts.name]: one for one in plan.entrants}
    instances = {row: (row, "") for row in writer.instance_ids.values()}
    for row, name in history.former_instances(database):
        if name in writer.instance_ids:
            instances[row] = writer.instance_ids[name], "the instance's content changed"
    successors = {row: (row, "") for row in entrants}
    for row, name, definition, version in history.former_entrants(database):
        if now := writer.entrant_ids.get(name):
            inner = writer.changed_programs[row]
            successors[row] = now, _change(entrants[now], definition, version, inner)
    limits = history.limits_by_row(database)
    wanted = list(astuple(plan.limits))
    seeds = set(plan.seeds)

    fresh: dict[Key, tuple[int, str]] = {}
    keepable: dict[Key, tuple[int, str]] = {}
    reasons: dict[Key, str] = {}
    current = set()
    stored = history.all_runs(database)
    for run, is_current, instance, entrant, seed, limit, outcome, hit, *used in stored:
        if is_current:
            current.add(run)
        if instance not in instances or entrant not in successors or seed not in seeds:
            continue
        (instance, other_content), (entrant, other_code) = instances[instance], successors[entrant]
        key = instance, entrant, seed
        other_limit = ""
        if limits[limit] != wanted:
            other_limit = _objection(limits[limit], wanted, used, hit, entrants[entrant].told)
        if reason := other_code or other_content or other_limit:
            reasons[key] = reason
        if not other_limit:
            (keepable if reason else fresh)[key] = run, outcome

    chosen = set()
    # All entrants meet an instance before the next; by hash, any beginning is a fair sample.
    order = sorted(plan.instances, key=lambda instance: instance.facts.hash)
    for one, seed, (row, entrant) in product(order, plan.seeds, entrants.items()):
        key = writer.instance_ids[one.facts.name], row, seed
        found = fresh.get(key) or (keepable.get(key) if keep_stale else None)
        ours = plan.covers(one, seed)
        if found and not (ours and found[1] in retry):
            chosen.add(found[0])
            plan.kept += key not in fresh
            continue
        if not ours:
            continue
        plan.pending.append((one, entrant, seed))
        if not found and key in reasons:
            plan.stale[entrant.facts.name, reasons[key]] += 1
    writer.mark(current - chosen, current=False)
    writer.mark(chosen - current, current=True)


class Tried(NamedTuple):
    """What a stored run came to."""

    solved: bool
    cpu_s: float | None
    wall_s: float | None
    checks: int | None
    nodes: int | None
    plays: dict[str, int]
    outcome: Ending
    verified: bool
    objective: int | None
    violated: int | None
    kind: Kind | None


class Ledger:
    """`reconcile` for entrants that join a few at a time: each stored run is read once."""

    def __init__(self, writer: Writer, limits: Limits) -> None:
        self.writer = writer
        self._wanted = list(astuple(limits))
        self._runs: dict[tuple[str, int, int], Tried] = {}
        self._last = 0

    def pending(
        self, entrants: Sequence[Native], instances: Sequence[Instance], seeds: Sequence[int]
    ) -> list[tuple[Instance, Entrant, int]]:
        """Admits the entrants, and gives the runs that they lack."""
        self.catch_up()
        distinct = {self.writer.admit(entrant.facts): entrant for entrant in entrants}
        return [
            (instance, entrant, seed)
            for instance, (row, entrant), seed in product(instances, distinct.items(), seeds)
            if (instance.facts.hash, row, seed) not in self._runs
        ]

    def runs(
        self, entrant: Native, instances: Sequence[Instance], seeds: Sequence[int]
    ) -> list[list[Tried]]:
        """By instance and seed, once none is pending."""
        self.catch_up()
        row = self.writer.admit(entrant.facts)
        return [[self._runs[one.facts.hash, row, seed] for seed in seeds] for one in instances]

    def find(self, row: int, instance: Instance, seed: int) -> Tried | None:
        """The run of an entrant that the writer has admitted, as of the latest `catch_up`."""
        return self._runs.get((instance.facts.hash, row, seed))

    def catch_up(self) -> None:
        limits = history.limits_by_row(self.writer.database)
        stored = history.runs_after(self.writer.database, self._last)
        for run, content, entrant, seed, limit, outcome, hit, plays, *rest in stored:
            verified, objective, violated, kind, *used = rest
            self._last = run
            if not _objection(limits[limit], self._wanted, used, hit, ()):
                cpu_s, wall_s, _, checks, nodes = used
                self._runs[content, entrant, seed] = Tried(
                    outcome == Ending.SOLVED,
                    cpu_s,
                    wall_s,
                    checks,
                    nodes,
                    json.loads(plays or "{}"),
                    Ending(outcome),
                    bool(verified),
                    objective,
                    violated,
                    kind,
                )


def _change(entrant: Entrant, definition: dict[str, Any], version: str, inner: list[str]) -> str:
    now = json.loads(json.dumps(entrant.facts.definition))
    if changed := _differences(definition, now):
        return f"its definition changed ({', '.join(changed)})"
    if inner and version == entrant.facts.version:
        return f"a program that it runs changed ({', '.join(inner)})"
    what = "the engine" if entrant.facts.solver == "native" else "its code"
    return f"{what} changed, from {version} to {entrant.facts.version}"


def _differences(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    changed = []
    for key in sorted(old.keys() | new.keys()):
        if isinstance(old.get(key), dict) and isinstance(new.get(key), dict):
            changed += _differences(old[key], new[key])
        elif old.get(key) != new.get(key):
            changed.append(key)
    return changed


def _objection(
    old: Sequence[Any], new: Sequence[Any], used: Sequence[Any], hit: str, told: Collection[str]
) -> str:
    """Why a run might have gone otherwise under the new limits; empty if it would not have."""
    if old[-1] != new[-1]:
        return "cores changed"
    for name, before, now, spent in zip(history.LIMITS, old[:-1], new[:-1], used, strict=True):
        if before == now:
            continue
        if name in told:
            return f"{name} changed, and the solver is told it"
        if name == hit:
            return f"{name} changed, and they had hit it"
        if now is not None and spent is not None and spent >= now:
            return f"{name} is now below what they used"
    return ""
