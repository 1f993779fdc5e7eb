"""All that a method may learn from. It holds no validation or test instance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from harness.analysis.grid import Floats, Ints
from harness.experiment.resume import Tried
from harness.experiment.suite import Instance
from harness.training.progress import tracked
from harness.training.task.choices import Choices
from harness.training.task.descriptions import Features
from harness.training.task.lab import Lab
from harness.training.task.price import Price
from solvers.errors import InputError
from solvers.trained import NODE_FEATURES, AnyModel


@dataclass(frozen=True, eq=False)
class Task:
    """`runs` has every choice on every instance, priced. Stored results have no `lab`."""

    choices: Choices
    instances: Sequence[Instance]
    runs: pd.DataFrame
    price: Price
    describe: Features
    lab: Lab | None = None

    def of_instances(self, places: Ints) -> Self:
        return replace(self, instances=[self.instances[at] for at in places])

    def cube(self, column: str) -> Floats:
        """By instance, choice and seed."""
        names = [one.facts.name for one in self.instances]
        axes = [names, list(self.choices.names), sorted(self.runs["seed"].unique())]
        values = self.runs.set_index(["instance", "entrant", "seed"])[column]
        lined_up = values.reindex(pd.MultiIndex.from_product(axes)).to_numpy(float)
        return lined_up.reshape([len(axis) for axis in axes])

    @cached_property
    def costs(self) -> Floats:
        """By instance and choice: the mean over the seeds."""
        return np.asarray(self.cube("cost").mean(axis=2))

    @property
    def ranking(self) -> list[int]:
        """The choices, from the least mean cost up."""
        return [int(at) for at in np.argsort(self.costs.mean(axis=0), kind="stable")]

    def features_of(self, steps: Sequence[str]) -> list[str]:
        return [name for step in steps for name in self.describe.steps[step]]

    def steps_of(self, features: Sequence[str]) -> tuple[str, ...]:
        sets = ((), *self.describe.sets)
        return next(steps for steps in sets if self.features_of(steps) == list(features))

    def examples(self, features: Sequence[str]) -> tuple[Floats, Floats]:
        """The features at the first choice, and the costs, of the instances that need a search."""
        (described,) = self.describe(self.instances, ["node"])
        places = described.values[:, [NODE_FEATURES.index(name) for name in features]]
        searched = ~np.isnan(places).any(axis=1)
        if not searched.any():
            raise InputError("no training instance needs a search, so there is nothing to learn")
        return places[searched], self.costs[searched]

    def try_out(
        self,
        method: str,
        models: Sequence[AnyModel],
        instances: Sequence[Instance],
        *,
        shown: bool = False,
    ) -> list[list[list[Tried]]]:
        assert self.lab is not None
        trained = [self.choices.trained(method, one) for one in models]
        return self.lab.try_out(self.choices, trained, instances, shown=shown)

    def cost_of(self, tried: Sequence[Sequence[Tried]]) -> Floats:
        """One model's cost on each instance."""
        solved = [[run.solved for run in runs] for runs in tried]
        spent = [[getattr(run, self.price.clock.column) for run in runs] for runs in tried]
        return np.asarray(self.price(solved, spent).mean(axis=1))

    def cycles(self, count: int) -> Iterator[int]:
        return tracked(range(1, count + 1), count, "Cycles", quiet=self.describe.quiet)
