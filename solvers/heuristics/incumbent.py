"""Uses the best solution so far: as values to try first, and as a place to search around."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.incidence import SLOT_BITS
from solvers.engine.search import Search
from solvers.engine.variable import Variable
from solvers.heuristics.base import ValueOrder

REGION: Final[i64] = 100  # variables; a run seldom backtracks over more
ATTEMPTS: Final[i64] = 10 * REGION
CLOSE_ARITY: Final[i64] = 3

# Which variables a neighbourhood may fix.
CANDIDATES: Final[i64] = 0
NO_TERMS: Final[i64] = 1  # the candidates that are no terms of the objective
BITS: Final[i64] = 2  # any with two values, such as the order of two tasks


@final
class Guided(ValueOrder):
    """While `greedy`, a term of the objective takes its better bound. While `saving`, a variable
    takes its value in the best solution. Otherwise `order` chooses.

    `slopes[x.id]` is positive if the objective gets worse as x grows, and 0 if x is no term.
    """

    def __init__(self, search: Search, slopes: vec[i64]) -> None:
        super().__init__(search.state)
        self.best: Final = search.solution
        self.slopes: Final = slopes
        self.order = ValueOrder(search.state)
        self.greedy = False
        self.saving = False

    def choose(self, x: Variable) -> i64:
        number = x.id
        if self.greedy and self.slopes[number] != 0:
            return x.lo if self.slopes[number] > 0 else x.hi
        if self.saving and x.has(self.best[number]):
            return self.best[number]
        return self.order.choose(x)


@final
class Neighbourhoods:
    """Gives variables their values in the best solution until that fails, leaving those of a random
    region for last. These are ordinary decisions: a search that goes on from there backtracks over
    as many as it can afford, and stays complete."""

    def __init__(self, search: Search, slopes: vec[i64]) -> None:
        count = len(search.state.variables)
        self.search: Final = search
        self.state: Final = search.state
        self.random: Final = search.state.random
        self.incidence: Final = search.state.incidence()
        self.slopes: Final = slopes
        self._order: Final = vec[i64]([x.id for x in search.state.variables if x.size > 1])
        self._ranks: Final = vec[i64]([0] * count)

    def enter(self, jump: float, fixed: i64) -> None:
        """Call it at the root. The region grows along short constraints, or with probability `jump`
        takes in any variable."""
        self._shuffle()
        self._grow(jump)
        state, best = self.state, self.search.solution
        failures = state.failures
        for at in range(len(self._order) - 1, i64(-1), -1):
            number = self._order[at]
            x = state.variables[number]
            if x.size > 1 and self._is_among(x, fixed) and x.has(best[number]):
                self.search.aim(x, best[number], best[number])
                if state.failures > failures:
                    return

    def _is_among(self, x: Variable, fixed: i64) -> bool:
        if fixed == BITS:
            return x.universe.size == 2
        number = x.id
        return x.place >= 0 and (fixed == CANDIDATES or self.slopes[number] == 0)

    def _shuffle(self) -> None:
        self.state.queue.meter.spend(len(self._order))
        for at in range(len(self._order)):
            self._swap(at, self.random.randrange(at + 1))

    def _grow(self, jump: float) -> None:
        """The region is the start of the order."""
        size: i64 = 1
        for _ in range(ATTEMPTS):
            if size >= min(REGION, len(self._order)):
                return
            if self.random.random() < jump:
                size += 1
                continue
            at = self.random.randrange(size)
            other = self._neighbour(self._order[at])
            if other >= 0 and self._ranks[other] >= size:
                self._swap(size, self._ranks[other])
                size += 1

    def _neighbour(self, number: i64) -> i64:
        """Another variable of a random constraint, or -1: the likelier, the longer that is."""
        incidence = self.incidence
        first, end = incidence.firsts[number], incidence.firsts[number + 1]
        if first == end:
            return -1
        link = first + self.random.randrange(end - first)
        constraint = incidence.links[link] >> SLOT_BITS
        start = incidence.starts[constraint]
        arity = incidence.starts[constraint + 1] - start
        if self.random.randrange(arity) >= CLOSE_ARITY:
            return -1
        slot = start + self.random.randrange(arity)
        return incidence.owners[slot]

    def _swap(self, one: i64, other: i64) -> None:
        a, b = self._order[one], self._order[other]
        self._order[one], self._order[other] = b, a
        self._ranks[b], self._ranks[a] = one, other
