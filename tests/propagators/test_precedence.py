from solvers.model.globals import Precedence
from tests.propagators.sketches import check


def precedence(sketch):
    rng = sketch.rng
    chain = tuple(rng.sample(range(-1, 3), rng.randint(0, 4)))
    return Precedence(sketch.terms(rng.randint(0, 6), -1, 2), chain, rng.random() < 0.4)


def test_a_whole_chain_of_values_is_domain_consistent():
    check(precedence, rounds=120, consistency="domain")


def test_precedence_takes_constants_repeats_and_expressions():
    check(precedence, messy=True)
