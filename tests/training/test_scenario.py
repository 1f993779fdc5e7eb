"""`auto` on ASlib scenarios."""

import re

import numpy as np
import pytest
import yaml

from harness.training import train
from harness.training.methods import auto
from harness.training.selection.simulation import replayed
from harness.training.task.scenario import read_scenario
from solvers.configuration import configure
from solvers.errors import InputError
from solvers.trained import Hedge, Hedged, LinearCosts, Turn, load

STEPS = {"probe": {"requires": ["pre"], "provides": ["depth"]}, "pre": {"provides": ["size"]}}
ABOUT = {
    **{"scenario_id": "made-up", "performance_measures": ["runtime"], "maximize": [False]},
    **{"performance_type": ["runtime"], "algorithm_cutoff_time": 100, "features_cutoff_time": 9},
    **{"feature_steps": STEPS, "default_steps": ["probe"]},
}
FILES = {
    "algorithm_runs": (
        "algorithm runtime runstatus",
        "a,1,x,10,ok; a,1,y,1000,timeout; b,1,x,100,timeout; b,1,y,15,ok; c,1,x,3,crash; "
        "c,1,y,7,ok; d,1,x,100,timeout; d,1,y,100,ok; e,1,x,50,ok; e,1,y,0.5,ok",
    ),
    "feature_values": ("size depth", "a,1,5,1; a,2,7,1; b,1,8,?; c,1,1,2; d,1,?,?; e,1,2,2"),
    "feature_runstatus": (
        "pre probe",
        "a,1,ok,ok; a,2,ok,ok; b,1,ok,timeout; c,1,ok,ok; d,1,presolved,unknown; e,1,ok,ok",
    ),
    "feature_costs": ("pre probe", "a,1,1,2; a,2,1,4; b,1,1,?; c,1,1,1; d,1,2,50; e,1,1,1"),
    "cv": ("fold", "a,1,1; b,1,2; c,1,1; d,1,2; e,1,2"),
}


def write(folder, files=FILES, **about):
    folder.mkdir(exist_ok=True)
    (folder / "description.txt").write_text(yaml.safe_dump(ABOUT | about))
    for name, (columns, rows) in files.items():
        head = [f"@ATTRIBUTE {one} NUMERIC" for one in f"instance_id repetition {columns}".split()]
        head = [line.replace("colour NUMERIC", "colour {red,blue}") for line in head]
        (folder / f"{name}.arff").write_text("\n".join([*head, "@DATA", *rows.split("; ")]))
    return folder


def read(folder):
    return read_scenario(folder, folder, (), by_family=False, quiet=True)


@pytest.fixture
def one_learner(monkeypatch):
    monkeypatch.setattr(auto, "LEARNERS", auto.LEARNERS[-1:])


def test_a_selector_is_charged_as_worked_out_by_hand(tmp_path):
    scenario = read(write(tmp_path))
    assert scenario.task.describe.sets == [("pre", "probe")] and list(scenario.fold) == [
        0,
        1,
        0,
        1,
        1,
    ]
    hedge, learner = Hedge([0, 1], [0.6, 0.4], 100, 16), LinearCosts.constant(2, 3, 2)
    model = Hedged(["size", "depth"], learner, [hedge], [Turn(1, 1)], fills=[0, 0])
    # Presolving, features, x and y. The step that timed out on b costs its cutoff, x crashes early
    # on c, the first step solves d, and y solves e before any feature.
    expected = [1 + 4 + 10, 1 + 10 + 60 + 15, 1 + 2 + 3 + 7, 1 + 2, 0.5]
    assert list(replayed(scenario.task, model, "auto")["cost"]) == pytest.approx(expected)
    assert scenario.task.costs.tolist() == [[10, 1e3], [1e3, 15], [1e3, 7], [1e3, 1e3], [50, 0.5]]


def test_a_crash_does_not_win_by_the_quality_that_is_written_for_it(tmp_path):
    scenario = read(write(tmp_path, performance_type=["solution_quality"]))
    assert scenario.best["c"] == 7 and "1 run failed, scored as the worst." in scenario.remarks
    assert scenario.task.costs.tolist() == [[0, 990], [85, 0], [0, 0], [0, 0], [49.5, 0]]


def test_statuses_of_other_instances_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"runstatus\.arff: it has none of the instances"):
        read(write(tmp_path, FILES | {"feature_runstatus": ("pre probe", "z,1,ok,ok")}))


def test_two_families_are_enough_to_hold_one_out(tmp_path, one_learner):
    folder = made_up(tmp_path / "s", lambda wins: "60,ok" if wins else "100,timeout")
    for path in folder.glob("*.arff"):
        path.write_text(re.sub(r"(?m)^i([0-2]\d?,)", r"early-\1", path.read_text()))
        path.write_text(re.sub(r"(?m)^i(\d)", r"late-\1", path.read_text()))
    settings = {"by_family": True, "hedges": 0, "presolvers": 0}
    training = train("auto", folder, tmp_path / "a.json", settings=settings, quiet=True)
    assert training.how == "by 2-fold cross-validation over families"


def made_up(folder, value, **about):
    """Three of ten algorithms win, each where a feature or a category says. `y` runs twice."""
    random, runs, values = np.random.default_rng(0), [], []
    for at in range(60):
        size, colour = 10 ** (6 * random.random()), ["red", "blue"][at % 2]
        winner = "z" if colour == "red" else "xy"[int(size > 1000)]
        for name, repetition in [*((one, 1) for one in "xyzklmnopq"), ("y", 2)]:
            runs.append(f"i{at},{repetition},{name},{value(name == winner)}")
        values.append(f"i{at},1,{'?' if at % 20 == 0 else size},{colour}")
    files = {"algorithm_runs": ("algorithm runtime runstatus", "; ".join(runs))}
    files["feature_values"] = "size colour", "; ".join(values)
    steps = {"all": {"provides": ["size", "colour"]}}
    return write(folder, files, feature_steps=steps, default_steps="all", **about)


def test_auto_learns_a_scenario_and_its_file_runs_nothing(tmp_path, one_learner):
    folder = made_up(tmp_path / "s", lambda wins: "60,ok" if wins else "100,timeout")
    training = train("auto", folder, tmp_path / "a.json", settings={"folds": 3}, quiet=True)
    table = training.table.set_index("entrant")
    assert list(table.loc[["z", "BEST"], "cost"]) == [530, 60]
    assert table.loc["auto", "gap_closed"] > 0.6 and "PAR10" in training.render()
    trained = load(tmp_path / "a.json")
    assert trained.model.features == ("size", "colour=blue", "colour=red")
    leads = [*range(10), *(hedge.arms[0] for hedge in trained.model.hedges)]
    assert trained.choices[leads[trained.model.pick([np.nan, 0, 1])]] == "z"
    with pytest.raises(InputError, match="scenario made-up, which arena cannot run"):
        configure("a.json", base=tmp_path)


@pytest.mark.parametrize(("maximise", "best", "other"), [(True, 0.9, 0.5), (False, -7, -3)])
def test_quality_is_selected_for_in_its_sense_and_never_shared(
    tmp_path, one_learner, maximise, best, other
):
    about = {"performance_type": ["solution_quality"], "maximize": [maximise]}
    folder = made_up(tmp_path / "s", lambda wins: f"{best if wins else other},ok", **about)
    training = train("auto", folder, tmp_path / "a.json", settings={"folds": 3}, quiet=True)
    table = training.table.set_index("entrant")
    assert list(table.loc[["z", "BEST"], "quality"]) == pytest.approx([(best + other) / 2, best])
    assert table.loc["auto", "gap_closed"] > 0.6 and "runtime" in training.render()
    assert not training.trained.model.hedges and not training.trained.model.presolve


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("algorithm_runs.arff", "10,ok", "10,okk", r"arff:7: .*did you mean 'ok'"),
        ("algorithm_runs.arff", "10,ok", "ten,ok", r"arff:7: runtime is 'ten', not a number"),
        ("algorithm_runs.arff", "a,1,y", "a,1,x", "arff:8: an earlier row has the same"),
        ("algorithm_runs.arff", "10,ok", "-1,ok", "is negative"),
        ("feature_values.arff", "5,1", "5", "arff:6: 3 values for 4 attributes"),
        ("feature_costs.arff", "probe", "prob", "no attribute probe"),
        ("feature_costs.arff", "e,1", "E,1", "feature_costs.arff: no row for e"),
        ("cv.arff", "e,1,2", "", "no fold for e"),
        ("description.txt", "    - pre\n", "    - prep\n", "did you mean 'pre'"),
        ("description.txt", "    - pre\n", "    - probe\n", "need each other"),
        ("description.txt", "- false", "- true", "must be false"),
        ("description.txt", "feature_steps", "steps", "feature_steps must give"),
    ],
)
def test_a_damaged_scenario_is_refused_with_the_place(tmp_path, file, old, new, message):
    path = write(tmp_path) / file
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        read(tmp_path)
