"""From a Problem to its search, a little at a time."""

from collections.abc import Iterator, Sequence

from solvers.engine.variable import Variable
from solvers.errors import UnsupportedError
from solvers.local.breakout import Breakout
from solvers.local.invariants import VARIABLE
from solvers.local.violation.constraints import cost, translate
from solvers.local.violation.expressions import Translation
from solvers.local.violation.graph import MOST_LINKS, NODE_COST, Graph, within
from solvers.model.constraint import Group
from solvers.model.domain import Domain
from solvers.model.problem import Problem


class Setup:
    """`variables` are the engine's for the problem's, at the root. Once `steps` is exhausted,
    `search` is ready, and its variables stand for `searched`.

    `steps` raises UnsupportedError for a problem that is too large, or not of its kind."""

    search: Breakout
    searched: list[Variable]

    def __init__(
        self, problem: Problem, variables: Sequence[Variable], graph: Graph, seed: int
    ) -> None:
        self.steps = self._steps(problem, variables, graph, seed)

    def _steps(
        self, problem: Problem, variables: Sequence[Variable], graph: Graph, seed: int
    ) -> Iterator[None]:
        _screen(problem)
        t = Translation(graph, problem.domains, [_what_is_left(x, graph) for x in variables])
        for constraint in problem.constraints:
            for member in constraint.members() if isinstance(constraint, Group) else [constraint]:
                graph.afford(NODE_COST)
                translate(member, t)
                yield
        objective = cost(problem.objective, t) if problem.objective else None
        invariants = graph.finish()
        nodes = {index: node for index, node in t.variables.items() if node.kind == VARIABLE}
        self.searched = [variables[index] for index in nodes]
        self.search = Breakout(invariants, list(nodes.values()), objective, seed)


def _screen(problem: Problem) -> None:
    """Refuses at once what would be refused in the end."""
    links = NODE_COST * len(problem.domains)
    for constraint in problem.constraints:
        if isinstance(constraint, Group):
            links += constraint.arguments.size + 2 * NODE_COST * len(constraint.arguments)
            constraint = constraint.template
        if links > MOST_LINKS or translate.dispatch(type(constraint)) is translate.dispatch(object):
            raise UnsupportedError(type(constraint).__name__)


def _what_is_left(x: Variable, graph: Graph) -> Domain:
    if x.size > x.hi - x.lo:
        return Domain.between(x.lo, x.hi)
    if x.huge:
        return within(Domain(x.universe.ranges), x.lo, x.hi)
    graph.afford(x.size >> 2)
    return Domain.of(x.values())
