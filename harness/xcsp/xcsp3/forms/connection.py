"""Constraints that connect values and positions."""

from typing import cast

from harness.xcsp.limits import MalformedError
from harness.xcsp.xcsp3.form import Form
from solvers.model.constraint import Condition, Constraint, Intension, Membership
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Expr, join
from solvers.model.globals import (
    Channel,
    Circuit,
    Count,
    Element,
    ElementMatrix,
    Extremum,
    ExtremumArg,
)
from solvers.model.globals.connection import Rank

MAX_LINKS = 1000  # of a list with a value, each of which wakes at every change to that value


def extremum(form: Form) -> list[Constraint]:
    terms, maximum = _some_terms(form), form.element.tag == "maximum"
    parts: list[Constraint] = []
    if form.has("index"):
        at, start = Condition("eq", form.term("index")), form.number("startIndex", "list")
        parts.append(ExtremumArg(terms, maximum, at, _rank(form, "index"), start))
    if form.has("condition") or not parts:
        parts.append(Extremum(terms, maximum, form.condition()))
    return parts


def extremum_arg(form: Form) -> list[Constraint]:
    terms, maximum = _some_terms(form), form.element.tag == "maximumArg"
    start = form.number("startIndex", "list")
    return [ExtremumArg(terms, maximum, form.condition(), _rank(form, None), start)]


def element(form: Form) -> list[Constraint]:
    goal = Condition("eq", form.term("value")) if form.has("value") else form.condition()
    if form.has("matrix"):
        row, column = form.terms("index", 2)
        starts = form.number("startRowIndex", "matrix"), form.number("startColIndex", "matrix")
        return [ElementMatrix(form.matrix(), row, column, goal, *starts)]
    terms, start = _some_terms(form), form.number("startIndex", "list")
    if not form.has("index"):
        if goal.op == "eq" and not isinstance(goal.operand, Domain):
            return [Count(terms, (goal.operand,), Condition("ge", 1))]
        return [Intension(join("or", [goal.on(term) for term in form.each(terms)]))]
    index, rank = form.term("index"), _rank(form, "index")
    parts: list[Constraint] = [Element(terms, index, goal, start)]
    if rank != "any":
        for position, term in enumerate(form.each(terms), start):
            bound = Call("le" if rank == "first" else "ge", (index, position))
            parts.append(Intension(Call("imp", (goal.on(term), bound))))
    return parts


def channel(form: Form) -> list[Constraint]:
    lists = form.children("list")[:2]
    left, left_start = form.terms(lists[0]), form.number("startIndex", lists[0])
    if len(lists) == 2:
        right, right_start = form.terms(lists[1]), form.number("startIndex", lists[1])
        if len(left) > len(right):
            raise MalformedError("the first list of <channel> is longer than the second")
        return [Channel(left, right, left_start, right_start)]
    if not form.has("value"):
        return [Channel(left, left, left_start, left_start)]
    value = form.term("value")
    if len(left) > MAX_LINKS:
        one = Condition("eq", 1)
        return [Element(left, value, one, left_start), Count(left, (1,), one)]
    links = [
        Intension(Call("iff", (Call("eq", (term, 1)), Call("eq", (value, position)))))
        for position, term in enumerate(form.each(left), left_start)
    ]
    return [Membership(value, Domain.between(left_start, left_start + len(left) - 1), True), *links]


def circuit(form: Form) -> list[Constraint]:
    start = form.number("startIndex", "list", default=form.number("startIndex"))
    return [Circuit(_some_terms(form), form.term("size") if form.has("size") else None, start)]


def _rank(form: Form, part: str | None) -> Rank:
    return cast(Rank, form.choice("rank", ["any", "first", "last"], part))


def _some_terms(form: Form) -> tuple[Expr, ...]:
    terms = form.terms()
    if not terms:
        raise MalformedError("the list is empty")
    return terms
