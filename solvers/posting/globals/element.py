"""element, on lists and matrices."""

from collections.abc import Sequence

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.variable import Variable
from solvers.model.constraint import Condition
from solvers.model.domain import Domain
from solvers.model.expressions import Expr, Var
from solvers.model.globals import Element, ElementMatrix
from solvers.posting.builder import Builder
from solvers.posting.globals.numbering import places, reachable
from solvers.posting.registry import post
from solvers.propagators.element import Axis, ConstantElement, VariableElement


@post.register
def _list(constraint: Element, b: Builder) -> None:
    terms = constraint.terms
    if not terms:
        b.insist(False)
        return
    index = _axis(constraint.index, constraint.start, len(terms), b)
    constants = [term for term in terms if isinstance(term, int)]
    if len(constants) == len(terms):
        b.guard(max(map(abs, constants)))
        result = _result(constraint.condition, Domain.of(constants), b)
        ConstantElement(b.network, vec[i64](constants), index, result)
    else:
        _cells(terms, _axis(0, 0, 1, b), index, constraint.condition, b)


@post.register
def _matrix(constraint: ElementMatrix, b: Builder) -> None:
    matrix = constraint.matrix
    row = _axis(constraint.row, constraint.row_start, len(matrix), b)
    column = _axis(constraint.column, constraint.column_start, len(matrix[0]), b)
    _cells([term for terms in matrix for term in terms], row, column, constraint.condition, b)


def _cells(
    terms: Sequence[Expr], row: Axis, column: Axis, condition: Condition, b: Builder
) -> None:
    cells = b.variables(terms)
    result = _result(condition, reachable([(x, 0) for x in cells]), b)
    VariableElement(b.network, cells, row, column, result)


def _axis(index: Expr, start: int, count: int, b: Builder) -> Axis:
    x, offset = b.affine(index)
    offset -= start
    b.guard(abs(offset) + count)
    b.insist(x.set_min(-offset) and x.set_max(count - 1 - offset))
    return Axis(x, offset, places(0, count, x))


def _result(condition: Condition, values: Domain, b: Builder) -> Variable:
    if condition.op == "eq" and not isinstance(condition.operand, Domain):
        return b.variable(condition.operand)
    result = b.fresh(values)
    b.require(condition.on(Var(result.id)))
    return result
