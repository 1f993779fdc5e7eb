"""scikit-learn models that rank the choices for an instance, and their export as plain data."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from harness.analysis.grid import Floats
from solvers.trained import Forest, LinearCosts, Tree

TREES, LEAVES = 40, 96  # a large suite gets a leaf for every fourth instance,
NUMBERS = 1_000_000  # as far as a trained file can hold them
COARSE = 0.04  # the least share of the instances in a leaf, so that luck averages out


def _ridge(seed: int, trees: int, leaves: int) -> Any:
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(StandardScaler(), Ridge(alpha=3.0))


def _forest(seed: int, trees: int, leaves: int, leaf: float = 3) -> Any:
    from sklearn.ensemble import ExtraTreesRegressor

    return ExtraTreesRegressor(
        trees, max_features=0.5, min_samples_leaf=leaf, max_leaf_nodes=leaves, random_state=seed
    )


@dataclass(frozen=True)
class Learner:
    """It predicts each choice's cost relative to the others': as a logarithm, which no single
    instance sways; or, if `weighted`, as a share, with instances weighted by their cost, so that
    a leaf ranks the choices by mean cost."""

    name: str
    make: Callable[[int, int, int], Any]
    weighted: bool = False

    def fit(self, values: Floats, costs: Floats, grain: float, seed: int, effort: int = 1) -> Any:
        costs, (instances, picks) = costs + grain, costs.shape
        leaves = min(max(LEAVES, instances // 4), NUMBERS // (effort * TREES * picks))
        model = self.make(seed, effort * TREES, leaves)
        if self.weighted:
            mean = costs.mean(axis=1)
            return model.fit(values, costs / mean[:, None], mean / mean.mean())
        logarithms = np.log(costs)
        return model.fit(values, logarithms - logarithms.mean(axis=1, keepdims=True))

    @staticmethod
    def export(fitted: Any) -> LinearCosts | Forest:
        if hasattr(fitted, "steps"):
            scaler, ridge = fitted
            weights = ridge.coef_ / scaler.scale_
            return LinearCosts(weights, ridge.intercept_ - weights @ scaler.mean_)
        return Forest([_plain(one.tree_) for one in fitted.estimators_])


def _plain(tree: Any) -> Tree:
    leaves = zip(tree.children_left, tree.value[:, :, 0].round(5).tolist(), strict=True)
    values: list[list[float]] = [costs if left < 0 else [] for left, costs in leaves]
    return Tree(tree.feature, tree.threshold, tree.children_left, tree.children_right, values)


# A single tree is not among them: it varies so much that it wins a cross-validation by luck.
# The first aims at the mean cost itself, and is taken unless another is clearly better.
LEARNERS = (
    Learner("extra trees on cost", _forest, weighted=True),
    Learner("coarse extra trees on cost", partial(_forest, leaf=COARSE), weighted=True),
    Learner("extra trees on log cost", _forest),
    Learner("coarse extra trees on log cost", partial(_forest, leaf=COARSE)),
    Learner("ridge regression on log cost", _ridge),
)
