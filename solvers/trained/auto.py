"""Models that choose a configuration for a whole instance, and their learners.

A learner predicts a cost for each choice and then for each schedule or hedge, in any unit: the
least wins, the first among equals. For a classifier, store minus its scores.
"""

from array import array
from collections.abc import Sequence

from solvers.trained.record import (
    Items,
    Number,
    Record,
    Tagged,
    Whole,
    require,
    require_shape,
)
from solvers.trained.schedule import Schedule
from solvers.trained.selectors import Model


class LinearCosts(Tagged, frozen=True, tag="linear"):
    """Choice k costs `biases[k]` + `weights[k]` · features. Fold any scaling into them."""

    weights: Items[Items[Number]]
    biases: Items[Number]

    @classmethod
    def constant(cls, pick: int, picks: int, features: int = 0) -> "LinearCosts":
        return cls([[0.0] * features] * picks, [float(at != pick) for at in range(picks)])

    def check_sizes(self, features: int, choices: int) -> None:
        require_shape("weights", self.weights, choices, features)
        require(len(self.biases) == choices, f"biases: expected {choices}")

    def predict(self, vector: Sequence[float]) -> list[float]:
        return [
            bias + sum(weight * value for weight, value in zip(row, vector, strict=True))
            for row, bias in zip(self.weights, self.biases, strict=True)
        ]


class Tree(Record, frozen=True):
    """As scikit-learn's `tree_`. Node i goes to `left[i]` if feature `feature[i]` is at most
    `threshold[i]`, and else to `right[i]`. A leaf has a negative `left`, and a cost for each choice
    in `values[i]`; other nodes may have none."""

    feature: Items[Whole]
    threshold: Items[Number]
    left: Items[Whole]
    right: Items[Whole]
    values: Items[Items[Number]]

    def check_sizes(self, features: int, choices: int) -> None:
        size = len(self.left)
        require(size, "trees: one has no node")
        require_shape("trees", [self.feature, self.threshold, self.right, self.values], 4, size)
        for node, left in enumerate(self.left):
            if left < 0:
                require(len(self.values[node]) == choices, f"trees: a leaf needs {choices} values")
            else:
                later = node < left < size and node < self.right[node] < size
                require(later, "trees: a node's children must come after it")
                require(0 <= self.feature[node] < features, "trees: a node tests no known feature")

    def predict(self, vector: Sequence[float]) -> Sequence[float]:
        node = 0
        while self.left[node] >= 0:
            low = vector[self.feature[node]] <= self.threshold[node]
            node = self.left[node] if low else self.right[node]
        return self.values[node]


class Forest(Tagged, frozen=True, tag="forest"):
    """The mean of its trees. They see the features in single precision, as scikit-learn's do."""

    trees: Items[Tree]

    def check_sizes(self, features: int, choices: int) -> None:
        require(self.trees, "trees: there is none")
        for tree in self.trees:
            tree.check_sizes(features, choices)

    def predict(self, vector: Sequence[float]) -> list[float]:
        single = array("f", vector)
        leaves = [tree.predict(single) for tree in self.trees]
        return [sum(costs) / len(leaves) for costs in zip(*leaves, strict=True)]


class Known(Record, frozen=True):
    """The boxes of features that a model knows: box b goes from `lows[b]` to `highs[b]`. An
    instance in none of them gets the pick `otherwise`."""

    lows: Items[Items[Number]]
    highs: Items[Items[Number]]
    otherwise: Whole

    def check_sizes(self, features: int, choices: int) -> None:
        for name, corners in ("lows", self.lows), ("highs", self.highs):
            require_shape(name, corners, len(self.lows), features)
        require(0 <= self.otherwise < choices, f"otherwise: expected 0 to {choices - 1}")

    def holds(self, vector: Sequence[float]) -> bool:
        return any(
            all(low <= value <= high for low, value, high in zip(lows, vector, highs, strict=True))
            for lows, highs in zip(self.lows, self.highs, strict=True)
        )


class PerInstance(Model, frozen=True):
    """Only the `features` that it names are computed. With none, it is a constant choice."""

    features: Items[str]
    learner: LinearCosts | Forest

    def pick(self, vector: Sequence[float]) -> int:
        raise NotImplementedError


class Auto(PerInstance, frozen=True, tag="auto"):
    """What `auto` wrote in files of version 1."""

    schedules: Items[Schedule] = ()
    known: Known | None = None

    def check_choices(self, count: int) -> None:
        for schedule in self.schedules:
            schedule.check_choices(count)
        for part in filter(None, (self.learner, self.known)):
            part.check_sizes(len(self.features), count + len(self.schedules))

    def pick(self, vector: Sequence[float]) -> int:
        """A position among the choices followed by the schedules."""
        if self.known and not self.known.holds(vector):
            return self.known.otherwise
        costs = self.learner.predict(vector)
        return costs.index(min(costs))
