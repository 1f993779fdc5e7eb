"""The generators against their definitions, and against the theory of random CSPs."""

import pickle
import re
import subprocess
import sys
from collections import Counter
from hashlib import sha256
from itertools import combinations, product
from math import comb, exp, log, log2

import numpy as np
import pytest
from scipy import stats

from harness.experiment import load_experiment
from harness.runner import plan_experiment
from harness.suites.generators import MODELS, Spec, specs
from harness.suites.generators.files import text_of, write_suite
from harness.xcsp import read
from solvers.errors import InputError
from solvers.model.constraint import Group

SMALL = {name: {"n": 7, "m": 3, "p1": 0.6, "p2": 0.4} for name in MODELS} | {
    "E": {"n": 7, "m": 3, "p": 0.2},
    "RD": {"n": 7, "m": 3, "r": 0.8, "p2": 0.2, "arity": 3},
    "composed": {"n": 4, "m": 3, "parts": 2, "part_n": 3, "links": 2, "link_p2": 0.2},
    "colouring": {"n": 7, "m": 3, "p1": 0.5},
    "radiolink": {"n": 6, "m": 24},
}


def tables(problem):
    """Scope, whether the tuples are allowed, and the tuples, of each constraint."""
    members = [m for c in problem.constraints for m in (c.members() if type(c) is Group else [c])]
    return [
        (
            tuple(x.index for x in m.terms),
            m.table.supports,
            sorted(map(tuple, m.table.rows.tolist())),
        )
        for m in members
    ]


def drawn(model, **parameters):
    return [tables(spec.problem()) for spec in specs(model, **parameters)]


def solutions(instance, n, m):
    """Extends all partial assignments at once, a variable at a time."""
    partial = np.zeros((1, 0), np.int8)
    for last in range(n):
        new = np.tile(np.arange(m, dtype=np.int8), len(partial))
        partial = np.column_stack([partial.repeat(m, axis=0), new])
        for scope, supports, rows in instance:
            if max(scope) == last and rows:
                allowed = np.full([m] * len(scope), not supports)
                allowed[tuple(np.array(rows).T)] = supports
                partial = partial[allowed[tuple(partial[:, list(scope)].T)]]
    return len(partial)


@pytest.mark.parametrize("model", ["B", "J", "RB"])
@pytest.mark.parametrize(
    ("p1", "p2", "edges", "conflicts"), [(0.33, 0.29, 62, 29), (1, 1, 190, 100)]
)
def test_exact_counts_are_rounded_down_from_the_decimals(model, p1, p2, edges, conflicts):
    for instance in drawn(model, p1=p1, p2=p2, count=3):
        assert len(instance) == edges
        assert {len(set(rows)) for _, _, rows in instance} == {conflicts}
        assert all(x < y for (x, y), _, _ in instance)
        assert (len({scope for scope, _, _ in instance}) == edges) == (model != "RB")


@pytest.mark.parametrize("model", "ABCD")
def test_models_a_to_d_differ_in_which_counts_are_binomial(model):
    suite = drawn(model, n=10, m=5, p1=0.4, p2=0.2, count=300)
    edges = [len(instance) for instance in suite]
    conflicts = [len(rows) for instance in suite for _, _, rows in instance]
    assert (np.mean(edges), np.mean(conflicts)) == pytest.approx((18, 5), rel=0.03)
    assert np.var(edges) == pytest.approx(45 * 0.4 * 0.6 * (model in "AC"), rel=0.25)
    assert np.var(conflicts) == pytest.approx(25 * 0.2 * 0.8 * (model in "AD"), rel=0.1)


@pytest.mark.parametrize(("model", "p1"), [("B", 0.1), ("B", 0.6), ("F", 0.3), ("RB", 0.5)])
def test_every_edge_and_every_tuple_is_as_likely_as_another(model, p1):
    found = [t for one in drawn(model, n=8, m=3, p1=p1, p2=0.2, count=400) for t in one]
    edges = Counter(scope for scope, _, _ in found)
    tuples = Counter(row for _, _, rows in found for row in rows)
    assert stats.chisquare([edges[pair] for pair in combinations(range(8), 2)]).pvalue > 0.001
    assert stats.chisquare([tuples[row] for row in product(range(3), repeat=2)]).pvalue > 0.001


def test_model_f_fixes_the_total_of_conflicts_and_model_e_repeats_some():
    (instance,) = drawn("F", p1=0.5, p2=0.3)
    sizes = [len(set(rows)) for _, _, rows in instance]
    assert len(sizes) == 95 and sum(sizes) == 2850 and len(set(sizes)) > 5
    (instance,) = drawn("E", p=0.5)
    distinct = sum(len(rows) for _, _, rows in instance)
    assert distinct == pytest.approx(19000 * (1 - exp(-0.5)), rel=0.02)


def test_model_j_gives_each_half_its_own_exact_share():
    (instance,) = drawn("J", n=21, p1=0.4, p2=0.1)
    sides = Counter((x > 10) + (y > 10) for (x, y), _, _ in instance)
    assert sides == {0: 22, 2: 18, 1: 84 - 40}


def test_model_rb_takes_alpha_and_r():
    (spec,) = specs("RB", n=30, alpha=0.8, r=0.8 / -log(0.75), kappa=1)
    problem = spec.problem()
    assert (problem.domains[0].size, len(problem.constraints)) == (15, 283)
    assert spec.parameters["p2"] == pytest.approx(0.25, abs=0.001)  # Xu and Li: 1 - e^(-alpha/r)


@pytest.mark.parametrize(
    ("model", "more"), [("B", {}), ("D", {}), ("J", {}), ("RB", {}), ("RD", {"arity": 3})]
)
def test_the_mean_number_of_solutions_is_the_first_moment(model, more):
    suite = drawn(model, n=6, m=4, p1=0.6, p2=0.25, count=300, **more)
    counts = [solutions(instance, 6, 4) for instance in suite]
    expected = 4**6 * 0.75 ** int(0.6 * comb(6, more.get("arity", 2)))
    assert abs(np.mean(counts) - expected) < 3.5 * stats.sem(counts)


@pytest.mark.parametrize("model", ["B", "D", "E", "F", "J", "RB"])
def test_solutions_vanish_around_kappa_1(model):
    def satisfiable(kappa):
        density = {} if model == "E" else {"p1": 1}
        suite = drawn(model, n=8, m=6, kappa=kappa, count=40, **density)
        return np.mean([solutions(instance, 8, 6) > 0 for instance in suite])

    assert satisfiable(0.7) > 0.9 and 0.15 < satisfiable(1) < 0.8 and satisfiable(1.4) < 0.1


@pytest.mark.parametrize(
    "spec", specs("F", p1="0.2:1:0.4", kappa=1) + specs("colouring", n=100, kappa=1), ids=str
)
def test_an_instance_on_the_line_has_kappa_1(spec):
    n, m = spec.parameters["n"], spec.parameters["m"]
    weight = -sum(log2(1 - len(rows) / m**2) for _, _, rows in tables(spec.problem()))
    assert weight / (n * log2(m)) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("model", [*"ABCDFJ", "RB", "RD", "composed"])
def test_a_forced_instance_has_a_solution_however_tight(model):
    parameters = SMALL[model] | {"p2": 0.85, "count": 10}
    n = 10 if model == "composed" else 7
    assert all(solutions(one, n, 3) for one in drawn(model, forced=True, **parameters))
    assert not all(solutions(one, n, 3) for one in drawn(model, **parameters))


def test_composed_has_a_core_parts_and_links_between_them():
    (instance,) = drawn("composed")
    kinds = Counter((x < 25, y < 25, len(rows)) for (x, y), _, rows in instance)
    assert kinds == {(True, True, 15): 200, (False, False, 50): 220, (True, False, 5): 200}
    assert all((x - 25) // 8 == (y - 25) // 8 for (x, y), _, _ in instance if x >= 25)


def test_a_complete_graph_has_as_many_colourings_as_arrangements():
    assert solutions(drawn("colouring", n=4, m=5, p1=1)[0], 4, 5) == 5 * 4 * 3 * 2


def test_radio_links_pair_their_frequencies_and_keep_others_apart():
    (instance,) = drawn("radiolink", n=10, m=36, p1=0.5, gap=4)
    twins = [(scope, rows) for scope, supports, rows in instance if supports]
    assert [scope for scope, _ in twins] == [(x, x + 1) for x in range(0, 10, 2)]
    assert all(len(rows) == 36 and {abs(a - b) for a, b in rows} == {238} for _, rows in twins)
    widths = [max(abs(a - b) for a, b in rows) for _, supports, rows in instance if not supports]
    assert Counter(width // 14 for width in widths) == {0: 5, 1: 5, 2: 5, 3: 5}


@pytest.mark.parametrize("format", ["xcsp3", "2.1"])
@pytest.mark.parametrize("model", MODELS)
def test_a_written_file_reads_back_as_the_same_instance(model, format, tmp_path):
    (spec,) = specs(model, **SMALL[model])
    (path,) = write_suite([spec], tmp_path, format)
    problem = read(path)
    assert sorted(tables(problem)) == sorted(tables(spec.problem()))
    assert list(problem.domains) == list(spec.problem().domains)
    assert Spec.parse(path.stem) == pickle.loads(pickle.dumps(spec)) == spec


def test_instances_stay_what_they_were_when_results_were_stored():
    """If this has to change, so does the generators' VERSION."""
    text = repr([drawn(model, **SMALL[model]) for model in MODELS])
    assert sha256(text.encode()).hexdigest()[:16] == "aaff9fad01b0d214"


def test_a_larger_grid_contains_a_smaller_and_another_seed_shares_nothing():
    small, large = (
        specs("B", n=6, p1=p1, p2=0.3, count=k) for p1, k in [(0.3, 2), ("0.1:1:0.1", 3)]
    )
    assert set(small) < set(large) and len(large) == 30
    both = large + specs("b", n=6, p1="0.1:1:0.1", p2=0.3, count=3, seed=1)
    assert len({text_of(spec, "xcsp3").partition("-->")[2] for spec in both}) == 60
    assert len({spec.hash for spec in both}) == 60
    diagonal = specs("B", p1=[0.1, 0.5], p2="p1")
    assert [(s.parameters["p1"], s.parameters["p2"]) for s in diagonal] == [(0.1, 0.1), (0.5, 0.5)]


@pytest.mark.parametrize(
    ("model", "parameters", "message"),
    [
        ("compsed", {}, "did you mean 'composed'"),
        ("B", {"p1": 0.5}, "model B needs p2"),
        ("B", {"p1": [0.5, 1.5], "p2": 0}, "at p1 = 1.5: p1 = 1.5: it is a share"),
        ("B", {"p1": 1, "p2": "nan"}, "write a number from 0 up"),
        ("B", {"p1": 1, "p2": 0.1, "kapa": 1}, "did you mean 'kappa'"),
        ("B", {"p1": 1, "p2": 0.1, "kappa": 1}, "either kappa or p2"),
        ("B", {"p1": 0.01, "kappa": 1}, "would forbid every tuple"),
        ("B", {"p1": 0, "kappa": 1}, "at least one constraint"),
        ("B", {"p1": 1, "p2": 1, "forced": True}, "no tuple for a forced solution"),
        ("B", {"p1": 1, "p2": 0, "n": 2.5}, "whole number"),
        ("B", {"p1": 1, "p2": 0, "n": 1}, "at least 2 variables"),
        ("B", {"p1": 1, "p2": 0, "n": 10**9}, "limit of 20,000 variables"),
        ("B", {"p1": 1, "p2": 0, "m": 10**5}, "limit of 20,000,000 tuples"),
        ("B", {"p1": "0:1:0.0001", "p2": "0:1:0.0001"}, "limit of 1,000,000 instances"),
        ("B", {"p1": "1:0:0.1", "p2": 0}, "going up"),
        ("B", {"p1": [], "p2": 0}, "p1 has no values"),
        ("B", {"p1": 1, "p2": 0, "count": 0}, "at least 1 instance"),
        ("RB", {"p1": 1, "r": 1, "p2": 0}, "either p1 or r"),
        ("RB", {"p1": 1, "p2": 0, "arity": 21}, "from 2 to 20"),
        ("colouring", {"n": 5, "kappa": 1}, "would need p1 above 1"),
        ("composed", {"links": 201}, "room for 200"),
        ("radiolink", {"n": 7}, "even"),
    ],
)
def test_impossible_parameters_are_refused_with_the_cause(model, parameters, message):
    with pytest.raises(InputError, match=re.escape(message)):
        specs(model, **parameters)


def test_an_experiment_file_names_the_line_of_a_bad_grid(tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_INTERPRETED", "1")
    file = tmp_path / "e.toml"
    grid = '[[generate]]\nmodel = "{}"\np1 = "0.2:0.8:0.2"\nkappa = {}\ncount = 2\n'
    file.write_text('entrants = "dom"\n' + grid.format("B", 1) + grid.format("J", 1))
    plan = plan_experiment(load_experiment(file), tmp_path / "out")
    assert Counter(one.facts.family for one in plan.instances) == {"B": 8, "J": 8}
    file.write_text('entrants = "dom"\n' + grid.format("B", 1) + grid.format("J", -1))
    with pytest.raises(InputError, match=r"e\.toml, line 8: kappa = -1"):
        plan_experiment(load_experiment(file), tmp_path / "out")


def test_the_command_writes_files_and_replaces_none_unasked(tmp_path):
    def arena(*words):
        command = [sys.executable, "-m", "harness", "generate", "B", "n=5", "p1=0.5", *words]
        return subprocess.run([*command, "--out", tmp_path], capture_output=True, text=True)

    assert "Wrote 4 instances" in arena("p2=0.1,0.2", "--count", "2").stdout
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    refused = arena("p2=0.05,0.1", "--format", "xcsp2")
    assert refused.returncode == 2 and "already exists" in refused.stderr
    assert arena("p2=0.1").returncode == 0
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()} and len(before) == 4
