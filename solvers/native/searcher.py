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
STREAK, COSTLY = 3_000_000, 10_000_000  # work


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

    def play(self, arm: Arm, limits: Callable[[], tuple[int, int]], until: int = NO_LIMIT) -> int:
        """Searches on as far as these counts of nodes and fails, or so much work, and returns why
        it ended. Returning to the root after a solution renews the counts.

        Levers must not be kept waiting, by costly failures or by a long run of solutions."""
        improver, search, reach, began = self.improver, self.search, limits(), self.work()
        streak_until = until
        if improver and self.options.has_levers and until == NO_LIMIT:
            until, streak_until = began + max(COSTLY, began), began + max(STREAK, began // 8)
        arm = improver.guided(arm) if improver else arm
        while (end := search.explore(arm, *reach, until)) == SOLVED:
            self.found()
            if improver is None:
                return EXHAUSTED
            if self.work() > streak_until:
                return CUT_OFF
            if improver.step or self.options.restart_on_solution:
                if not search.restart():
                    return EXHAUSTED
                improver.leap()
                reach = limits()
        if improver:
            improver.end_streak()
        return end

    def play_for(self, arm: Arm, fails: int, until: int = NO_LIMIT) -> int:
        return self.play(arm, lambda: (NO_LIMIT, self.state.failures + fails), until)

    def work(self) -> int:
        return self.search.work()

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
