"""Which runs an experiment needs, which are stored already, and why others are stale."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from harness.experiment.schema import Experiment
from harness.experiment.suite import Instance
from harness.runner import machine
from harness.runner.entrant import Entrant
from harness.runner.job import Job
from harness.store.records import Limits
from harness.store.writer import Writer

DEFAULT_CPU_S = 60.0
DEFAULT_WALL_S = 3600.0  # beside a limit of checks or nodes
DEFAULT_MEMORY_MB = 4096
_LIMITS = ("cpu_s", "wall_s", "memory_mb", "checks", "nodes")

Key = tuple[int, int, int]  # the rows of an instance and an entrant, and a seed


def effective_limits(experiment: Experiment, *, local: bool, jobs: int | None) -> Limits:
    """The experiment's limits, with a wall time and a memory whether or not it gives them."""
    given = experiment.limits
    cpu_s = given.cpu_s or (None if given.wall_s or given.checks or given.nodes else DEFAULT_CPU_S)
    wall_s = given.wall_s or (2 * cpu_s + 5 if cpu_s else DEFAULT_WALL_S)
    share = machine.memory_mb() * 9 // 10 // max(jobs or 1, 1) if local else DEFAULT_MEMORY_MB
    memory_mb = given.memory_mb or min(DEFAULT_MEMORY_MB, max(share // 256 * 256, 256))
    return Limits(cpu_s, wall_s, memory_mb, given.checks, given.nodes)


@dataclass
class Plan:
    limits: Limits
    entrants: Sequence[Entrant]
    instances: Sequence[Instance]
    seeds: Sequence[int]
    jobs: int | None  # at a time; unknown on someone else's scheduler
    pending: list[tuple[Instance, Entrant, int]] = field(default_factory=list)
    kept: int = 0
    stale: Counter[tuple[str, str]] = field(default_factory=Counter)  # by entrant and reason

    @property
    def total(self) -> int:
        return len(self.instances) * len(self.entrants) * len(self.seeds)

    @property
    def worst_case_s(self) -> float:
        """If every run computes until its first time limit, and takes its second of grace."""
        return self._all_of(min(filter(None, (self.limits.cpu_s, self.limits.wall_s))))

    def _all_of(self, each_s: float) -> float:
        return -(-len(self.pending) // (self.jobs or 1)) * (each_s + 1)

    def work(self) -> Iterator[Job]:
        for instance, entrant, seed in self.pending:
            facts = instance.facts
            yield Job(facts.name, instance.path, facts.hash, entrant, seed, self.limits)

    def __str__(self) -> str:
        lines = [
            f"{self.total} runs: {self.total - len(self.pending)} done, {len(self.pending)} to run "
            f"(entrants: {len(self.entrants)}, instances: {len(self.instances)}, "
            f"seeds: {len(self.seeds)})",
            f"Limits: {self.limits}",
        ]
        if self.pending:
            where = f"with {self.jobs} at a time" if self.jobs else "divided among the workers"
            lines.append(f"Worst case: {duration(self.worst_case_s)} {where}")
            if (idle_s := self._all_of(self.limits.wall_s or 0)) > self.worst_case_s:
                lines[-1] += f"; {duration(idle_s)} if every run waits until wall_s"
        lines += [f"Stale: {n} runs of {name}: {why}" for (name, why), n in self.stale.items()]
        if self.kept:
            lines.append(f"Kept although stale: {self.kept} runs")
        return "\n".join(lines)


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min"


def reconcile(plan: Plan, writer: Writer, retry: Collection[str], keep_stale: bool) -> None:
    """Fills in what is pending, and marks the stored runs that answer for the rest as current."""
    database = writer.database
    entrants = {writer.entrant_ids[one.facts.name]: one for one in plan.entrants}
    instances = {row: (row, "") for row in writer.instance_ids.values()}
    for row, name in database.execute("SELECT id, name FROM instances WHERE position IS NULL"):
        if name in writer.instance_ids:
            instances[row] = writer.instance_ids[name], "the instance's content changed"
    successors = {row: (row, "") for row in entrants}
    query = "SELECT id, name, definition, version FROM entrants WHERE position IS NULL"
    for row, name, definition, version in database.execute(query):
        if now := writer.entrant_ids.get(name):
            successors[row] = now, _change(entrants[now], json.loads(definition), version)
    limits = {row: values for row, *values in database.execute("SELECT * FROM limits")}
    wanted = [getattr(plan.limits, name) for name in _LIMITS]
    seeds = set(plan.seeds)

    fresh: dict[Key, tuple[int, str]] = {}
    keepable: dict[Key, tuple[int, str]] = {}
    reasons: dict[Key, str] = {}
    current = set()
    query = f"""SELECT id, current, instance, entrant, seed, limits, outcome, stopped_by,
                {", ".join(_LIMITS)} FROM runs ORDER BY id"""
    for run, is_current, instance, entrant, seed, limit, outcome, hit, *used in database.execute(
        query
    ):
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
        if found and found[1] not in retry:
            chosen.add(found[0])
            plan.kept += key not in fresh
            continue
        plan.pending.append((one, entrant, seed))
        if not found and key in reasons:
            plan.stale[entrant.facts.name, reasons[key]] += 1
    writer.mark(current - chosen, current=False)
    writer.mark(chosen - current, current=True)


def _change(entrant: Entrant, definition: dict[str, Any], version: str) -> str:
    now = json.loads(json.dumps(entrant.facts.definition))
    if changed := _differences(definition, now):
        return f"its definition changed ({', '.join(changed)})"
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
    for name, before, now, spent in zip(_LIMITS, old, new, used, strict=True):
        if before == now:
            continue
        if name in told:
            return f"{name} changed, and the solver is told it"
        if name == hit:
            return f"{name} changed, and they had hit it"
        if now is not None and spent is not None and spent >= now:
            return f"{name} is now below what they used"
    return ""
