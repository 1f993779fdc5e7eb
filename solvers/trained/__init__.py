"""Trained hyper-heuristics as plain data, and the JSON file that holds one.

    trained = Trained("matrix", ["fbz+mnc", "mrv+mnc"], Matrix(["p1", "p2"], [[0, 1], [1, 1]]))
    trained.save(path)                                  # then `-c path` runs it, or:
    solvers.configuration.configure_trained(trained)    # a Configuration with no file

`solvers.native` has `root_features` and `instance_features`. With the option `trace=N`, a run
gives the features of its first N choices in `Outcome.met`, and the cells or points that it used in
`regions_used(outcome.plays)`.
"""

from solvers.trained.auto import Auto, Forest, Known, LinearCosts, PerInstance, Tree
from solvers.trained.features import INSTANCE_FEATURES, NODE_FEATURES, PROBING_FEATURES
from solvers.trained.file import AnyModel, Trained, is_built_in, load
from solvers.trained.hedged import Hedge, Hedged, Turn
from solvers.trained.schedule import Schedule
from solvers.trained.selectors import CostGrid, Matrix, Mlp, Points, RandomChoice, regions_used

__all__ = [
    "INSTANCE_FEATURES",
    "NODE_FEATURES",
    "PROBING_FEATURES",
    "AnyModel",
    "Auto",
    "CostGrid",
    "Forest",
    "Hedge",
    "Hedged",
    "Known",
    "LinearCosts",
    "Matrix",
    "Mlp",
    "PerInstance",
    "Points",
    "RandomChoice",
    "Schedule",
    "Trained",
    "Tree",
    "Turn",
    "is_built_in",
    "load",
    "regions_used",
]
