"""Impact-based search (Refalo 2004): its variable order, its probing and its value order."""

from typing import Final, cast, final

from librt.vecs import append, extend, vec
from mypy_extensions import i64, mypyc_attr

from solvers.engine.marks import Marks
from solvers.engine.state import State
from solvers.engine.variable import Variable
from solvers.heuristics.base import ValueOrder, VariableOrder

WIDE: Final[i64] = 1024  # the values of a wider universe share one record
PROBING_EFFORT: Final[i64] = 20_000_000  # checks and domain changes


@final
class Impacts:
    """For each assignment, the mean share of the search space that it has left: 1 − its impact.
    An untried one is taken to shrink only its own variable. All orders of a search share it."""

    def __init__(self, state: State) -> None:
        self.watchers = vec[Marks]()  # each gets the ids of the variables whose records change
        self._state: Final = state
        self._offsets: Final = vec[i64]([-1] * len(state.variables))
        self._means = vec[float]()
        self._samples = vec[float]()
        self._node: i64 = -1

    def left(self, x: Variable, index: i64) -> float:
        number = x.id
        offset = self._offsets[number]
        if offset < 0:
            return 1.0 / float(x.universe.size)
        at = offset + index if x.universe.count <= WIDE else offset
        return self._means[at]

    def total(self, x: Variable) -> float:
        """What branching on each value of x in turn would leave."""
        number = x.id
        if self._offsets[number] < 0 or x.universe.count > WIDE:
            return float(x.size) * self.left(x, x.first)
        self._state.queue.meter.note(x.size)
        total, index = 0.0, x.first
        while index <= x.last:
            total += self.left(x, index)
            index = x.next_index(index)
        return total

    def decided(self, x: Variable, value: i64, consistent: bool) -> None:
        if self._node != self._state.nodes:  # both orders of an arm hear of a decision
            self._node = self._state.nodes
            share = self._share() / float(x.size) if consistent else 0.0
            self._record(x, x.universe.index(value), share)

    def probe(self, blocks: i64) -> None:
        """At the root: cuts each domain into this many parts, and propagates each of them."""
        state, queue = self._state, self._state.queue
        phases = vec[i64]([x.phase for x in state.variables])
        enough = queue.meter.checks + queue.clock + PROBING_EFFORT
        for x in state.candidates:
            parts = min(blocks, x.size)
            for part in range(parts if queue.meter.checks + queue.clock < enough else i64(0)):
                size = x.size
                start = size // parts * part + min(part, size % parts)
                count = size // parts + i64(part < size % parts)
                self._try(x, x.nth(start), x.nth(start + count - 1), count)
        for x in state.variables:
            number = x.id
            x.phase = phases[number]

    def _try(self, x: Variable, low: i64, high: i64, count: i64) -> None:
        trail, queue = self._state.trail, self._state.queue
        queue.meter.spend(1)
        trail.push()
        x.set_min(low)
        x.set_max(high)
        share = self._share() / float(count) if queue.propagate() else 0.0
        trail.pop()
        index = x.universe.index(low)
        last = x.universe.index(high) if x.universe.count <= WIDE else index
        while index <= last:
            self._record(x, index, share)
            index = x.next_index(index)

    def _share(self) -> float:
        """Of the product of the candidates' domains, what the current level has left."""
        trail, share = self._state.trail, 1.0
        for at in range(trail.began.snapshots, trail.top):
            old = trail.snapshots[at]
            number = old.number
            x = self._state.variables[number]
            if x.place >= 0:
                share *= float(x.size) / float(old.size)
        return share

    def _record(self, x: Variable, index: i64, share: float) -> None:
        number, narrow = x.id, x.universe.count <= WIDE
        if self._offsets[number] < 0:
            cells = x.universe.count if narrow else i64(1)
            untried = vec[float]([self.left(x, index)] * cells)
            self._offsets[number] = len(self._means)
            self._means = extend(self._means, untried)
            self._samples = extend(self._samples, vec[float]([0.0] * cells))
        at = self._offsets[number] + (index if narrow else i64(0))
        before = self._samples[at]
        self._samples[at] = before + 1.0
        self._means[at] = (self._means[at] * before + share) / (before + 1.0)
        for watcher in self.watchers:
            watcher.add(number)


def impacts(state: State) -> Impacts:
    if Impacts not in state.shared:
        state.shared[Impacts] = Impacts(state)
    return cast(Impacts, state.shared[Impacts])


@mypyc_attr(allow_interpreted_subclasses=True)
class Impact(VariableOrder):
    """The variable whose values together leave the least search space."""

    def __init__(self, state: State, blocks: i64 = 4) -> None:
        super().__init__(state, True)
        self.impacts: Final = impacts(state)
        self.impacts.watchers = append(self.impacts.watchers, self.stale)
        self.impacts.probe(blocks)

    def score(self, x: Variable) -> float:
        return -self.impacts.total(x)

    def decided(self, x: Variable, value: i64, consistent: bool) -> None:
        self.impacts.decided(x, value, consistent)


@mypyc_attr(allow_interpreted_subclasses=True)
class LeastImpact(ValueOrder):
    """The value that leaves the most search space, the smallest among equals."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.impacts: Final = impacts(state)

    def score(self, x: Variable, value: i64) -> float:
        return self.impacts.left(x, x.universe.index(value))

    def choose(self, x: Variable) -> i64:
        return x.lo if x.universe.count > WIDE else super().choose(x)

    def decided(self, x: Variable, value: i64, consistent: bool) -> None:
        self.impacts.decided(x, value, consistent)
