"""Learners, judged on folds of the training instances."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from harness.analysis.grid import Flags, Floats, Ints
from harness.training.selection.estimates import Totals
from harness.training.selection.guard import known
from harness.training.selection.learners import Learner
from harness.training.selection.simulation import Simulation
from solvers.trained.hedged import compressed


@dataclass(frozen=True, eq=False)
class Validation:
    """With the features of these `steps`. An instance unlike those of the other folds gets the one
    of the `cautious` picks that is predicted to cost least. With none, the learner is trusted."""

    replay: Simulation
    steps: tuple[str, ...]
    fold: Ints
    cautious: Sequence[int]
    seed: int

    @cached_property
    def fills(self) -> list[float]:
        """Our own features are whole and of a modest scale. A scenario's may be neither."""
        if not self.replay.task.choices.scenario:
            return []
        medians = pd.DataFrame(self.replay.values(self.steps)).median().fillna(0)
        return list(medians.clip(-1e100, 1e100))  # as a trained file allows

    @cached_property
    def values(self) -> Floats:
        values = self.replay.values(self.steps)
        if self.fills:
            return np.array([compressed(row, self.fills) for row in values.tolist()])
        return np.nan_to_num(values)

    @cached_property
    def _costs(self) -> Floats:
        return self.replay.costs

    @cached_property
    def telling(self) -> Flags:
        return np.asarray(self.replay.searched & (np.ptp(self._costs, axis=1) > 0))

    @cached_property
    def strange(self) -> Flags:
        strange = np.zeros(len(self.fold), bool)
        for number in np.unique(self.fold) if self.cautious else ():
            held = self.fold == number
            guard = known(self.replay, self.values, ~held, 0)
            strange[held] = [not guard.holds(row) for row in self.values[held].tolist()]
        return strange

    def fit(self, learner: Learner, rows: Flags, effort: int = 1) -> Any:
        rows, grain = rows & self.telling, self.replay.task.price.grain
        return learner.fit(self.values[rows], self._costs[rows], grain, self.seed, effort)

    def outcome(self, learner: Learner, usable: Flags | bool = True) -> Totals:
        """Of each instance, under a model of the `usable` instances of the other folds."""
        predicted = np.tile(self._costs.mean(axis=0), (len(self.fold), 1))
        for number in np.unique(self.fold):
            held = self.fold == number
            if (~held & usable & self.telling).sum() >= 2:
                predicted[held] = self.fit(learner, ~held & usable).predict(self.values[held])
        picks = predicted.argmin(axis=1)
        if cautious := list(self.cautious):
            safest = np.array(cautious)[predicted[:, cautious].argmin(axis=1)]
            picks = np.where(self.strange, safest, picks)
        return self.replay.outcome(self.steps, picks)
