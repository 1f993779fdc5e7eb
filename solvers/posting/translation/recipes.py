"""Predicates that become one propagator: a primitive, or a table shared by all of one shape."""

from math import prod

import numpy as np

from solvers.engine.variable import Variable
from solvers.model.constraint import Table
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Expr, Param
from solvers.posting.builder import Builder
from solvers.posting.expressions.analysis import Leaf, abstract, difference, gather, variables_in
from solvers.posting.expressions.normal import CONNECTIVES, MIRRORED, apply, is_predicate
from solvers.posting.expressions.ranges import domain_of, indexed_values, restrict, values_of
from solvers.posting.expressions.tabulate import tabulate, truth_set
from solvers.posting.translation.tables import Recipe, Universes, grid_recipe, table_recipe
from solvers.propagators.arithmetic import Addition
from solvers.propagators.comparison import Equal, LessEqual
from solvers.propagators.literal import Literal

MAX_PAIRS = 1 << 21
MAX_COMBINATIONS = 1 << 14
MAX_FUNCTION = 1 << 12  # combinations of a function's arguments
BUDGET = 1 << 28  # cells; after that many, only small expressions are still tabulated


def predicate_recipe(b: Builder, shape: Expr, universes: Universes) -> Recipe | None:
    """None if the predicate is better decomposed."""
    return b.shared(("predicate", shape, universes), lambda: _choose(b, shape, universes))


def function_table(b: Builder, shape: Expr, universes: Universes) -> tuple[Table, Domain] | None:
    """Rows of arguments and result, and the results; None if there are too many."""

    def make() -> tuple[Table, Domain]:
        axes = [values_of(universe.ranges) for universe in universes]
        results = tabulate(shape, axes).astype(np.int64)
        columns = np.broadcast_arrays(*np.ix_(*axes), results)
        rows = np.stack(columns, axis=-1).reshape(-1, len(columns))
        return Table(rows, True), domain_of(results)

    if len(universes) > 8 or prod([universe.size for universe in universes]) > MAX_FUNCTION:
        return None
    return b.shared(("function", shape, universes), make)


def equation_recipe(b: Builder, shape: Call, universes: Universes) -> Recipe | None:
    """Tabulates an equation that gives one of its variables as a function of the others."""

    def make() -> Recipe | None:
        weights: dict[Expr, int] = {}
        constant = gather(Call("sub", shape.args), 1, weights)
        inner = {leaf for part in weights if isinstance(part, Call) for leaf in variables_in(part)}
        alone = [p for p in weights if isinstance(p, Param) and p not in inner]
        alone = [param for param in alone if abs(weights[param]) == 1]
        if not alone:
            return _by_grid(b, shape, universes)
        result = max(alone, key=lambda param: universes[param.column].size)
        sign = -weights.pop(result)
        parts = [Call("mul", (sign * weight, part)) for part, weight in weights.items()]
        seen: dict[Leaf, Param] = {}
        function = abstract(apply("add", sign * constant, *parts), seen)
        order = [_column(leaf) for leaf in (*seen, result)]
        arguments = tuple([universes[at] for at in order[:-1]])
        if not seen or universes[result.column].huge:
            return None
        found = function_table(b, function, arguments)
        if found is None:
            return _by_grid(b, shape, universes)
        recipe = table_recipe(b, found[0], (*arguments, universes[result.column]))
        return lambda scope: recipe([scope[at] for at in order])

    key = ("equation", shape, universes)
    return b.shared(key, lambda: addition_recipe(b, shape, universes) or make())


def post_comparison(
    b: Builder, control: Literal, x: Variable, offset: int, op: str, y: Variable
) -> None:
    if x.huge:
        b.switch(control.x, (x, y))
    if op == "le":
        LessEqual(b.network, control, x, offset, y)
    else:
        Equal(b.network, control if op == "eq" else control.negated(), x, offset, y)


def _choose(b: Builder, shape: Expr, universes: Universes) -> Recipe | None:
    if not isinstance(shape, Call):
        return lambda scope: b.insist(bool(shape))
    if len(universes) == 1:
        allowed = truth_set(shape, Domain(universes[0].ranges))
        return None if allowed is None else lambda scope: b.insist(restrict(scope[0], allowed))
    if (found := difference(shape)) is not None:
        x, offset, op, y = _column(found[0]), found[1], found[2], _column(found[3])
        kind = LessEqual if op == "le" else Equal
        control = b.true.negated() if op == "ne" else b.true
        return lambda scope: kind(b.network, control, scope[x], offset, scope[y])
    if _decomposes_well(shape, universes):
        return None
    return (
        equation_recipe(b, shape, universes) if shape.op == "eq" else _by_grid(b, shape, universes)
    )


def addition_recipe(b: Builder, equation: Call, universes: Universes) -> Recipe | None:
    """If the equation says x + y + offset = z, over single words."""
    if len(universes) != 3 or not all(u.dense and u.count <= 64 for u in universes):
        return None
    weights: dict[Expr, int] = {}
    constant = gather(Call("sub", equation.args), 1, weights)
    signs = {part.column: sign for part, sign in weights.items() if isinstance(part, Param)}
    if len(weights) != 3 or sorted(signs.values()) not in ([-1, 1, 1], [-1, -1, 1]):
        return None
    majority = sum(signs.values())
    x, y, z = sorted(signs, key=lambda column: signs[column] != majority)
    b.guard(abs(constant) + sum(abs(universe.base) for universe in universes))
    return lambda scope: Addition(b.network, scope[x], scope[y], majority * constant, scope[z])


def _by_grid(b: Builder, shape: Expr, universes: Universes) -> Recipe | None:
    cells = prod([universe.count for universe in universes])
    limit = MAX_PAIRS if len(universes) == 2 and b.tabulated < BUDGET else MAX_COMBINATIONS
    if cells > limit or any(universe.huge for universe in universes):
        return None
    b.tabulated += cells
    return grid_recipe(b, tabulate(shape, [indexed_values(u) for u in universes]), universes)


def _decomposes_well(shape: Call, universes: Universes) -> bool:
    """Whether clauses, comparisons and sums prune as much as a table, or help the search more."""
    if shape.op not in CONNECTIVES:
        if shape.op not in MIRRORED:
            return False
        weights: dict[Expr, int] = {}
        gather(Call("sub", shape.args), 1, weights)
        simple = [variables_in(p) for p in weights if isinstance(p, Param) or is_predicate(p)]
        separate = len(simple) == len(weights) == sum(map(len, simple)) == len(universes)
        unit = all(abs(weight) == 1 for weight in weights.values())
        counting = unit and all(is_predicate(p) or _is_bit(p, universes) for p in weights)
        return separate and (counting or shape.op not in ("eq", "ne"))
    atoms = _atoms(shape)
    compared = [difference(atom) for atom in atoms if len(variables_in(atom)) > 1]
    if not all(compared):
        return False
    if sum(len(variables_in(atom)) for atom in atoms) == len(universes):
        return True
    # A choice between two orders of tasks is something to branch on.
    orders = [found for found in compared if found and found[2] == "le"]
    return shape.op == "or" and len(orders) > 1 and max(u.size for u in universes) > 64


def _is_bit(part: Expr, universes: Universes) -> bool:
    return isinstance(part, Param) and universes[part.column].count == 2


def _atoms(expr: Expr) -> list[Expr]:
    """The comparisons, and the largest parts that mention one variable."""
    if not isinstance(expr, Call) or expr.op not in CONNECTIVES or len(variables_in(expr)) == 1:
        return [expr]
    return [atom for part in by_variable(expr) for atom in _atoms(part)]


def by_variable(expr: Call) -> list[Expr]:
    """The operands of a connective, with those on one and the same variable joined."""
    if expr.op == "iff":
        return list(expr.args)
    parts: dict[Expr, list[Expr]] = {}
    for arg in expr.args:
        mentioned = variables_in(arg)
        parts.setdefault(mentioned[0] if len(mentioned) == 1 else arg, []).append(arg)
    if len(parts) == 1:
        return list(dict.fromkeys(expr.args))
    return [
        args[0] if len(args) == 1 or isinstance(key, Call) else Call(expr.op, tuple(args))
        for key, args in parts.items()
    ]


def _column(leaf: Leaf) -> int:
    assert isinstance(leaf, Param)
    return leaf.column
