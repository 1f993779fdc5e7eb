"""The base class of all propagators, and the events that wake them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from librt.vecs import vec
from mypy_extensions import i64, u64

from solvers.engine.bits import lowest

if TYPE_CHECKING:
    from solvers.engine.network import Network
    from solvers.engine.reason import Reason
    from solvers.engine.variable import Variable

FIXED: Final[i64] = 1
LOWER: Final[i64] = 2
UPPER: Final[i64] = 4
BOUNDS: Final[i64] = 6
DOMAIN: Final[i64] = 8  # any change
EVENT_BITS: Final[i64] = 4

# Priorities. AT_ONCE is called as the event is handled; the others wait until no event is left.
AT_ONCE: Final[i64] = 0
LINEAR: Final[i64] = 1
COSTLY: Final[i64] = 2

# Values of `seen` that no change can pass.
WAITING: Final[i64] = 1 << 61
ENTAILED: Final[i64] = 1 << 62


class Propagator:
    """Removes values that its constraint rules out. False means failure.

    A subclass states its relation, its consistency level and its unit of checks. It must fail when
    its variables are all fixed and violate the relation. The constructor calls `Variable.watch`
    and changes no domain. `propagate` is called at the root before any `react`.

    An `idempotent` one is not woken by its own changes, so it must reach its own fixed point. That
    promise is dropped if a free variable appears twice in the scope.

    Clause learning asks it later why it made a change or failed. By default it cites all that its
    scope had lost, which is sound but makes long clauses.
    """

    def __init__(
        self, network: Network, scope: list[Variable], priority: i64, idempotent: bool = False
    ) -> None:
        self.seen: i64 = 0  # the queue's clock up to which it knows of all changes
        self.priority: Final = priority
        self.idempotent: Final = idempotent and not _repeats(scope)
        self.queued = False
        self._repeating: i64 = -1  # whether a variable occurs twice, once that has been asked
        self.id: Final[i64] = len(network.propagators)
        self.meter: Final = network.meter
        self.queue: Final = network.queue
        self.trail: Final = network.trail
        self.scope: Final[vec[Variable]] = network.pack(scope)
        network.add_propagator(self)

    def watch_all(self, events: i64) -> None:
        """Watches the whole scope, with positions as tags."""
        for position in range(len(self.scope)):
            self.scope[position].watch(self, events, position)

    def propagate(self) -> bool:
        raise NotImplementedError

    def react(self, tag: i64) -> bool:
        """A watched variable changed. Override this to filter from that variable alone, or to
        note the tag and call `self.queue.schedule(self)`."""
        if self.priority == AT_ONCE:
            return self.execute()
        self.seen = WAITING
        self.queue.schedule(self)
        return True

    def objects(self, tag: i64, value: i64) -> bool:
        """The search is about to try this value for a `lazy` variable that it watches. True if it
        has scheduled itself to remove that value."""
        return False

    def abandon(self) -> None:
        """It failed, or was waiting when another did: forget what `react` noted."""

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        """Cites facts that leave x no value in `low..high`, which is part of what one call of
        `set_min`, `set_max`, `assign` or a `remove` claimed. A bound's other end is ±ENDLESS."""
        self.cite_scope(why)

    def explain_bits(self, why: Reason, x: Variable, k: i64, gone: u64) -> None:
        """The same for some of the indices that one call of `keep` or `keep_word` removed."""
        while gone != 0 and not why.covers_all:
            value = x.universe.value((k << 6) + lowest(gone))
            self.explain(why, x, value, value)
            gone &= gone - 1

    def explain_failure(self, why: Reason) -> None:
        """It returned False, and not because a change did. Cites facts that cannot all hold."""
        self.cite_scope(why)

    def explains(self) -> bool:
        """Whether to ask it. Override this if its explanations allow for repeated variables."""
        if self._repeating < 0:
            ids = [x.id for x in self.scope if x.universe.size > 1]
            self._repeating = i64(len(set(ids)) < len(ids))
        return self._repeating == 0

    def cite_scope(self, why: Reason) -> None:
        for at in range(len(self.scope)):
            why.domain(self.scope[at])
        self.meter.note(len(self.scope))
        why.covers_all = True

    def position(self, x: Variable) -> i64:
        """The first place of x in the scope."""
        at: i64 = 0
        while self.scope[at] is not x:
            at += 1
        return at

    def resolved(self, hint: i64) -> None:
        """Conflict analysis has used the change that it made with this hint."""

    def execute(self) -> bool:
        self.seen = self.queue.clock
        self.meter.note(len(self.scope) >> 4)
        if not self.propagate():
            return False
        if self.idempotent and self.seen != ENTAILED:
            self.seen = self.queue.clock
        return True

    def entail(self) -> bool:
        """The relation holds whatever comes: sleep until backtracking. Always True."""
        if self.seen != ENTAILED:
            self.seen = ENTAILED
            self.trail.entailed.push(self.id)
        return True


def _repeats(scope: list[Variable]) -> bool:
    free = [x for x in scope if x.size > 1]
    return len(set(free)) < len(free)
