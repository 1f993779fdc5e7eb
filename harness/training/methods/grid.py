"""The mean cost of each choice on a grid over two features."""

from typing import Literal

import numpy as np
from scipy.spatial import KDTree

from harness.analysis.grid import Floats
from harness.training.methods.base import Fit, Method, Step, TwoFeatures
from harness.training.task.task import Task
from solvers.trained import CostGrid


def gathered(places: Floats, costs: Floats, step: float) -> tuple[Floats, list[Floats]]:
    """The grid points that are nearest to some instance, and for each the costs of those."""
    points, owner, sizes = np.unique(
        np.rint(places / step), axis=0, return_inverse=True, return_counts=True
    )
    return points * step, np.split(costs[np.argsort(owner, kind="stable")], np.cumsum(sizes)[:-1])


class GridMethod(Method):
    """The cheapest choice at the nearest grid point, or one drawn with weights 1 / cost."""

    name = "grid"

    features: TwoFeatures = ("p1", "p2")
    step: Step = 0.05
    probabilistic: bool = False
    ties: Literal["overall", "draw"] = "overall"  # among the cheapest: the best overall, or any

    def fit(self, task: Task, random: np.random.Generator, repeat: int) -> Fit:
        points, groups = gathered(*task.examples(self.features), self.step)
        means = np.array([costs.mean(axis=0) for costs in groups])
        drawn = self.probabilistic or self.ties == "draw"
        if not drawn:
            means *= 1 + 1e-9 * np.argsort(task.ranking)
        elif not self.probabilistic:  # where some choices cost 0, a draw takes only those
            means -= means.min(axis=1, keepdims=True)
        axis = np.arange(round(1 / self.step) + 1) * self.step
        # A point that has no instance borrows from the nearest one that has.
        _, nearest = KDTree(points).query(np.stack(np.meshgrid(axis, axis, indexing="ij"), axis=2))
        axes = [axis.round(9).tolist()] * 2
        return Fit(CostGrid(self.features, axes, means[nearest].tolist(), drawn))
