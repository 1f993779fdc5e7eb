"""Terms that differ from each other."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from solvers.engine.bits import FULL, bit, lowest, words_for
from solvers.engine.network import Network
from solvers.engine.propagator import DOMAIN, FIXED
from solvers.engine.reason import Reason
from solvers.engine.universe import Universe
from solvers.engine.variable import Variable
from solvers.propagators.citing import blank_words, keeps_witnesses
from solvers.propagators.components import Components
from solvers.propagators.sparse_set import SparseSet
from solvers.propagators.throttled import Throttled
from solvers.propagators.views import cite_view, keep_view, put_view, view_then


@final
class Distinct(Throttled):
    """No two of `scope[i] + offsets[i]` take the same value, unless it is in `excepting`.

    The value of a fixed term leaves the others at once. A matching then finds the Hall sets among
    the first `narrow` terms, whose values all lie in `universe`: domain consistency if those are
    all the terms. A check is one term looked at, or one word of its row in the matching.

    It cites the fixed term, or that the terms of the least Hall set with the value had no values
    outside it. A hint is the fixed term, or the complement of two numbers: the place in
    `trail.frames` of the matching, above the term that was pruned.
    """

    def __init__(
        self,
        network: Network,
        scope: list[Variable],
        offsets: list[int],
        excepting: list[int],
        narrow: i64,
        universe: Universe,
    ) -> None:
        super().__init__(network, scope, narrow == len(scope))
        width = words_for(universe.count)
        self.offsets: Final = vec[i64](offsets)
        self.excepting: Final = vec[i64](excepting)
        self.narrow: Final = narrow
        self.universe: Final = universe
        self.width: Final = width
        self.live: Final = SparseSet(network.trail, len(scope))
        self.graph: Final = Components(narrow, width)  # nodes: matched values; rows: by term
        self.match: Final = vec[i64]([0] * narrow)  # outlives backtracking, as a first guess
        self.sizes: Final = vec[i64]([0] * len(scope))
        self.tally: Final = vec[i64]([0] * (len(scope) + 1))
        self.unmatched: Final = vec[i64]([0] * narrow)
        self.frontier: Final = vec[i64]([0] * narrow)
        self.parents: Final = vec[i64]([0] * narrow)
        self.visited: Final = vec[u64]([0] * width)
        self.watch_all(DOMAIN if narrow > 0 else FIXED)

    def react(self, tag: i64) -> bool:
        if self.sleeps():
            return True
        if self.scope[tag].size == 1 and self.live.has(tag) and not self._eliminate(tag):
            return False
        if not self.queued and self.narrow > 0:
            self.queue.schedule(self)
        return True

    def strengthen(self) -> bool:
        at = self.live.size() - 1
        again = False
        while at >= 0:
            term = self.live.items[at]
            if self.scope[term].size == 1:
                if not self._eliminate(term):
                    return False
                again = True
            at -= 1
            if at < 0 and again:
                at, again = self.live.size() - 1, False
        count = self.live.size()
        if count <= 1:
            return self.entail()
        self.meter.spend(count)
        largest = self._largest_hall_set(count)
        if largest == 0:
            return True
        return self._match(count, largest) and self._prune(count, largest)

    def explains(self) -> bool:
        return True

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        if why.hint >= 0:
            why.equals(self.scope[why.hint])
            why.covers_all = True
        else:
            self.explain_bits(why, x, x.universe.ceiling(low) >> 6, bit(x.universe.ceiling(low)))

    def explain_bits(self, why: Reason, x: Variable, k: i64, gone: u64) -> None:
        """The Hall set is what the matching reaches from the values."""
        frame, pruned = (-1 - why.hint) >> 28, (-1 - why.hint) & 0xFFFFFFF
        frames, owners, terms = self.trail.frames.items, self.graph.row_of, why.numbers
        for at in range(frame + 1, frame + 1 + i64(frames[frame])):
            owners[i64(frames[at] >> 32)] = i64(frames[at] & 0xFFFFFFFF)
        self.meter.spend(i64(frames[frame]) >> 3)
        values = blank_words(why, self.width)
        terms.size = 0
        while gone != 0:
            value = x.universe.value((k << 6) + lowest(gone)) + self.offsets[pruned]
            gone &= gone - 1
            index = self.universe.ceiling(value)
            values[index >> 6] |= bit(index)
            terms.push(owners[index])
        head: i64 = 0
        while head < terms.size:
            term = terms.items[head]
            head += 1
            for j in range(self.width):
                word = view_then(why, self.scope[term], self.offsets[term], self.universe, j)
                word &= ~values[j]
                values[j] |= word
                while word != 0:
                    terms.push(owners[(j << 6) + lowest(word)])
                    word &= word - 1
        self._cite_confined(why, terms.items, terms.size, values)

    def explain_failure(self, why: Reason) -> None:
        """The search for a path has just met as many terms as the hint says, and a value fewer."""
        self._cite_confined(why, self.frontier, why.hint, self.visited)

    def _cite_confined(self, why: Reason, terms: vec[i64], count: i64, values: vec[u64]) -> None:
        for at in range(count):
            term = terms[at]
            x, offset = self.scope[term], self.offsets[term]
            self.meter.spend(self.width)
            for k in range(self.width):
                cite_view(why, x, offset, self.universe, k, FULL ^ values[k])

    def _eliminate(self, term: i64) -> bool:
        self.live.drop(term)
        value = self.scope[term].lo + self.offsets[term]
        for at in range(len(self.excepting)):
            if self.excepting[at] == value:
                return True
        count = self.live.size()
        self.meter.note(len(self.excepting))
        self.meter.spend(count)
        self.queue.hint = term
        for at in range(count):
            other = self.live.items[at]
            if not self.scope[other].remove(value - self.offsets[other]):
                return False
        return True

    def _largest_hall_set(self, count: i64) -> i64:
        """A bound on it: a set of k terms with k values needs k domains of k values at most."""
        for size in range(count + 1):
            self.tally[size] = 0
        for at in range(count):
            term = self.live.items[at]
            size = self.scope[term].size
            if size > count or term >= self.narrow or self._can_escape(term):
                size = count
            self.sizes[term] = size
            self.tally[size] += 1
        within = count
        for size in range(count - 1, i64(0), -1):
            above = size + 1
            within -= self.tally[above]
            if within >= size:
                return size
        return 0

    def _can_escape(self, term: i64) -> bool:
        self.meter.note(len(self.excepting))
        for at in range(len(self.excepting)):
            if self.scope[term].has(self.excepting[at] - self.offsets[term]):
                return True
        return False

    def _match(self, count: i64, largest: i64) -> bool:
        width = self.width
        for k in range(width):
            self.graph.nodes[k] = 0
        missing: i64 = 0
        loaded: i64 = 0
        for at in range(count):
            term = self.live.items[at]
            if self.sizes[term] > largest:
                continue
            loaded += width
            put_view(
                self.scope[term], self.offsets[term], self.universe, self.graph.rows, term * width
            )
            value = self.match[term]
            k = value >> 6
            cell = term * width + k
            if self.graph.rows[cell] & ~self.graph.nodes[k] & bit(value) != 0:
                self.graph.nodes[k] |= bit(value)
                self.graph.row_of[value] = term
            else:
                self.unmatched[missing] = term
                missing += 1
        self.meter.spend(loaded)
        while missing > 0:
            missing -= 1
            if not self._augment(self.unmatched[missing]):
                return False
        return True

    def _augment(self, start: i64) -> bool:
        width = self.width
        for k in range(width):
            self.visited[k] = 0
        self.frontier[0] = start
        self.parents[start] = -1
        head: i64 = 0
        tail: i64 = 1
        while head < tail:
            term = self.frontier[head]
            head += 1
            self.meter.spend(width)
            for k in range(width):
                cell = term * width + k
                unused = self.graph.rows[cell] & ~self.graph.nodes[k]
                if unused != 0:
                    self._shift(term, (k << 6) + lowest(unused))
                    return True
            for k in range(width):
                cell = term * width + k
                word = self.graph.rows[cell] & ~self.visited[k]
                self.visited[k] |= word
                while word != 0:
                    value = (k << 6) + lowest(word)
                    word &= word - 1
                    owner = self.graph.row_of[value]
                    self.parents[owner] = term
                    self.frontier[tail] = owner
                    tail += 1
        self.queue.hint = tail
        return False

    def _shift(self, term: i64, value: i64) -> None:
        """Gives an unused value to the term, its old value to its parent, and so on."""
        k = value >> 6
        self.graph.nodes[k] |= bit(value)
        while term >= 0:
            freed = self.match[term]
            self.match[term] = value
            self.graph.row_of[value] = term
            term, value = self.parents[term], freed

    def _prune(self, count: i64, largest: i64) -> bool:
        self.meter.note(count * self.width)
        if self.graph.split() == 0:
            return True
        frame = self._keep_matching(count, largest) if keeps_witnesses(self) else i64(-1)
        clock = self.queue.clock
        for at in range(count - 1, i64(-1), -1):
            term = self.live.items[at]
            if frame >= 0:
                self.queue.hint = -1 - ((frame << 28) | term)
            inside = False
            if self.sizes[term] <= largest:
                k = self.match[term] >> 6
                inside = self.graph.closed[k] & bit(self.match[term]) != 0
            if not self._confine(term, inside):
                return False
            if inside and self.idempotent and self.scope[term].size == 1:
                self.live.drop(term)
        if frame >= 0 and self.queue.clock == clock:
            self.trail.frames.size = frame
        return True

    def _keep_matching(self, count: i64, largest: i64) -> i64:
        """The frame holds how many pairs follow, and then each value above its term."""
        frame = self.trail.frames.claim(count + 1)
        frames, end = self.trail.frames.items, frame + 1
        for at in range(count):
            term = self.live.items[at]
            if self.sizes[term] <= largest:
                frames[end] = u64((self.match[term] << 32) | term)
                end += 1
        frames[frame] = u64(end - frame - 1)
        self.trail.frames.size = end
        return frame

    def _confine(self, term: i64, inside: bool) -> bool:
        """Keeps a term inside a Hall set to its component, and any other out of all of them."""
        x, offset, universe, width = self.scope[term], self.offsets[term], self.universe, self.width
        row = term * width
        if x.size < width:
            value = x.lo
            while value <= x.hi:
                index = universe.index(value + offset)
                k = index >> 6
                barred = index >= 0 and self._allowed(row, k, inside) & bit(index) == 0
                if barred and not x.remove(value):
                    return False
                value = x.next(value)
            return True
        for k in range(width):
            mask = self._allowed(row, k, inside)
            if mask != FULL and not keep_view(x, offset, universe, k, mask):
                return False
        return True

    def _allowed(self, row: i64, k: i64, inside: bool) -> u64:
        cell = row + k
        return self.graph.rows[cell] if inside else FULL ^ self.graph.closed[k]
