"""What a model that picks from features costs, worked out from the runs of what it picks."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from harness.analysis.grid import Floats, Ints
from harness.report.scoring.selection import CLOCKS
from harness.training.selection.estimates import Alone, Totals
from harness.training.task.descriptions import SET_UP, Described
from harness.training.task.task import Task
from solvers.trained import Hedge, Hedged, LinearCosts, Turn

_CLOCKS = [clock.column for clock in CLOCKS.values()]


class Simulation:
    """A pick is a position among the choices followed by the hedges. Features are charged."""

    def __init__(self, task: Task) -> None:
        self.task, self.clock = task, task.price.clock.column
        self.hedges: Sequence[Hedge] = ()
        self._cubes = {key: task.cube(key).swapaxes(0, 1) for key in ("solved", *_CLOCKS)}
        solved = self._cubes["solved"] > 0
        self._steps = _described(task, np.asarray(solved.any(axis=(0, 2))))
        set_up = self._steps.pop(SET_UP)
        self.searched = ~np.isnan(next(iter(self._steps.values()), set_up).checks)
        self._set_up = {
            clock: np.fmin(spent, np.fmin.reduce(self._cubes[clock], axis=(0, 2))[:, None])
            for clock, spent in _spent(set_up).items()
        }
        search = {clock: self._cubes[clock] - self._set_up[clock] for clock in _CLOCKS}
        progress = self._cubes["cpu_s" if task.choices.scenario else "nodes"]
        self._alone = Alone(solved, search, progress, self.clock, task.choices.restarts)
        self._on_clock = replace(self._alone, search={self.clock: search[self.clock]})

    def with_hedges(self, hedges: Sequence[Hedge]) -> Self:
        """They run on every instance if the task has a lab, and are estimated otherwise."""
        task, more = self.task, copy(self)
        if task.lab and hedges:
            models = [always(one, len(task.choices.names)) for one in hedges]
            totals = [
                {
                    key: np.array([[getattr(run, key) for run in runs] for runs in tried], float)
                    for key in self._cubes
                }
                for tried in task.try_out("hedge", models, task.instances, shown=True)
            ]
        else:
            totals = [self._whole(self._alone.hedged(one)) for one in hedges]
        more.hedges = [*self.hedges, *hedges]
        more._cubes = {
            key: np.array([*cube, *(one[key] for one in totals)])
            for key, cube in self._cubes.items()
        }
        return more

    @property
    def costs(self) -> Floats:
        """By instance and pick."""
        costs = self.task.price(self._cubes["solved"], self._cubes[self.clock])
        return np.asarray(costs.mean(axis=2).T)

    def estimate(self, hedge: Hedge) -> float:
        """Its mean cost."""
        return float(self._cost(self._whole(self._on_clock.hedged(hedge))).mean())

    def values(self, steps: Sequence[str]) -> Floats:
        """NaN where a feature is missing."""
        blank = np.empty((len(self.searched), 0))
        return np.hstack([blank, *(self._steps[one].values for one in steps)])

    def outcome(self, steps: Sequence[str], picks: Ints) -> Totals:
        """`solved`, `cost` and each clock, by instance and seed, with no presolving."""
        one = {key: cube[picks, np.arange(len(picks))] for key, cube in self._cubes.items()}
        for step in reversed([self._steps[name] for name in steps]):
            presolved = np.asarray(step.presolved)[..., None]
            late = (self.searched & np.isnan(step.checks))[:, None]
            one["solved"] = np.maximum(one["solved"] * ~late, presolved)
            for clock, extra in _spent(step).items():
                one[clock] = np.where(presolved, 0, one[clock]) + extra
        return self._priced(one)

    def presolved(self, turns: Sequence[Turn], then: Totals, *, in_full: bool = False) -> Totals:
        """That outcome with these turns in front; unless `in_full`, on the price's clock alone."""
        first = self._whole((self._alone if in_full else self._on_clock).in_turns(turns))
        done = first.pop("solved") > 0
        both = {
            clock: spent + np.where(done, 0, then[clock] - self._set_up[clock])
            for clock, spent in first.items()
        }
        return self._priced(both | {"solved": np.maximum(done, then["solved"])})

    def _whole(self, search: Totals) -> Totals:
        return {key: spent + self._set_up.get(key, 0) for key, spent in search.items()}

    def _cost(self, one: Totals) -> Floats:
        return self.task.price(one["solved"], one[self.clock])

    def _priced(self, one: Totals) -> Totals:
        in_time = one[self.clock] <= self.task.price.limit
        return one | {"solved": one["solved"] * in_time, "cost": self._cost(one)}


def always(hedge: Hedge, choices: int) -> Hedged:
    return Hedged([], LinearCosts.constant(choices, choices + 1), [hedge])


def picks_of(model: Hedged, replay: Simulation) -> Ints:
    values = replay.values(replay.task.steps_of(model.features))
    rows = values if model.fills else np.nan_to_num(values)
    return np.array([model.pick(row) for row in rows.tolist()], np.intp)


def replayed(task: Task, model: Hedged, name: str) -> pd.DataFrame:
    """As `Task.runs`, for a model that `auto` made."""
    replay = Simulation(task).with_hedges(model.hedges)
    outcome = replay.outcome(task.steps_of(model.features), picks_of(model, replay))
    outcome = replay.presolved(model.presolve, outcome, in_full=True)
    seeds = sorted(task.runs["seed"].unique())
    facts = [one.facts for one in task.instances]
    keys = [(one.name, one.family, name, seed) for one in facts for seed in seeds]
    frame = pd.DataFrame(keys, columns=["instance", "family", "entrant", "seed"])
    frame = frame.assign(**{column: values.ravel() for column, values in outcome.items()})
    return frame.astype({"solved": bool}).assign(wrong=False)


def _described(task: Task, solvable: np.ndarray) -> dict[str, Described]:
    steps = [*task.describe.steps, SET_UP]
    if task.choices.scenario:
        return dict(zip(steps, task.describe(task.instances, steps), strict=True))
    # Where no run succeeds, features tell nothing and may take long.
    found = task.describe(task.of_instances(np.flatnonzero(solvable)).instances, steps)
    described = {}
    for step, one in zip(steps, found, strict=True):
        rows = np.full((len(solvable), one.values.shape[1] + 2), np.nan)
        rows[solvable] = np.column_stack([one.values, one.checks, one.cpu_s])
        described[step] = Described(rows[:, :-2], rows[:, -2], rows[:, -1])
    return described


def _spent(step: Described) -> Totals:
    checks, seconds = (np.nan_to_num(one)[:, None] for one in (step.checks, step.cpu_s))
    return {"checks": checks, "nodes": 0 * checks, "cpu_s": seconds, "wall_s": seconds}
