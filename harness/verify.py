"""Checks a solution by the constraints' plain meaning, with no part in any solver."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harness.xcsp.answers import Answer, AnswerError, assignment, parse_output, value_text
from harness.xcsp.spelling import spell
from solvers.model.constraint import Constraint, Group, Intension, fill, mentioned, satisfied
from solvers.model.expressions import Var
from solvers.model.problem import Problem
from solvers.outcome import Status

_SHOWN_VALUES = 40
_SHOWN_CHARACTERS = 200
_ROWS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Violation:
    """What is wrong, the line that says so if there is one, and the variables' values."""

    fault: str
    line: int | None = None
    values: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        shown = [f"{name} = {value}" for name, value in self.values[:_SHOWN_VALUES]]
        if len(self.values) > _SHOWN_VALUES:
            shown.append(f"and {len(self.values) - _SHOWN_VALUES} more")
        place = "" if self.line is None else f"line {self.line}: "
        return f"{place}{self.fault}{': ' if shown else ''}{', '.join(shown)}"


@dataclass(frozen=True)
class Verdict:
    """`values` and `cost` are there whenever the solution itself holds, whatever was claimed."""

    fault: str | None
    values: list[int] | None = None
    cost: int | None = None

    @property
    def valid(self) -> bool:
        return self.fault is None

    def __str__(self) -> str:
        if self.fault is not None:
            return f"invalid: {self.fault}"
        return "valid" if self.cost is None else f"valid, cost {self.cost}"


def check(problem: Problem, output: str) -> Verdict:
    """All of `arena check`: the last solution in a solver's output, and the cost that it claims."""
    return check_answer(problem, parse_output(output))


def check_answer(problem: Problem, answer: Answer) -> Verdict:
    try:
        values = assignment(problem, answer)
    except AnswerError as error:
        return Verdict(str(error))
    if violation := verify(problem, values):
        return Verdict(str(violation))
    cost = problem.objective.value(values) if problem.objective else None
    if answer.status is Status.UNSAT:
        return Verdict("the answer says UNSATISFIABLE, yet its solution holds", values, cost)
    claims = [] if answer.cost is None else [answer.cost]
    # A solver that was stopped may have announced a bound whose solution it never printed.
    if answer.bounds and (answer.status is Status.OPTIMUM or cost not in answer.bounds):
        claims.append(answer.bounds[-1])
    for claim in claims:
        if cost is not None and claim != cost:
            return Verdict(f"the answer claims the cost {claim}, but it is {cost}", values, cost)
    return Verdict(None, values, cost)


def verify(problem: Problem, values: Sequence[int]) -> Violation | None:
    """The first thing that keeps these values from being a solution."""
    if violation := _outside_domains(problem, values):
        return violation
    for position, row in _violated(problem, values):
        constraint = problem.constraints[position]
        member = constraint.member(row) if isinstance(constraint, Group) else constraint
        return _violation(problem, position, row, member, values)
    try:
        if problem.objective:
            problem.objective.value(values)
    except ZeroDivisionError:
        shown = _shown(problem, problem.objective, values)
        return Violation("the objective divides by zero", None, shown)
    return None


def verify_violated(problem: Problem, values: Sequence[int], claimed: int) -> Violation | None:
    """Checks the claim that these values violate exactly this many constraints."""
    if violation := _outside_domains(problem, values):
        return violation
    count = count_violated(problem, values)
    fault = f"claimed {claimed} violated constraints, but its assignment violates {count}"
    return None if count == claimed else Violation(fault)


def count_violated(problem: Problem, values: Sequence[int]) -> int:
    return sum(1 for _ in _violated(problem, values))


def _outside_domains(problem: Problem, values: Sequence[int]) -> Violation | None:
    if len(values) != len(problem.domains):
        return Violation(f"{len(values)} values for {len(problem.domains)} variables")
    for index, (value, domain) in enumerate(zip(values, problem.domains, strict=True)):
        if value not in domain:
            return Violation(
                "a value is outside its domain", None, _shown(problem, Var(index), values)
            )
    return None


def _violated(problem: Problem, values: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The position of each violated constraint, and its row if it is in a group."""
    array, extended = np.array(values, np.int64), list(values)
    for position, constraint in enumerate(problem.constraints):
        if isinstance(constraint, Group):
            yield from ((position, row) for row in _violated_rows(constraint, array, extended))
        elif not satisfied(constraint, values):
            yield position, 0


def _violated_rows(group: Group, values: NDArray[np.int64], extended: list[int]) -> Iterator[int]:
    """Tests the template once for each distinct row of values, which it finds after the others."""
    count, width = len(values), len(group.is_variable)
    template = fill(group.template, [Var(count + column) for column in range(width)])
    for first in range(0, len(group.arguments), _ROWS_AT_ONCE):
        block = group.arguments[first : first + _ROWS_AT_ONCE]
        columns = zip(block.T, group.is_variable, strict=True)
        cells = [(values[column] if is_var else column).tolist() for column, is_var in columns]
        rows = list(zip(*cells, strict=True)) or [()] * len(block)
        broken = set()
        for row in dict.fromkeys(rows):
            extended[count:] = row
            if not satisfied(template, extended):
                broken.add(row)
        if broken:
            yield from (at for at, row in enumerate(rows, first) if row in broken)


def _violation(
    problem: Problem, position: int, row: int, constraint: Constraint, values: Sequence[int]
) -> Violation:
    name, line = type(constraint).__name__, None
    if problem.origins:
        origin = problem.origins[position]
        name, line = origin.name, int(origin.lines[row])
    if isinstance(constraint, Intension):
        text = spell(constraint.predicate, problem.names)
        name += f" {text}" if len(text) <= _SHOWN_CHARACTERS else ""
    return Violation(f"{name} is violated", line, _shown(problem, constraint, values))


def _shown(problem: Problem, part: object, values: Sequence[int]) -> tuple[tuple[str, str], ...]:
    indices = dict.fromkeys(item.index for item in mentioned(part) if isinstance(item, Var))
    return tuple((problem.names[i], value_text(problem, i, values[i])) for i in indices)
