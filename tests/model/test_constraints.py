from itertools import product

import numpy as np
import pytest

from solvers.model.constraint import Condition, Group, Intension, fill, mentioned, satisfied
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Param, Var, is_true
from solvers.model.globals import Automaton, Circuit, Element, Formula, Regular

X = tuple(map(Var, range(5)))


def test_five_nodes_have_the_known_number_of_circuits():
    """Σ C(5,k) (k-1)! over cycles of k = 2..5 nodes."""
    assert sum(map(Circuit(X).holds, product(range(-1, 5), repeat=5))) == 10 + 20 + 30 + 24


def test_an_undefined_term_fails_its_constraint_but_not_the_formula_around_it():
    element = Element((1, Call("div", (1, X[0]))), 0, Condition("eq", 1))
    assert [satisfied(element, [value]) for value in (0, 1)] == [False, True]
    assert [Formula("not", (element,)).holds([value]) for value in (0, 1)] == [True, False]


@pytest.mark.parametrize("op", ["in", "notin"])
@pytest.mark.parametrize("ranges", [[], [(1, 2)], [(0, 9)], [(-9, 0), (4, 4), (6, 30)]])
def test_a_condition_as_an_expression_accepts_the_same_values(op, ranges):
    condition = Condition(op, Domain.union(ranges))
    for value in range(-12, 33):
        assert is_true(condition.on(X[0]), [value]) == condition.accepts(value, [value])


def test_filling_a_template_keeps_what_is_shared():
    automaton = Automaton(1, np.array([[0, 1, 0]]), 0, (0,))
    member = fill(Regular((Param(1), X[4], Param(0)), automaton), X)
    assert member.automaton is automaton
    assert list(mentioned(member)) == [X[1], X[4], X[0]]


def test_two_groups_are_not_equal():
    a, b = (Group(Intension(Param(0)), np.array([[n]]), (True,)) for n in (0, 1))
    assert a != b
