"""Activity-based search: its variable order, its sampling and its value order."""

from math import sqrt
from typing import Final, final

from librt.vecs import extend, vec
from mypy_extensions import i64, mypyc_attr

from solvers.engine.state import State
from solvers.engine.variable import Variable
from solvers.heuristics.base import ValueOrder, VariableOrder

DECAY: Final = 0.999
MAX_PROBES: Final[i64] = 200
RESCALE_AT: Final = 1e100


def student(freedom: i64) -> float:
    """The two-sided 95% quantile: tabled, then by Fisher's expansion around the normal one."""
    if freedom <= 5:
        return [12.706, 4.303, 3.182, 2.776, 2.571][freedom - 1]
    v = 1.0 / float(freedom)
    return 1.95996 + v * (2.37227 + v * (2.82250 + v * (2.55585 + v * 1.58953)))


def unrecorded_wipe(state: State, consistent: bool) -> i64:
    """A domain that would be emptied is left as it was, so the trail may not know of it."""
    wiped = state.queue.wiped
    if consistent or wiped < 0 or state.variables[wiped].changed_at > state.branch_began:
        return -1
    return wiped


@mypyc_attr(allow_interpreted_subclasses=True)
class Activity(VariableOrder):
    """How often decisions shrink a variable, with decay, over its domain size.

    Instead of decaying every free variable, the `unit` of activity grows. A fixed variable does
    not decay, so it keeps the unit of the time when it was fixed.
    """

    def __init__(self, state: State, sampling: bool = True) -> None:
        super().__init__(state, True)
        count: i64 = len(state.variables)
        self.unit = 1.0
        self.probes: i64 = 0
        self._sampling: Final = sampling
        self._amounts: Final = vec[float]([0.0] * count)
        self._own_units: Final = vec[float]([0.0] * count)  # 0 while free
        self._sums: Final = vec[float]([0.0] * count)
        self._squares: Final = vec[float]([0.0] * count)

    @final
    def activity(self, x: Variable) -> float:
        own = self._own_units[x.id]
        return self._amounts[x.id] / (own if own > 0.0 else self.unit)

    def score(self, x: Variable) -> float:
        number = x.id
        return self._amounts[number] / float(x.size)

    def prepare(self) -> None:
        for at in range(self.stale.size):
            number = self.stale.items[at]
            own = self._own_units[number]
            if self.state.variables[number].size == 1:
                if own == 0.0:
                    self._own_units[number] = self.unit
            elif own > 0.0:
                self._amounts[number] *= self.unit / own
                self._own_units[number] = 0.0

    def decided(self, x: Variable, value: i64, consistent: bool) -> None:
        state, trail = self.state, self.state.trail
        trail.collect(self.feed)
        self.prepare()
        if not state.sampling:
            self.unit /= DECAY
        for at in range(trail.began.snapshots, trail.top):
            self._bump(trail.snapshots[at].number)
        wiped = unrecorded_wipe(state, consistent)
        if wiped >= 0:
            self._bump(wiped)
        if self.unit > RESCALE_AT:
            self._rescale()

    def wants_probe(self) -> bool:
        if not self._sampling:
            return False
        done = self._tally() if self.probes > 0 else False
        for number in range(len(self._amounts)):
            self._amounts[number] = self._sums[number] / float(self.probes) if done else 0.0
        self.state.queue.meter.note(len(self._amounts))
        self.rescore_all()
        if not done:
            self.probes += 1
        return not done

    @final
    def _tally(self) -> bool:
        """Adds the latest probe to the samples. True if they are enough."""
        n, t = float(self.probes), student(max(self.probes - 1, 1))
        converged = self.probes >= 2
        for x in self.state.candidates:
            number = x.id
            amount = self._amounts[number]
            self._sums[number] += amount
            self._squares[number] += amount * amount
            mean = self._sums[number] / n
            if converged and x.size > 1 and mean > 0.0:
                variance = max(self._squares[number] - n * mean * mean, 0.0) / (n - 1.0)
                converged = t * sqrt(variance / n) < 0.2 * mean
        return converged or self.probes >= MAX_PROBES

    @final
    def _bump(self, number: i64) -> None:
        own = self._own_units[number]
        self._amounts[number] += own if own > 0.0 else self.unit
        self.stale.add(number)

    @final
    def _rescale(self) -> None:
        for x in self.state.variables:
            self._amounts[x.id] = self.activity(x)
            self._own_units[x.id] = min(self._own_units[x.id], 1.0)
        self.unit = 1.0
        self.rescore_all()


@mypyc_attr(allow_interpreted_subclasses=True)
class LeastActive(ValueOrder):
    """The value whose assignment has shrunk the fewest domains, at random among equals. A huge
    domain keeps no record, since nearly all its values are untried, and so equal."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._offsets: Final = vec[i64]([-1] * len(state.variables))
        self._impacts = vec[float]()
        self._samples = vec[float]()

    @final
    def impact(self, x: Variable, index: i64) -> float:
        offset = self._offsets[x.id]
        return self._impacts[offset + index] if offset >= 0 else 0.0

    def choose(self, x: Variable) -> i64:
        random = self.state.random
        if self._offsets[x.id] < 0:
            return x.nth(random.randrange(x.size))
        self.state.queue.meter.note(x.size)
        best, lowest = x.first, self.impact(x, x.first)
        ties: i64 = 1
        index = x.next_index(best)
        while index <= x.last:
            impact = self.impact(x, index)
            if impact < lowest:
                best, lowest, ties = index, impact, 1
            elif impact == lowest:
                ties += 1
                if random.randrange(ties) == 0:
                    best = index
            index = x.next_index(index)
        return x.universe.value(best)

    def decided(self, x: Variable, value: i64, consistent: bool) -> None:
        if x.huge:
            return
        state = self.state
        if self._offsets[x.id] < 0:
            self._offsets[x.id] = len(self._impacts)
            zeros = vec[float]([0.0] * x.universe.count)
            self._impacts = extend(self._impacts, zeros)
            self._samples = extend(self._samples, zeros)
        shrunk = float(state.trail.top - state.trail.began.snapshots)
        if unrecorded_wipe(state, consistent) >= 0:
            shrunk += 1.0
        at = self._offsets[x.id] + x.universe.index(value)
        if state.sampling:
            self._samples[at] += 1.0
        span = self._samples[at] if state.sampling else 8.0
        self._impacts[at] += (shrunk - self._impacts[at]) / span
