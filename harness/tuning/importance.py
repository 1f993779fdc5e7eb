"""Which parameters mattered, by a random forest that predicts a candidate's standing."""

from collections.abc import Sequence
from math import log
from typing import Any

import numpy as np

from harness.experiment import ParameterTable
from harness.tuning.space import Space, Values, allows

FEWEST = 12  # candidates
MOST = 1000
LEAST_FIT = 0.1  # R², out of bag
_SHUFFLES = 10


def importance(
    space: Space, values: Sequence[Values], standings: Sequence[float]
) -> dict[str, float] | None:
    """Each parameter's share of what shuffling it takes from the forest's fit. None if the forest
    cannot predict the candidates that it has not seen."""
    if len(values) < FEWEST:
        return None
    from scipy.stats import rankdata
    from sklearn.ensemble import RandomForestRegressor

    values, standings = values[:: 1 + len(values) // MOST], standings[:: 1 + len(values) // MOST]
    blocks = [np.array([_row(one, v.get(name)) for v in values]) for name, one in space.items()]
    ranks = rankdata(standings)
    forest = RandomForestRegressor(48, min_samples_leaf=3, oob_score=True, random_state=0)
    forest.fit(np.hstack(blocks), ranks)
    if forest.oob_score_ < LEAST_FIT:
        return None
    random = np.random.default_rng(0)
    fitted, losses = np.tile(forest.predict(np.hstack(blocks)), _SHUFFLES), []
    for shuffled in blocks:
        rows = [
            np.hstack([random.permutation(b) if b is shuffled else b for b in blocks])
            for _ in range(_SHUFFLES)
        ]
        losses.append(np.mean((forest.predict(np.vstack(rows)) - fitted) ** 2))
    return {name: float(loss / sum(losses)) for name, loss in zip(space, losses, strict=True)}


def _row(parameter: ParameterTable, value: Any) -> list[float]:
    """A parameter that does not apply is NaN, which trees take for missing."""
    if not allows(parameter, value):
        return [np.nan] * (len(parameter.choices) or 1)
    if parameter.choices:
        return [float(value == choice) for choice in parameter.choices]
    return [log(value) if parameter.log else value]
