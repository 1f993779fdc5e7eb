"""Follows a creeping bound's causes to a cycle, and proves that the creep repeats.

Each bound of the cycle gets a rule, by which the others raise it, and a rate. If raising all floors
by their rates raises every rule's result by at least its own bound's rate, and some sweeps of the
rules raise every floor by its rate, then the same sweeps do so again and again. That ends in
failure, or where a rule has another way that stands still, as max(x, 17) has.
"""

from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from math import lcm
from typing import NamedTuple

from solvers.engine.creep import Creep, Jump
from solvers.engine.network import Network
from solvers.propagators.cycles.inequalities import Implied, Inequality, implied

WIDE = 1024  # values; through fewer, a creep ends soon enough by itself
CALM, LAPS = 256, 64  # as `Creep` has them
STEPS = 400  # terms looked at, besides one for each move heard of


def watch_cycles(network: Network) -> None:
    """Call it once all variables are there."""
    if any(x.size > WIDE for x in network.variables):
        Creep(network, _find, CALM, LAPS)


def _find(creep: Creep) -> Jump | None:
    with suppress(_SpentError):
        return _Proof(creep).find()
    return None


class _SpentError(Exception):
    """The search has cost more than the creep so far warrants."""


class _Push(NamedTuple):
    """weight × bound ≥ constant + Σ weight × other bound."""

    weight: int
    constant: int
    terms: list[tuple[int, int]]

    def result(self, floors: dict[int, int]) -> int:
        total = self.constant + sum([weight * floors[bound] for weight, bound in self.terms])
        return -(-total // self.weight)


class _Rule(NamedTuple):
    """One of the pushes holds."""

    pushes: list[_Push]
    source: Implied


class _Proof:
    def __init__(self, creep: Creep) -> None:
        self.creep = creep
        self.steps = STEPS + creep.heard
        heard = creep.moved.items[: creep.moved.size]
        self.moving = dict.fromkeys(bound for bound in heard if 8 * creep.moves[bound] >= LAPS)
        self.rules: dict[int, _Rule | None] = {}

    def find(self) -> Jump | None:
        walked: dict[int, int] = {}  # from which bound
        for origin in self.moving:
            bound: int | None = origin
            while bound is not None and bound not in walked:
                walked[bound] = origin
                parents = [one for one in self._parents(bound) if one in self.moving]
                bound = max(parents, key=self.creep.times.__getitem__, default=None)
            if bound is not None and walked[bound] == origin and (jump := self._prove(bound)):
                return jump
        return None

    def _prove(self, start: int) -> Jump | None:
        """Bounds that do not keep up are taken to stand still."""
        standing: set[int] = set()
        while start not in standing:
            pushes, rates = self._closure(start, standing)
            lagging = [bound for bound in pushes if _least_excess(bound, pushes, rates) < 0]
            if not lagging:
                floors, lagging = self._sweep(pushes, rates)
                if not lagging:
                    return self._jump(pushes, rates, floors)
            standing.update(lagging)
        return None

    def _closure(
        self, start: int, standing: set[int]
    ) -> tuple[dict[int, list[_Push]], dict[int, int]]:
        """The moving bounds that this one depends on, with their pushes and rates."""
        pushes: dict[int, list[_Push]] = {}
        rates: dict[int, int | Fraction] = {start: 1}
        pending = [start]
        for bound in pending:
            rule = self._rule(bound)
            assert rule is not None
            pushes[bound] = [self._folded(push, standing) for push in rule.pushes]
            for push in pushes[bound]:
                total = sum([weight for weight, _ in push.terms])
                for _, other in push.terms:
                    if other not in rates:
                        share = 1 if total == push.weight else Fraction(push.weight, total)
                        rates[other] = rates[bound] * share
                        pending.append(other)
        scale = lcm(*[rate.denominator for rate in rates.values()])
        return pushes, {bound: int(rate * scale) for bound, rate in rates.items()}

    def _folded(self, push: _Push, standing: set[int]) -> _Push:
        """What stands still joins the constant."""
        self._spend(len(push.terms))
        constant, terms = push.constant, []
        for weight, bound in push.terms:
            if bound in self.moving and bound not in standing and self._rule(bound):
                terms.append((weight, bound))
            else:
                constant += weight * self._floor(bound)
        return _Push(push.weight, constant, terms)

    def _sweep(
        self, pushes: dict[int, list[_Push]], rates: dict[int, int]
    ) -> tuple[dict[int, int], list[int]]:
        """The floors after some sweeps, and the bounds that have not gained their rate."""
        lagging = order = sorted(pushes, key=self.creep.times.__getitem__)
        floors = {bound: self._floor(bound) for bound in order}
        goals = {bound: floors[bound] + rates[bound] for bound in order}
        for _ in range(4 + self.creep.laps // 32):
            self._spend(len(order))
            for bound in order:
                results = [push.result(floors) for push in pushes[bound] if push.terms]
                floors[bound] = max(floors[bound], min(results, default=floors[bound]))
            if not (lagging := [bound for bound in lagging if floors[bound] < goals[bound]]):
                break
        return floors, lagging

    def _jump(
        self, pushes: dict[int, list[_Push]], rates: dict[int, int], floors: dict[int, int]
    ) -> Jump | None:
        ends = [
            (push.result({}) - floors[bound]) // rates[bound]
            for bound in pushes
            for push in pushes[bound]
            if not push.terms
        ]
        if ends and min(ends) < self.creep.laps:
            return None
        sources = [rule.source for bound in pushes if (rule := self.rules[bound])]
        cited = [bound for source in sources for bound in source.bounds]
        cited += [one for bound in pushes for one in self._parents(bound) if one not in pushes]
        # With exact rates the creep also repeats from any lower floors, so these are not needed.
        if any(
            _excess(bound, push, rates) for bound in pushes for push in pushes[bound] if push.terms
        ):
            cited += pushes
        domains = [x for source in sources for x in source.domains]
        laps = min(ends, default=0)
        reached = {
            bound: min(floors[bound] + laps * rates[bound], 1 - self._floor(bound ^ 1))
            for bound in (pushes if ends else ())
        }
        return Jump(reached, list(dict.fromkeys(cited)), list(dict.fromkeys(domains)))

    def _parents(self, bound: int) -> Iterable[int]:
        rule = self._rule(bound)
        return [other for push in rule.pushes for _, other in push.terms] if rule else []

    def _rule(self, bound: int) -> _Rule | None:
        """Of what the cause of its latest move implies, that which leaves it the least room."""
        if bound not in self.rules:
            queue = self.creep.queue
            cause = queue.propagators[self.creep.causes[bound]]
            self._spend(1 + len(cause.scope))
            best, least = None, 0
            for source in implied(cause, queue.variables[bound >> 1], bool(bound & 1)):
                pushes = [push for way in source.ways if (push := _solved(way, bound))]
                if pushes and len(pushes) == len(source.ways):
                    both = zip(source.ways, pushes, strict=True)
                    room = max([way.slack // push.weight for way, push in both])
                    if best is None or room < least:
                        best, least = _Rule(pushes, source), room
            self.rules[bound] = best
        return self.rules[bound]

    def _floor(self, bound: int) -> int:
        x = self.creep.queue.variables[bound >> 1]
        return -x.hi if bound & 1 else x.lo

    def _spend(self, steps: int) -> None:
        self.creep.meter.note(64 * steps)
        self.creep.meter.spend(0)
        self.steps -= steps
        if self.steps < 0:
            raise _SpentError


def _solved(way: Inequality, bound: int) -> _Push | None:
    """None if the inequality does not raise this bound."""
    for at, (weight, other) in enumerate(way.terms):
        if other == bound ^ 1:
            return _Push(weight, -way.limit, way.terms[:at] + way.terms[at + 1 :])
    return None


def _excess(bound: int, push: _Push, rates: dict[int, int]) -> int:
    return sum([weight * rates[other] for weight, other in push.terms]) - push.weight * rates[bound]


def _least_excess(bound: int, pushes: dict[int, list[_Push]], rates: dict[int, int]) -> int:
    return min([_excess(bound, push, rates) for push in pushes[bound] if push.terms], default=0)
