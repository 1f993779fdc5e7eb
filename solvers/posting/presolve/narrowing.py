"""Shrinks domains before variables exist, since a variable keeps its first universe."""

from collections.abc import Iterator
from contextlib import suppress

from solvers.engine.universe import MAX_BITS
from solvers.model.constraint import Constraint, Extension, Group, Intension, Membership
from solvers.model.domain import Domain
from solvers.model.expressions import Var
from solvers.model.problem import Problem
from solvers.posting.expressions import normal
from solvers.posting.expressions.analysis import variables_in
from solvers.posting.expressions.ranges import complement, guard, intersection
from solvers.posting.expressions.tabulate import truth_set
from solvers.posting.translation.tables import column_values


def narrowed_domains(problem: Problem) -> list[Domain]:
    """Wide domains, cut by unary constraints; huge ones by tables too.

    One-word domains stay as they are, so that their variables go on sharing tables.
    """
    domains = list(problem.domains)
    distinct = [d for d in {id(domain): domain for domain in domains}.values() if d.ranges]
    for domain in distinct:
        guard(max(-domain.low, domain.high))
    widest = max((domain.size for domain in distinct), default=0)
    if widest <= 64:
        return domains
    for constraint in _candidates(problem, tables=widest > MAX_BITS):
        with suppress(normal.NamelessError):
            for index, allowed in _cuts(constraint, domains):
                domains[index] = intersection(domains[index], allowed)
    return domains


def _candidates(problem: Problem, tables: bool) -> Iterator[Constraint]:
    for constraint in problem.constraints:
        template = constraint.template if isinstance(constraint, Group) else constraint
        unary = not isinstance(constraint, Group) or sum(constraint.is_variable) == 1
        listing = isinstance(template, Extension) and tables and template.table.supports
        if listing or (unary and isinstance(template, Intension | Membership)):
            yield from constraint.members() if isinstance(constraint, Group) else [constraint]


def _cuts(constraint: Constraint, domains: list[Domain]) -> Iterator[tuple[int, Domain]]:
    if isinstance(constraint, Extension):
        for position, term in enumerate(constraint.terms):
            huge = isinstance(term, Var) and domains[term.index].size > MAX_BITS
            if huge and (listed := column_values(constraint.table, position)) is not None:
                assert isinstance(term, Var)
                yield term.index, listed
    elif isinstance(constraint, Membership):
        if isinstance(term := constraint.term, Var) and domains[term.index].size > 64:
            members = constraint.members
            yield term.index, members if constraint.supports else complement(members)
    elif isinstance(constraint, Intension):
        mentioned = variables_in(constraint.predicate)
        if (
            len(mentioned) == 1
            and isinstance(x := mentioned[0], Var)
            and domains[x.index].size > 64
        ):
            test = normal.predicate(constraint.predicate, lambda leaf: leaf)
            if (
                not isinstance(test, int)
                and (found := truth_set(test, domains[x.index])) is not None
            ):
                yield x.index, found
