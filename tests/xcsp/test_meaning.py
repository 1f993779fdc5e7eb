import csv
import random
from itertools import product

import pytest

from harness.verify import verify
from harness.xcsp import read, write
from tests.random_models import FORMS, OBJECTIVES, brute_force, random_case, random_model


@pytest.mark.parametrize("form", FORMS)
def test_each_form_means_what_its_definition_says(form, read_text):
    rng, seen = random.Random(form), set()
    for _ in range(25):
        case = random_case(rng, form, objective=False)
        problem = read_text(case.text)
        assert [list(domain) for domain in problem.domains] == case.domains
        everything = list(product(*case.domains))
        for values in rng.sample(everything, min(len(everything), 80)):
            seen.add(case.holds(values))
            assert (verify(problem, values) is None) == case.holds(values), (case.text, values)
    assert seen == {True, False}


@pytest.mark.parametrize("kind", OBJECTIVES)
def test_each_objective_has_the_value_of_its_definition_also_once_written(
    kind, read_text, tmp_path
):
    rng = random.Random(kind)
    for _ in range(10):
        case = random_case(rng, "unary_extension", objective=kind)
        problem = read_text(case.text)
        write(problem, tmp_path / "copy.xml")
        copy = read(tmp_path / "copy.xml")
        values = [rng.choice(domain) for domain in case.domains]
        fixed = [domain.low for domain in copy.domains[len(values) :]]
        assert problem.objective.value(values) == case.cost(values)
        assert copy.objective.value(values + fixed) == case.cost(values)
        assert problem.objective.minimize == copy.objective.minimize == ("<minimize" in case.text)


@pytest.mark.parametrize("form", FORMS)
def test_a_written_problem_has_the_same_solutions(form, read_text, tmp_path):
    rng = random.Random(form)
    for _ in range(4):
        text = random_model(rng, form)
        problem = read_text(text)
        write(problem, tmp_path / "copy.xml")
        copied = [
            values[: len(problem.names)] for values in brute_force(read(tmp_path / "copy.xml"))
        ]
        assert copied == brute_force(problem), text


def test_the_conformance_cases_have_their_counts_also_once_written(shared, tmp_path):
    folder = shared / "conformance"
    with (folder / "expected.csv").open() as file:
        cases = [row for row in csv.DictReader(file) if row["file"] != "wide-domain.xml"]
    for row in cases:
        problem = read(folder / row["file"])
        write(problem, tmp_path / "copy.xml")
        counts = [len(brute_force(p)) for p in (problem, read(tmp_path / "copy.xml"))]
        assert counts == [int(row["solutions"])] * 2, row["file"]
