"""HiGHS, as the floating-point solver that suggests points and multipliers."""

from math import isqrt
from typing import Literal

import highspy
import numpy as np
from numpy.typing import NDArray

from solvers.engine.history import ENDLESS
from solvers.engine.meter import Meter
from solvers.propagators.combination import Matrix

_STATUS = highspy.HighsModelStatus
SLICE = 3_000_000  # checks that one call may take, so that limits hold
End = Literal["optimal", "infeasible", "unfinished", "failed"]


class Simplex:
    """Minimises over all rows of a matrix but the first. Its work is counted as checks, by the size
    of the matrix, so that a run repeats."""

    def __init__(self, matrix: Matrix, costs: NDArray[np.float64], meter: Meter) -> None:
        self.meter, self.matrix = meter, matrix
        self._highs = highs = highspy.Highs()  # type: ignore[no-untyped-call]
        starts = np.asarray(matrix.starts)[1:]
        indices, entries = (
            np.asarray(part)[starts[0] :] for part in (matrix.indices, matrix.entries)
        )
        count, size = len(starts) - 1, len(costs)
        self.each_call = 8000 + 20 * (count + size) + 2 * len(indices)
        self._each_pivot = 400 + 50 * isqrt(count) + 8 * len(indices) // count
        highs.setOptionValue("output_flag", False)
        highs.setOptionValue("threads", 1)
        highs.setOptionValue("presolve", "off")  # it would lose the basis
        highs.setOptionValue("solver", "simplex")
        highs.setOptionValue("simplex_iteration_limit", max(200, SLICE // self._each_pivot))
        self._lower, self._upper = np.asarray(matrix.lower), np.asarray(matrix.upper)
        highs.addVars(size, self._lower.astype(float), self._upper.astype(float))
        highs.changeColsCost(size, np.arange(size, dtype=np.int32), costs)
        lows, highest = (_sides(np.asarray(side)[1:]) for side in (matrix.lows, matrix.highs))
        offsets = (starts[:-1] - starts[0]).astype(np.int32)
        highs.addRows(
            count,
            lows,
            highest,
            len(indices),
            offsets,
            indices.astype(np.int32),
            entries.astype(float),
        )
        self.point: list[float] = []
        self.multipliers: list[float] = []
        self.optimum = 0.0

    def solve(self, moved: list[int]) -> End:
        """The columns that moved take their bounds from the matrix."""
        highs, columns = self._highs, np.array(sorted(moved), np.int32)
        if moved:
            low, high = self._lower[columns].astype(float), self._upper[columns].astype(float)
            highs.changeColsBounds(len(columns), columns, low, high)
        highs.run()
        info, status = highs.getInfo(), highs.getModelStatus()
        self.meter.spend(self.each_call + self._each_pivot * max(0, info.simplex_iteration_count))
        if status == _STATUS.kInfeasible:
            _, found, ray = highs.getDualRay()  # type: ignore[attr-defined]
            self.multipliers = ray.tolist()
            return "infeasible" if found else "failed"
        if status not in (_STATUS.kOptimal, _STATUS.kIterationLimit):
            return "failed"
        solution = highs.getSolution()
        self.multipliers = solution.row_dual
        if status == _STATUS.kIterationLimit:
            return "unfinished"
        self.point, self.optimum = solution.col_value, info.objective_function_value
        return "optimal"

    def reduced_costs(self) -> list[float]:
        return self._highs.getSolution().col_dual


def _sides(limits: NDArray[np.int64]) -> NDArray[np.float64]:
    return np.where(abs(limits) == ENDLESS, np.copysign(np.inf, limits), limits)
