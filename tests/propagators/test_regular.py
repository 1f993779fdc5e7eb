import numpy as np
import pytest

from solvers.model.globals import Automaton, Regular
from tests.propagators.sketches import check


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
