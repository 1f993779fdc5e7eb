"""What choices would cost if they shared a run, worked out from their runs alone."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from harness.analysis.grid import Flags, Floats
from solvers.trained import Hedge, Turn

Totals = dict[str, Floats]  # `solved` and clocks, each by instance and seed


@dataclass(frozen=True)
class Alone:
    """Arrays are choice × instance × seed. A run is taken to go at an even pace, and to gain
    nothing from the other choices."""

    solved: Flags
    search: Mapping[str, Floats]  # by clock: what a run spent after the set-up, which is shared
    progress: Floats  # in the unit of a turn's length
    clock: str
    restarts: bool  # so that a choice goes on where it was; or else each turn starts afresh

    def in_turns(self, turns: Iterable[Turn]) -> Totals:
        done, parts = np.zeros(self.solved.shape[1:], bool), []
        for turn in turns:
            progress = self.progress[turn.arm]
            parts.append((turn.arm, ~done * (turn.length / np.fmax(progress, turn.length))))
            done = done | (self.solved[turn.arm] & (progress <= turn.length))
        return self._totals(done, parts)

    def hedged(self, hedge: Hedge) -> Totals:
        if not self.restarts:
            return self.in_turns(_cycles(hedge, np.nan_to_num(self.progress).max()))
        arms, shares = list(hedge.arms), np.array(hedge.shares)[:, None, None]
        alone = self.search[self.clock][arms] / shares
        first = np.where(self.solved[arms], alone, np.inf).min(axis=0)
        parts = np.divide(first, alone, out=np.ones(alone.shape), where=alone > first)
        return self._totals(np.isfinite(first), list(zip(arms, parts, strict=True)))

    def _totals(self, solved: Flags, parts: Sequence[tuple[int, Floats]]) -> Totals:
        """`parts` say how much of which choice's run is done."""
        totals = {"solved": solved.astype(float)}
        for clock, spent in self.search.items():
            each = (np.where(part > 0, part * spent[arm], 0) for arm, part in parts)
            totals[clock] = sum(each, np.zeros(solved.shape))
        return totals


def _cycles(hedge: Hedge, longest: float) -> Iterator[Turn]:
    """Until every arm has had a turn that is so long."""
    length = hedge.first
    yield from [Turn(hedge.arms[0], hedge.opening)] if hedge.opening else []
    while True:
        for arm, share in zip(hedge.arms, hedge.shares, strict=True):
            yield Turn(arm, share * length)
        if min(hedge.shares) * length >= longest:
            return
        length *= hedge.growth
