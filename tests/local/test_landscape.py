import json
import subprocess
import sys
from math import log, log10

import numpy as np
import pytest
from scipy.stats import binom

from harness.document import output
from harness.landscape import load, survey
from harness.landscape.report import document
from harness.landscape.reweighting import connected, density
from harness.landscape.sampling import Ladder, Sampler, moments
from harness.studies import run_study
from solvers.errors import InputError
from solvers.model.constraint import Group, Intension
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Var
from solvers.model.problem import Problem


def exact(problem):
    """The number of assignments at each cost, for tables on the values 0, 1, ..."""
    sizes = [domain.size for domain in problem.domains]
    axes, costs = np.indices(sizes, sparse=True), np.zeros(sizes, np.uint8)
    for whole in problem.constraints:
        for one in whole.members() if isinstance(whole, Group) else [whole]:
            broken = np.full([sizes[x.index] for x in one.terms], one.table.supports)
            broken[tuple(one.table.rows.T)] = not one.table.supports
            costs += broken[tuple(axes[x.index] for x in one.terms)]
    return np.bincount(costs.ravel())


def arena(*words):
    command = [sys.executable, "-m", "harness", "landscape", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    "source", ["11.4.60%.30%", "22.2.30%.25%", "generated:colouring-n=14-m=3-p1=0.35-seed=0-0"]
)
def test_the_density_is_within_a_tenth_of_enumeration_in_log10(source, compiled):
    problem = load(source)
    counts, landscape = exact(problem), survey(problem)
    found = landscape.density.set_index("cost")
    common = np.flatnonzero(counts > counts.sum() / 1e6)
    errors = (found["log10_count"][common] - np.log10(counts[common])).abs()
    assert errors.max() < 0.1
    assert (errors < 3 * found["error"][common]).mean() > 0.8
    assert counts[found.index].all()


def test_a_rare_cost_that_nothing_leads_to_gets_more_samples_or_a_warning(compiled, monkeypatch):
    needle = Intension(Call("and", tuple(Call("eq", (Var(x), 0)) for x in range(2))))
    problem = Problem(["a", "b"], [Domain.between(0, 99)] * 2, [needle])
    given = survey(problem, samples=5000)
    assert given.samples == 5000 and 0 in given.rough
    assert any("off by more than 0.1" in note for note in document(given, "f").notes)
    monkeypatch.setattr(Sampler, "affordable", lambda self: 5000)
    default = survey(problem)
    assert default.samples == 50_000
    assert default.density["error"][0] < given.density["error"][0]
    assert abs(default.density["log10_count"][0]) < 3 * default.density["error"][0]  # 1 solution


def test_an_ordered_list_costs_one_for_each_neighbouring_pair_out_of_order(tmp_path):
    (tmp_path / "f.xml").write_text(
        '<instance format="XCSP3" type="CSP"><variables><array id="x" size="[4]">0..3</array>'
        "</variables><constraints><ordered><list>x[]</list><operator>lt</operator></ordered>"
        "</constraints></instance>"
    )
    assert list(survey(load(tmp_path / "f.xml"), samples=1000).density["cost"]) == [0, 1, 2, 3]


def test_reweighting_recovers_a_density_over_hundreds_of_orders_of_magnitude():
    costs, betas = np.arange(1001), np.arange(-30, 31) / 15
    truth = binom.logpmf(costs, 1000, 0.5)
    visits = [binom.pmf(costs, 1000, 1 / (1 + np.exp(beta))) * 1e9 for beta in betas]
    found = density(Ladder(betas, costs, np.array([visits] * 3).round().astype(int)), 400)
    found = found[found["visits"] > 1e5]
    assert np.ptp(found["log10_count"]) > 140
    assert list(found["log10_count"]) == pytest.approx(
        truth[found["cost"]] / log(10) + 400, abs=1e-3
    )


def test_temperatures_beyond_a_gap_are_left_out():
    visits = np.array([[[0, 0, 0, 9], [0, 5, 4, 0], [4, 5, 0, 0]]])
    assert list(connected(Ladder(np.array([-1.0, 0.0, 1.0]), np.arange(4), visits)).betas) == [0, 1]


def test_the_n2_walk_has_the_papers_bias(compiled):
    sampler = Sampler(load("200.20.05%.20%"), 0)
    start = sampler.start("random", 0)
    means = [moments(sampler.walk(start, 400_000, n2)[1])[0] for n2 in (False, True)]
    assert means == pytest.approx([199.0, 156.3], rel=0.02)


def test_the_json_has_kappa_and_keeps_extrapolation_apart_from_estimates():
    found = json.loads(arena("30.5.40%.20%", "--json", "--samples", 1000).stdout)
    assert found["kappa"] == pytest.approx(29 / 2 * 0.4 * log(1 / 0.8, 5))
    assert found["binomial"]["mean"] == pytest.approx(174 * 0.2)
    counts = found["log10_count"]
    assert log10(sum(10**count for count in counts.values())) == pytest.approx(30 * log10(5))
    unreached = {cost for low, high in found["unreached"] for cost in range(low, high + 1)}
    assert unreached == set(range(175)) - set(map(int, counts))
    assert {0} <= set(map(int, found["log10_count_extrapolated"])) <= unreached


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("p cnf 3 0\n", {0: 8}),
        ("p cnf 0 1\n0\n", {1: 1}),
        ("p cnf 2 2\n1 0\n-1 0\n", {1: 4}),
        ("p cnf 2 3\n1 2 0\n1 2 0\n1 2 0\n", {0: 3, 3: 1}),
    ],
)
def test_flat_and_gapped_landscapes_are_right_in_every_format(text, expected, tmp_path):
    (tmp_path / "f.cnf").write_text(text)
    landscape = survey(load(tmp_path / "f.cnf"), samples=3000)
    counts = dict(
        zip(landscape.density["cost"], 10 ** landscape.density["log10_count"], strict=True)
    )
    assert counts == pytest.approx(expected, rel=0.1)
    for format in "text", "json", "latex":
        assert "Landscape of f" in output.written(document(landscape, "f"), format)


def test_the_command_writes_a_table_and_plots(tmp_path):
    done = arena("8.3.50%.30%", "--samples", 500, "--format", "csv", "--figures", tmp_path)
    assert done.stdout.startswith("cost,log10_count,error")
    assert "binomial model" in (tmp_path / "density.svg").read_text()
    assert "N2 walk, bad start" in (tmp_path / "walks.svg").read_text()


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("8.3.150%.30%", {}, "p1 = 1.5"),
        ("missing.xml", {}, "missing.xml"),
        ("8.3.50%.30%", {"samples": 0}, "samples must be"),
        ("8.3.50%.30%", {"coldest": 0}, "coldest temperature"),
    ],
)
def test_bad_input_is_refused(source, options, message):
    with pytest.raises(InputError, match=message):
        survey(load(source), **options)


@pytest.mark.slow
def test_the_quick_density_study_comes_near_the_papers_table(tmp_path, compiled):
    run_study("density-of-states", tmp_path, quick=True, jobs=2)
    rows = json.loads((tmp_path / "study.json").read_text())["table_2"]
    assert len(rows) == 21 and all(abs(row["difference"]) < 4 for row in rows)
    assert (tmp_path / "figures" / "normal-plot.pdf").stat().st_size


def test_the_92_solutions_of_eight_queens_are_counted_among_16_million(tmp_path, compiled):
    lines = [" ".join(f"add(x[{i}],{slope * i})" for i in range(8)) for slope in (-1, 0, 1)]
    constraints = "".join(f"<allDifferent>{line}</allDifferent>" for line in lines)
    (tmp_path / "queens.xml").write_text(
        '<instance format="XCSP3" type="CSP"><variables><array id="x" size="[8]">0..7</array>'
        f"</variables><constraints>{constraints}</constraints></instance>"
    )
    found = survey(load(tmp_path / "queens.xml"), samples=100_000).density.set_index("cost")
    assert found.loc[0, "log10_count"] == pytest.approx(log10(92), abs=0.25)  # 3 errors
