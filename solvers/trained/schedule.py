"""Choices that take turns in one search."""

from collections.abc import Iterator
from itertools import accumulate, repeat
from operator import mul

from solvers.trained.record import Items, Number, Record, Whole, require, require_labels


class Schedule(Record, frozen=True):
    """The search restarts between turns, under any profile, and the orders keep what they learnt.

    `lengths` are those of the first turns, in nodes for each variable that is free at the root.
    Each later turn is `growth` times as long as the one before, so the search is complete.
    """

    arms: Items[Whole]
    lengths: Items[Whole]
    growth: Number

    def check(self) -> None:
        require(self.arms, "arms: there is none")
        require(min(self.lengths, default=0) >= 1, "lengths: expected numbers from 1 up")
        require(self.growth >= 1.001, "growth: expected 1.001 or more")

    def check_choices(self, count: int) -> None:
        require_labels("arms", self.arms, count)

    def turns(self) -> Iterator[float]:
        yield from self.lengths[:-1]
        yield from accumulate(repeat(self.growth), mul, initial=float(self.lengths[-1]))
