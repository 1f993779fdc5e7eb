"""A problem as the search sees it: variables, propagators and the state that they share."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from solvers.engine.propagator import Propagator
from solvers.engine.queue import Queue
from solvers.engine.trail import Trail
from solvers.engine.universe import Universe
from solvers.engine.variable import Variable

VAST: Final[i64] = 1 << 18  # values: too many to refute one by one


@final
class Network:
    """The first `declared` variables are the problem's. The rest are constants and auxiliary
    variables, each a function of the declared ones, so they never change a solution count.

    A variable among the `switches` settles an order between vast domains, or whether a global
    constraint propagates. Any order may choose it, and no vast domain is split while one is free.
    """

    def __init__(self, queue: Queue) -> None:
        self.queue: Final = queue
        self.meter: Final = queue.meter
        self.trail: Final = Trail(queue.variables)
        self.variables: Final[list[Variable]] = []
        self.propagators: Final[list[Propagator]] = []
        self.switches: Final[list[Variable]] = []
        self.declared: i64 = 0
        self.refuted = False  # posting already showed that there is no solution
        self.objective: Variable | None = None
        self.minimize = True
        # The starts, lengths and heights of the tasks on each machine or cumulative resource.
        self.resources: Final[list[tuple[list[Variable], list[Variable], list[Variable]]]] = []

    def add_variable(self, universe: Universe) -> Variable:
        variable = Variable(len(self.variables), universe, self.trail, self.queue)
        self.variables.append(variable)
        self.queue.variables = self.trail.variables = append(self.queue.variables, variable)
        return variable

    def add_propagator(self, propagator: Propagator) -> None:
        self.propagators.append(propagator)
        self.queue.propagators = self.trail.propagators = append(self.queue.propagators, propagator)

    def pack(self, variables: list[Variable]) -> vec[Variable]:
        return vec[Variable](variables)

    def start(self) -> bool:
        """Propagates at the root, once all propagators are there."""
        return not self.refuted and self.queue.start()
