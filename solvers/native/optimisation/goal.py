"""What the levers share: the main search, its best solution and the bound from the other side."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from random import Random

from solvers.classic.posting.structure import Structure
from solvers.configuration import Configuration
from solvers.engine.history import ENDLESS
from solvers.engine.network import Network
from solvers.engine.variable import Variable
from solvers.model.constraint import Extension, Group
from solvers.native.optimisation.terms import Terms
from solvers.native.searcher import Searcher, unless_settled
from solvers.search.tree import Arm

LARGEST_COPY = 400_000_000  # work: about 300 MB


class Goal:
    """Costs are objectives, negated if they are to be maximised. The root of the main search holds
    for every solution better than `best`, and so does whatever is proved here.

    `arms` has the latest arm that learnt no clauses and the latest that did, and `relaxed` the
    values of the variables in the optimum of the linear relaxation. `announce` takes a least cost.
    """

    def __init__(
        self,
        main: Searcher,
        structure: Structure,
        configuration: Configuration,
        terms: Terms,
        slopes: dict[int, int],
        random: Random,
        announce: Callable[[int], None],
    ) -> None:
        assert main.improver
        self.main, self.improver, self.terms, self.random = main, main.improver, terms, random
        self.slopes, self.announce = slopes, announce
        self.structure, self.configuration = structure, configuration
        self.options, self.meter = configuration.options, main.network.meter
        self.arms: dict[bool, Arm] = {}
        self.relaxed: dict[int, float] = {}

    @property
    def best(self) -> int | None:
        return self.improver.cost

    def least(self) -> int:
        """Read it at the root."""
        x = self.improver.objective
        return x.lo if self.improver.sign > 0 else -x.hi

    def gap(self) -> int:
        return self.improver.objective.hi - self.improver.objective.lo

    def work(self) -> int:
        return self.main.work()

    def arm(self, learns: bool) -> Arm:
        """Of this kind, if there is one."""
        return self.arms.get(learns) or self.arms[not learns]

    def assume(self, x: Variable, low: int, high: int) -> None:
        """In the main search, until its assumptions are cleared."""
        if high < x.hi:
            self.main.search.assumptions.add(x, -ENDLESS, high)
        if low > x.lo:
            self.main.search.assumptions.add(x, low, ENDLESS)

    def prove(self, least: int) -> None:
        x = self.improver.objective
        if least > self.least():
            unless_settled(x.set_min(least) if self.improver.sign > 0 else x.set_max(-least))
            unless_settled(self.main.search.settle())

    @cached_property
    def copy_work(self) -> int:
        """What posting the problem again would take."""
        network, problem = self.main.network, self.structure.problem
        templates = (c.template if isinstance(c, Group) else c for c in problem.constraints)
        tables = {one.table for one in templates if isinstance(one, Extension)}
        slots = sum(len(propagator.scope) for propagator in network.propagators)
        objects = len(network.variables) + len(network.propagators)
        return 500_000 + 1000 * objects + 100 * slots + 10 * sum(t.cells.size for t in tables)

    def copy_network(self) -> Network:
        """The problem posted again, with the same ids, and with no bound on its objective."""
        self.meter.note(self.copy_work)
        network = self.structure.network(self.options.propagation)
        unless_settled(self.structure.start(network, self.options.congruences))
        return network

    def searcher_of(self, copy: Network, configuration: Configuration) -> Searcher:
        """Its solutions become the main search's, if they are better."""

        def offer() -> None:
            assert other.improver and other.improver.cost is not None
            if self.best is None or other.improver.cost < self.best:
                self.main.search.adopt(other.search.solution)
                self._hand_over(other, self.main)
                self.main.found()
                self.improver.end_streak()
                unless_settled(self.main.search.settle())

        other = Searcher(
            copy, self.structure, configuration, self.random, offer, self.slopes, copy=True
        )
        other.search.node_limit = self.main.search.node_limit
        return other

    @contextmanager
    def using(self, other: Searcher) -> Iterator[None]:
        """Nodes and fails are counted over all searches."""
        self._hand_over(self.main, other)
        try:
            yield
        finally:
            self._hand_over(other, self.main)

    @staticmethod
    def _hand_over(giver: Searcher, taker: Searcher) -> None:
        taker.state.nodes = giver.state.nodes
        taker.state.failures = max(giver.state.failures, taker.state.failures)
