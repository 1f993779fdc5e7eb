"""Acceptance rules decide whether a search goes on from the solution that a move has made.

They see only costs, and know neither their scale nor the budget.
"""

from math import exp
from typing import Final, final

from librt.random import Random
from librt.vecs import vec
from mypy_extensions import i64

HOT: Final = 1.0  # temperatures, in units of a small rise in cost
COOLING: Final = 4.0  # ln(hottest / coldest)


class Acceptance:
    """Accepts all."""

    def __init__(self, horizon: i64, random: Random) -> None:
        self.horizon: i64 = horizon
        self.random: Final = random
        self.clock: i64 = 0

    def accepts(self, current: float, proposed: float) -> bool:
        return True


@final
class NoWorse(Acceptance):
    def accepts(self, current: float, proposed: float) -> bool:
        return proposed <= current


@final
class Annealing(Acceptance):
    """Cools over `horizon` decisions, then reheats and takes twice as long."""

    def __init__(self, horizon: i64, random: Random) -> None:
        super().__init__(horizon, random)
        self.scale = 0.0  # follows the lower quartile of the rises

    def accepts(self, current: float, proposed: float) -> bool:
        self.clock += 1
        if self.clock > self.horizon:
            self.clock, self.horizon = 1, 2 * self.horizon
        rise = proposed - current
        if rise <= 0.0:
            return True
        self.scale = self.scale * exp(0.01 if rise > self.scale else -0.03) or rise
        temperature = self.scale * HOT * exp(-COOLING * float(self.clock) / float(self.horizon))
        return self.random.random() < exp(-rise / temperature)


@final
class LateAcceptance(Acceptance):
    """Also accepts a cost no worse than the one held `horizon` decisions ago."""

    def __init__(self, horizon: i64, random: Random) -> None:
        super().__init__(horizon, random)
        self._held = vec[float]()

    def accepts(self, current: float, proposed: float) -> bool:
        if self.clock == 0:
            self._held = vec[float]([current] * self.horizon)
        at = self.clock % self.horizon
        self.clock += 1
        accepted = proposed <= max(current, self._held[at])
        self._held[at] = proposed if accepted else current
        return accepted


RULES: Final[dict[str, type[Acceptance]]] = {
    "all": Acceptance,
    "no-worse": NoWorse,
    "annealing": Annealing,
    "late": LateAcceptance,
}
