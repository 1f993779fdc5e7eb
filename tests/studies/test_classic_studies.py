"""The thesis's statistics, and the two studies that count checks."""

import json
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from harness.document import output
from harness.studies import neural_network, run_study, thesis
from harness.studies.classic import given, statistics, suites
from harness.studies.classic.notebook import CHECKS, Costs, Notebook
from harness.studies.classic.suites import GridSteps
from harness.studies.thesis import paths
from harness.studies.thesis.trained import TrainingSizes
from harness.suites.generators import specs
from harness.suites.generators.files import text_of
from harness.xcsp import read
from solvers.configuration import configure, configure_trained
from solvers.errors import InputError
from solvers.native import Prepared, solve
from solvers.support.build import is_compiled
from solvers.trained import NODE_FEATURES, CostGrid, RandomChoice, Trained
from solvers.trained.file import load as load_trained


def test_a_winner_is_below_every_other_entrant_by_welchs_test():
    random = np.random.default_rng(1)
    checks = pd.DataFrame(random.normal([10, 11, 11.5], [1, 2, 0.5], (240, 3)), columns=[*"abc"])
    points = pd.DataFrame({"p1": np.arange(240) // 6})
    expected = []
    for _, costs in checks.groupby(points["p1"]):
        tests = {
            a: [stats.ttest_ind(costs[a], costs[b], equal_var=False, alternative="less").pvalue
                for b in costs if b != a]
            for a in costs
        }  # fmt: skip
        expected.append(next((a for a in tests if max(tests[a]) < 0.1), "none"))
    assert list(statistics.winners(checks, points)["winner"]) == expected
    assert {"a", "none"} <= set(expected)


def test_equal_constant_costs_have_no_winner_and_unequal_ones_do():
    checks = pd.DataFrame({"a": [5.0, 5, 5, 5], "b": [5.0, 5, 4, 4]})
    found = statistics.winners(checks, pd.DataFrame({"p1": [1, 1, 2, 2]}))
    assert list(found["winner"]) == ["none", "b"]


def test_notches_and_intervals_are_the_textbooks():
    checks = pd.DataFrame({"a": np.arange(1.0, 10)})
    (box,) = statistics.boxes(checks).itertuples()
    assert (box.q25, box.median, box.q75) == (3, 5, 7)
    assert box.notch_high == pytest.approx(5 + 1.57 * 4 / 3)
    (row,) = statistics.intervals(checks).itertuples()
    assert row.mean_high == pytest.approx(5 + 2.306 * 7.5**0.5 / 3, abs=1e-3)
    assert statistics.crossover(pd.Series([1, 0.9, 0.1], [0.1, 0.2, 0.3])) == pytest.approx(0.25)
    assert np.isnan(statistics.crossover(pd.Series([1, 1], [0.1, 0.2])))


def test_who_is_unbeaten_and_whose_median_is_lower():
    checks = pd.DataFrame({"c": [20.0, 21, 22], "b": [1.0, 3, 5], "a": [1.0, 2, 3]})
    assert statistics.unbeaten(checks) == ["a", "b"]
    assert statistics.lower_medians(checks) == [("b", "c"), ("a", "c")]


def test_the_saving_in_total_weighs_the_hard_instances():
    checks = pd.DataFrame({"a": [8.0, 1500], "b": [12.0, 500], "hh": [12.0, 596]})
    row = Costs(checks[[]], checks, checks).measures(["a", "b"]).set_index("entrant").loc["hh"]
    assert row.r_mean == pytest.approx((-0.2 + 0.404) / 2)
    assert row.r_total == pytest.approx(1 - 608 / 1010)


@pytest.mark.parametrize("p2", [0.3, 0.45])
def test_a_search_tree_has_the_engines_nodes_and_the_path_to_its_solution(p2):
    wrong_turns = 0
    for spec in specs("B", n=10, m=5, p1=0.7, p2=p2, count=4):
        nodes = paths.tree(spec.problem(), "freq")
        traced = configure_trained(Trained("random", ["mrv+freq"], RandomChoice()), {"trace": 999})
        outcome = solve(spec.problem(), traced)
        assert list(nodes[list(NODE_FEATURES)].itertuples(index=False, name=None)) == outcome.met
        path = nodes[nodes["leads"]]
        assert list(path["depth"]) == list(range(len(path)))
        assert list(path["parent_kappa"][1:]) == list(path["kappa"][:-1])
        assert (len(nodes) - 1 in path.index) == (outcome.status == "SAT")
        wrong_turns += len(nodes) - len(path)
    assert wrong_turns


def test_no_test_set_shares_an_instance_with_the_training_set():
    training, hard = suites.training_set(), suites.hard_set(52)
    assert len(training) == 64 and len(set(hard)) == 52 and not set(training) & set(hard)
    assert not set(suites.validation_set()) & {*training, *hard}


def costs_of(suite, entrants, seeds, run):
    """What `Notebook.run` gives, from `run(instance, entrant, seed)`: a status and checks."""
    rows = [
        (one.name, f"{entrant} {seed + 1}" if seeds > 1 else entrant, *run(one, entrant, seed))
        for one in suite
        for entrant in entrants
        for seed in range(seeds)
    ]
    runs = pd.DataFrame(rows, columns=["instance", "entrant", "status", "checks"])
    return Costs.of(suite, runs.assign(solved=True, cpu_s=0.01))


def scripted_run(self, name, suite, entrants, seeds=1, **tables):
    """A world where mnc halves a satisfiable search, fbz is cheap, and a matrix cheaper still."""
    trained = {"matrix 1": 100, "matrix 2": 300, "evolution 2": 9000, "lvq 2": 5020}
    trained |= {"evolution 1": 5000, "lvq 1": 5000, "15 from fbz": 150}

    def run(spec, entrant, seed):
        sat = spec.parameters.get("p2", 1) < 0.52
        checks = {"B": 4000, "J": 3000, "RB": 2000}.get(spec.model, 1000) + spec.number
        checks *= (0.5 if sat and "mnc" in entrant else 1) * (0.6 if "fbz" in entrant else 1)
        checks *= CHECKS if entrant == "rand, 2-way" else 1 + (sat and seed == 9)
        return "SAT" if sat else "UNSAT", trained.get(entrant, checks)

    return costs_of(suite, entrants, seeds, run)


def scripted_training(
    self, name, method, suite, choices, test, settings, work, repeats=1, *_, **__
):
    model = CostGrid(["p1", "p2"], [[0.5], [0.5]], [[[1.0] * len(choices)]])
    trained = Trained(method, choices, model)
    attempts = [SimpleNamespace(name=f"{method} {n + 1}", trained=trained) for n in range(repeats)]
    return SimpleNamespace(attempts=attempts, winner=attempts[0], trained=trained)


def test_the_thesis_study_reports_what_its_runs_show(monkeypatch, tmp_path):
    documents = []
    monkeypatch.setattr(Notebook, "run", scripted_run)
    monkeypatch.setattr(Notebook, "train", scripted_training)
    monkeypatch.setattr(thesis, "publish", lambda document, _: documents.append(document))
    run_study("thesis", tmp_path, quick=True)
    study = json.loads(output.written(documents[0], "json"))
    ours = {row["what"]: row["ours"] for row in study["comparison"]}
    assert ours["Cheaper branching, by instance"] == "d-way on 100%, 2-way on 0%"
    assert ours["Mean checks"].endswith("2-way 10,000,000")
    assert ours["Transition of RB at p1 = p2"] == "0.525"
    assert ours["Models, hardest first"] == "B, J, RB, F"
    assert ours["mbd against fbz, points won"] == "mbd 0, fbz 20 of 20"
    assert ours["Beat random values, satisfiable"] == "mnc with 9 of 9"
    assert ours["Beat random values, unsatisfiable"] == "none"
    assert ours["Best orders, composed"] == "fbz"
    assert ours["W(best) of matrix, evolution, lvq; 27 orders, hard"] == "100%, 0%, 0%"
    assert ours["Methods, steadiest first; 27 orders"] == "lvq, matrix, evolution"
    assert ours["Of 45 pairs, different medians; means, satisfiable"] == "9; 9"
    assert ours["Of 45 pairs, different medians; means, unsatisfiable"] == "0; 0"
    assert ours["Best matrix, hard"] == "15 from fbz"
    matrix, _, lvq = study["variability"][:3]
    assert [matrix[key] for key in ("least", "mean", "greatest", "cheaper")] == [100, 200, 300, 2]
    assert matrix["bounds"] == pytest.approx(200 / 2**0.5)
    assert (matrix["near"], lvq["near"], lvq["cheaper"]) == (2, 0, 0)
    first, *_, last = (row for row in study["matrix_sizes"] if row["set"] == "training")
    assert first["mbd"] == 0 and first["fbz"] == pytest.approx(100 * (1 - 1 / 0.6))
    assert last["BEST"] == pytest.approx(90)  # 150 against 0.6 × 2,500
    assert study["best_orders"][2]["entrant"] == "fbz+mnc"
    assert "In 15 trials" in study["conclusions"][0] and "order in 5." in study["conclusions"][0]


@pytest.mark.skipif(not is_compiled(), reason="needs the compiled engine")
@pytest.mark.slow
def test_the_thesis_study_runs_and_trains(monkeypatch, tmp_path):
    def small(model, seed=0, **parameters):
        return specs(model, n=8, m=4, seed=seed, **parameters)

    def line(_):
        return [s for model in suites.MODELS for s in small(model, p1=[0.2, 0.9], p2="p1")]

    sets = {
        "diagonal": line,
        "training_set": lambda seed=1: small("B", seed, p1=[0.5, 1], p2=[0.2, 0.5]),
        "hard_set": lambda count: small("B", 2, p1=1, kappa=1, count=count),
        "structured_sets": lambda _: {"colouring": specs("colouring", n=9, m=3, kappa=1, count=2)},
    }
    for name, made in sets.items():
        monkeypatch.setattr(suites, name, made)
    prepared = cache(lambda spec: Prepared(spec.problem()))

    def run_here(self, name, suite, entrants, seeds=1, **tables):
        """Without the runner, whose processes take longer to start than all these runs."""
        searches = {
            x: configure(table.get("config", x), "classic", table.get("options"), self.out)
            for x in entrants
            for table in [tables.get(x, {})]
        }

        def run(spec, entrant, seed):
            outcome = solve(prepared(spec), searches[entrant], seed=seed)
            return outcome.status, outcome.checks

        return costs_of(suite, entrants, seeds, run)

    monkeypatch.setattr(Notebook, "run", run_here)
    monkeypatch.setattr(
        GridSteps,
        "of",
        lambda _, model, n=0, seed=0: small(model, n + seed, p1=1, p2=[0.1, 0.7], count=2),
    )
    documents = []  # drawing thirty figures as PNG would take longer than all the runs
    monkeypatch.setattr(thesis, "publish", lambda document, _: documents.append(document))
    sweep = GridSteps(1, 0.5, 2)
    thesis.study(tmp_path, thesis.Sizes(sweep, sweep, 1, 3, 1, TrainingSizes(1, 2, 1, 2), [3]), 1)

    study = json.loads(output.written(documents[0], "json"))
    for orders in (2, 27):
        rows = {r["entrant"]: r for r in study[f"frameworks_{orders}"] if r["set"] == "hard"}
        for method in ("matrix", "evolution", "lvq"):
            trained = load_trained(tmp_path / f"trained/10-{method}-{orders}.json")
            assert (trained.method, len(trained.choices)) == (method, orders)
            search = configure_trained(trained)
            checks = [solve(prepared(spec), search).checks for spec in suites.hard_set(3)]
            assert rows[method]["cost"] == pytest.approx(np.mean(checks))
    sized = load_trained(tmp_path / "trained/7-matrix-3-from-mbd.json")
    assert sized.notes["start"] == "mbd" and len(sized.model.cells) == 2 * 3
    assert "In 9 trials" in study["conclusions"][0]


@pytest.mark.skipif(not is_compiled(), reason="needs the compiled engine")
def test_each_seed_of_a_random_choice_is_an_entrant(tmp_path):
    notebook, (spec,) = Notebook(tmp_path, 1, ""), specs("B", n=15, m=8, p1=0.6, kappa=1)
    control = notebook.control(["mbd", "fbz"])
    checks = notebook.run("r", [spec], ["random"], 2, random=control).checks.iloc[0]
    search = configure(control["config"], "classic", base=tmp_path)
    first, second = (solve(spec.problem(), search, seed=seed).checks for seed in range(2))
    assert checks.to_dict() == {"random 1": first, "random 2": second} and first != second


@pytest.mark.skipif(not is_compiled(), reason="needs the compiled engine")
@pytest.mark.slow
def test_the_neural_network_study_runs_from_instances_to_figures(monkeypatch, tmp_path):
    monkeypatch.setattr(output, "FIGURE_FORMATS", ["svg"])
    files = written(tmp_path / "mine", specs("colouring", n=9, m=3, kappa=1, count=2))
    sizes = neural_network.Sizes(GridSteps(1, 0.25, 2), GridSteps(1, 0.25, 2), 2, 0)
    out = tmp_path / "out"
    assert "77.2% to 87.3%" in neural_network.study(out, sizes, 1, [f"colouring={tmp_path}/mine"])
    study = json.loads((out / "study.json").read_text())
    assert [row["entrant"] for row in study["table_1"]] == ["mlp 1", "mlp 2"]
    *others, best = study["orders"]
    assert best["w_best"] == 1 and all(best["cost"] <= row["cost"] for row in others[:4])
    for row, choices in zip(study["structured"], (4, 12), strict=True):
        trained = load_trained(out / f"trained/{row['entrant']}.json")
        checks = [solve(read(file), configure_trained(trained)).checks for file in files]
        assert (row["set"], row["cost"]) == ("colouring files", np.mean(checks))
        assert len(trained.choices) == choices
    drawn = {path.stem for path in out.glob("figures/*.svg")}
    assert {"figure-1", "cost", "hardest", "network-decisions"} <= drawn


def written(folder, suite):
    folder.mkdir()
    for spec in suite:
        (folder / f"{spec.name}.xml").write_text(text_of(spec, "xcsp3"))
    return sorted(folder.iterdir())


def test_given_files_form_a_set_of_their_kind_without_copies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    a, b = written(Path("in").absolute(), specs("B", n=4, m=2, p1=1, p2=0.25, count=2))
    Path("x=copy.xml").write_bytes(a.read_bytes())
    found = given.sets(
        ["Coloring=in", "colouring=x=*", f"radio-link={a}", b.as_posix(), "x=copy.xml"]
    )
    assert found == {
        "colouring files": [a, b],
        "radiolink files": [a],
        "other files": [b, tmp_path / "x=copy.xml"],
    }


@pytest.mark.parametrize("name", ["thesis", "neural-network"])
def test_bad_arguments_or_a_folder_of_other_files_are_refused_at_once(name, tmp_path):
    (tmp_path / "cut.xml").write_text("<instance")
    for argument, words in {
        "compose=a": "did you mean 'composed'",
        "composed=": "right after the =",
        "composed=absent": "matches no file",
        str(tmp_path): "cut.xml",
    }.items():
        with pytest.raises(InputError, match=words):
            run_study(name, tmp_path / "out", [argument])
    with pytest.raises(InputError, match="drop --time-limit"):
        run_study(name, tmp_path / "out", time_limit=1)
    assert not (tmp_path / "out").exists()
    with pytest.raises(InputError, match="holds other files"):
        run_study(name, tmp_path)
