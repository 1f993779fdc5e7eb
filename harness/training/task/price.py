"""What a run costs: the number that training lowers."""

from dataclasses import dataclass
from math import inf
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from harness.analysis.grid import Floats
from harness.report.scoring.selection import CLOCKS, Clock
from harness.store.records import Limits

PENALTY = 2  # as in PAR2


@dataclass(frozen=True)
class Price:
    """A solved run costs what it spent; another, `penalty` times the `ceiling`."""

    clock: Clock
    limit: float  # infinite if the runs had none on this clock
    ceiling: float  # the limit, or else the most that a run spent
    penalty: int = PENALTY
    of_quality: float = 0  # where a cost is a loss of quality, and no effort: the usual one

    @classmethod
    def of(cls, clock: str | None, profile: str, limits: Limits, runs: pd.DataFrame) -> Self:
        limited = (name for name, one in CLOCKS.items() if getattr(limits, one.column))
        chosen = CLOCKS[clock or ("checks" if profile == "classic" else next(limited, "cpu"))]
        limit = getattr(limits, chosen.column) or inf
        most = runs[chosen.column].astype(float).fillna(0).max()
        return cls(chosen, limit, limit if limit < inf else float(most) or 1)

    @property
    def grain(self) -> float:
        """Added to both sides of a ratio, since a run may cost nothing."""
        return self.of_quality or (1e-3 if self.clock.unit else 1.0)

    def __call__(self, solved: ArrayLike, spent: ArrayLike) -> Floats:
        spent = np.asarray(spent, float)
        failed = self.penalty * np.fmax(self.ceiling, np.minimum(spent, self.limit))
        return np.where(np.asarray(solved, bool) & (spent <= self.limit), spent, failed)

    def priced(self, runs: pd.DataFrame) -> pd.DataFrame:
        """The columns that training reads, as plain text and floats, with `wrong` and `cost`."""
        kinds: dict[str, Any] = dict.fromkeys(["instance", "family", "entrant"], str)
        kinds |= {"seed": int, "solved": bool} | {one.column: float for one in CLOCKS.values()}
        wrong = runs["outcome"] == "wrong"
        runs = runs[list(kinds)].astype(kinds).assign(wrong=wrong).reset_index(drop=True)
        spent = runs[self.clock.column]
        solved = runs["solved"] & (spent <= self.limit)
        return runs.assign(solved=solved, cost=self(solved, spent))
