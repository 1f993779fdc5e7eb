"""Predicates of tables and automata."""

from collections import defaultdict

from solvers.model.constraint import STAR, Condition, Extension, Membership
from solvers.model.expressions import Expr
from solvers.model.globals import Regular
from solvers.posting.builder import Builder
from solvers.posting.reification.base import afford, call, every, named, some, spell


@spell.register
def _(constraint: Membership, b: Builder) -> Expr:
    op = "in" if constraint.supports else "notin"
    return Condition(op, constraint.members).on(constraint.term)


@spell.register
def _(constraint: Extension, b: Builder) -> Expr:
    afford(constraint.table.cells.size)
    listed = some(
        every(
            call("eq", x, cell)
            for x, cell in zip(constraint.terms, row, strict=True)
            if cell != STAR
        )
        for row in constraint.table.rows.tolist()
    )
    return listed if constraint.table.supports else call("not", listed)


@spell.register
def _(constraint: Regular, b: Builder) -> Expr:
    """One truth value for each state that a prefix may reach."""
    automaton = constraint.automaton
    leaving = defaultdict(list)
    for source, label, target in automaton.transitions.tolist():
        leaving[source].append((label, target))
    reached: dict[int, Expr] = {automaton.start: 1}
    tests = 0
    for term in constraint.terms:
        tests += sum(len(leaving[source]) for source in reached)
        afford(tests)
        ways = defaultdict(list)
        for source, there in reached.items():
            for label, target in leaving[source]:
                ways[target].append(every([there, call("eq", term, label)]))
        reached = {target: named(some(arcs), b) for target, arcs in ways.items()}
    return some(reached.get(state, 0) for state in automaton.finals)
