import numpy as np
import pytest

from solvers.model.domain import Domain
from solvers.model.globals import Automaton, Regular
from tests.engine_tools import network_of, problem_of
from tests.propagators.sketches import check, filtered, variables


def regular(sketch, states=4, arcs=14, length=(0, 5)):
    rng = sketch.rng
    rows = [(rng.randrange(states), rng.randint(-1, 2), rng.randrange(states)) for _ in range(arcs)]
    finals = tuple(rng.sample(range(states), rng.randint(1, max(2, states // 50))))
    automaton = Automaton(states, np.array(rows, np.int64), 0, finals)
    return Regular(sketch.terms(rng.randint(*length), -1, 2), automaton)


def test_a_nondeterministic_automaton_is_domain_consistent():
    check(regular, consistency="domain")


@pytest.mark.parametrize(("states", "arcs"), [(30, 200), (150, 1000)])
def test_layers_of_several_words_are_domain_consistent(states, arcs):
    check(lambda s: regular(s, states, arcs, (4, 5)), rounds=6, consistency="domain")


def test_regular_takes_constants_repeats_and_expressions():
    check(regular, messy=True)


EVEN_ONES = Automaton(2, np.array([(0, 0, 0), (0, 1, 1), (1, 0, 1), (1, 1, 0)]), 0, (0,))


def test_a_huge_variable_keeps_only_what_the_automaton_reads():
    assert filtered([(1, 1), (-(10**9), 10**9)], Regular(variables(2), EVEN_ONES))[1].values() == [
        1
    ]


def test_constraints_and_positions_share_equal_layers():
    rows = [Regular(variables(start + 50, start), EVEN_ONES) for start in (0, 50)]
    network = network_of(problem_of([Domain.between(0, 1)] * 100, *rows))
    assert len({id(layer) for graph in network.propagators for layer in graph.layers}) == 3
