"""Whole trainings, on the real runner and engine."""

import lzma
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from harness.experiment import Experiment, load_experiment
from harness.report import Report, Selection
from harness.runner import run_experiment
from harness.runner.replay import replay
from harness.runner.worker.tiny import SATISFIABLE, UNSATISFIABLE
from harness.store import load as load_results
from harness.store.records import EntrantFacts
from harness.suites.generators import Spec
from harness.suites.generators.files import write_suite
from harness.trained import as_trained
from harness.training import train
from harness.training.selection.simulation import replayed
from harness.training.task.choices import eligible
from harness.xcsp import read
from instances import make_demo as made
from solvers.configuration import configure, configure_trained
from solvers.errors import InputError
from solvers.native import solve
from solvers.trained import Hedged, LinearCosts, RandomChoice, Trained, load
from tests.manual.pages import blocks


def checks(trained, instances):
    configuration = configure_trained(trained)
    return np.array([solve(one.path.problem(), configuration).checks for one in instances])


def stored(folder, rows="runs"):
    with suppress(sqlite3.OperationalError):
        address = f"file:{folder}/results.sqlite?mode=rw"
        with closing(sqlite3.connect(address, uri=True, timeout=60)) as database:
            return database.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]
    return 0


def start(folder, *words):
    command = [sys.executable, "-m", "harness", *words]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell's background job would pass on that it ignores Ctrl-C.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(command, cwd=folder, preexec_fn=listen, **pipes)


@pytest.fixture(scope="module")
def matrix(small, tmp_path_factory):
    out = tmp_path_factory.mktemp("a") / "é (b), c" / "hh.json"
    settings = {"cycles": 12, "size": 4, "start": "mbd", "centres": "end"}
    return train("matrix", small(4), out, settings=settings, quiet=True), out


def test_a_matrix_improves_and_its_curve_ends_at_its_true_cost(matrix):
    training, out = matrix
    curve = training.winner.curve["value"]
    assert curve.is_monotonic_decreasing and curve.iloc[-1] < curve.iloc[0]
    assert curve.iloc[0] == training.task.costs[:, 0].mean()
    assert curve.iloc[-1] == checks(load(out), training.task.instances).mean()


def test_the_table_is_of_the_written_file_on_instances_that_it_does_not_list(matrix):
    training, out = matrix
    specs = [Spec.parse(name) for name in training.runs["instance"].unique()]
    trained = load(out)
    assert (len(specs), len(trained.instances)) == (5, 11)
    assert not {spec.hash for spec in specs} & set(trained.instances)
    cost = np.mean([solve(spec.problem(), configure_trained(trained)).checks for spec in specs])
    table = training.table.set_index("entrant")
    assert table.loc["matrix", "cost"] == cost
    assert list(table.index[3:]) == ["random", "matrix", "BEST"]


def test_a_report_warns_only_where_an_entrant_was_trained(matrix, small, tmp_path):
    _, out = matrix
    held_out = out.with_suffix(".training") / "runs"
    assert "trained on" not in Report(held_out).render()
    runs = load_results(held_out).runs
    assert not replay(held_out, int(runs.loc[runs["entrant"] == "matrix", "run"].iloc[0])).notes
    run_experiment(small(4, entrants=["mbd", "hh.json"], base=out.parent), tmp_path, quiet=True)
    assert len(Report(tmp_path).grid.instances) == 5
    whole = Report(tmp_path, selection=Selection(with_training=True))
    for format in ("text", "md", "latex", "json"):
        assert "hh.json was trained on 11 of the 16 instances" in whole.render(format)


def test_a_report_leaves_out_training_instances_in_other_files(matrix, small, tmp_path):
    training, out = matrix
    seen = [one.path for one in training.task.instances]
    packed, spaced, edited = write_suite(seen[:3], tmp_path / "suite")
    write_suite(seen[3:4], tmp_path / "suite", "xcsp2")
    packed.with_suffix(".xml.xz").write_bytes(lzma.compress(packed.read_bytes()))
    packed.unlink()
    spaced.write_text(spaced.read_text().replace("\n", "\r\n\t"), "utf-8-sig")
    edited.write_text(edited.read_text().replace("0..4", "0..3"))
    keys = {"entrants": ["hh.json"], "base": out.parent, "instances": str(tmp_path / "suite")}
    run_experiment(small(generate=[], **keys), tmp_path / "out", quiet=True)
    shutil.rmtree(tmp_path / "suite")
    assert "3 instances that an entrant was trained on" in Report(tmp_path / "out").render()


def test_a_file_that_runs_under_another_profile_gets_a_warning(matrix, small, tmp_path):
    training, out = matrix
    assert "trained under" not in Report(out.with_suffix(".training") / "runs").render()
    other = small(1, entrants=["hh.json"], base=out.parent, profile="plain")
    run_experiment(other, tmp_path, quiet=True)
    assert "hh.json was trained under classic" in Report(tmp_path).render()
    words = "solve", str(training.task.instances[0].path), "-c", "hh.json"
    assert (
        "trained under classic" in start(out.parent, *words, "--profile", "tuned").communicate()[1]
    )


def test_no_default_runs_a_file_under_another_profile(matrix, tmp_path):
    training, out = matrix
    (instance,) = map(str, write_suite([training.task.instances[0].path], tmp_path / "suite"))
    assert not start(out.parent, "solve", instance, "-c", "hh.json").communicate()[1]
    assert as_trained(f'"{out}"', None, {}).profile == "classic"
    shutil.copy(out, tmp_path)
    (tmp_path / "a.toml").write_text(f'entrants = ["hh.json"]\ninstances = ["{instance}"]\n')
    with pytest.raises(InputError, match='trained under classic: set profile = "classic"'):
        run_experiment(load_experiment(tmp_path / "a.toml"), tmp_path / "out", quiet=True)
    with (tmp_path / "a.toml").open("a") as file:
        file.write('profile = "tuned"\n')
    run_experiment(load_experiment(tmp_path / "a.toml"), tmp_path / "out", quiet=True)
    assert replay(tmp_path / "out", 1).again.outcome == "solved"


def test_evolution_keeps_its_fittest_and_validation_picks_the_repeat(small, tmp_path):
    keys = {"settings": {"cycles": 4, "population": 4}, "repeats": 3, "quiet": True}
    keys |= {"test": 0.25, "validation": small(1, seed=1), "work": tmp_path / "work"}
    training = train("evolution", small(1), tmp_path / "a.json", **keys)
    task = training.task
    for attempt in training.attempts:
        fitness = (task.costs.min(axis=1) + 1) / (checks(attempt.trained, task.instances) + 1)
        assert attempt.curve["value"].is_monotonic_increasing
        assert attempt.curve["value"].iloc[-1] == pytest.approx(fitness.mean())
    costs = [attempt.validation_cost for attempt in training.attempts]
    assert len(set(costs)) > 1 and training.winner.validation_cost == min(costs)
    assert load(tmp_path / "a.json") == training.winner.trained
    assert "Over 3 repeats" in training.render()

    before = stored(tmp_path / "work/candidates"), stored(tmp_path / "work/runs")
    assert train("evolution", small(1), tmp_path / "a.json", **keys).trained == training.trained
    assert (stored(tmp_path / "work/candidates"), stored(tmp_path / "work/runs")) == before


def test_other_test_instances_change_nothing_of_the_model(small, tmp_path):
    models = [
        train("grid", small(2), tmp_path / "g.json", test=small(1, seed), quiet=True).trained
        for seed in (1, 2)
    ]
    assert models[0] == models[1]


def test_random_is_tested_on_everything_and_trained_on_nothing(small, tmp_path):
    training = train("random", small(1), tmp_path / "r.json", quiet=True)
    assert training.runs["instance"].nunique() == 4 and not training.trained.instances
    assert list(training.table["entrant"][3:]) == ["random", "BEST"] and not training.charts()


def test_a_replay_predicts_the_checks_of_a_real_auto_run(small, tmp_path):
    experiment = small(2, profile="tuned", entrants=["dom+max", "default", "chs"])
    training = train("auto", experiment, tmp_path / "a.json", settings={"hedges": 0}, quiet=True)
    task = training.task
    names = task.features_of(["static", "probing"])
    for choice in range(3):
        model = Hedged(names, LinearCosts.constant(choice, 3, len(names)))
        real = checks(task.choices.trained("auto", model), task.instances)
        assert list(replayed(task, model, "auto")["checks"]) == list(real)
        assert (real > task.costs[:, choice]).any()


def test_auto_runs_its_hedges_and_says_that_the_choices_have_no_restarts(tmp_path):
    for (family, size), seed in product([(made.knights, 11), (made.tables, 30)], range(6)):
        (tmp_path / f"{family.__name__}-{seed}.xml").write_text(made.instance(family, size, seed))
    keys = {"instances": ".", "entrants": ["chs", "dom/ddeg"], "limits": {"checks": 10**6}}
    experiment = Experiment(profile="plain", base=tmp_path, **keys)
    settings = {"folds": 2, "alpha": 1, "hedges": 1, "presolvers": 0}
    training = train("auto", experiment, tmp_path / "a.json", settings=settings, quiet=True)
    task, model = training.task, training.trained.model
    costs = training.table.set_index("entrant")["cost"]
    alone = training.runs[training.runs["entrant"].isin(keys["entrants"])]
    assert costs["BEST"] == alone.groupby("instance")["cost"].min().mean()
    assert max(costs["auto"], costs["one hedge"]) < costs["BEST"]
    assert "auto may restart, which the choices and BEST do not" in training.render("md")
    configuration = configure_trained(training.trained)
    real = [solve(read(one.path), configuration) for one in task.instances]
    with task.lab:
        assert list(replayed(task, model, "auto")["checks"]) == [one.checks for one in real]
    assert model.hedges and stored(tmp_path / "a.training/candidates")


MINE = """
from solvers.heuristics.base import VariableOrder

class Last(VariableOrder):
    def score(self, x):
        return x.id
"""


def test_choices_may_be_policies_learning_arms_and_classes(small, tmp_path):
    (tmp_path / "my code").mkdir()
    (tmp_path / "my code/mine.py").write_text(MINE)
    tables = {"learner": {"config": "cacd+max", "options": {"clauses": True}}}
    entrants = ["my code/mine.py:Last", "ucb1(dom,my code/mine.py:Last+max)", "learner"]
    experiment = small(2, profile="luby", entrants=entrants, entrant=tables, base=tmp_path)
    training = train("auto", experiment, tmp_path / "a.json", settings={"hedges": 1}, quiet=True)
    choices = ("mine.py:Last", "ucb1(dom,mine.py:Last+max)", "cacd(clauses=true)+max")
    assert load(tmp_path / "a.json").choices == choices and training.runs["solved"].all()
    assert str(tmp_path) not in (tmp_path / "a.json").read_text()
    assert configure("a.json(my code/mine.py:Last)", "luby", base=tmp_path).sources


def test_a_policy_that_learns_by_an_option_gets_a_name_that_can_be_run():
    learning = configure("ucb1(chs,cacd)+max", "luby", {"clauses": True})
    entrants = [
        EntrantFacts(one.text, "native", one.definition())
        for one in (configure("dom", "luby"), learning)
    ]
    choices, _, _ = eligible(entrants)
    assert choices.names == ["dom", "ucb1(chs,cacd,clauses=true)+max"]
    assert choices.configured(choices.names[1]).root.clauses


def test_names_in_a_trained_file_stay_text_in_a_report(small, tmp_path):
    odd = r"<blink>\input{x} [a](b)"
    notes = {"remarks": [odd]}
    Trained(odd, ["mbd"], RandomChoice(), odd, {"ties": odd}, notes=notes).save(
        tmp_path / "hh.json"
    )
    experiment = small(1, entrants=["mbd", "hh.json"], base=tmp_path)
    run_experiment(experiment, tmp_path / "out", quiet=True)
    report = Report(tmp_path / "out")
    for format, markup in ("html", "<blink>"), ("md", "<blink>"), ("md", "[a](b)"):
        assert "blink" in report.render(format) and markup not in report.render(format)
    assert r"\input{x}" not in report.render("latex")


def test_code_that_a_results_folder_names_never_runs(small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text("open('ran', 'w')")
    run_experiment(small(1), "results", quiet=True)
    with closing(sqlite3.connect("results/results.sqlite")) as database, database:
        database.execute("UPDATE entrants SET definition = replace(definition, 'mbd', 'mine.py:M')")
    training = train("auto", "results", "a.json", quiet=True)
    assert "mine.py:M" in training.trained.choices and "a.json(mine.py:M)" in training.remarks[-1]
    with pytest.raises(InputError, match=r"run only if you name them.*a\.json\(mine\.py:M\)"):
        configure("a.json", "classic")
    assert not Path("ran").exists()


def test_auto_learns_from_stored_results_and_leaves_them_alone(small, tmp_path):
    (tmp_path / "x.xml").write_text(SATISFIABLE)
    odd = {"odd": {"config": "dom", "profile": "plain"}}
    keys = {"entrants": ["mbd", "kappa", "odd"], "entrant": odd, "instances": "x.xml"}
    results, out = tmp_path / "results", tmp_path / "a.json"
    run_experiment(small(2, base=tmp_path, **keys), results, quiet=True)
    before = (results / "results.sqlite").read_bytes()
    training = train("auto", results, out, quiet=True)
    assert load(out).choices == ("mbd", "kappa") and len(load(out).instances) == 10
    assert (training.runs["entrant"] == "auto").sum() == 9
    text = " ".join(training.render().split())
    assert "odd is no choice" in text and "5-fold cross-validation" in text
    assert (results / "results.sqlite").read_bytes() == before
    with pytest.raises(InputError, match="only auto"):
        train("grid", results, tmp_path / "g.json")
    (tmp_path / "x.xml").write_text(UNSATISFIABLE)
    with pytest.raises(InputError, match=r"x\.xml: has changed"):
        train("auto", results, out)


FORGETFUL = {"entrants": ["mbd", "frba"], "entrant": {"frba": {"options": {"forget": True}}}}


@pytest.mark.parametrize(
    ("method", "experiment", "keys", "message"),
    [
        ("matrx", {}, {}, "did you mean 'matrix'"),
        ("matrix", {}, {"settings": {"cycle": 3}}, "did you mean 'cycles'"),
        ("matrix", {}, {"settings": {"size": 0}}, "size: should be greater than 0"),
        ("matrix", {}, {"settings": {"size": 101}}, "size: should be less than"),
        ("matrix", {}, {"settings": {"features": "p1"}}, "features: .*at least 2"),
        ("grid", {}, {"settings": {"features": "p1,p2,kappa"}}, "features: .*at most 2"),
        ("lvq", {}, {"settings": {"features": "p1,kapa"}}, "did you mean 'kappa'"),
        ("random", {}, {"settings": {"size": 1}}, "random has no settings"),
        ("random", {}, {"repeats": 2}, "nothing to repeat"),
        ("grid", {}, {"repeats": 0}, "repeats go from 1"),
        ("grid", {}, {"repeats": 2, "validation": 0}, "picked on validation"),
        ("grid", {}, {"test": 0}, "no test instance"),
        ("grid", {}, {"test": 1}, "no instance is left"),
        ("grid", {}, {"test": 30}, "between 0 and 1"),
        ("grid", {}, {"test": "nowhere.toml"}, "nowhere.toml: No such file"),
        ("grid", {}, {"clock": "check"}, "did you mean 'checks'"),
        ("grid", {}, {"entrants": ["mbd"]}, "two or more entrants"),
        ("grid", {"entrants": ["mbd", "ucb1(mrv,fbz)"], "profile": "luby"}, {}, "is a policy"),
        ("grid", {"entrants": ["mbd", "frba"], "options": {"split": [5, 6]}}, {}, "differ"),
        ("auto", FORGETFUL, {}, "write its parameters in its name"),
    ],
)
def test_a_bad_request_is_refused_before_any_run(
    small, tmp_path, method, experiment, keys, message
):
    with pytest.raises(InputError, match=message):
        train(method, small(**experiment), tmp_path / "hh.json", **keys)
    assert not list(tmp_path.iterdir())


def test_nothing_else_is_overwritten(matrix, small, tmp_path):
    (tmp_path / "mine.json").write_text("{}")
    for out, work, message in [
        (tmp_path / "mine.json", None, "already exists"),
        (matrix[1], None, "already exists"),
        (tmp_path / "hh.toml", None, "ends in .json"),
        (tmp_path / "mine.json/hh.json", None, "is a file"),
        (tmp_path / "hh.json", tmp_path, "holds other files"),
    ]:
        with pytest.raises(InputError, match=message):
            train("grid", small(), out, work=work)


def test_a_suite_that_no_run_solves_is_named_as_the_cause(small, tmp_path):
    with pytest.raises(InputError, match="no run solved its instance"):
        train("grid", small(1, limits={"nodes": 1}), tmp_path / "hh.json", quiet=True)


@pytest.mark.slow
def test_an_interrupted_training_keeps_its_runs(tmp_path, request):
    (tmp_path / "e.toml").write_text(dict(blocks("docs/guides/training.md"))["toml"])
    words = ["train", "evolution", "e.toml", "--out", "hh.json", "--set", "population=2"]
    process = start(tmp_path, *words, "--set", "cycles=99999")
    request.addfinalizer(process.kill)
    candidates = tmp_path / "hh.training/candidates"
    while stored(candidates) < 34:
        assert process.poll() is None, process.communicate()
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    assert "the same command goes on" in process.communicate(timeout=60)[1]
    assert process.returncode == 130 and not (tmp_path / "hh.json").exists()
    settings = {"population": 2, "cycles": 1}
    train("evolution", tmp_path / "e.toml", tmp_path / "hh.json", settings=settings, quiet=True)
    distinct = "(SELECT DISTINCT instance, entrant, seed FROM runs)"
    assert stored(candidates) == stored(candidates, distinct) >= 34
