"""Automata and decision diagrams, unrolled into layers of arcs."""

from typing import Any, Final, final

from librt.vecs import extend, vec
from mypy_extensions import i64, u64

from solvers.engine.bits import FULL, bit, bits_upto, lowest, popcount, words_for
from solvers.engine.network import Network
from solvers.engine.propagator import DOMAIN, LINEAR, Propagator
from solvers.engine.reason import Reason
from solvers.engine.stack import Stack
from solvers.engine.trail import ReversibleWords
from solvers.engine.variable import Variable
from solvers.propagators.citing import blank_words, view_at_root


@final
class Layer:
    """The arcs that one variable labels. Equal layers are shared, within and among constraints.

    `arcs` is a flat int64 array of (source, index in the variable's universe, target), and is not
    empty. The nodes on each side count from 0, and the arcs come in the order of their sources.
    """

    def __init__(self, arcs: Any, sources: i64, targets: i64, narrow: bool) -> None:
        self.arcs: Final = vec[i64](arcs)
        self.sources: Final = sources
        self.targets: Final = targets
        self.narrow: Final = narrow  # sources, values and targets each fit a word
        self.by_source = vec[i64]()  # where the arcs of each source start
        self.by_value = vec[i64]()  # the same for each index, in `sorted_arcs`
        self.sorted_arcs = vec[i64]()  # (source, target), in the order of their values

    def index(self, values: i64) -> None:
        """Only explanations need the three lists, so the first of them has this make them."""
        if len(self.by_source) > 0:
            return
        self.by_source = self._starts(0, self.sources)
        self.by_value = self._starts(1, values)
        self.sorted_arcs = vec[i64]([0] * (2 * (len(self.arcs) // 3)))
        ends = self.by_value[:]
        for at in range(i64(0), len(self.arcs), 3):
            value = self.arcs[at + 1]
            self.sorted_arcs[2 * ends[value]] = self.arcs[at]
            self.sorted_arcs[2 * ends[value] + 1] = self.arcs[at + 2]
            ends[value] += 1

    def _starts(self, field: i64, count: i64) -> vec[i64]:
        starts = vec[i64]([0] * (count + 1))
        for at in range(field, len(self.arcs), 3):
            starts[self.arcs[at] + 1] += 1
        for key in range(count):
            starts[key + 1] += starts[key]
        return starts


@final
class LayeredGraph(Propagator):
    """The values spell a path through all layers.

    A bit for each node and arc says that it is alive. Only layers whose variable or nodes changed
    are scanned, forwards and then backwards. Domain consistent if no variable repeats; none may be
    huge. A check is one live arc looked at.

    It cites a cut: the lost values that block every path through the value.
    """

    def __init__(self, network: Network, scope: list[Variable], layers: list[Layer]) -> None:
        counts = [layers[0].sources]
        for layer in layers:
            counts += [len(layer.arcs) // 3, layer.targets]
        starts, bits = [0], vec[u64]()
        for count in counts:
            bits = extend(bits, [FULL] * (words_for(count) - 1) + [bits_upto(count - 1)])
            starts.append(len(bits))
        widest = max([x.universe.count for x in scope] + counts[::2])
        self.layers: Final = vec[Layer](layers)
        # Layer i has its sources from word starts[2i], then its arcs, then its targets.
        self.starts: Final = vec[i64](starts)
        self.alive: Final = ReversibleWords(network.trail, bits)
        self.stride: Final = words_for(widest)
        self.met: Final = vec[u64]([0] * (3 * words_for(widest)))  # sources, targets, values
        self.stale: Final = vec[i64]([1] * len(scope))
        self.first: i64 = 0  # all stale layers lie in first..last
        self.last: i64 = len(scope) - 1
        super().__init__(network, scope, LINEAR, idempotent=True)
        self.watch_all(DOMAIN)

    def react(self, tag: i64) -> bool:
        self._mark(tag)
        self.queue.schedule(self)
        return True

    def abandon(self) -> None:
        for position in range(self.first, self.last + 1):
            self.stale[position] = 0
        self.first, self.last = len(self.stale), -1

    def propagate(self) -> bool:
        position = self.first
        while position <= self.last:
            if self.stale[position] != 0 and not self._revise(position):
                return False
            position += 1
        position = self.last
        while position >= self.first:
            if self.stale[position] != 0 and not self._revise(position):
                return False
            position -= 1
        self.first, self.last = len(self.stale), -1
        return True

    def explains(self) -> bool:
        return True

    def explain_bits(self, why: Reason, x: Variable, k: i64, gone: u64) -> None:
        """Gange and Stuckey's two passes, with the pruned layer restricted to these values.

        The scratch words hold one layer's values, the nodes reached on each side of it, and then
        all nodes that lead to the end, laid out as in `alive`. Going back it follows only the arcs
        of values that were left, and going forward only those of the nodes reached."""
        stride, count = self.stride, len(self.layers)
        words = blank_words(why, 3 * stride + len(self.alive.values))
        for j in range(self.starts[2 * count], self.starts[2 * count + 1]):
            words[3 * stride + j] = FULL
        for position in range(count):
            self.layers[position].index(self.scope[position].universe.count)
        for position in range(count - 1, i64(0), -1):
            y = self.scope[position]
            for j in range(len(y.universe.words)):
                words[j] = why.mask(y, j) if position != why.hint else gone if j == k else u64(0)
            self._lead_back(words, position)
        for node in range(self.layers[0].sources):
            words[stride + (node >> 6)] |= bit(node)
        for position in range(count):
            y = self.scope[position]
            self._list_leaving(why.numbers, words, position)
            if position == why.hint:
                for j in range(len(y.universe.words)):
                    words[j] = gone if j == k else u64(0)
            else:
                self._cut(why, words, position)
            if not self._advance(why.numbers, words, position):
                return

    def _lead_back(self, words: vec[u64], position: i64) -> None:
        layer, leading = self.layers[position], 3 * self.stride
        tails, heads = leading + self.starts[2 * position], leading + self.starts[2 * position + 2]
        arcs, starts = layer.sorted_arcs, layer.by_value
        followed: i64 = 0
        for k in range(len(self.scope[position].universe.words)):
            left = words[k]
            while left != 0:
                value = (k << 6) + lowest(left)
                left &= left - 1
                followed += starts[value + 1] - starts[value]
                for at in range(2 * starts[value], 2 * starts[value + 1], 2):
                    if _holds(words, heads, arcs[at + 1]):
                        words[tails + (arcs[at] >> 6)] |= bit(arcs[at])
        self.meter.spend(1 + (followed >> 1))

    def _list_leaving(self, leaving: Stack, words: vec[u64], position: i64) -> None:
        """Where the arcs from the reached nodes lie in the layer."""
        starts = self.layers[position].by_source
        leaving.size = 0
        for k in range(words_for(len(starts) - 1)):
            left = words[self.stride + k]
            while left != 0:
                node = (k << 6) + lowest(left)
                left &= left - 1
                for arc in range(starts[node], starts[node + 1]):
                    leaving.push(3 * arc)

    def _cut(self, why: Reason, words: vec[u64], position: i64) -> None:
        """Cites the values that would lead from a reached node to the end, and leaves the rest."""
        x, arcs, stride = self.scope[position], self.layers[position].arcs, self.stride
        heads = 3 * stride + self.starts[2 * position + 2]
        for j in range(len(x.universe.words)):
            words[j] = 0
        for place in range(why.numbers.size):
            at = why.numbers.items[place]
            if _holds(words, heads, arcs[at + 2]):
                words[arcs[at + 1] >> 6] |= bit(arcs[at + 1])
        for j in range(len(x.universe.words)):
            why.lost(x, j, words[j])
            words[j] = view_at_root(why, x, x.universe, j) & ~words[j]

    def _advance(self, leaving: Stack, words: vec[u64], position: i64) -> bool:
        """False if no node of the next layer is reached."""
        arcs, stride = self.layers[position].arcs, self.stride
        self.meter.spend(leaving.size + (stride >> 2))
        for place in range(leaving.size):
            at = leaving.items[place]
            if _holds(words, 0, arcs[at + 1]):
                words[2 * stride + (arcs[at + 2] >> 6)] |= bit(arcs[at + 2])
        reached: u64 = 0
        for j in range(stride, 2 * stride):
            words[j] = words[stride + j]
            words[stride + j] = 0
            reached |= words[j]
        return reached != 0

    def _mark(self, position: i64) -> None:
        if 0 <= position < len(self.stale):
            self.stale[position] = 1
            self.first = min(self.first, position)
            self.last = max(self.last, position)

    def _revise(self, position: i64) -> bool:
        self.stale[position] = 0
        layer, x, at = self.layers[position], self.scope[position], 2 * position
        sources, arcs, targets = self.starts[at], self.starts[at + 1], self.starts[at + 2]
        if layer.narrow:
            self._scan_narrow(layer, x.word, sources, targets)
        else:
            self._scan(layer, x, sources, arcs, targets)
        values = 2 * self.stride
        self.queue.hint = position
        for k in range(x.first >> 6, (x.last >> 6) + 1):
            at = values + k
            if not x.keep(k, self.met[at]):
                return False
        if self._keep_nodes(sources, arcs - sources, 0):
            self._mark(position - 1)
        if self._keep_nodes(targets, words_for(layer.targets), self.stride):
            self._mark(position + 1)
        return True

    def _scan_narrow(self, layer: Layer, values: u64, sources: i64, targets: i64) -> None:
        tails, heads = self.alive.values[sources], self.alive.values[targets]
        met_tails: u64 = 0
        met_heads: u64 = 0
        met_values: u64 = 0
        checks: i64 = 0
        for k in range(sources + 1, targets):
            left = kept = self.alive.values[k]
            base = (k - sources - 1) << 6
            checks += popcount(left)
            while left != 0:
                offset = lowest(left)
                left &= left - 1
                at = 3 * (base + offset)
                tail, value = bit(layer.arcs[at]), bit(layer.arcs[at + 1])
                head = bit(layer.arcs[at + 2])
                if tails & tail != 0 and values & value != 0 and heads & head != 0:
                    met_tails |= tail
                    met_values |= value
                    met_heads |= head
                else:
                    kept ^= bit(offset)
            if kept != self.alive.values[k]:
                self.alive.put(k, kept)
        stride = self.stride
        self.met[0] = met_tails
        self.met[stride] = met_heads
        self.met[2 * stride] = met_values
        self.meter.spend(checks)

    def _scan(self, layer: Layer, x: Variable, sources: i64, arcs: i64, targets: i64) -> None:
        stride = self.stride
        self.meter.note((targets - sources + stride) >> 2)
        self._forget(0, arcs - sources)
        self._forget(stride, stride + words_for(layer.targets))
        self._forget(2 * stride + (x.first >> 6), 2 * stride + (x.last >> 6) + 1)
        for k in range(arcs, targets):
            left = kept = self.alive.values[k]
            self.meter.spend(popcount(left))
            while left != 0:
                offset = lowest(left)
                left &= left - 1
                at = 3 * (((k - arcs) << 6) + offset)
                tail, value, head = layer.arcs[at], layer.arcs[at + 1], layer.arcs[at + 2]
                if self._lives(sources, tail) and self._lives(targets, head) and x.has_index(value):
                    self._meet(0, tail)
                    self._meet(stride, head)
                    self._meet(2 * stride, value)
                else:
                    kept ^= bit(offset)
            if kept != self.alive.values[k]:
                self.alive.put(k, kept)

    def _lives(self, start: i64, node: i64) -> bool:
        k = start + (node >> 6)
        return self.alive.values[k] & bit(node) != 0

    def _meet(self, start: i64, index: i64) -> None:
        k = start + (index >> 6)
        self.met[k] |= bit(index)

    def _forget(self, start: i64, stop: i64) -> None:
        for k in range(start, stop):
            self.met[k] = 0

    def _keep_nodes(self, start: i64, words: i64, met: i64) -> bool:
        """Keeps the nodes that a live arc met, and tells whether any died."""
        died = False
        for k in range(words):
            here, there = start + k, met + k
            if self.alive.values[here] != self.met[there]:
                self.alive.put(here, self.met[there])
                died = True
        return died


def _holds(words: vec[u64], start: i64, index: i64) -> bool:
    return words[start + (index >> 6)] & bit(index) != 0
