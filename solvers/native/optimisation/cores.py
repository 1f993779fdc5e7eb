"""Core-guided search, as OLL (Andres, Kaufmann, Matheis and Schaub 2012) with strata and delayed
sums (Gange, Berg, Demirović and Stuckey 2020)."""

from dataclasses import dataclass

from solvers.configuration import configure
from solvers.engine.history import ENDLESS
from solvers.engine.meter import NO_LIMIT
from solvers.engine.network import Network
from solvers.engine.universe import Universe
from solvers.engine.variable import Variable
from solvers.native.optimisation.goal import Goal
from solvers.native.optimisation.lever import PATIENCE, Lever
from solvers.native.optimisation.terms import LARGEST
from solvers.native.searcher import Searcher, unless_settled
from solvers.propagators.linear import Linear
from solvers.search.tree import CUT_OFF, EXHAUSTED, REFUTED, SOLVED

FAILS, TRIMMING_FAILS = 200, 10
STUCK = 5  # rounds with neither a core nor a solution, after which it takes the next stratum
WAIT = 3  # in what a copy costs
PROMISING = 0.5  # the part of the gap that it must close to keep all of its share
UNPROMISING = 0.1  # what is left of that if it closes none
TERM = 60  # the work of assuming one


@dataclass(eq=False)
class Term:
    """It costs `weight` for each step that sign × x lies above `counted`."""

    x: Variable
    sign: int
    weight: int
    counted: int

    def least(self) -> int:
        return self.x.lo if self.sign > 0 else -self.x.hi

    def most(self) -> int:
        return self.x.hi if self.sign > 0 else -self.x.lo

    def span(self, most: int) -> tuple[int, int]:
        return (-ENDLESS, most) if self.sign > 0 else (-most, ENDLESS)


class Cores(Lever):
    """The cost is at least `bound` plus that of the terms. It assumes that they cost nothing.
    A core is some of which one must: the bound rises by their least weight, which their sum takes
    over. Sums need variables of their own, so it works on a copy of the network."""

    _copy: Searcher

    def __init__(self, goal: Goal) -> None:
        super().__init__(goal, WAIT * goal.copy_work)
        self.terms: list[Term] = []
        self.bound = self._stratum = self._stuck = 0
        self._before = 0  # the bound that takes no core
        self._cores: list[tuple[list[Term], int, int]] = []  # with the weight and the least sum

    def share(self) -> float:
        """Cores pay by ending the search, so a bound that stays far off is worth little."""
        if self.spent < PATIENCE:
            return super().share()
        whole = self.goal.least() + self.goal.gap() + 1 - self._before
        closed = (self.bound - self._before) / max(1, whole)
        return max(self.LEAST, super().share() * max(UNPROMISING, min(1.0, closed / PROMISING)))

    def step(self) -> None:
        copy = self._copy
        with self.goal.using(copy):
            self._catch_up(copy)
            assumed = [term for term in self.terms if term.weight >= self._stratum]
            end, core = self._refute(copy, assumed, FAILS)
            if core:
                self._relax(self._trimmed(copy, core))
            self._catch_up(copy)
        self._stuck = self._stuck + 1 if end == CUT_OFF else 0
        if end == SOLVED or self._stuck >= STUCK:
            self._stuck = 0
            if self._cores:
                self._copy = self._with_sums(copy)
            else:
                lighter = [term.weight for term in self.terms if term.weight < self._stratum]
                self._stratum = (max(lighter, default=0) + 1) // 2

    def set_up(self) -> None:
        network, (weights, self.bound) = self.goal.copy_network(), self.goal.terms
        for number, weight in weights.items():
            term = Term(network.variables[number], 1 if weight > 0 else -1, abs(weight), 0)
            self.terms.append(term)
        self._before = self.bound + sum(term.weight * term.least() for term in self.terms)
        self._stratum = (max(term.weight for term in self.terms) + 1) // 2
        self._copy = self._searcher(network)

    def _searcher(self, network: Network) -> Searcher:
        options = {
            "neighbourhood": 0,
            "relaxation": False,
            "clause_mb": self.goal.options.clause_mb,
        }
        return self.goal.searcher_of(network, configure("vsids", inherited=options))

    def _catch_up(self, copy: Searcher) -> None:
        """Counts what the root has proved, and keeps each term within what a better solution can
        afford."""
        goal = self.goal
        goal.meter.note(TERM * len(self.terms))
        if goal.best is not None and copy.improver:
            copy.improver.require(goal.best - 1)
        unless_settled(copy.search.settle())
        for term in self.terms:
            self.bound += term.weight * (term.least() - term.counted)
            term.counted = term.least()
        goal.prove(self.bound)
        self.terms = [term for term in self.terms if term.weight and term.x.size > 1]
        if goal.best is not None:
            for term in self.terms:
                most = term.counted + (goal.best - 1 - self.bound) // term.weight
                if most < term.most():
                    low, high = term.span(most)
                    unless_settled(term.x.set_min(low) and term.x.set_max(high))
            unless_settled(copy.search.settle())

    def _refute(self, copy: Searcher, terms: list[Term], fails: int) -> tuple[int, list[Term]]:
        """Why the search under these assumptions ended, and the core if there is one."""
        search, arm = copy.search, copy.portfolio.choose()
        unless_settled(search.begin(arm))
        for term in terms:
            search.assumptions.add(term.x, *term.span(term.counted))
        assert copy.improver
        end = search.explore(copy.improver.guided(arm), NO_LIMIT, copy.state.failures + fails)
        unless_settled(end != EXHAUSTED)
        numbers = set(search.core()) if end == REFUTED else set()
        if end == SOLVED:
            copy.found()
        copy.restart()
        search.assumptions.clear()
        return end, [term for term in terms if term.x.id in numbers]

    def _trimmed(self, copy: Searcher, core: list[Term]) -> list[Term]:
        while len(core) > 2:
            smaller = self._refute(copy, core[::-1], TRIMMING_FAILS)[1]
            if not 0 < len(smaller) < len(core):
                break
            core = smaller
        return core

    def _relax(self, core: list[Term]) -> None:
        if len(core) == 1:
            unless_settled(core[0].x.remove_range(*core[0].span(core[0].counted)))
            return
        weight = min(term.weight for term in core)
        for term in core:
            term.weight -= weight
        self.bound += weight
        self._cores.append((core, weight, sum(term.counted for term in core) + 1))

    def _with_sums(self, old: Searcher) -> Searcher:
        network = old.network
        self.goal.meter.note(100 * len(network.variables) + 20 * len(network.propagators))
        network.trail.end_feeds()
        for x in old.state.candidates:
            x.place = -1
        for core, weight, least in self._cores:
            most = sum(term.most() for term in core)
            unless_settled(least <= most)
            if sum(max(-term.x.lo, term.x.hi) for term in core) > LARGEST:
                continue  # the bound holds without it
            total = network.add_variable(Universe(((least, most),)))
            scope, signs = [term.x for term in core], [term.sign for term in core]
            network.queue.schedule(Linear(network, [*scope, total], [*signs, -1], 0, 0))
            self.terms.append(Term(total, 1, weight, least))
        self._cores = []
        unless_settled(old.search.settle())
        new = self._searcher(network)
        assert new.memory and old.memory
        new.memory.store.adopt(old.memory.store)
        del old.record  # it refers to its searcher, and a run collects no cycles
        return new
