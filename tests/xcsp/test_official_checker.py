import random
import re
import subprocess
from itertools import product
from pathlib import Path

from harness.verify import check
from harness.xcsp import read
from harness.xcsp.answers import format_instantiation
from tests.random_models import FORMS, OBJECTIVES, random_case

# It passes over reification, and has no code for the others or for what they may contain.
BEYOND_THE_CHECKER = {"reification", "logic", "slide", "group", "all_equal_lists"}
# It stops on some hybrid tables and on an allDifferent matrix that is not square, and it refuses
# an allEqual whose values are all excepted.
FLAWED_IN_THE_CHECKER = re.compile(
    r"hybrid-2|<allDifferent> <matrix> \(([^,()]*,){2}|</except> </allEqual>"
)


def cases(rng):
    kinds = [(form, False) for form in FORMS if form not in BEYOND_THE_CHECKER]
    kinds += [("all_different", kind) for kind in OBJECTIVES]
    for form, objective in kinds * 4:
        case = random_case(rng, form, objective=objective, plain=True)
        constraint, _, goal = case.text.partition("<constraints>")[2].partition("<objectives>")
        has_variables = "x[" in constraint and ("x[" in goal or not objective)
        if has_variables and not FLAWED_IN_THE_CHECKER.search(case.text):
            yield case


def answers(rng, case, problem):
    """Solutions, and the same with a value changed, left out, or with a wrong cost."""
    everything = list(product(*case.domains))
    solutions = [values for values in rng.sample(everything, 200) if case.holds(values)]
    for values in solutions[:2]:
        cost = case.cost and case.cost(values)
        yield format_instantiation(problem, values, cost)
        if cost is not None:
            yield format_instantiation(problem, values, cost + 1)
        for other in (rng.randint(0, 2), rng.randint(0, 2), "*"):
            changed = list(values)
            changed[rng.randrange(len(values) - 1)] = other
            yield format_instantiation(problem, changed, cost)


def test_we_agree_with_the_official_checker(tmp_path, need, ace_jar):
    need("javac")  # the driver runs from its source
    rng, jobs, ours = random.Random(5), [], []
    for number, case in enumerate(cases(rng)):
        path = tmp_path / f"{number}.xml"
        path.write_text(case.text, encoding="utf-8")
        problem = read(path)
        for answer in answers(rng, case, problem):
            jobs.append(f"{path}\t{answer}")
            ours.append(check(problem, answer).valid)
    (tmp_path / "jobs").write_text("\n".join(jobs), encoding="utf-8")
    driver = Path(__file__).with_name("CheckMany.java")
    command = [need("java"), "-XX:TieredStopAtLevel=1", "-cp", ace_jar, driver, tmp_path / "jobs"]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    results = zip(jobs, ours, said, strict=True)
    assert [(job, line) for job, valid, line in results if valid != line.startswith("OK")] == []
    assert min(ours.count(True), ours.count(False)) > 200
