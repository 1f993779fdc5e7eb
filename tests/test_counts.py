"""From the file to the count of solutions, against brute force."""

import csv
import random

import pytest

from harness.xcsp import read
from solvers.configuration import configure
from solvers.model.constraint import Condition
from solvers.model.domain import Domain
from solvers.model.expressions import Var
from solvers.model.globals import ExtremumArg
from solvers.native import solve
from solvers.outcome import Status
from tests.engine_tools import assert_sound, problem_of
from tests.fuzzing import fuzz
from tests.random_models import FORMS, brute_force, random_model
from tests.random_options import HEURISTICS, PROFILES, any_configuration


@pytest.mark.parametrize("profile", PROFILES)
def test_the_conformance_cases_have_their_counts_under_every_heuristic(shared, profile):
    folder = shared / "conformance"
    with (folder / "expected.csv").open() as rows:
        for row in csv.DictReader(rows):
            problem = read(folder / row["file"])
            for name in ["default", *HEURISTICS]:
                outcome = solve(problem, configure(name, profile), all_solutions=True)
                assert outcome.solutions == int(row["solutions"]), (row["file"], name)
                assert outcome.status == (Status.SAT if outcome.solutions else Status.UNSAT)


def check_random_model(seed, path, form=None):
    rng = random.Random(seed)
    path.write_text(random_model(rng, form))
    problem = read(path)
    expected = brute_force(problem)
    if problem.objective is not None:
        expected = {s: cost for s in expected if (cost := cost_of(problem, s)) is not None}
    configuration = any_configuration(rng)
    found = []
    solve(problem, configuration, all_solutions=True, on_solution=lambda s, _: found.append(s))
    assert sorted(map(tuple, found)) == sorted(expected)
    outcome = solve(problem, configuration, seed=rng.randrange(1000))
    if not expected:
        assert outcome.status == Status.UNSAT
    elif problem.objective is None:
        assert outcome.status == Status.SAT
        assert tuple(outcome.solution) in expected
    else:
        best = (min if problem.objective.minimize else max)(expected.values())
        assert (outcome.status, outcome.objective) == (Status.OPTIMUM, best)
        assert expected[tuple(outcome.solution)] == best
    if problem.objective is None and len(expected) < 200:
        assert_sound(problem, rng)


def cost_of(problem, solution):
    try:
        return problem.objective.value(solution)
    except ZeroDivisionError:
        return None


@pytest.mark.parametrize("form", FORMS)
def test_each_form_has_the_solutions_that_brute_force_finds(form, tmp_path):
    for number in range(15):
        check_random_model(f"{form} {number}", tmp_path / "model.xml", form)


@pytest.mark.parametrize("maximum", [False, True])
@pytest.mark.parametrize("rank", ["first", "last", "any"])
def test_the_position_of_an_extreme_may_be_one_of_its_terms(maximum, rank):
    for seed in range(150):
        rng = random.Random(seed)
        domains = [Domain.of(rng.sample(range(5), rng.randint(1, 4))) for _ in range(4)]
        terms = tuple(rng.sample([Var(i) for i in range(4)], 4))
        constraint = ExtremumArg(terms, maximum, Condition("eq", Var(0)), rank=rank)
        assert_sound(problem_of(domains, constraint), rng)


def test_mixed_models_have_the_solutions_that_brute_force_finds(tmp_path):
    for seed in range(300):
        check_random_model(seed, tmp_path / "model.xml")
    fuzz(check_random_model, tmp_path / "model.xml")
