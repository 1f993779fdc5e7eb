import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from harness.entrants.commands import fill
from harness.experiment import EntrantTable, load_experiment
from harness.report import Report
from harness.runner import plan_experiment, run_experiment
from harness.store import load
from harness.training.task.split import hashes
from harness.tuning import tune
from harness.tuning.candidates import Candidates
from harness.tuning.held_out import affordable, priced, run_test
from solvers.errors import InputError

SUITE = """profile = "plain"
generate = { model = "colouring", n = 22, kappa = 1, count = 16 }
limits = { checks = 3000000 }
"""
NATIVE = f'{SUITE}[entrant.it]\nconfig = "chs"\n[entrant.it.tune]\n'
COMMAND = """instances = "generated:colouring-n=5-m=3-p1=0.5-seed=0-0"
limits = { cpu_s = 7 }
[entrant.it]
command = ["echo", "{instance}", "-t={cpu_s}", "--word={word}", "{depth}"]
[entrant.it.tune]
word = ["a b; $(touch x)", "{seed}"]
depth = { low = 1, high = 100, log = true }
"""


def saved(folder, text):
    (folder / "e.toml").write_text(text)
    return folder / "e.toml"


def made(folder, text):
    experiment = load_experiment(saved(folder, text))
    return Candidates(experiment, "it", plan_experiment(experiment, folder / "none").limits)


def test_a_tuning_from_start_to_end(tmp_path):
    text = f"""{SUITE}[entrant.it]
    config = "default"
    options = {{ default = "rand" }}
    tune = {{ default = ["rand", "dom/wdeg"] }}"""
    file, out = saved(tmp_path, text), tmp_path / "elsewhere/tuned.toml"
    tuning = tune(file, out, 50, test=0.5, jobs=1, quiet=True)
    assert tuning.settings == {"default": "dom/wdeg"} and tuning.gained
    default, tuned = tuning.table["cost"]
    assert tuned == tuning.runs.query("entrant == 'tuned'")["checks"].mean() < default
    assert "Tuning gained: on 8 unseen instances" in tuning.render()
    assert "costs the same as it" in replace(tuning, runs=tuning.runs.assign(cost=1.0)).render()
    assert "budget ran out before `tuned`" in replace(tuning, runs=tuning.runs[:0]).render()
    assert json.loads(tuning.render("json"))["incumbents"][-1]["cost"] < 1

    raced = load(tuning.folder / "race").runs
    assert not set(raced["instance"]) & set(tuning.runs["instance"])
    first = out.read_text()
    tune(file, out, 50, test=0.5, jobs=1, quiet=True)
    assert out.read_text() == first and len(load(tuning.folder / "race").runs) == len(raced)

    written = load_experiment(out)
    assert written.base == tmp_path and written.entrant["it"] == load_experiment(file).entrant["it"]
    run_experiment(written, tmp_path / "all", 1, quiet=True)
    report = Report(tmp_path / "all")
    assert set(report.table("instances")["instance"]) == set(tuning.runs["instance"])

    out.write_text(first + "# mine")
    with pytest.raises(InputError, match="already exists"):
        tune(file, out, 50)


def test_a_slow_command_is_capped_and_no_gain_is_said_plainly(tmp_path):
    text = """generate = { model = "colouring", n = 6, m = 2, p1 = 1, count = 2, seed = 1 }
    instances = "generated:colouring-n=7-m=2-p1=1-seed=0-0"
    limits = { cpu_s = 60 }
    [entrant.it]
    command = ["sh", "-c", "while {spin}; do :; done; echo s UNSATISFIABLE", "{instance}"]
    tune = { spin = [false, true] }"""
    tuning = tune(saved(tmp_path, text), tmp_path / "t.toml", 20, jobs=1, quiet=True)
    spinning = tuning.candidates.iloc[1]
    assert spinning["capped"] == spinning["runs"] > 0 and tuning.race.record.spent_s < 5
    assert "Tuning gained nothing" in tuning.render() and not tuning.gained
    assert load_experiment(tmp_path / "t.toml").entrant["tuned"].options == {"spin": False}


def test_a_commands_values_stay_text_and_it_runs_untuned(tmp_path):
    candidates = made(tmp_path, COMMAND)
    template = candidates.entrant({"word": "{seed}", "depth": 3}).template
    assert fill(template, {"seed": 5, "cpu_s": 1}, final=True)[2:] == ["-t=7", "--word={seed}", "3"]
    (usual,) = plan_experiment(load_experiment(tmp_path / "e.toml"), tmp_path / "none").entrants
    assert usual.template[3:] == ("--word=a b; $(touch x)", "10")


def test_the_default_has_the_values_of_the_class_and_the_profile(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from solvers.heuristics.base import VariableOrder\n"
        "class Mine(VariableOrder):\n"
        "    def __init__(self, state, bonus=2.5): super().__init__(state)\n"
    )
    text = NATIVE.replace("chs", "mine.py:Mine") + 'bonus = [1, 2.5]\nvalue = ["max", "min"]'
    candidates = made(tmp_path, text)
    assert candidates.default == {"bonus": 2.5, "value": "min"}
    assert candidates.identify(candidates.default) == "default"


def test_an_idle_parameter_makes_no_new_candidate(tmp_path):
    candidates = made(tmp_path, NATIVE + 'restarts = ["none", "luby"]\ncutoff = [5, 50]')
    assert candidates.identify({"restarts": "none", "cutoff": 5}) == "default"
    assert candidates.table({"restarts": "none", "cutoff": 5}).options == {"restarts": "none"}
    assert candidates.entrant({"restarts": "luby", "cutoff": 5}).configuration.options.cutoff == 5


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("split = 5", "a list of choices, or a range"),
        ("split = [5]", "two or more choices"),
        ("split = [5, 5]", "listed twice"),
        ("split = [[5], 6]", "a choice is text"),
        ("split = { low = 5 }", "both `low` and `high`"),
        ("split = { low = 5, high = 5 }", "must lie below"),
        ("split = { low = 5, high = inf }", "should be a number"),
        ('split = { low = "5", high = 9 }', "should be a number"),
        ("split = { low = 0, high = 5, log = true }", "above 0"),
        ("split = { low = 2, hihg = 5 }", "did you mean 'high'"),
        ("split = { low = 2, high = 5, choices = [2, 3] }", "either `choices`"),
        ("split = { low = 2.0, high = 5 }", "takes a whole number"),
        ("split = { low = 1, high = 5 }", "from 2 to"),
        ("splt = [2, 3]", "did you mean 'split'"),
        ('restarts = ["luby", "lubi"]', "did you mean 'luby'"),
        ("cutoff = [2, 3]", "no effect: there are no restarts"),
        ('split = { choices = [2, 3], when = { tie = "first" } }', "did you mean 'ties'"),
        ('split = { choices = [2, 3], when = { ties = "last" } }', "takes values of ties"),
        ("split = { choices = [2, 3], when = { split = 2 } }", "goes in a circle"),
    ],
)
def test_a_bad_parameter_is_refused_with_its_line(line, cause, tmp_path):
    file = saved(tmp_path, f'{NATIVE}ties = ["first", "random"]\n{line}\n')
    with pytest.raises(InputError) as error:
        tune(file, tmp_path / "t.toml", 1)
    assert str(error.value).startswith(f"{file}, line 8: ") and cause in str(error.value)
    assert [path.name for path in tmp_path.iterdir()] == ["e.toml"]


@pytest.mark.parametrize(
    ("text", "words", "cause"),
    [
        (f'entrants = "chs"\n{SUITE}', "", "nothing to tune"),
        (COMMAND + "more = [1, 2]", "", "line 8: the parameter 'more' is unused"),
        (COMMAND, "", "others to test on"),
        (COMMAND, "--entrant itt", "did you mean 'it'"),
        (COMMAND, "--clock nodes", "give `nodes` under [limits]"),
        (COMMAND, "--test 1", "between 0 and 1"),
        (COMMAND, "--budget nan", "above 0"),
        (COMMAND, "--out e.toml --force", "is the experiment itself"),
        (COMMAND, "--work .", "holds other files"),
        (f"options = {{ split = [2, 3] }}\n{NATIVE}shuffle = [true, false]", "", "sweeps split"),
    ],
)
def test_a_bad_request_is_refused(text, words, cause, command_line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(Path(), text)
    done = command_line(f"tune e.toml --budget 1 --out t.toml {words}")
    assert done.code == 2 and cause in done.err


def test_a_short_budget_costs_the_test_its_seeds_before_its_instances(tmp_path):
    suite = plan_experiment(load_experiment(saved(tmp_path, NATIVE)), tmp_path / "none").instances
    sizes = [tuple(map(len, affordable(suite, [1, 2, 3], cases))) for cases in (47, 33, 9.5, 0)]
    assert sizes == [(16, 3), (16, 2), (10, 1), (1, 1)]


def test_the_test_stops_at_its_budget_with_whole_pairs_and_stays_stopped(tmp_path):
    experiment = load_experiment(saved(tmp_path, NATIVE))
    suite = plan_experiment(experiment, tmp_path / "none").instances
    tables = {name: EntrantTable(config=name) for name in ("dom", "chs")}
    for _ in range(2):
        runs = run_test(experiment, tables, suite, [0], tmp_path / "test", 1, None, True, 1e-6)
        assert priced(runs, "checks", 1).empty and len(load(tmp_path / "test").runs) == 1


def test_local_search_is_priced_by_its_violated_constraints():
    run = {"instance": "a", "kind": "csp", "outcome": "out of checks", "checks": 10, "cpu_s": 1}
    run |= {"objective": None, "verified": False}
    runs = pd.DataFrame([run | {"entrant": "x", "violated": count} for count in (1, 3)])
    assert priced(runs, "checks", 10)[["gap", "cost"]].values.tolist() == [[0, 10], [0.5, 15]]


def test_what_the_entrant_has_seen_is_no_test(tmp_path):
    suite = plan_experiment(load_experiment(saved(tmp_path, NATIVE)), tmp_path / "none").instances
    text = f"{SUITE}[entrant.chs]\ntuned_on = {hashes(suite)}\ntune = {{ split = [2, 3] }}"
    with pytest.raises(InputError, match="chs was tuned or trained on every instance of the test"):
        tune(saved(tmp_path, text), tmp_path / "t.toml", 1)


def test_a_real_range_for_a_compiled_integer_is_refused_before_any_run(tmp_path, monkeypatch):
    monkeypatch.setattr("solvers.configuration.users.is_compiled", lambda: False)  # no build
    (tmp_path / "mine.py").write_text(
        "from solvers.heuristics.base import VariableOrder\n"
        "class Mine(VariableOrder):\n"
        "    def __init__(self, state, power=1, fade: float = 1): super().__init__(state)\n"
    )
    text = "options = { compile = true }\n" + NATIVE.replace("chs", "mine.py:Mine")
    with pytest.raises(InputError, match=r"line 9: .*power takes a whole number.*`power: float`"):
        made(tmp_path, text + "fade = [0.5, 1]\npower = { low = 0.5, high = 2 }")
