from solvers.model.globals import Lex
from tests.propagators.sketches import check


def lex(sketch):
    count = sketch.rng.randint(0, 4)
    left, right = sketch.terms(count, -1, 2, 2), sketch.terms(count, -1, 2, 2)
    return Lex(left, right, sketch.rng.random() < 0.5)


def test_lex_is_domain_consistent():
    check(lex, consistency="domain")


def test_lex_takes_constants_repeats_and_expressions():
    check(lex, messy=True)
