"""Makes the nodes of a graph of invariants, one for each distinct function."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.meter import Meter
from solvers.errors import UnsupportedError
from solvers.local.invariants import (
    CLAMP,
    COUNT,
    DISTANCE,
    ELEMENT,
    SUM,
    TALLY,
    VARIABLE,
    Invariants,
    Node,
)
from solvers.model.domain import Domain

LARGEST = 1 << 59  # of any value, so that differences and steps cannot overflow
NODE_COST = 8  # in links
MOST_LINKS = 3_000_000
LINK_CHECKS = 50  # what making a link counts as


class Linear(NamedTuple):
    """Σ factor × node + constant."""

    factors: dict[Node, int]
    constant: int = 0

    def span(self) -> tuple[int, int]:
        low = high = self.constant
        for node, factor in self.factors.items():
            low += factor * (node.floor if factor > 0 else node.ceiling)
            high += factor * (node.ceiling if factor > 0 else node.floor)
        return low, high


def plain(node: Node) -> Linear:
    return Linear({node: 1}) if node.floor < node.ceiling else Linear({}, node.floor)


def combined(parts: Iterable[tuple[int, Linear]], constant: int = 0) -> Linear:
    factors: dict[Node, int] = {}
    for scale, part in parts:
        constant += scale * part.constant
        for node, factor in part.factors.items():
            factors[node] = factors.get(node, 0) + scale * factor
    return Linear({node: factor for node, factor in factors.items() if factor}, constant)


def minus(left: Linear, right: Linear) -> Linear:
    return combined([(1, left), (-1, right)])


def within(domain: Domain, low: int, high: int) -> Domain:
    return Domain(
        tuple([(max(a, low), min(b, high)) for a, b in domain.ranges if a <= high and b >= low])
    )


class Graph:
    """Raises UnsupportedError once it has too many `links`, or values that could overflow."""

    def __init__(self, meter: Meter) -> None:
        self.meter, self.links = meter, 0
        self._nodes: list[Node] = []
        self._known: dict[Hashable, Node] = {}
        self._counts: defaultdict[Node, dict[int, Node]] = defaultdict(dict)
        self._definitions: dict[Node, tuple[Node, Domain]] = {}
        self.ranges = lru_cache(maxsize=None)(_packed)

    def afford(self, links: int) -> None:
        self.links += links
        if self.links > MOST_LINKS:
            raise UnsupportedError("a graph that is too large")
        self.meter.spend(links * LINK_CHECKS)

    def variable(self, domain: Domain) -> Node:
        node = self._new(VARIABLE, domain.low, domain.high)
        node.ranges = self.ranges(domain)
        return node

    def function(
        self,
        kind: int,
        children: Sequence[Node],
        span: tuple[int, int],
        factors: Sequence[int] = (),
        base: int = 0,
    ) -> Node:
        """`span` holds all its values."""
        self.afford(len(children))
        key = kind, tuple(children), span, tuple(factors), base
        if key not in self._known:
            node = self._known[key] = self._new(kind, *span)
            node.adopt(list(children), list(factors))
            node.base = base
        return self._known[key]

    def against(self, kind: int, child: Node, ranges: vec[i64], most: int) -> Node:
        """A function of the child and some ranges, with values in `0..most`."""
        node = self._new(kind, 0, most)
        node.adopt([child], [])
        node.ranges = ranges
        return node

    def node(self, form: Linear) -> Node:
        factors, constant = form
        if constant == 0 and list(factors.values()) == [1]:
            return next(iter(factors))
        _guard(sum(abs(f) * max(-x.floor, x.ceiling) for x, f in factors.items()))
        return self.function(SUM, list(factors), form.span(), list(factors.values()), constant)

    def own(self, form: Linear) -> Node:
        """A node that nothing else reads or requires, so its bounds may change."""
        twin = self.node(form)
        node = self._new(SUM, twin.floor, twin.ceiling)
        node.adopt([twin], [1])
        return node

    def constant(self, value: int) -> Node:
        if value not in self._known:
            self._known[value] = self.node(Linear({}, value))
        return self._known[value]

    def distance(self, form: Linear, allowed: Domain) -> Linear:
        low, high = form.span()
        if len(allowed.ranges) > 1:
            allowed = within(allowed, low, high)
        if not allowed.ranges:
            return Linear({}, 1)
        most = max(allowed.low - low, high - allowed.high, (high - low) * (len(allowed.ranges) > 1))
        if most <= 0:
            return Linear({})
        return plain(self.against(DISTANCE, self.node(form), self.ranges(allowed), most))

    def counts(
        self, terms: Sequence[Node], values: Iterable[int], weights: Sequence[int] = ()
    ) -> list[Node]:
        """For each value, the weight of the terms that take it. None may be negative."""
        weights = weights or [1] * len(terms)
        tally = self.function(TALLY, terms, (0, 0), weights)
        known, most = self._counts[tally], sum(weights)
        found = []
        for value in values:
            if value not in known:
                _guard(abs(value))
                known[value] = self.function(COUNT, [tally], (0, most), base=value)
            found.append(known[value])
        return found

    def element(self, cells: Sequence[Node], position: Linear) -> Linear:
        """The position counts from 0. One that is out of range takes the nearest cell."""
        index = self.node(Linear(position.factors, position.constant + 1))
        if index.floor < 1 or index.ceiling > len(cells):
            index = self.function(CLAMP, [index], (1, len(cells)))
        reached = cells[index.floor - 1 : index.ceiling]
        span = min(cell.floor for cell in reached), max(cell.ceiling for cell in reached)
        return plain(self.function(ELEMENT, [index, *cells], span))

    def require(self, form: Linear, allowed: Domain) -> None:
        low, high = form.span()
        allowed = within(allowed, low, high)
        if not allowed.ranges:
            raise UnsupportedError("a constraint that cannot hold")
        if len(allowed.ranges) > 1:
            self.require(self.distance(form, allowed), Domain.between(0, 0))
        elif allowed.ranges != ((low, high),):
            node = self.node(Linear(form.factors))
            node.low = max(node.low, allowed.low - form.constant)
            node.high = min(node.high, allowed.high - form.constant)

    def define(self, variable: Node, form: Linear, domain: Domain) -> bool:
        """From now on the variable is computed, not searched. False if it cannot be."""
        if variable in self._definitions or variable in form.factors:
            return False
        self._definitions[variable] = self.node(form), domain
        return True

    def finish(self) -> Invariants:
        searched = self._in_order()[1] if self._definitions else set()
        for variable, (source, domain) in self._definitions.items():
            if variable in searched:
                self.require(minus(plain(variable), plain(source)), Domain.between(0, 0))
            else:
                variable.kind = CLAMP
                variable.adopt([source], [])
                self.require(plain(source), domain)
        self._definitions.clear()
        for tally, known in self._counts.items():
            if known:
                low, high = min(known), max(known)
                self.afford(high - low)
                unread = self._new(COUNT, 0, sum(tally.factors))
                unread.adopt([tally], [])
                tally.base = low
                tally.counts = vec[Node]([known.get(v, unread) for v in range(low, high + 1)])
        return Invariants(self._in_order()[0])

    def _in_order(self) -> tuple[list[Node], set[Node]]:
        """Children before parents, and the defined variables that must be searched all the same,
        because their definitions go round in a circle."""
        parents: defaultdict[Node, list[Node]] = defaultdict(list)
        lacking: dict[Node, int] = {}
        for node in self._nodes:
            self.meter.spend(LINK_CHECKS)
            definition = self._definitions.get(node)
            children = {definition[0]} if definition else set(node.children)
            lacking[node] = len(children)
            for child in children:
                parents[child].append(node)
        order = [node for node in self._nodes if not lacking[node]]
        searched, defined = set(), iter(self._definitions)
        for done in range(len(self._nodes)):
            self.meter.spend(LINK_CHECKS)
            if done == len(order):
                order.append(freed := next(node for node in defined if lacking[node] > 0))
                searched.add(freed)
                lacking[freed] = 0
            for parent in parents[order[done]]:
                lacking[parent] -= 1
                if lacking[parent] == 0:
                    order.append(parent)
        return order, searched

    def _new(self, kind: int, floor: int, ceiling: int) -> Node:
        _guard(max(-floor, ceiling))
        self.afford(NODE_COST)
        self._nodes.append(node := Node(kind, floor, ceiling))
        return node


def _guard(magnitude: int) -> None:
    if magnitude > LARGEST:
        raise UnsupportedError("values that could overflow")


def _packed(domain: Domain) -> vec[i64]:
    return vec[i64](list(chain.from_iterable(domain.ranges)))
