"""Posts a group's members without making an object for each."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from solvers.engine.variable import Variable
from solvers.model.constraint import Condition, Extension, Group, Intension, fill
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Expr, Param, Var
from solvers.model.globals import Regular, Sum
from solvers.posting.builder import Builder
from solvers.posting.expressions import normal
from solvers.posting.expressions.analysis import Leaf, abstract, difference, variables_in
from solvers.posting.expressions.ranges import comparing
from solvers.posting.registry import post
from solvers.posting.translation.diagrams import diagram_of
from solvers.posting.translation.recipes import predicate_recipe
from solvers.posting.translation.sums import LinearForm
from solvers.posting.translation.tables import Recipe, table_recipe
from solvers.propagators.literal import Literal

CHUNK = 1 << 11  # cells
MAX_TUPLES = 1 << 24  # of all members: each keeps bits for its own, at each level of the search
Row = list[int]
Maker = Callable[[Row], Literal]
# From one row, what posts the members like it, given all their variables. None: one by one.
Planner = Callable[[Builder, Group, Row], Recipe | None]


@post.register
def _(group: Group, b: Builder) -> None:
    group = _folded(b, group)
    template = group.template
    if isinstance(template, Intension) and (clauses := _clauses(b, group, template.predicate)):
        for row in _rows(b, group):
            for makers in clauses:
                b.clause([make(row) for make in makers])
        return
    if isinstance(template, Sum) and _is_one_range(template.condition):
        _post_by_plans(b, group, _sum_plan, attrgetter("lo", "hi"))
    elif isinstance(template, Intension | Extension):
        _post_by_plans(b, group, _plan, attrgetter("universe"))
    else:
        for row in _rows(b, group):
            post(fill(template, _arguments(group, row)), b)


def _folded(b: Builder, group: Group) -> Group:
    """With a decision diagram in place of a large table, if that is far smaller."""
    template = group.template
    if not isinstance(template, Extension) or not template.table.supports:
        return group
    order = _variable_columns(group, template.terms)
    if len(order) < 3 or len(template.table.cells) * len(group.arguments) <= MAX_TUPLES:
        return group
    domains = []
    for at in order:
        universes = {b.network.variables[x].universe for x in group.arguments[:, at].tolist()}
        domains.append(Domain.union(span for one in universes for span in one.ranges))
    diagram = diagram_of(template.table, domains, b.network.meter)
    return group if diagram is None else replace(group, template=Regular(template.terms, diagram))


def _post_by_plans(
    b: Builder, group: Group, planner: Planner, traits: Callable[[Variable], object]
) -> None:
    """Members share a plan if they have the same constants and their variables the same traits."""
    is_variable = np.array(group.is_variable, np.bool_)
    variables = b.shared("declared", lambda: np.fromiter(b.network.variables, object))
    plans: dict[tuple[object, ...], Recipe | None] = {}
    for block in _blocks(b, group):
        cells = block[:, is_variable]
        scopes = variables[cells.T].tolist()
        repeats = (np.diff(np.sort(cells)) == 0).any(axis=1).tolist()
        lazily = [map(traits, column) for column in scopes]  # a member may narrow the next one's
        keys = zip(repeats, *lazily, *block[:, ~is_variable].T.tolist(), strict=True)
        for at, (key, *scope) in enumerate(zip(keys, *scopes, strict=True)):
            try:
                plan = plans[key]
            except KeyError:
                plan = plans[key] = None if repeats[at] else planner(b, group, block[at].tolist())
            if plan is None:
                post(fill(group.template, _arguments(group, block[at].tolist())), b)
            else:
                plan(scope)


def _blocks(b: Builder, group: Group) -> Iterator[NDArray[np.int64]]:
    if group.arguments.size:
        b.guard(max(-int(np.min(group.arguments)), int(np.max(group.arguments))))
    rows = max(1, CHUNK // max(1, len(group.is_variable)))
    for start in range(0, len(group.arguments), rows):
        b.network.meter.poll()
        yield group.arguments[start : start + rows]


def _rows(b: Builder, group: Group) -> Iterator[Row]:
    for block in _blocks(b, group):
        yield from block.tolist()


def _variable_columns(group: Group, terms: tuple[Expr, ...]) -> list[int]:
    """The columns of these terms, if all are variables that a row supplies."""
    order = [t.column for t in terms if isinstance(t, Param) and group.is_variable[t.column]]
    return order if len(order) == len(terms) else []


def _arguments(group: Group, row: Row) -> list[Expr]:
    return [Var(c) if is_var else c for c, is_var in zip(row, group.is_variable, strict=True)]


def _plan(b: Builder, group: Group, row: Row) -> Recipe | None:
    template, variables = group.template, b.network.variables
    if isinstance(template, Extension):
        order = _variable_columns(group, template.terms)
        if not order or len(set(order)) < len(order):
            return None
        universes = tuple([variables[row[at]].universe for at in order])
        return _on_columns(group, order, table_recipe(b, template.table, universes))
    assert isinstance(template, Intension)

    def resolve(leaf: Leaf) -> Expr:
        if isinstance(leaf, Var):
            return leaf
        if not group.is_variable[leaf.column]:
            return row[leaf.column]
        universe = variables[row[leaf.column]].universe
        return universe.base if universe.size == 1 else leaf

    seen: dict[Leaf, Param] = {}
    try:
        shape = abstract(normal.predicate(template.predicate, resolve), seen)
    except normal.NamelessError:
        return None
    order = [leaf.column for leaf in seen if isinstance(leaf, Param)]
    if len(order) < len(seen):
        return None
    recipe = predicate_recipe(b, shape, tuple([variables[row[at]].universe for at in order]))
    return None if recipe is None else _on_columns(group, order, recipe)


def _is_one_range(condition: Condition) -> bool:
    """Whether a sum meets it with no auxiliary variable, and none but a row's own."""
    if isinstance(condition.operand, Domain):
        return condition.op == "in" and len(condition.operand.ranges) == 1
    return condition.op != "ne" and isinstance(condition.operand, int | Param)


class _Rehearsal(LinearForm):
    """Keeps what it would post, for any variables with the same bounds."""

    planned: tuple[list[Variable], Recipe] | None = None

    def _post(self, scope: list[Variable], weights: list[int], low: int, high: int) -> None:
        really = super()._post
        self.planned = scope, lambda others: really(others, weights, low, high)


def _sum_plan(b: Builder, group: Group, row: Row) -> Recipe | None:
    template, form = group.template, _Rehearsal(b)
    assert isinstance(template, Sum)
    if not (order := _variable_columns(group, template.terms)):
        return None
    for at, coefficient in zip(order, template.coefficients, strict=True):
        form.add(b.network.variables[row[at]], coefficient)
    condition = template.condition
    varies = isinstance(condition.operand, Param)
    form.meet(fill(condition, _arguments(group, row)) if varies else condition)
    if form.planned is None:  # it always holds, or it narrows one variable
        return None
    scope, recipe = form.planned
    columns = {cell: at for at, cell in enumerate(row) if group.is_variable[at]}
    return _on_columns(group, [columns[x.id] for x in scope], recipe)


def _on_columns(group: Group, order: list[int], recipe: Recipe) -> Recipe:
    columns = [at for at, is_variable in enumerate(group.is_variable) if is_variable]
    if order == columns:
        return recipe
    positions = list(map({column: at for at, column in enumerate(columns)}.__getitem__, order))
    return lambda scope: recipe([scope[at] for at in positions])


def _clauses(b: Builder, group: Group, template: Expr) -> list[list[Maker]]:
    """If the template is clauses of simple tests on separate variables: their literals."""
    try:
        shape = normal.predicate(template, lambda leaf: leaf)
    except normal.NamelessError:
        return []
    if not isinstance(shape, Call) or shape.op != "or":
        return []
    clauses = [part.args for part in normal.conjuncts(shape) if isinstance(part, Call)]
    tests = list(dict.fromkeys(test for clause in clauses for test in clause))
    free = [[leaf for leaf in variables_in(test) if _is_variable(group, leaf)] for test in tests]
    if sum(map(len, free)) != len({leaf for found in free for leaf in found}):
        return []
    if any(len(found) > 1 and not difference(t) for found, t in zip(free, tests, strict=True)):
        return []
    makers = {test: _maker(b, group, test) for test in tests}
    return [[makers[test] for test in clause] for clause in clauses]


def _is_variable(group: Group, leaf: Expr) -> bool:
    return group.is_variable[leaf.column] if isinstance(leaf, Param) else isinstance(leaf, Var)


def _maker(b: Builder, group: Group, test: Expr) -> Maker:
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
            member = fill(test, _arguments(group, row))
            known[key] = b.literal(normal.predicate(member, b.resolve))
        return known[key]

    return make
