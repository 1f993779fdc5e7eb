"""Value precedence along a whole chain of values."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.history import ENDLESS
from solvers.engine.network import Network
from solvers.engine.propagator import DOMAIN, LINEAR, Propagator
from solvers.engine.reason import Reason
from solvers.engine.trail import ReversibleInts
from solvers.engine.universe import Universe
from solvers.engine.variable import Variable

LONGEST_SCAN: Final[i64] = 4096  # indices of one domain, in an explanation


@final
class ValueChain(Propagator):
    """Each value of `chain` first occurs after the one before it; the first `wanted` do occur.

    Having met more of the chain never hurts. So a forward pass finds the most that can be met
    before each position, a backward pass the least that must be, and a position where the two
    touch is forced. Domain consistent if no variable repeats. A check is one position or value
    looked at.

    It cites one lost value for each earlier position that held the chain back; for a forced value,
    the later ones too. The hint is a rank, above a position.
    """

    def __init__(
        self,
        network: Network,
        scope: list[Variable],
        chain: list[int],
        members: Universe,
        wanted: i64,
        long: bool = False,
    ) -> None:
        self.chain: Final = vec[i64](chain)
        self.members: Final = members
        self.ranks: Final = vec[i64]([-1] * members.count)
        self.wanted: Final = wanted
        self.most: Final = ReversibleInts(network.trail, len(scope), len(chain))
        self.prefix: Final = ReversibleInts(
            network.trail, 2
        )  # its length, and the values met in it
        self.long: Final = long
        # If it is long: what the last backward pass needed after each position, and the span of
        # the positions that have changed since.
        self.needs: Final = ReversibleInts(network.trail, len(scope) if long else 0, wanted)
        self.first: i64 = 0
        self.last: i64 = len(scope) - 1
        super().__init__(network, scope, LINEAR, idempotent=True)
        for rank in range(len(self.chain)):
            index = members.index(self.chain[rank])
            self.ranks[index] = rank
        self.watch_all(DOMAIN)

    def react(self, tag: i64) -> bool:
        if not self.long:
            return super().react(tag)
        self._mark(tag)
        self.queue.schedule(self)
        return True

    def _mark(self, position: i64) -> None:
        self.first, self.last = min(self.first, position), max(self.last, position)

    def propagate(self) -> bool:
        count, length = len(self.scope), len(self.chain)
        start, met = self.prefix.values[0], self.prefix.values[1]
        most = met
        for position in range(start, count):
            if most == length:
                break
            x = self.scope[position]
            before = min(self.most.values[position], length - 1)
            self.meter.spend(1 + before - most)
            for rank in range(most + 1, before + 1):
                self.queue.hint = (rank << 32) | position
                if not x.remove(self.chain[rank]):
                    return False
            if most != self.most.values[position]:
                self._mark(position)
                self.most.put(position, most)
            if x.has(self.chain[most]):
                most += 1
            if position == start and x.size == 1:
                start, met = position + 1, most
        if most < self.wanted:
            return False
        if met >= max(self.wanted, length - 1):
            return self.entail()
        self.prefix.put(0, start)
        self.prefix.put(1, met)
        return self._force(start)

    def _force(self, start: i64) -> bool:
        needed, first, last = self.wanted, self.first, self.last
        if self.long:
            self.first, self.last = len(self.scope), -1
            needed = self.needs.values[last] if last >= 0 else needed
        for position in range(last, start - 1, -1):
            if self.long:
                if position < first and needed == self.needs.values[position]:
                    start = position + 1
                    break
                self.needs.put(position, needed)
            x = self.scope[position]
            previous = needed - 1
            if needed > self.most.values[position]:
                self.queue.hint = (previous << 32) | position
                if not x.assign(self.chain[previous]):
                    return False
            if needed > 0 and x.has(self.chain[previous]):
                needed = previous
            else:
                needed = self._least_rank(x, needed)
        self.meter.spend(max(i64(0), last + 1 - start))
        return True

    def _least_rank(self, x: Variable, floor: i64) -> i64:
        """The lowest rank among its values, or `floor` if that is more. Other values rank -1."""
        least = len(self.chain)
        value = x.lo
        while value <= x.hi:
            index = self.members.index(value)
            if index < 0 or self.ranks[index] <= floor:
                return floor
            least = min(least, self.ranks[index])
            value = x.next(value)
            self.meter.spend(1)
        return least

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        rank, position = why.hint >> 32, why.hint & 0xFFFFFFFF
        if low == -ENDLESS or high == ENDLESS:
            self._cite_before(why, position, rank)
            self._cite_after(why, position, rank)
        else:
            self._cite_before(why, position, rank - 1)
        why.covers_all = True

    def explain_failure(self, why: Reason) -> None:
        self._cite_before(why, len(self.scope), self.wanted - 1)

    def explains(self) -> bool:
        return True

    def _cite_before(self, why: Reason, position: i64, met: i64) -> None:
        """At most `met` values of the chain occur before this position."""
        self.meter.spend(position >> 1)
        while position > met:
            position -= 1
            if why.has(self.scope[position], self.chain[met]):
                met -= 1
            else:
                why.differs(self.scope[position], self.chain[met])

    def _cite_after(self, why: Reason, position: i64, met: i64) -> None:
        """More than `met` values must have occurred after this position."""
        for at in range(position + 1, len(self.scope)):
            x = self.scope[at]
            if self._ranks_above(why, x, met):
                why.domain(x)
                return
            if not why.has(x, self.chain[met]):
                why.differs(x, self.chain[met])
                continue
            met += 1
            if met == len(self.chain):
                break
        if met >= self.wanted:
            self.cite_scope(why)

    def _ranks_above(self, why: Reason, x: Variable, floor: i64) -> bool:
        first, last = why.first(x), why.last(x)
        for index in range(first, min(last, first + LONGEST_SCAN) + 1):
            value = x.universe.value(index)
            self.meter.spend(1)
            if why.has(x, value):
                member = self.members.index(value)
                if member < 0 or self.ranks[member] <= floor:
                    return False
        return last <= first + LONGEST_SCAN
