"""Notices bounds that keep moving in one propagation, and cuts that short.

A bound is a number: twice its variable's id for the lower one, and one more for the upper. Its
floor is the least value of x, or of -x, so that every floor rises.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.marks import Marks
from solvers.engine.propagator import AT_ONCE, LOWER, UPPER, Propagator
from solvers.engine.reason import Reason
from solvers.engine.trail import ReversibleInts
from solvers.engine.variable import Variable

if TYPE_CHECKING:
    from solvers.engine.network import Network

MOST_LAPS: Final[i64] = 1024  # at the start of a propagation: a longer creep has no explanation


@final
class Jump:
    """Where a creep would end: a new floor for each bound, or none if it would end in failure.
    That follows from the present floors of `bounds` and the present `domains`."""

    def __init__(self, floors: dict[int, int], bounds: list[int], domains: list[Variable]) -> None:
        self.floors: Final = floors
        self.bounds: Final = bounds
        self.domains: Final = domains


@final
class Creep(Propagator):
    """Once a propagation has made `calm` changes, the queue tells it of the next ones. When a bound
    has moved `laps` times, `find` is asked for a jump. After a vain search it waits twice as long.

    `moved` has the bounds that it has heard of, `moves[bound]` times each and `heard` in all. The
    latest move was by the propagator `causes[bound]`, at `times[bound]` on the queue's clock.
    """

    def __init__(
        self, network: Network, find: Callable[[Creep], Jump | None], calm: i64, laps: i64
    ) -> None:
        super().__init__(network, [], AT_ONCE)
        count = 2 * len(network.variables)
        self.calm: Final = calm
        self.laps = laps
        self.due = False
        self.heard: i64 = 0
        self.moved: Final = Marks(count)
        self.moves: Final = vec[i64]([0] * count)
        self.causes: Final = vec[i64]([0] * count)
        self.times: Final = vec[i64]([0] * count)
        self._find: Final = find
        self._least_laps: Final = laps
        self._jumps: Final[list[Jump]] = []  # those of the branch; the hint is a place here
        self._kept: Final = ReversibleInts(network.trail, 1)
        network.queue.creep = self

    def propagate(self) -> bool:
        return True

    def note(self, x: Variable, events: i64) -> None:
        if 2 * x.id < len(self.moves):  # else it was made after posting
            if events & LOWER != 0:
                self._count(2 * x.id)
            if events & UPPER != 0:
                self._count(2 * x.id + 1)

    def examine(self) -> bool:
        find = self._find
        jump = find(self)
        self._forget()
        if jump is None:
            self.laps *= 2
            return True
        self.laps = self._least_laps
        place = self._kept.values[0]
        while len(self._jumps) > place:
            self._jumps.pop()
        self._jumps.append(jump)
        self._kept.put(0, place + 1)
        self.queue.running = self.id
        self.queue.hint = place
        for bound, floor in jump.floors.items():
            x = self.queue.variables[bound >> 1]
            if not (x.set_min(floor) if bound & 1 == 0 else x.set_max(-floor)):
                return False
        return len(jump.floors) > 0

    def rest(self) -> None:
        """The propagation is over."""
        self._forget()
        self.laps = min(self.laps, MOST_LAPS)

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        self.explain_failure(why)

    def explain_failure(self, why: Reason) -> None:
        jump = self._jumps[why.hint]
        for bound in jump.bounds:
            x = self.queue.variables[bound >> 1]
            if bound & 1 == 0:
                why.at_least(x, why.lo(x))
            else:
                why.at_most(x, why.hi(x))
        for x in jump.domains:
            why.domain(x)
        self.meter.note(len(jump.bounds))
        why.covers_all = True

    def _count(self, bound: i64) -> None:
        self.heard += 1
        self.moved.add(bound)
        self.moves[bound] += 1
        self.causes[bound] = self.queue.running
        self.times[bound] = self.queue.clock
        if self.moves[bound] >= self.laps:
            self.due = True

    def _forget(self) -> None:
        self.due = False
        self.heard = 0
        while self.moved.size > 0:
            bound = self.moved.pop()
            self.moves[bound] = 0
