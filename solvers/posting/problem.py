"""From a Problem to a Network."""

from solvers.engine.network import Network
from solvers.engine.queue import Queue
from solvers.engine.variable import Variable
from solvers.model.constraint import Condition, Extension, Intension, Membership
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Var
from solvers.model.globals import NValues
from solvers.model.problem import Objective, Problem
from solvers.posting import globals as globals
from solvers.posting import groups as groups
from solvers.posting.builder import Builder, RefutedError
from solvers.posting.expressions.ranges import complement, restrict
from solvers.posting.presolve.narrowing import narrowed_domains
from solvers.posting.registry import post
from solvers.posting.translation.tables import post_table
from solvers.posting.translation.translator import Translator
from solvers.propagators.cycles.proof import watch_cycles

AGGREGATES = {"sum": "add", "product": "mul", "minimum": "min", "maximum": "max"}


def build(problem: Problem, queue: Queue) -> Network:
    """Raises UnsupportedError, or StoppedError when the meter's budget runs out."""
    network = Network(queue)
    try:
        b = Translator(network, narrowed_domains(problem))
        for constraint in problem.constraints:
            network.meter.poll()
            post(constraint, b)
        if problem.objective is not None:
            network.minimize = problem.objective.minimize
            network.objective = _objective(b, problem.objective)
        watch_cycles(network)
    except RefutedError:
        network.refuted = True
    return network


def _objective(b: Builder, objective: Objective) -> Variable:
    if objective.kind != "nValues":
        return b.variable(Call(AGGREGATES[objective.kind], objective.terms))
    distinct = b.fresh(Domain.between(0, len(objective.terms)))
    post(NValues(objective.terms, Condition("eq", Var(distinct.id))), b)
    return distinct


@post.register
def _(constraint: Intension, b: Builder) -> None:
    b.require(constraint.predicate)


@post.register
def _(constraint: Membership, b: Builder) -> None:
    allowed = constraint.members if constraint.supports else complement(constraint.members)
    b.insist(restrict(b.variable(constraint.term), allowed))


@post.register
def _(constraint: Extension, b: Builder) -> None:
    post_table(b, b.variables(constraint.terms), constraint.table)
