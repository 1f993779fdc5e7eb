"""What a choice made from features would have cost, worked out from the runs of the choices."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from harness.analysis.grid import Floats
from harness.report.selection import CLOCKS
from harness.training.descriptions import GROUPS, Described, groups_of
from harness.training.task import Task
from solvers.trained import Auto, Known

_SPENT = [clock.column for clock in CLOCKS.values()]
_TIMES = ("cpu_s", "wall_s")


def guarded(predicted: Floats, values: Floats, known: Known | None) -> Floats:
    """An instance unlike those known gets minus infinity for the choice that it is then given."""
    if known:
        strange = [at for at, row in enumerate(values.tolist()) if not known.holds(row)]
        predicted[strange, known.otherwise] = -np.inf
    return predicted


class Replay:
    """Features are charged. A run cut short by a switch is charged in proportion to its nodes, and
    the next choice is taken to start from nothing."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.cubes = {column: task.cube(column) for column in ("solved", *_SPENT)}
        # Where no choice succeeds, features tell nothing and may take long.
        solvable = self.cubes["solved"].sum(axis=(1, 2)) > 0
        found = task.describe(task.of_instances(np.flatnonzero(solvable)).instances, list(GROUPS))
        self._groups = {}
        for (group, names), one in zip(GROUPS.items(), found, strict=True):
            rows = np.full((len(solvable), len(names) + 2), np.nan)
            rows[solvable] = np.column_stack([one.values, one.checks, one.cpu_s])
            self._groups[group] = Described(rows[:, :-2], rows[:, -2], rows[:, -1])
        self.searched = ~np.isnan(self._groups["static"].checks)
        self.telling = self.searched & (np.ptp(task.costs, axis=1) > 0)

    @staticmethod
    def names(groups: Sequence[str]) -> list[str]:
        return [name for group in groups for name in GROUPS[group]]

    def values(self, groups: Sequence[str]) -> Floats:
        blank = np.empty((len(self.searched), 0))
        values: Floats = np.hstack([blank, *(self._groups[one].values for one in groups)])
        return np.where(np.isnan(values), 0, values)

    def outcome(
        self, groups: Sequence[str], predicted: Floats, switch: int | None
    ) -> dict[str, Floats]:
        """`solved`, `cost` and each clock, by instance and seed. `predicted` ranks the choices."""
        every = np.arange(len(predicted))
        first, second = np.argsort(predicted, axis=1, kind="stable")[:, :2].T
        one = {column: cube[every, first] for column, cube in self.cubes.items()}
        if switch:
            two = {column: cube[every, second] for column, cube in self.cubes.items()}
            cut, share = one["nodes"] > switch, switch / np.fmax(one["nodes"], switch)
            cut &= np.isfinite(predicted).all(axis=1, keepdims=True)
            for column in _SPENT:
                two[column] = two[column] + share * one[column]
            one = {column: np.where(cut, two[column], one[column]) for column in one}
        for group in groups:
            described = self._groups[group]
            late = self.searched & np.isnan(described.checks)
            one["solved"] = one["solved"] * ~late[:, None]
            extras = {"checks": described.checks} | dict.fromkeys(_TIMES, described.cpu_s)
            for column, extra in extras.items():
                one[column] = one[column] + np.nan_to_num(extra)[:, None]
        price = self.task.price
        one["solved"] = one["solved"] * (one[price.clock.column] <= price.limit)
        return one | {"cost": price(one["solved"], one[price.clock.column])}

    def runs(self, model: Auto, name: str) -> pd.DataFrame:
        """As `Task.runs`, for a model that `auto` made."""
        groups = groups_of(model.features)
        values = self.values(groups)
        predicted = guarded(
            np.array(list(map(model.learner.predict, values.tolist()))), values, model.known
        )
        switch = model.switches[0].after if model.switches else None
        outcome = self.outcome(groups, predicted, switch)
        seeds = sorted(self.task.runs["seed"].unique())
        facts = [one.facts for one in self.task.instances]
        keys = [(one.name, one.family, name, seed) for one in facts for seed in seeds]
        frame = pd.DataFrame(keys, columns=["instance", "family", "entrant", "seed"])
        frame = frame.assign(**{column: values.ravel() for column, values in outcome.items()})
        return frame.astype({"solved": bool}).assign(wrong=False)
