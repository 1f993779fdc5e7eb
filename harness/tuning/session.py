"""A tuning from start to end: split, race, and only then run the test."""

import json
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from math import inf
from pathlib import Path
from random import Random
from time import monotonic

import pandas as pd

from harness.document.parts import INTERPRETED, ReportScope, counted
from harness.experiment import Experiment, load_experiment
from harness.experiment.plan import Plan
from harness.experiment.suite import Instance
from harness.report.scoring.selection import CLOCKS, Clock, require
from harness.runner import plan_experiment
from harness.runner.job import Job
from harness.runner.session.display import Display
from harness.runner.session.limits import effective_limits
from harness.store.records import FAILURES, Limits, Run
from harness.training.task.split import Portion, hashes, split
from harness.tuning import held_out, places
from harness.tuning.candidates import Candidates, tuned_name
from harness.tuning.lab import Lab
from harness.tuning.progress import RaceProgress
from harness.tuning.race import Race, Task
from harness.tuning.record import Record, load_record
from harness.tuning.result import Tuning
from solvers.errors import InputError

TEST = 0.3  # of the suite
MANY_WORKERS = 64  # assumed of a user's own scheduler
SAVE_S = 5  # between two saves of the record
FUTILE = 6  # failures in the first runs, with no other outcome, after which it stops

Suite = Experiment | Path | str


def tune(
    source: Suite,
    out: Path | str,
    budget: float,
    *,
    entrant: str | None = None,
    test: float | Suite | None = None,
    seed: int = 0,
    clock: str | None = None,
    work: Path | str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    quiet: bool = False,
) -> Tuning:
    """Tunes an entrant for `budget` CPU seconds, and writes to `out` the experiment with the winner
    added. `work` keeps the race, so the same call, or one with a larger budget, goes on with it."""
    if not 0 < budget < inf:
        raise InputError(f"the budget is a number of CPU seconds above 0, not {budget:g}")
    experiment, out = _experiment(source), Path(out)
    name = tuned_name(experiment, entrant)
    folder = places.require_free(experiment, out, Path(work) if work else None, force=force)
    local = not scheduler and not experiment.cluster
    candidates = Candidates(experiment, name, effective_limits(experiment, local=local, jobs=jobs))
    alone = {"entrants": [name], "entrant": {name: candidates.table({})}, "options": {}}
    alone_in_it, at = experiment.model_copy(update=alone), folder / places.RACE
    plan = plan_experiment(alone_in_it, at, jobs, scheduler=scheduler)
    measure = _clock(experiment, clock, plan.limits)
    limit = getattr(plan.limits, measure.column)

    parts = split(plan.instances, _portion(TEST if test is None else test, at), 0, seed)
    known = set(plan.entrants[0].facts.definition.get("trained_on", ()))
    unseen = [one for one in parts.test if known.isdisjoint(hashes([one]))]
    seen, parts = len(parts.test) - len(unseen), replace(parts, test=unseen)
    if seen and not unseen:
        raise InputError(f"{name} was tuned or trained on every instance of the test: give --test")
    if not parts.test or not parts.train:
        raise InputError(
            "tuning needs instances to race on and others to test on: add some, "
            "or give --test a share between 0 and 1"
        )
    train = Random(seed).sample(parts.train, len(parts.train))
    remarks = [f"Instances: {len(train):,} to tune on, {len(parts.test):,} to test."]
    Display(quiet).say(remarks[0])
    if seen:
        remarks.append(f"Left out of the test: {counted(seen, 'instance')} that {name} has seen.")
    if parts.copies:
        remarks.append(
            f"Left out: {counted(parts.copies, 'instance')} with the content of another."
        )

    cases = len(parts.test) * len(plan.seeds)
    task = Task(
        candidates.space,
        candidates.default,
        candidates.identify,
        len(train),
        plan.seeds,
        limit,
        cases,
        plan.jobs or MANY_WORKERS,
        plan.limits.cpu_s or inf,
    )
    with Lab(
        experiment, replace(plan, instances=train), candidates, measure.column, at, scheduler
    ) as lab:
        record = load_record(folder / places.RECORD)
        key = _task_hash(experiment, plan, candidates, train, [lab.default_row, measure, seed])
        if record.task != key:
            if record.task:
                Display(quiet).say("The experiment or its code has changed: the race starts again")
            record = Record(key, written=record.written)
        race = Race(task, budget, seed, record)
        _run(race, lab, candidates, folder, quiet)

    tuned, runs = places.free_name(experiment), pd.DataFrame()
    is_default = race.incumbent is record.candidates[0]
    table = candidates.table({} if is_default else race.incumbent.values)
    instances = f"{counted(len(parts.test), 'instance')} held out"
    if not is_default:
        left_s = max(race.budget - record.spent_s, 0)
        suite, seeds = held_out.affordable(parts.test, plan.seeds, left_s / race.test_case_s)
        tables = {name: candidates.table({}), tuned: table}
        place = folder / places.HELD_OUT
        runs = held_out.run_test(
            experiment, tables, suite, seeds, place, jobs, scheduler, quiet, left_s
        )
        runs = held_out.priced(runs, measure.column, limit)
        instances = f"{counted(runs['instance'].nunique(), 'instance')} held out"
        instances += f", {counted(runs['seed'].nunique(), 'seed')}"
        if 0 < len(runs) < len(tables) * cases:
            remarks.append(
                f"The budget did not cover the whole test, which had only {instances}. "
                "A larger --budget goes on from here."
            )
    record.written = places.write_experiment(experiment, name, table, hashes(train), out)
    record.save(folder / places.RECORD)

    facts = plan.entrants[0].facts
    winner = candidates.entrant({} if is_default else race.incumbent.values).facts
    marks = {
        label: INTERPRETED for label, one in ((name, facts), (tuned, winner)) if one.interpreted
    }
    version = f"{'engine' if facts.solver == 'native' else facts.solver} {facts.version}"
    profile = facts.profile or "none"
    scope = ReportScope(measure.words, limit, measure.unit, instances, profile, version, marks)
    return Tuning(race, candidates, tuned, runs, scope, remarks, folder)


def _run(race: Race, lab: Lab, candidates: Candidates, folder: Path, quiet: bool) -> None:
    record, saved = race.record, monotonic()

    def all_failed() -> bool:
        runs = (seen for one in record.candidates for seen in one.runs.values())
        return all(seen.outcome in FAILURES for seen in runs)

    def watch(job: Job, run: Run) -> None:
        nonlocal saved
        progress.advance(job, run)
        if record.runs >= FUTILE and all_failed():
            raise InputError(f"every run so far has failed; the last was {job}: {run.message}")
        if monotonic() - saved > SAVE_S:
            record.save(folder / places.RECORD)
            saved = monotonic()

    with RaceProgress(race, candidates, quiet) as progress:
        lab.serve(race, watch, lambda: record.save(folder / places.RECORD))
    if not race.costs_of(race.incumbent):
        raise InputError(
            f"a budget of {race.budget:g} s ran out before {candidates.name} finished one run: "
            "raise it, or lower the limits"
        )
    race.close()
    record.save(folder / places.RECORD)


def _experiment(source: Suite) -> Experiment:
    return source if isinstance(source, Experiment) else load_experiment(source)


def _portion(given: float | Suite, folder: Path) -> Portion:
    if isinstance(given, float | int):
        if not 0 < given < 1:
            raise InputError(f"a share of the suite lies between 0 and 1, unlike {given:g}")
        return given
    return plan_experiment(_experiment(given), folder).instances


def _clock(experiment: Experiment, wanted: str | None, limits: Limits) -> Clock:
    require("clock", [wanted] if wanted else [], CLOCKS)
    limited = [name for name, one in CLOCKS.items() if getattr(limits, one.column)]
    name = wanted or ("wall" if limits.cores else limited[0])
    if name not in limited:
        cause = f"to tune by {name}, give `{CLOCKS[name].column}` under [limits]"
        raise InputError(f"{experiment.source}: {cause}")
    return CLOCKS[name]


def _task_hash(
    experiment: Experiment,
    plan: Plan,
    candidates: Candidates,
    train: Sequence[Instance],
    more: list[object],
) -> str:
    facts = plan.entrants[0].facts
    space = {key: one.model_dump() for key, one in candidates.space.items()}
    task = [facts.definition, facts.version, space, experiment.limits.model_dump(), plan.seeds]
    instances = [one.facts.hash for one in train]
    return sha256(json.dumps([task, instances, more]).encode()).hexdigest()
