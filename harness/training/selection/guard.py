"""Where a learner is on its own ground. Far from its training instances, its guess can be a
disaster."""

import numpy as np
import pandas as pd

from harness.analysis.grid import Flags, Floats
from harness.training.selection.simulation import Simulation
from solvers.trained import Known

MARGIN = 0.5  # around a family's box: of its width, and of the suite's standard deviation
MOST_BOXES = 500


def known(replay: Simulation, values: Floats, seen: Flags, otherwise: int) -> Known:
    """A box around each family's instances among those `seen`."""
    rows = seen & replay.searched
    if not rows.any():
        return Known([], [], otherwise)
    families = np.array([one.facts.family for one in replay.task.instances])[rows]
    few = len(set(families)) <= MOST_BOXES
    boxes = pd.DataFrame(values[rows]).groupby(families if few else np.zeros(len(families)))
    lows, highs = boxes.min().to_numpy(), boxes.max().to_numpy()
    margin = MARGIN * (highs - lows + values[rows].std(axis=0)) + 1e-3
    return Known((lows - margin).round(4).tolist(), (highs + margin).round(4).tolist(), otherwise)
