import json
import tomllib
from itertools import combinations
from types import SimpleNamespace

import pytest

from harness.experiment import load_experiment
from harness.report.advice import Advice
from harness.report.follow_up import experiment_text
from solvers.errors import InputError


def solving(size, **sets):
    return {name: [1 if i in own else None for i in range(size)] for name, own in sets.items()}


def said(folder):
    return " ".join(Advice(folder).render().split())


def test_the_recommended_pair_becomes_an_experiment_on_the_whole_suite(results, arena, tmp_path):
    times = solving(60, cacd=range(40), mine=range(20, 58), rand=range(10))
    times["ucb1(cacd,rand)"] = solving(60, x=range(22, 60))["x"]
    settings = {
        "instances": ["my suite/*.xml"],
        "sample": 0.2,
        "entrants": list(times),
        "entrant": {"mine": {"config": "my order.py:Mine(decay=0.9)"}},
        "seeds": [1, 2],
        "limits": {"cpu_s": 10},
        "base": str(tmp_path),
    }
    advice = json.loads(
        arena("pairs", results(times, settings=settings), "--format", "json").stdout
    )
    assert [advice["recommended"][key] for key in ("a", "b", "p")] == ["cacd", "mine", 0.45]
    experiment = load_experiment(advice["experiment"])
    arms = 'cacd,"../my order.py":Mine(decay=0.9)'
    mixes = [f"{policy}({arms})" for policy in ("share", "uniform", "ucb1")]
    assert experiment.entrants == [*arms.split(","), *mixes]
    assert (experiment.instances, experiment.sample) == (["../my suite/*.xml"], None)
    assert (experiment.profile, experiment.seeds, experiment.limits.cpu_s) == ("luby", [1, 2], 10)


def test_two_weak_entrants_are_not_recommended_for_their_high_p(results):
    advice = Advice(results(solving(60, a=range(40), b=range(10, 50), x=[1], y=[2])))
    assert advice.pairs.loc[0, ["a", "b", "p"]].tolist() == ["x", "y", 1]
    assert advice.recommended[["a", "b"]].tolist() == ["a", "b"]


def test_a_small_or_easy_sample_is_called_so(results):
    small = said(results(solving(8, a=range(5), b=range(3, 8)), "small"))
    easy = said(results(solving(60, a=range(59), b=range(1, 60)), "easy"))
    fair = said(results(solving(60, a=range(40), b=range(20, 60)), "fair"))
    assert [("too small" in text, "too easy" in text) for text in (small, easy, fair)] == [
        (True, False),
        (False, True),
        (False, False),
    ]
    assert "noise floor is unmeasured" in fair


def test_the_noise_floor_stands_beside_p(results):
    sets = {
        ("a", 1): range(40),
        ("a", 2): range(10, 50),
        ("b", 1): range(10, 50),
        ("b", 2): range(40),
    }
    times = {key: [key[1] if i in own else None for i in range(50)] for key, own in sets.items()}
    assert "is 0.250. The pair's interval does not lie above it" in said(results(times))


def test_one_entrant_is_no_pair(results):
    with pytest.raises(InputError, match="two entrants"):
        Advice(results({"a": [1]}))


def test_the_next_experiment_finds_a_models_parser_and_data(tmp_path):
    (tmp_path / "a.txt").touch()
    data = ["a.txt", "more/*.dzn", [3, "a.txt"], "[3,a.txt]", "easy", 8]
    model = {"file": "m.py", "parser": "p.py", "data": data}
    stored = SimpleNamespace(settings={"base": str(tmp_path), "model": [model]})
    arm = {"config": "dom", "profile": "luby", "options": {}}
    (moved,) = tomllib.loads(experiment_text(stored, [arm, arm], tmp_path / "next"))["model"]
    data = ["../a.txt", "../more/*.dzn", [3, "../a.txt"], "[3,../a.txt]", "easy", 8]
    assert moved == {"file": "../m.py", "parser": "../p.py", "data": data}


@pytest.mark.parametrize(
    ("config", "arm"),
    [
        ("cacd", "cacd(clauses=true)"),
        ("pick/dom(variant=1) + max", "pick/dom(variant=1,clauses=true)+max"),
    ],
)
@pytest.mark.parametrize("swept", [False, True])
def test_entrants_that_differ_only_in_learning_are_a_pair(results, tmp_path, config, arm, swept):
    names = ["x[clauses=false]", "x[clauses=true]"] if swept else ["w", "x"]
    tables = {"x": {"config": config, "options": {"clauses": [False, True] if swept else True}}}
    tables |= {} if swept else {"w": {"config": config}}
    settings = {"instances": ["suite"], "entrant": tables, "base": str(tmp_path)}
    times = solving(60, **dict(zip(names, (range(40), range(20, 58)), strict=True)))
    written = Advice(results(times, settings=settings)).write_experiment()
    experiment = tomllib.loads(written.read_text())
    assert experiment["entrants"][-1] == f"ucb1({config},{arm})" and "options" not in experiment


@pytest.mark.parametrize(("time", "mixed", "hopeless"), [(1, 120, False), (6, 1200, True)])
def test_it_says_when_sharing_the_time_costs_more_than_it_brings(results, time, mixed, hopeless):
    solves = {"a": range(40), "b": range(30, 60)}
    times = {x: [time if at in solves[x] else None for at in range(60)] for x in solves}
    text = said(results(times))
    assert f"would be {mixed:,}" in text and f"against {40 * time + 400}" in text
    assert ("expect no gain" in text) == hopeless


def test_three_arms_are_the_three_that_cover_most_and_become_an_experiment(results, tmp_path):
    times = solving(90, cacd=range(40), chs=range(2, 40), dom=range(40, 70), frba=range(70, 90))
    settings = {"instances": ["suite"], "entrants": list(times), "base": str(tmp_path)}
    folder = results(times, settings=settings)
    advice = Advice(folder, arms=3)
    entrants = tomllib.loads(advice.write_experiment().read_text())["entrants"]
    assert entrants[:4] == ["cacd", "dom", "frba", "share(cacd,dom,frba)"]
    text = " ".join(advice.render().split())
    assert "40, 30, 20 instances alone, and 90 between" in text and "Power: on 90 instances" in text
    assert Advice(folder, arms=3, partner="chs").team == ["chs", "dom", "frba"]
    with pytest.raises(InputError, match="--arms goes from 2 to 4"):
        Advice(folder, arms=5)


def test_the_predictor_is_the_one_that_the_pairs_which_ran_bear_out(results):
    sets = {"a": range(80), "b": range(65), "c": range(70, 120), "d": range(100, 120)}
    alone = solving(120, **sets)
    assert Advice(results(alone, "alone")).team == ["a", "c"]
    # Here a mix does no better than its members' mean: each has half of the instances.
    mixes = {
        f"uniform({b},{a})": [alone[(a, b)[at % 2]][at] for at in range(120)]
        for a, b in combinations(sets, 2)
    }
    settings = {"entrants": [*alone, *mixes]}
    assert Advice(results(alone | mixes, settings=settings)).predictor == "mean_par2"
