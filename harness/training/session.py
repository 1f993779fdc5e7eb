"""A training from start to end: split, learn, pick a winner, and only then run the test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from harness.analysis.grid import Ints
from harness.document.parts import counted
from harness.entrants import Native
from harness.experiment import Experiment, load_experiment
from harness.experiment.plan import Plan
from harness.experiment.suite import Instance
from harness.report.scoring.selection import CLOCKS, require
from harness.runner import machine, plan_experiment
from harness.runner.session.display import Display
from harness.training import places
from harness.training.cross_validation import cross_validate
from harness.training.methods import method_named
from harness.training.methods.auto import AutoMethod
from harness.training.methods.base import Method
from harness.training.result.scenario import ScenarioTraining
from harness.training.result.training import RANDOM, Attempt, Training
from harness.training.task.choices import Choices, eligible, places_of, require_same_search
from harness.training.task.descriptions import Describer
from harness.training.task.lab import RUNS, Lab
from harness.training.task.price import Price
from harness.training.task.scenario import is_scenario, read_scenario
from harness.training.task.split import Portion, Split, folds, hashes, split
from harness.training.task.stored import stored_task
from harness.training.task.task import Task
from solvers.errors import InputError
from solvers.trained import RandomChoice

TEST, VALIDATION = 0.3, 0.2  # shares of the suite
MAX_REPEATS = 1000

Suite = Experiment | Path | str


def train(
    method: str,
    source: Suite,
    out: Path | str,
    *,
    settings: Mapping[str, Any] | None = None,
    test: float | Suite | None = None,
    validation: float | Suite | None = None,
    repeats: int = 1,
    seed: int = 0,
    clock: str | None = None,
    entrants: Sequence[str] = (),
    work: Path | str | None = None,
    jobs: int | None = None,
    force: bool = False,
    quiet: bool = False,
) -> Training:
    """Trains on an experiment, or `auto` on a results folder or an ASlib scenario, and writes the
    winner to `out`.

    `work` keeps every finished run, so the same call goes on after an interruption.
    """
    trainer, out = method_named(method, settings or {}), Path(out)
    require("clock", [clock] if clock else [], CLOCKS)
    if not 1 <= repeats <= MAX_REPEATS or seed < 0:
        raise InputError(f"repeats go from 1 to {MAX_REPEATS}, and the seed from 0 up")
    folder = places.require_free(out, work, method, force=force)
    request = _Request(trainer, repeats, seed, clock, entrants, folder, jobs, quiet)
    if isinstance(source, Experiment) or not Path(source).is_dir():
        training = request.on_suite(_experiment(source), test, validation)
    elif not isinstance(trainer, AutoMethod):
        raise InputError(f"{source}: only auto learns from stored results; name an experiment file")
    elif test is not None or validation is not None or repeats > 1:
        raise InputError(
            "stored results are judged by cross-validation: drop --test, --validation and --repeats"
        )
    elif is_scenario(Path(source)):
        training = request.on_scenario(trainer, Path(source))
    else:
        training = request.on_results(trainer, Path(source))
    if (text := replace(training.task.choices, places={}).naming(out.name)) != out.name:
        remark = f"Its classes run only if you name them, with their files' paths: {text}"
        training = replace(training, remarks=[*training.remarks, remark])
    out.parent.mkdir(parents=True, exist_ok=True)
    training.trained.save(out)
    return training


@dataclass(frozen=True)
class _Request:
    method: Method
    repeats: int
    seed: int
    clock: str | None
    entrants: Sequence[str]
    work: Path
    jobs: int | None
    quiet: bool

    def on_results(self, method: AutoMethod, folder: Path) -> Training:
        task, remarks = stored_task(
            folder,
            self.work,
            entrants=self.entrants,
            clock=self.clock,
            jobs=self.jobs,
            quiet=self.quiet,
        )
        attempt, runs, how = self._validated(method, task, None)
        how += ", estimated from stored runs"
        return Training(method, task, [attempt], attempt, runs, how, remarks)

    def on_scenario(self, method: AutoMethod, folder: Path) -> Training:
        if self.clock:
            raise InputError("a scenario has a measure of its own: drop --clock")
        scenario = read_scenario(
            folder, self.work, self.entrants, by_family=method.by_family, quiet=self.quiet
        )
        task, remarks = scenario.task, scenario.remarks
        attempt, runs, how = self._validated(method, task, scenario.fold)
        return ScenarioTraining(method, task, [attempt], attempt, runs, how, remarks, scenario)

    def _validated(
        self, method: AutoMethod, task: Task, fold: Ints | None
    ) -> tuple[Attempt, pd.DataFrame, str]:
        """A model of all instances; held-out runs from these folds or new ones; and their words."""
        over = "its own folds"
        if fold is None:
            over = "families" if method.by_family else "instances"
            fold = folds(task.instances, method.folds, self.seed, by_family=method.by_family)
        runs = _with_random(task, cross_validate(method, task, fold, self.seed))
        (attempt,) = self._attempts(task, [])
        return attempt, runs, f"by {len(set(fold))}-fold cross-validation over {over}"

    def on_suite(
        self, experiment: Experiment, test: float | Suite | None, validation: float | Suite | None
    ) -> Training:
        plan = plan_experiment(experiment, self.work / RUNS, self.jobs)
        choices = self._choices(plan, experiment.base)
        parts = self._split(plan.instances, test, validation)
        sizes = (
            f"{len(parts.train):,} to train on, {len(parts.validation):,} to validate, "
            f"{len(parts.test):,} to test"
        )
        Display(self.quiet).say(f"Instances: {sizes}")
        plan = replace(plan, instances=[*parts.train, *parts.validation], pending=[])
        with Lab(experiment, plan, self.work, self.jobs, self.quiet) as lab:
            task = self._task(lab, plan, choices, parts.train if self.method.learns else parts.test)
            attempts = self._attempts(task, parts.validation)
            winner = min(attempts, key=lambda attempt: attempt.validation_cost or 0)
            models = {attempt.name: attempt.trained for attempt in attempts}
            controls = {RANDOM: RandomChoice()} if self.method.at_nodes else winner.controls
            models = {name: choices.trained(name, one) for name, one in controls.items()} | models
            runs = task.price.priced(lab.run(choices, parts.test, models))
        remarks = [f"Instances: {sizes}."]
        if parts.copies:
            copies = counted(parts.copies, "instance")
            remarks.append(f"Left out: {copies} with the content of another.")
        runs = runs if self.method.at_nodes else _with_random(task, runs)
        return Training(self.method, task, attempts, winner, runs, "held out", remarks)

    def _choices(self, plan: Plan, base: Path) -> Choices:
        every = {entrant.facts.name: entrant.facts for entrant in plan.entrants}
        require("entrant", self.entrants, every)
        wanted = [every[name] for name in dict.fromkeys(self.entrants or every)]
        choices, _, refused = eligible(wanted)
        for name, why in refused.items():
            raise InputError(f"entrant {name!r} cannot be a choice: {why}; pick with --entrant")
        natives = [x for x in plan.entrants if isinstance(x, Native) and x.facts in wanted]
        choices = replace(choices, places=places_of((x.configuration for x in natives), base))
        for facts in wanted:
            require_same_search(choices, facts)
        for name in filter(choices.is_policy, choices.names if self.method.at_nodes else ()):
            raise InputError(f"{name} is a policy: only auto can choose those")
        return choices

    def _split(
        self, suite: Sequence[Instance], test: float | Suite | None, check: float | Suite | None
    ) -> Split:
        learns = self.method.learns
        if not learns and self.repeats > 1:
            raise InputError("random learns nothing to repeat: give the experiment several seeds")
        test = (TEST if learns else 1.0) if test is None else test
        check = (VALIDATION if self.repeats > 1 else 0.0) if check is None else check
        parts = split(suite, self._part(test), self._part(check), self.seed)
        if not parts.test:
            raise InputError("there is no test instance: give --test a share above 0")
        if self.repeats > 1 and not parts.validation:
            raise InputError("the best repeat is picked on validation instances, and there is none")
        if learns and not parts.train:
            raise InputError("no instance is left to train on: add some, or hold fewer out")
        return parts

    def _part(self, given: float | Suite) -> Portion:
        if not isinstance(given, float | int):
            return plan_experiment(_experiment(given), self.work / RUNS, self.jobs).instances
        if not 0 <= given <= 1:
            raise InputError(f"a share of the suite lies between 0 and 1, unlike {given:g}")
        return given

    def _task(self, lab: Lab, plan: Plan, choices: Choices, suite: Sequence[Instance]) -> Task:
        runs, limits = lab.run(choices, suite), plan.limits
        if not runs["solved"].any():
            raise InputError(f"no run solved its instance: see `arena status {self.work / RUNS}`")
        price = Price.of(self.clock, choices.profile, limits, runs)
        jobs = min(plan.jobs or 1, machine.processors())
        describer = Describer(choices, limits.cpu_s or limits.wall_s, self.work, jobs, self.quiet)
        return Task(choices, suite, price.priced(runs), price, describer, lab)

    def _attempts(self, task: Task, validation: Sequence[Instance]) -> list[Attempt]:
        method, attempts = self.method, []
        files = method.learns and not task.choices.scenario
        seen = hashes([*task.instances, *validation]) if files else []
        for repeat in range(self.repeats):
            name = f"{method.name} {repeat + 1}" if self.repeats > 1 else method.name
            Display(self.quiet).say(f"Training {name}")
            fit = method.fit(task, np.random.default_rng([self.seed, repeat]), repeat)
            cost = None
            if validation:
                (tried,) = task.try_out(method.name, [fit.model], validation)
                cost = float(task.cost_of(tried).mean())
            notes = {"settings": method.model_dump(mode="json"), "seed": self.seed}
            notes |= {"repeat": repeat + 1, "remarks": list(fit.remarks), **fit.notes}
            trained = task.choices.trained(method.name, fit.model)
            curve = pd.DataFrame(list(fit.curve), columns=["step", "value"])
            trained = structs.replace(trained, instances=seen, notes=notes)
            attempts.append(Attempt(name, trained, curve, cost, fit.controls))
        return attempts


def _experiment(source: Suite) -> Experiment:
    return source if isinstance(source, Experiment) else load_experiment(source)


def _with_random(task: Task, runs: pd.DataFrame) -> pd.DataFrame:
    """Adds what a uniform choice for each instance costs on average."""
    alone = runs[runs["entrant"].isin(task.choices.names)].drop(columns="entrant")
    mean = alone.groupby(["instance", "family", "seed"], as_index=False).mean()
    return pd.concat([mean.assign(entrant=RANDOM), runs], ignore_index=True)
