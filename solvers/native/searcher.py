"""A network with all that searches it."""

from collections.abc import Callable, Mapping
from random import Random

from solvers.classic.posting.structure import Structure
from solvers.configuration import Configuration
from solvers.configuration.options import Options
from solvers.engine.meter import NO_LIMIT
from solvers.engine.network import Network
from solvers.engine.state import State
from solvers.engine.variable import Variable
from solvers.native.improving import Improver
from solvers.native.portfolio import Portfolio
from solvers.propagators.arcs import Arcs
from solvers.propagators.combination import Combination
from solvers.propagators.throttled import Throttled
from solvers.search.branchers import DWay, TwoWay
from solvers.search.memory import Memory
from solvers.search.tree import CUT_OFF, EXHAUSTED, SOLVED, Arm, Search

BRANCHERS = {"2-way": TwoWay, "d-way": DWay}
NODE = 40  # the work of choosing and backtracking
STREAK, COSTLY = 3_000_000, 10_000_000  # work
FEW_FAILS = 3


class SettledError(Exception):
    """The question is settled: there is no solution, or no better one, or one was all it took."""


def unless_settled(unsettled: bool) -> None:
    if not unsettled:
        raise SettledError


class Searcher:
    """Takes a network at a fixed point. `record` hears of each solution that `play` finds.
    With `slopes`, the search improves on its solutions."""

    def __init__(
        self,
        network: Network,
        structure: Structure,
        configuration: Configuration,
        random: Random,
        record: Callable[[], None],
        slopes: Mapping[int, int] | None = None,
        counting: bool = False,
        copy: bool = False,
    ) -> None:
        self.options = options = configuration.options
        self.network, self.record = network, record
        candidates = _candidates(network, options, random)
        self.state = State(network, candidates, random.getrandbits(62), options.ties == "random")
        structure.attach(self.state)
        nogoods, self.memory = options.nogoods and not counting, None
        if nogoods or configuration.learns:
            self.memory = Memory(self.state, nogoods, options.clause_mb)
        # Orders size their tables by the propagators, so those of the levers must be there too.
        if slopes is not None and options.neighbourhood:
            self.scratch, self.arcs = Memory(self.state, False, options.clause_mb), Arcs(network)
        if slopes is not None and options.relaxation:
            self.combination = Combination(network)
        brancher = BRANCHERS[options.branching](self.state, options.backjumping)
        self.search = Search(self.state, brancher, self.memory, options.last_conflict)
        self.search.split = options.split
        if configuration.interpreted:  # a user's order may take long over one node
            self.search.poll_mask = 0
        whole = not (counting or copy)  # only then does a trained file's opening schedule run
        self.portfolio = Portfolio(configuration, structure.problem, self.state, random, whole)
        self.improver = None if slopes is None else Improver(self.search, slopes, options, random)
        for propagator in network.propagators if options.patience else ():
            if isinstance(propagator, Throttled) and propagator.optional:
                propagator.patience = options.patience

    def play(self, arm: Arm, limits: Callable[[], tuple[int, int]]) -> int:
        """Searches on as far as these counts of nodes and fails, and returns why it ended.
        Returning to the root after a solution renews them. After a long run of solutions it ends
        all the same, if levers are waiting."""
        improver, search, reach = self.improver, self.search, limits()
        meter = self.network.meter
        until = (
            max(STREAK, meter.work() // 8) + meter.work() if self.options.has_levers else NO_LIMIT
        )
        arm = improver.guided(arm) if improver else arm
        while (end := self._explore(arm, *reach)) == SOLVED:
            self.found()
            if improver is None:
                return EXHAUSTED
            if meter.work() > until:
                return CUT_OFF
            if improver.step or self.options.restart_on_solution:
                if not search.restart():
                    return EXHAUSTED
                improver.leap()
                reach = limits()
        if improver:
            improver.end_streak()
        return end

    def _explore(self, arm: Arm, nodes: int, fails: int) -> int:
        """On a long sum, a few clauses can take longer than all that came before. While levers
        are waiting, that ends the round."""
        search, state = self.search, self.state
        if not (arm.clauses and self.improver and self.options.has_levers):
            return search.explore(arm, nodes, fails)
        until = self.work() + max(COSTLY, self.work())
        while True:
            end = search.explore(arm, nodes, min(fails, state.failures + FEW_FAILS))
            reached = state.nodes >= nodes or state.failures >= fails
            if end != CUT_OFF or reached or self.work() > until:
                return end

    def play_for(self, arm: Arm, fails: int) -> int:
        return self.play(arm, lambda: (NO_LIMIT, self.state.failures + fails))

    def work(self) -> int:
        """So far. Unlike time, it is the same in every run with one seed."""
        return self.network.meter.work() + NODE * self.state.nodes

    def found(self) -> None:
        if self.improver:
            self.improver.found()
        self.record()

    def restart(self) -> None:
        """Ends a round that was no round of the portfolio's."""
        unless_settled(self.search.restart())
        self.search.explored_space()


def _candidates(network: Network, options: Options, random: Random) -> list[Variable]:
    largest = {"none": 0, "binary": 2, "all": NO_LIMIT}[options.auxiliary]
    barred = None if options.branch_objective else network.objective
    declared = network.variables[: network.declared]
    if options.shuffle:
        random.shuffle(declared)
    switches = set(network.switches)
    auxiliary = [
        x for x in network.variables[network.declared :] if x.size <= largest or x in switches
    ]
    return [x for x in declared + auxiliary if x.size > 1 and x is not barred]
