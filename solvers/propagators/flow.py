"""How often each value occurs, as a flow from terms to values."""

from typing import Final

from librt.vecs import append, vec
from mypy_extensions import i64, u64

from solvers.engine.bits import bit, lowest, popcount, words_for
from solvers.engine.network import Network
from solvers.engine.propagator import BOUNDS, COSTLY, DOMAIN
from solvers.engine.trail import ReversibleInts, ReversibleWords
from solvers.engine.universe import Universe
from solvers.engine.variable import Variable
from solvers.propagators.citing import keeps_witnesses
from solvers.propagators.components import Components
from solvers.propagators.lazy import Deferrable
from solvers.propagators.sparse_set import SparseSet
from solvers.propagators.views import confine, keep_view, view

# A hint is the place of a flow in `trail.frames`, above a term or value, above one of these.
COUNT: Final[i64] = 0  # the count of this entry of `counted` was pruned
PRUNED: Final[i64] = 1  # this term was
OVERTAKEN: Final[i64] = 2  # too many terms have taken this value
UNPLACED: Final[i64] = 3  # this term finds no room
UNFED: Final[i64] = 4  # this value finds too few terms


class Flow(Deferrable):
    """The value with index v in `universe` occurs `lows[v]` to `highs[v]` times among the terms,
    and that with index `counted[i]` occurs `counts[i]` times. Other values are not limited.

    A flow, repaired from one call to the next, gives domain consistency on the terms for the bounds
    of the counts. Those lie between the terms that have taken a value and those that still can. A
    check is one word of a term, or one value, looked at.
    """

    def __init__(
        self,
        network: Network,
        terms: list[Variable],
        universe: Universe,
        lows: list[int],
        highs: list[int],
        counted: list[int],
        counts: list[Variable],
    ) -> None:
        super().__init__(network, terms + counts, COSTLY, len(counts) == 0)
        # After the values come two more nodes: one for all other values, and the flow's sink.
        nodes = universe.count + 2
        width = words_for(nodes)
        self.terms: Final[i64] = len(terms)
        self.universe: Final = universe
        self.other: Final = universe.count
        self.width: Final = width
        self.lows: Final = append(vec[i64](lows), 0)
        self.highs: Final = append(vec[i64](highs), len(terms))
        self.counted: Final = vec[i64](counted)
        self.live: Final = SparseSet(network.trail, len(terms))
        self.sizes: Final = ReversibleInts(network.trail, len(terms))  # when the row was last read
        self.rows: Final = ReversibleWords(network.trail, vec[u64]([0] * (len(terms) * width)))
        self.taken: Final = ReversibleInts(network.trail, nodes)
        self.possible: Final = ReversibleInts(network.trail, nodes)
        self.match: Final = vec[i64]([universe.count + 1] * len(terms))  # the sink is no match
        self.loads: Final = vec[i64]([0] * nodes)
        self.needy: Final = vec[u64]([0] * width)  # load below the least
        self.spare: Final = vec[u64]([0] * width)  # load above the least
        self.roomy: Final = vec[u64]([0] * width)  # load below the most
        self.reached: Final = vec[u64]([0] * width)
        self.mover: Final = vec[i64]([0] * nodes)  # the term that would move to a reached value
        self.unmatched: Final = vec[i64]([0] * len(terms))
        self.graph: Final = Components(nodes, width)
        for node in range(nodes):
            self.graph.row_of[node] = node
        for x in terms:
            x.watch(self, DOMAIN)
        for x in counts:
            x.watch(self, BOUNDS)

    def propagate(self) -> bool:
        self.meter.spend(self.live.size() * self.width + self.other)
        for at in range(self.live.size() - 1, i64(-1), -1):
            term = self.live.items[at]
            if self.scope[term].size != self.sizes.values[term]:
                self._read(term)
        for at in range(len(self.counted)):
            value, position = self.counted[at], self.terms + at
            x = self.scope[position]
            self.queue.hint = (at << 3) | COUNT
            if not (x.set_min(self.taken.values[value]) and x.set_max(self.possible.values[value])):
                return False
            self.lows[value] = x.lo
            self.highs[value] = x.hi
        if not self._repair():
            return False
        return self.entail() if self.live.size() == 0 else self._prune()

    def _read(self, term: i64) -> None:
        x = self.scope[term]
        self.sizes.put(term, x.size)
        listed: i64 = 0
        nodes: i64 = 0
        node: i64 = 0
        for k in range(self.width):
            word = view(x, 0, self.universe, k)
            listed += popcount(word)
            if k == self.other >> 6 and listed < x.size:
                word |= bit(self.other)
            if word != 0:
                nodes += popcount(word)
                node = (k << 6) + lowest(word)
            cell = term * self.width + k
            changed = word ^ self.rows.values[cell]
            if changed != 0:
                self.rows.put(cell, word)
            while changed != 0 and len(self.counted) > 0:
                value = (k << 6) + lowest(changed)
                changed &= changed - 1
                step: i64 = 1 if word & bit(value) != 0 else -1
                self.possible.put(value, self.possible.values[value] + step)
        if nodes == 1:
            self.live.drop(term)
            self.taken.put(node, self.taken.values[node] + 1)

    def _repair(self) -> bool:
        """Matches each live term with a value, so that all loads are within their bounds."""
        for value in range(self.other + 1):
            if self.taken.values[value] > self.highs[value]:
                self.queue.hint = (value << 3) | OVERTAKEN
                return False
            self.loads[value] = self.taken.values[value]
        missing: i64 = 0
        for at in range(self.live.size()):
            term = self.live.items[at]
            value = self.match[term]
            cell = term * self.width + (value >> 6)
            if self.rows.values[cell] & bit(value) != 0 and self.loads[value] < self.highs[value]:
                self.loads[value] += 1
            else:
                self.match[term] = self.other + 1
                self.unmatched[missing] = term
                missing += 1
        for value in range(self.other + 1):
            self._load(value, 0)
        for at in range(missing):
            if not self._place(self.unmatched[at]):
                self.queue.hint = self._keep_flow() | (self.unmatched[at] << 3) | UNPLACED
                return False
        for k in range(self.width):
            while self.needy[k] != 0:
                if not self._feed():
                    value = (k << 6) + lowest(self.needy[k])
                    self.queue.hint = self._keep_flow() | (value << 3) | UNFED
                    return False
        return True

    def _load(self, value: i64, step: i64) -> None:
        load = self.loads[value] + step
        self.loads[value] = load
        k, flag = value >> 6, bit(value)
        self.needy[k] = self.needy[k] | flag if load < self.lows[value] else self.needy[k] & ~flag
        self.spare[k] = self.spare[k] | flag if load > self.lows[value] else self.spare[k] & ~flag
        self.roomy[k] = self.roomy[k] | flag if load < self.highs[value] else self.roomy[k] & ~flag

    def _place(self, term: i64) -> bool:
        for k in range(self.width):
            self.reached[k] = 0
        return (
            self._move(term, self.needy)
            or self._move(term, self.roomy)
            or (self._extend(term) and self._search(self.roomy))
        )

    def _feed(self) -> bool:
        """Moves terms along a path from a value with one to spare to a value in need."""
        for k in range(self.width):
            word = self.spare[k]
            self.reached[k] = word
            while word != 0:
                value = (k << 6) + lowest(word)
                word &= word - 1
                self.mover[value] = -1
        return self._search(self.needy)

    def _search(self, goals: vec[u64]) -> bool:
        grown = True
        while grown:
            grown = False
            self.meter.spend(self.live.size() * self.width)
            for at in range(self.live.size()):
                term = self.live.items[at]
                value = self.match[term]
                k = value >> 6
                if self.reached[k] & bit(value) != 0:
                    if self._move(term, goals):
                        return True
                    grown = self._extend(term) or grown
        return False

    def _extend(self, term: i64) -> bool:
        """Reaches the values of the term. False if none is new."""
        grown = False
        for k in range(self.width):
            cell = term * self.width + k
            word = self.rows.values[cell] & ~self.reached[k]
            self.reached[k] |= word
            while word != 0:
                value = (k << 6) + lowest(word)
                word &= word - 1
                self.mover[value] = term
                grown = True
        return grown

    def _move(self, term: i64, goals: vec[u64]) -> bool:
        """If the term can take a goal, it does, and the path that reached it moves up."""
        for k in range(self.width):
            cell = term * self.width + k
            word = self.rows.values[cell] & goals[k]
            if word != 0:
                value = (k << 6) + lowest(word)
                self._load(value, 1)
                while term >= 0:
                    left = self.match[term]
                    self.match[term] = value
                    if left > self.other:
                        return True
                    term, value = self.mover[left], left
                self._load(value, -1)
                return True
        return False

    def _prune(self) -> bool:
        """A term can change its value along a cycle of the residual graph, and no other way."""
        width, sink = self.width, self.other + 1
        self.meter.note(sink * width)
        for cell in range(sink * width):
            self.graph.rows[cell] = 0
        for k in range(width):
            cell = sink * width + k
            self.graph.rows[cell] = self.spare[k]
            self.graph.nodes[k] = self.spare[k]
        for at in range(self.live.size()):
            term = self.live.items[at]
            for k in range(width):
                cell, arcs = term * width + k, self.match[term] * width + k
                self.graph.rows[arcs] |= self.rows.values[cell]
                self.graph.nodes[k] |= self.rows.values[cell]
        for k in range(width):
            word = self.roomy[k] & self.graph.nodes[k]
            while word != 0:
                arcs = ((k << 6) + lowest(word)) * width + (sink >> 6)
                word &= word - 1
                self.graph.rows[arcs] |= bit(sink)
        k = sink >> 6
        self.graph.nodes[k] |= bit(sink)
        if self.graph.split() == 1:
            return True
        flow: i64 = -1
        for at in range(self.live.size()):
            term = self.live.items[at]
            for k in range(width):
                cell, arcs = term * width + k, self.match[term] * width + k
                gone = self.rows.values[cell] & ~self.graph.rows[arcs]
                if gone == 0:
                    continue
                x = self.scope[term]
                if flow < 0:
                    flow = self._keep_flow()
                self.queue.hint = flow | (term << 3) | PRUNED
                if not keep_view(x, 0, self.universe, k, self.graph.rows[arcs]):
                    return False
                outside = k == self.other >> 6 and gone & bit(self.other) != 0
                if outside and not confine(x, 0, self.universe):
                    return False
        return True

    def _keep_flow(self) -> i64:
        """The top of a hint. For each term, the frame has its node, above whether it has values
        outside the universe. The sink stands for no node, and the next for its only one."""
        if not keeps_witnesses(self):
            return 0
        frame = self.trail.frames.claim(self.terms)
        frames = self.trail.frames.items
        for term in range(self.terms):
            node = self.match[term] if self.live.has(term) else self.other + 2
            word = self.rows.values[term * self.width + (self.other >> 6)]
            frames[frame + term] = u64((node << 1) | i64(word & bit(self.other) != 0))
        return frame << 31
