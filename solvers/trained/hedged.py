"""The model that `arena train auto` writes: presolve, predict, and hedge where that is unsure.

Lengths are in nodes or, for the algorithms of an ASlib scenario, in seconds.
"""

from collections.abc import Sequence
from math import copysign, isfinite, log1p

from solvers.trained.auto import Known, PerInstance
from solvers.trained.record import Items, Number, Record, Whole, require, require_labels


class Turn(Record, frozen=True):
    arm: Whole
    length: Number

    def check(self) -> None:
        require(self.length > 0, "length: expected a number above 0")


class Hedge(Record, frozen=True):
    """Choices that share one search, at first by these `shares`.

    If the profile has no restarts, they take turns: the lead alone for an `opening`, and then all
    in cycles. The first cycle is `first` long, and each later one `growth` times as long, so the
    search is complete. Before its turn in a cycle, an arm has `short` turns of a node for each
    variable, which teach it what to put at the top of its tree.
    """

    arms: Items[Whole]
    shares: Items[Number]
    first: Number
    growth: Number
    short: Whole = 0
    opening: Number = 0

    def check(self) -> None:
        require(self.arms, "arms: there is none")
        fits = len(self.shares) == len(self.arms) and min(self.shares) >= 0.001
        require(
            fits and abs(sum(self.shares) - 1) < 0.01, "shares: expected one an arm, with sum 1"
        )
        require(0 <= self.short <= 1000, "short: expected 0 to 1,000")
        require(self.opening >= 0, "opening: expected a number from 0 up")
        require(self.first > 0, "first: expected a number above 0")
        require(self.growth >= 1.001, "growth: expected 1.001 or more")

    def words(self, choices: Sequence[str]) -> str:
        both = zip(self.arms, self.shares, strict=True)
        return ", ".join(f"{share:.0%} {choices[arm]}" for arm, share in both)


def compressed(vector: Sequence[float], fills: Sequence[float]) -> list[float]:
    """Features of any scale, some of them missing, as signed logarithms."""
    whole = (x if isfinite(x) else fill for x, fill in zip(vector, fills, strict=True))
    return [copysign(log1p(abs(x)), x) for x in whole]


class Hedged(PerInstance, frozen=True, tag="hedged"):
    """The turns of `presolve` come before the features. Outside what is `known`, the learner picks
    only among `known.otherwise` and its `rivals`. With `fills`, the features are `compressed`."""

    hedges: Items[Hedge] = ()
    presolve: Items[Turn] = ()
    known: Known | None = None
    rivals: Items[Whole] = ()
    fills: Items[Number] = ()

    def check(self) -> None:
        require(len(self.fills) in (0, len(self.features)), "fills: expected one for each feature")

    def check_choices(self, count: int) -> None:
        require_labels("arms", (arm for hedge in self.hedges for arm in hedge.arms), count)
        require_labels("presolve", (turn.arm for turn in self.presolve), count)
        require_labels("rivals", self.rivals, count + len(self.hedges))
        for part in filter(None, (self.learner, self.known)):
            part.check_sizes(len(self.features), count + len(self.hedges))

    def pick(self, vector: Sequence[float]) -> int:
        """A position among the choices followed by the hedges."""
        vector = compressed(vector, self.fills) if self.fills else vector
        costs = self.learner.predict(vector)
        if self.known and not self.known.holds(vector):
            return min([self.known.otherwise, *self.rivals], key=costs.__getitem__)
        return costs.index(min(costs))
