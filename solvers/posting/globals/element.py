"""element, on lists and matrices."""

from collections.abc import Sequence
from functools import cached_property

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.universe import MAX_BITS
from solvers.engine.variable import Variable
from solvers.model.constraint import Condition
from solvers.model.domain import Domain
from solvers.model.expressions import Expr, Var
from solvers.model.globals import Element, ElementMatrix
from solvers.posting.builder import Builder
from solvers.posting.globals.numbering import places, reachable
from solvers.posting.long_lists import is_long
from solvers.posting.registry import post
from solvers.propagators.axes import Axis
from solvers.propagators.constant_element import ConstantElement, ElementBounds
from solvers.propagators.element import VariableElement


class Constants:
    """A list of numbers, in the forms that all constraints on it share."""

    def __init__(self, numbers: list[int]) -> None:
        self.numbers = numbers
        self.values = vec[i64](numbers)
        self.domain = Domain.of(numbers)

    @cached_property
    def order(self) -> vec[i64]:
        return vec[i64](sorted(range(len(self.numbers)), key=self.numbers.__getitem__))


def _constants(terms: Sequence[Expr], b: Builder) -> Constants:
    numbers = [term for term in terms if isinstance(term, int)]
    b.guard(max(map(abs, numbers)))
    return Constants(numbers)


@post.register
def _list(constraint: Element, b: Builder) -> None:
    terms = constraint.terms
    if not terms:
        b.insist(False)
        return
    index = _axis(constraint.index, constraint.start, len(terms), b)
    if set(map(type, terms)) != {int}:
        _cells(terms, _axis(0, 0, 1, b), index, constraint.condition, b)
        return
    constants = b.shared((Constants, terms), lambda: _constants(terms, b))
    result = _result(constraint.condition, constants.domain, b)
    if index.x.huge and len(terms) > MAX_BITS:  # it would shatter into gaps
        ElementBounds(b.network, constants.values, constants.order, index.x, index.offset, result)
    else:
        ConstantElement(b.network, constants.values, index, result)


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
    VariableElement(b.network, cells, row, column, result, is_long(len(cells)))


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
