import io
import json
import pickle
import subprocess
import sys
from itertools import product
from types import SimpleNamespace

import pandas as pd
import pytest

from harness import store
from harness.analysis import maxcsp
from harness.analysis.grid import Grid
from harness.document.charts import spec
from harness.experiment import Experiment, LimitsTable
from harness.report import Report, Selection
from harness.runner import run_experiment
from harness.runner.worker.judge import judge_native
from harness.runner.worker.timed.incumbent import Kept
from harness.store.exporting import export_results
from harness.suites.generators import Spec
from harness.verify import verify
from harness.xcsp import read
from solvers import native
from solvers.configuration import configure
from solvers.engine.meter import Meter
from solvers.errors import InputError
from solvers.model.constraint import satisfied
from solvers.native.local_search import Assigned
from solvers.outcome import Budget, Outcome, Status, extend_descent

EASY, TIGHT = (f"generated:B-n=7-m=3-p1=0.8-p2={p2}-seed=0-0" for p2 in (0.12, 0.7))
LOCAL = [
    "local",
    "local(vector)",
    "local(vector(conditional=true))",
    "local(uniform)",
    "local(tabu)",
    "local(ils)",
    "local(hmm(accept=annealing,searches=3))",
    "local(uniform(accept=late,horizon=20))",
]


def violated(problem, values):
    return sum(not satisfied(constraint, values) for constraint in problem.constraints)


@pytest.fixture(scope="module")
def tight():
    problem = Spec.parse(TIGHT).problem()
    return problem, min(violated(problem, values) for values in product(range(3), repeat=7))


def from_text(tmp_path, domain, rest):
    path = tmp_path / "instance.xml"
    kind = "COP" if "objectives" in rest else "CSP"
    variables = f'<variables><array id="x" size="[2]">{domain}</array></variables>'
    path.write_text(f'<instance format="XCSP3" type="{kind}">{variables}{rest}</instance>')
    return read(path)


@pytest.mark.parametrize("climber", ["min-conflicts", "first", "best"])
def test_a_hill_climber_never_worsens_and_stops_at_a_local_optimum(climber, tight):
    problem, _ = tight
    search = Assigned(problem, [configure(f"local({climber})").root], 0, Meter(lambda: None))
    for _ in range(20):
        search.start()
        before = search.cost
        search.apply(0)
        after, values = search.cost, list(search.state.indices)
        assert before >= after == violated(problem, values)
        for x, value in product(range(7), range(3)):
            assert violated(problem, [*values[:x], value, *values[x + 1 :]]) >= after
        search.apply(0)
        assert list(search.state.indices) == values


@pytest.mark.parametrize("config", LOCAL)
def test_on_an_unsatisfiable_instance_it_finds_the_optimum_and_claims_nothing(config, tight):
    problem, optimum = tight
    first, second = (
        native.solve(problem, configure(config), seed=3, budget=Budget(checks=40_000))
        for _ in range(2)
    )
    assert (first.status, first.solution, first.objective) == (Status.UNKNOWN, None, None)
    assert first.violated == violated(problem, first.assignment) == optimum > 0
    costs = [cost for _, _, cost in first.descent]
    assert costs == sorted(set(costs), reverse=True) and costs[-1] == optimum
    assert (first.assignment, first.nodes, first.plays) == (
        second.assignment,
        second.nodes,
        second.plays,
    )


@pytest.mark.parametrize("config", LOCAL)
def test_cost_zero_is_a_solution(config):
    problem = Spec.parse(EASY).problem()
    outcome = native.solve(problem, configure(config), budget=Budget(checks=100_000))
    assert (outcome.status, outcome.violated, outcome.stopped_by) == (Status.SAT, 0, None)
    assert verify(problem, outcome.solution) is None


def test_a_solution_has_the_objectives_value_and_is_never_called_optimal(tmp_path):
    rest = "<constraints><intension>eq(x[0],add(x[1],2))</intension></constraints>"
    rest += "<objectives><minimize>x[0]</minimize></objectives>"
    outcome = native.solve(from_text(tmp_path, "5..7", rest), configure("local"))
    assert (outcome.status, outcome.objective, outcome.violated) == (Status.SAT, 7, 0)


def test_with_nothing_left_to_change_it_gives_up_by_itself(tmp_path):
    problem = from_text(
        tmp_path, "4", "<constraints><allDifferent>x[]</allDifferent></constraints>"
    )
    outcome = native.solve(problem, configure("local"))
    assert (outcome.status, outcome.violated, outcome.stopped_by) == (Status.UNKNOWN, 1, None)


def test_domains_of_a_billion_values_are_sampled(tmp_path):
    rest = "<constraints><intension>lt(add(x[0],900000000),x[1])</intension></constraints>"
    problem = from_text(tmp_path, "0..1000000000", rest)
    outcome = native.solve(problem, configure("local"), budget=Budget(checks=100_000))
    assert outcome.status == Status.SAT


@pytest.mark.parametrize(
    ("budget", "stop"), [(Budget(nodes=7), "nodes"), (Budget(cpu_s=0.1), "time")]
)
def test_it_stops_at_any_limit(budget, stop, tight):
    assert native.solve(tight[0], configure("local"), budget=budget).stopped_by == stop


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("local(hnm)", "did you mean 'hmm'"),
        ("local(hmm(frist))", "did you mean 'first'"),
        ("local(hmm(states=0))", "states must be a number from 1 to 32"),
        ("local(hmm(window=2.5))", "whole number"),
        ("local(vector(conditional=1))", "true or false"),
        ("local(hmm(accept=better))", "accept is all or no-worse or annealing or late"),
        ("local(hmm(horizon=5))", "horizon can have no effect"),
        ("local(ils(first,best))", "needs a climber and another move"),
        ("local(first,mutate)", "one selector or one move"),
        ("local(tabu(first))", "takes no arms"),
        ("ucb1(local,cacd)", "stands alone"),
        ("hmm(cacd,chs,noise=2)", "noise must be a number from 0 to 1"),
    ],
)
def test_a_bad_configuration_gets_a_clear_message(config, message):
    with pytest.raises(InputError, match=message):
        configure(config)


def test_a_long_descent_stays_small_and_keeps_its_end():
    descent = []
    for step in range(1, 100_001):
        extend_descent(descent, 0.0, step, 100_000 - step)
    assert len(descent) < 1500 and descent[-1] == (0.0, 100_000, 0)


@pytest.mark.parametrize(("lie", "ending"), [(0, "gave up"), (1, "wrong")])
def test_the_runner_checks_the_claimed_cost(lie, ending, tight, tmp_path):
    problem, values = tight[0], [0] * 7
    claim = violated(problem, values) - lie
    outcome = Outcome(Status.UNKNOWN, assignment=values, violated=claim, descent=[(0.1, 9, claim)])
    report = io.BytesIO()
    pickle.dump("csp", report)
    pickle.dump(outcome, report)
    spent = {"cpu_s": 1, "wall_s": 1, "memory_mb": 1, "stopped_by": None, "log": "", "exit": 0}
    trace = SimpleNamespace(report=report.getvalue(), **spent)
    run = judge_native(trace, Kept(*(tmp_path / name for name in Kept._fields)), lambda: problem)
    assert (run.outcome, run.violated) == (ending, None if lie else claim)
    assert not run.verified and run.objective is None


def test_the_ranking_goes_by_mean_rank_and_not_by_the_largest_instance():
    costs = {"a": [1, 1, 900], "b": [2, 2, 100], "c": [3, None, 950], "complete": [None] * 3}
    rows = [(name, f"i{at}", cost) for name in costs for at, cost in enumerate(costs[name])]
    runs = pd.DataFrame(rows, columns=["entrant", "instance", "violated"])
    table = maxcsp.ranking(Grid.of(runs.assign(family="f", seed=0, solved=False, cpu_s=1), 1))
    assert table[["entrant", "violated", "best", "missing"]].to_numpy().tolist() == [
        ["a", 450.5, 2, 0],
        ["b", 51, 1, 0],
        ["c", 476.5, 0, 1],
    ]
    assert list(table["mean_rank"]) == pytest.approx([4 / 3, 5 / 3, 3])


def test_local_entrants_are_run_ranked_and_paired_with_complete_search(tmp_path, tight):
    (tmp_path / "suite").mkdir()
    (tmp_path / "suite" / "both ways.CNF").write_text("p cnf 2 3\n1 0\n-1 0\n1 2 0\n")
    experiment = Experiment(
        instances=[EASY, TIGHT, str(tmp_path / "suite")],
        entrants=["local", "local(first)", "hmm(cacd,chs)"],
        limits=LimitsTable(checks=20_000),
        source="a test",
        text="",
    )
    out = tmp_path / "out"
    run_experiment(experiment, out, 1)
    runs = store.load(out).runs.astype({"instance": str}).set_index(["entrant", "instance"])
    own = runs.loc["local"].sort_values("violated")
    assert list(own["violated"]) == [0, 1, tight[1]] and own.index[1] == "both ways"
    assert list(own["status"]) == ["SAT", "UNKNOWN", "UNKNOWN"]
    assert list(own["verified"]) == [True, False, False] and own["objective"].isna().all()
    assert runs.loc["hmm(cacd,chs)", "solved"].all()

    report = Report(out)
    assert set(report.table("max-csp")["entrant"]) == {"local", "local(first)"}
    assert len(report.pairs) == 3 and "fewest violated" in report.render()
    curve = pd.DataFrame(next(iter(spec(report.chart("descent"))["datasets"].values())))
    assert curve.query("name == 'local'")["y"].iloc[-1] == pytest.approx((1 + tight[1]) / 3)

    points = store.load(out).descents().query("entrant == 'local' and violated > 1")
    first = points.loc[points["violated"].idxmax()]
    early = Report(out, selection=Selection(time_limit=float(first["checks"]))).runs
    assert early.set_index("run").loc[first["run"], "violated"] == first["violated"] > tight[1]
    export_results(out, tmp_path / "runs.csv")
    assert pd.read_csv(tmp_path / "runs.csv")["violated"].count() == 6


def test_local_entrants_that_leave_as_many_constraints_violated_tie(tmp_path):
    (tmp_path / "f.cnf").write_text("p cnf 1 2\n1 0\n-1 0\n")
    experiment = Experiment(
        instances=[str(tmp_path / "f.cnf")],
        entrants=["local(best)", "local(first)"],
        limits=LimitsTable(checks=100),
        source="a test",
        text="",
    )
    run_experiment(experiment, tmp_path / "out", 1)
    assert "tie for the lead in local search" in " ".join(Report(tmp_path / "out").render().split())


def test_arena_solve_prints_the_nearest_assignment_but_no_solution_or_bound(tight):
    command = [sys.executable, "-m", "harness", "solve", TIGHT, "-c", "local"]
    command += ["--check-limit", "20000"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert {"s UNKNOWN", f"c violated {tight[1]}", f"d VIOLATED {tight[1]}"} <= set(lines)
    assert not [line for line in lines if line[0] in "vo"]
    found = json.loads(subprocess.run([*command, "--json"], capture_output=True).stdout)
    assert (found["violated"], found["objective"], found["solution"]) == (tight[1], None, None)
    assert found["nearest"].startswith("<instantiation>")
