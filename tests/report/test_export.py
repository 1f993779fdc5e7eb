import csv
import os
import time

import pandas as pd
import pytest
import yaml
from sklearn.externals import _arff

from harness.experiment import Experiment
from harness.report import Report
from harness.runner import run_experiment
from harness.store import load
from harness.store.exporting import determinism, export_results, features
from harness.store.importing import import_results
from harness.store.records import Ending, Run
from harness.suites.generators import specs
from harness.xcsp import read
from solvers.configuration import configure
from solvers.configuration.registry import REGISTRY
from solvers.errors import InputError
from solvers.native import instance_features, solve
from solvers.outcome import Status


def test_an_unverified_bound_is_not_exported(results, tmp_path):
    runs = [Run(Status.UNKNOWN, Ending.TIMEOUT, 5, checked, 10, kind="min") for checked in (0, 1)]
    export_results(results({"a": runs}), tmp_path / "runs.csv")
    rows = csv.DictReader((tmp_path / "runs.csv").read_text().splitlines())
    assert [row["objective"] for row in rows] == ["", "5"]


@pytest.fixture
def varied(results):
    bound = Run(Status.SAT, Ending.TIMEOUT, -5, True, 10.02, kind="max")
    refuted = Run(Status.UNSAT, Ending.SOLVED, cpu_s=1)
    times = {
        ("=a,'b'", 1): [0.125, None, bound],
        ("=a,'b'", 2): [2, 3, bound],
        ("'-c\\", 1): [refuted, 1e-5, None],
        ("'-c\\", 2): [Run(Status.UNKNOWN, Ending.CRASHED), 4, None],
    }
    return results(times)


def test_an_exported_csv_imports_as_the_same_runs(varied, arena, tmp_path):
    assert arena("export", varied, "--format", "csv", "--out", "runs.csv").returncode == 0
    rows = list(csv.DictReader((tmp_path / "runs.csv").read_text().splitlines()))
    assert [rows[0][key] for key in ("entrant", "solved", "nodes")] == ["'=a,'b'", "1", "12"]
    import_results(tmp_path / "runs.csv", tmp_path / "again", 10)
    before, after = (
        load(folder).runs.drop(columns=["instance_hash", "content", "verified"]).astype(object)
        for folder in (varied, tmp_path / "again")
    )
    pd.testing.assert_frame_equal(before, after)


def test_an_exported_scenario_imports_with_the_same_scores(varied, tmp_path):
    export_results(varied, tmp_path / "scenario", "aslib")
    import_results(tmp_path / "scenario", tmp_path / "again")
    before, after = (Report(one).table("scores") for one in (varied, tmp_path / "again"))
    keys = ["entrant", "solved", "par2"]
    pd.testing.assert_frame_equal(before[keys], after[keys])
    with pytest.raises(InputError, match="stopped at 10 s"):
        import_results(tmp_path / "scenario", tmp_path / "higher", 11)


def arff(path):
    """By another's reader, which also checks each value against its attribute's type."""
    content = _arff.loads(path.read_text("ascii"))
    return pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])


def instance(constraint):
    return (
        '<instance format="XCSP3" type="CSP"><variables><array id="x" size="[4]">0..3</array>'
        f"</variables><constraints>{constraint}</constraints></instance>"
    )


FREE = instance("<allDifferent>x[]</allDifferent>")


def test_a_scenario_has_the_files_and_fields_of_the_specification(tmp_path, capsys):
    texts = {"é": FREE, "root": instance("<intension>gt(x[0],5)</intension>")}
    texts |= {name: FREE.replace("0..3", f"0..{len(name)}") for name in ("gone", "edited")}
    for name, text in texts.items():
        (tmp_path / f"{name}.xml").write_text(text)
    experiment = Experiment(instances="*.xml", entrants=["dom+min", "rand"], base=tmp_path)
    run_experiment(experiment, tmp_path / "night", quiet=True)
    (tmp_path / "gone.xml").unlink()
    (tmp_path / "edited.xml").write_text(FREE)
    out = tmp_path / "scenario"
    assert export_results(tmp_path / "night", out, "aslib") == 8
    assert "has changed since the runs): 1" in capsys.readouterr().err

    about = yaml.safe_load((out / "description.txt").read_text())
    assert about["algorithms_deterministic"] == ["dom+min"]
    assert about["algorithms_stochastic"] == ["rand"]
    assert type(about["algorithm_cutoff_time"]) is int
    tables = {path.stem: arff(path).set_index("instance_id") for path in out.glob("*.arff")}
    assert len(tables) == 4
    for name, table in tables.items():
        assert (out / f"{name}.arff").read_text().startswith(f"@RELATION {name.upper()}_night\n")
        assert set(table.index) == {"%C3%A9", "root", "gone", "edited"}
        assert set(table["repetition"]) == {1}
    steps, values, costs = (tables[f"feature_{one}"] for one in ("runstatus", "values", "costs"))
    assert list(steps)[1:] == list(costs)[1:] == list(about["feature_steps"])
    provided = [name for step in about["feature_steps"].values() for name in step["provides"]]
    assert list(values)[1:] == provided == about["features_deterministic"]
    assert steps.drop(columns="repetition").T.to_dict("list") == {
        "%C3%A9": ["ok"] * 3,
        "root": ["presolved", "unknown", "unknown"],
        "gone": ["other", "unknown", "unknown"],
        "edited": ["other", "unknown", "unknown"],
    }
    expected = instance_features(read(tmp_path / "é.xml"), configure(), provided).features
    assert values.loc["%C3%A9", provided].astype(float).to_dict() == expected
    assert expected["log_domain_max"] == 2
    assert pd.isna([*values.loc["gone", provided], costs.loc["gone", "static"]]).all()
    assert float(costs.loc["root", "static"]) > 0
    readme = (out / "readme.txt").read_text()
    assert "gone: its file was not found" in readme
    assert str(tmp_path) not in readme
    with pytest.raises(InputError, match="--force"):
        export_results(tmp_path / "night", out, "aslib")


def test_imported_runs_get_features_from_a_folder_and_unfinished_instances_are_named(
    tmp_path, capsys
):
    rows = "far/q-1.xml.lzma,a,SAT,1\nfar/q-1.xml.lzma,b,SAT,2\nq-2,a,SAT,1\n"
    (tmp_path / "runs.csv").write_text("instance,entrant,status,cpu_s\n" + rows)
    (tmp_path / "q-1.xml").write_text(FREE)
    import_results(tmp_path / "runs.csv", tmp_path / "in", 10)
    for out, instances, status in ("bare", None, "other"), ("full", tmp_path, "ok"):
        assert export_results(tmp_path / "in", tmp_path / out, "aslib", instances=instances) == 2
        assert arff(tmp_path / out / "feature_runstatus.arff")["static"].tolist() == [status]
        printed = capsys.readouterr().err
        assert "not finished: 1." in printed
        assert ("--instances" in printed) == (instances is None)


def spin(_):
    while True:
        time.process_time()


@pytest.mark.parametrize(
    ("load", "status"),
    [(spin, "timeout"), (lambda _: bytearray(1 << 30), "memout"), (lambda _: os._exit(3), "crash")],
)
def test_features_that_fail_cost_only_their_row(monkeypatch, tmp_path, load, status):
    sources = {
        name: features.FeatureSource(tmp_path / f"{name}.xml", None) for name in ("bad", "good")
    }
    for source in sources.values():
        source.location.write_text(FREE)
    monkeypatch.setattr(features, "load", lambda at: (load if at.stem == "bad" else read)(at))
    found = dict(features.measured(sources, 1, 256, 2))
    assert [step.status for step in found["bad"]] == [status, "unknown", "unknown"]
    assert [step.status for step in found["good"]] == ["ok"] * 3


def test_seeds_that_change_only_the_time_leave_an_entrant_deterministic(results, tmp_path):
    def run(seconds, work):
        return [Run(Status.SAT, Ending.SOLVED, cpu_s=seconds, nodes=work, fails=work)]

    times = {("same", 1): run(1, 7), ("same", 5): run(2, 7), ("once", 1): run(1, 7)}
    times |= {("varies", 1): run(1, 7), ("varies", 5): run(1, 8)}
    export_results(results(times), tmp_path / "out", "aslib")
    about = yaml.safe_load((tmp_path / "out/description.txt").read_text())
    flags = {name: one["deterministic"] for name, one in about["metainfo_algorithms"].items()}
    assert flags == {"same": True, "once": False, "varies": False}
    assert arff(tmp_path / "out/algorithm_runs.arff")["repetition"].tolist() == [1, 2, 1, 1, 2]


@pytest.mark.parametrize("profile", ["tuned", "luby", "classic"])
def test_a_search_said_to_draw_nothing_is_the_same_on_every_seed(profile):
    problem = specs("F", n=12, m=6, p1=0.6, kappa=1, count=1, seed=0)[0].problem()
    texts = [*REGISTRY["heuristic"], *(f"dom+{name}" for name in REGISTRY["value order"])]
    texts += [f"{name}(dom,dom/ddeg)" for name in ("rotate", "ucb1", "moss", "uniform")]
    fixed = set()
    for text in [*texts, "default"]:
        options = {"restarts": "luby", "cutoff": 2} if "(" in text else {}
        configuration = configure(text, profile, options)
        if determinism.never_draws(configuration.definition(), False):
            fixed.add(text)
            outcomes = [solve(problem, configuration, seed=seed) for seed in range(3)]
            assert len({(one.nodes, one.checks) for one in outcomes}) == 1, text
    assert "dom+max" in fixed
    assert not fixed & {"rand", "dom+rand", "activity", "uniform(dom,dom/ddeg)"}


@pytest.mark.parametrize("lever", ["probing", "cores", "relaxation", "neighbourhood"])
def test_every_lever_draws_from_the_seed(lever):
    options = {"restarts": "luby", lever: 5 if lever == "neighbourhood" else True}
    definition = configure("dom", "plain", options).definition()
    assert determinism.never_draws(definition, False)
    assert not determinism.never_draws(definition, True)
