from random import Random

import pytest

from harness.xcsp import read
from solvers.configuration import configure
from solvers.model.constraint import Condition, Group, Intension
from solvers.model.domain import Domain
from solvers.model.expressions import Var
from solvers.model.globals import AllDifferent, BinPacking, Formula, Sum
from solvers.native import solve
from solvers.outcome import Budget, Status
from solvers.posting.reification import base
from tests.engine_tools import assert_sound, network_of, problem_of
from tests.propagators.sketches import check
from tests.random_models import FORMS, random_model


def small_problem(form, rng, path):
    path.write_text(random_model(rng, form, objective=False))
    problem = read(path)
    domains = [Domain.of(rng.sample(list(d), min(d.size, 3))) for d in problem.domains]
    parts = [p for c in problem.constraints for p in (c.members() if isinstance(c, Group) else [c])]
    return domains, Formula("and", tuple(parts))


@pytest.mark.parametrize("form", FORMS)
def test_any_constraint_can_be_reified(form, tmp_path, monkeypatch):
    for seed in range(6):
        monkeypatch.setattr(base, "MAX_TESTS", 0 if seed % 2 else 1000)
        rng = Random(seed)
        domains, constraint = small_problem(form, rng, tmp_path / "model.xml")
        reified = Formula("iff", (Intension(Var(len(domains))), constraint))
        assert_sound(problem_of([*domains, Domain.between(0, 1)], reified), rng)


@pytest.mark.parametrize("count", [0, 1, 2, 3])
@pytest.mark.parametrize("op", ["and", "or", "xor", "iff"])
def test_a_connective_takes_any_number_of_parts(op, count):
    formula = Formula(op, tuple(Intension(Var(i)) for i in range(count)))
    for constraint in (formula, Formula("not", (formula,))):
        assert_sound(problem_of([Domain.between(-1, 1)] * 3, constraint), Random(0))


def test_a_negated_constraint_prunes_before_its_variables_are_fixed():
    at_most_15 = Sum((Var(0), Var(1)), (1, 1), Condition("le", 15))
    network = network_of(problem_of([Domain.between(0, 9)] * 2, Formula("not", (at_most_15,))))
    assert network.start()
    assert network.variables[0].values() == [7, 8, 9]


def test_a_large_packing_into_far_apart_bins_keeps_exactly_its_solutions(monkeypatch):
    def packing(sketch):
        bins = tuple(sketch.variable(sketch.rng.sample([0, 1, 900], 2)) for _ in range(3))
        sizes = tuple(sketch.rng.randint(0, 3) for _ in bins)
        packed = BinPacking(bins, sizes, sketch.condition(4, ["le", "lt", "eq"]))
        return Formula("iff", (Intension(sketch.variable([0, 1])), packed))

    monkeypatch.setattr(base, "MAX_TESTS", 0)
    check(packing, rounds=12)


@pytest.mark.parametrize("values", [199, 200])
def test_a_large_constraint_keeps_its_propagator_under_a_connective(values):
    distinct = AllDifferent(tuple(map(Var, range(200))))
    either = Formula("or", (distinct, Sum((Var(0),), (1,), Condition("lt", 0))))
    problem = problem_of([Domain.between(1, values)] * 200, either)
    assert len(network_of(problem).propagators) < 1000
    outcome = solve(problem, configure(), budget=Budget(nodes=300))
    assert outcome.status == (Status.SAT if values == 200 else Status.UNSAT)
