"""Posts a group's members without making an object for each."""

from collections.abc import Callable, Iterator

import numpy as np

from solvers.engine.variable import Variable
from solvers.model.constraint import Extension, Group, Intension, fill
from solvers.model.expressions import Call, Expr, Param, Var
from solvers.posting import normal, predicates
from solvers.posting.analysis import Leaf, abstract, difference, variables_in
from solvers.posting.builder import Builder
from solvers.posting.ranges import comparing
from solvers.posting.recipes import predicate_recipe
from solvers.posting.registry import post
from solvers.posting.tables import Recipe, table_recipe
from solvers.propagators.literal import Literal

CHUNK = 1 << 12
Row = list[int]
Plan = tuple[Recipe, list[int]]  # and the columns that hold its scope


@post.register
def _(group: Group, b: Builder) -> None:
    template = group.template
    if isinstance(template, Intension) and (makers := _clause(b, group, template.predicate)):
        for row in _rows(b, group):
            b.clause([make(row) for make in makers])
        return
    variables = b.network.variables
    columns = [at for at, is_variable in enumerate(group.is_variable) if is_variable]
    plans: dict[tuple[object, ...], Plan | None] = {}
    for number, row in enumerate(_rows(b, group)):
        plan = None
        if isinstance(template, Intension | Extension):
            key: list[object] = list(row)
            for at in columns:
                key[at] = variables[row[at]].universe
            if len({row[at] for at in columns}) == len(columns):
                kind = tuple(key)
                if kind not in plans:
                    plans[kind] = _plan(b, group, row)
                plan = plans[kind]
        if plan is None:
            post(group.member(number), b)
        else:
            plan[0]([variables[row[at]] for at in plan[1]])


def _rows(b: Builder, group: Group) -> Iterator[Row]:
    if group.arguments.size:
        b.guard(max(-int(np.min(group.arguments)), int(np.max(group.arguments))))
    for start in range(0, len(group.arguments), CHUNK):
        b.network.meter.poll()
        yield from group.arguments[start : start + CHUNK].tolist()


def _plan(b: Builder, group: Group, row: Row) -> Plan | None:
    """What serves every member with this row's constants and universes."""
    template, variables = group.template, b.network.variables
    if isinstance(template, Extension):
        order = [t.column for t in template.terms if isinstance(t, Param)]
        if len(set(order)) < len(template.terms) or not all(group.is_variable[c] for c in order):
            return None
        universes = tuple([variables[row[at]].universe for at in order])
        return table_recipe(b, template.table, universes), order
    assert isinstance(template, Intension)

    def resolve(leaf: Leaf) -> Expr:
        if isinstance(leaf, Var):
            return leaf
        if not group.is_variable[leaf.column]:
            return row[leaf.column]
        universe = variables[row[leaf.column]].universe
        return universe.base if universe.size == 1 else leaf

    seen: dict[Leaf, Param] = {}
    shape = abstract(normal.predicate(template.predicate, resolve), seen)
    order = [leaf.column for leaf in seen if isinstance(leaf, Param)]
    if len(order) < len(seen):
        return None
    recipe = predicate_recipe(b, shape, tuple([variables[row[at]].universe for at in order]))
    return None if recipe is None else (recipe, order)


def _clause(b: Builder, group: Group, template: Expr) -> list[Callable[[Row], Literal]]:
    """If the template is a disjunction of simple tests on separate variables: their literals."""
    shape = normal.predicate(template, lambda leaf: leaf)
    if not isinstance(shape, Call) or shape.op != "or":
        return []
    leaves = [variables_in(part) for part in shape.args]
    free = [[leaf for leaf in found if _is_variable(group, leaf)] for found in leaves]
    if sum(map(len, free)) != len({leaf for found in free for leaf in found}):
        return []
    if any(len(f) > 1 and not difference(p) for f, p in zip(free, shape.args, strict=True)):
        return []
    return [_maker(b, group, part) for part in shape.args]


def _is_variable(group: Group, leaf: Expr) -> bool:
    return group.is_variable[leaf.column] if isinstance(leaf, Param) else isinstance(leaf, Var)


def _maker(b: Builder, group: Group, test: Expr) -> Callable[[Row], Literal]:
    assert isinstance(test, Call)
    variables: list[Variable] = b.network.variables
    op, subject, other = test.op, test.args[0], test.args[-1]
    if op in normal.MIRRORED and isinstance(subject, Param) and _is_variable(group, subject):
        at = subject.column
        if isinstance(other, int):
            ranges, inside = comparing(op, other)
            return lambda row: Literal(variables[row[at]], ranges, inside)
        if isinstance(other, Param) and not _is_variable(group, other):
            column = other.column
            return lambda row: Literal(variables[row[at]], *comparing(op, row[column]))
    columns = [leaf.column for leaf in variables_in(test) if isinstance(leaf, Param)]
    known: dict[tuple[int, ...], Literal] = {}

    def make(row: Row) -> Literal:
        key = tuple([row[at] for at in columns])
        if key not in known:
            cells = zip(row, group.is_variable, strict=True)
            member = fill(test, [Var(cell) if is_variable else cell for cell, is_variable in cells])
            known[key] = predicates.literal(b, normal.predicate(member, b.resolve))
        return known[key]

    return make
