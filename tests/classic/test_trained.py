import dataclasses
import json
import pickle
import re
from itertools import combinations
from math import exp
from random import Random

import numpy as np
import pytest
from msgspec.structs import replace

from instances import make_demo as made
from solvers.classic.posting.structure import Structure
from solvers.configuration import configure, configure_trained
from solvers.engine.meter import Meter
from solvers.engine.state import State
from solvers.errors import InputError
from solvers.model.expressions import Var
from solvers.model.problem import Objective
from solvers.native import instance_features, root_features, solve
from solvers.native.description import describe
from solvers.outcome import Budget, Status
from solvers.policies import Share
from solvers.trained import (
    INSTANCE_FEATURES,
    NODE_FEATURES,
    Auto,
    CostGrid,
    Forest,
    Hedge,
    Hedged,
    LinearCosts,
    Matrix,
    Mlp,
    Points,
    RandomChoice,
    Schedule,
    Trained,
    Tree,
    Turn,
    load,
    regions_used,
)
from tests.classic.reference import Instance, Search, Subproblem

CHOICES = ["rho+mnc", "mfd+max", "mrv+freq"]
RNG = np.random.default_rng(1)
MATRIX = Matrix(["p2", "kappa"], RNG.integers(3, size=(17, 13)))
GRID = CostGrid(["p1", "p2"], [[0.1, 0.313, 0.7], [0.0, 0.331, 0.4]], RNG.random((3, 3, 3)))
POINTS = Points(["kappa", "p1", "p2"], RNG.random((30, 3)) / 2, RNG.integers(3, size=30))
MLP = Mlp(
    ["p1", "kappa"],
    [[[40, 0], [0, 40]], [[9, 0, -9], [0, 9, -9]], np.eye(3)],
    [[-15, -8], [-4, -4, 4], [0, 0, 0.1]],
)
STUMP = Tree([0, -2, -2], [3.5, -2, -2], [1, -1, -1], [2, -1, -1], [[], [3, 1, 2], [1, 3, 2]])
AUTO = Auto(["log_variables"], Forest([STUMP]))
MODELS = [RandomChoice(), MATRIX, GRID, replace(GRID, probabilistic=True), POINTS, MLP, AUTO]
MODELS += [Auto([], LinearCosts.constant(3, 4), [Schedule([2, 0], [2, 1], 1.5)])]
MODELS += [Hedged([], LinearCosts.constant(3, 4), [Hedge([2, 0], [0.7, 0.3], 9, 2)], [Turn(1, 3)])]
HARD = Instance.random(5, 16, 5, 90, 0.2).problem()


def region_and_choice(model, features):
    """What a model means, written apart from the engine."""
    at = np.array([features[NODE_FEATURES.index(name)] for name in model.features])
    if model is MATRIX:
        i, j = min(int(at[0] * 17), 16), min(int(at[1] * 13), 12)
        return i * 13 + j, model.cells[i][j]
    if model is GRID:
        i, j = (np.abs(np.array(axis) - v).argmin() for axis, v in zip(model.axes, at, strict=True))
        return i * 3 + j, np.argmin(model.costs[i][j])
    if model is POINTS:
        nearest = np.linalg.norm(np.array(model.points) - at, axis=1).argmin()
        return nearest, model.labels[nearest]
    for weights, biases in zip(model.weights, model.biases, strict=True):
        sums = at @ np.array(weights) + biases
        at = np.array([1 / (1 + exp(-one)) for one in sums])
    return sums.argmax(), sums.argmax()


@pytest.mark.parametrize("model", [MATRIX, GRID, POINTS, MLP], ids=lambda model: model.kind)
def test_a_model_chooses_at_every_node_from_features_that_equal_their_definition(model):
    chosen = set()
    for seed in range(8):
        settings = {
            "branching": ["d-way", "2-way"][seed % 2],
            "propagation": ["ac3", "fc"][seed // 4],
        }
        instance, met, used = Instance.random(seed, 11, 4, 36, 0.27), [], []

        def choose(subproblem, met=met, used=used):
            met.append(subproblem.features())
            region, choice = region_and_choice(model, met[-1])
            used.append(region)
            chosen.add(choice)
            return CHOICES[choice].split("+")

        expected = Search(instance, choose, **settings)
        configuration = configure_trained(
            Trained("test", CHOICES, model), settings | {"trace": 9999}
        )
        outcome = solve(instance.problem(), configuration)
        assert (outcome.checks, outcome.nodes) == (expected.checks, expected.nodes)
        np.testing.assert_allclose(outcome.met, met, atol=1e-5)
        assert regions_used(outcome.plays) == {region: used.count(region) for region in used}
        assert sum(outcome.plays.get(choice, 0) for choice in CHOICES) == len(met)
        first = root_features(instance.problem(), configuration)
        assert (first and tuple(first.values())) == (outcome.met[0] if met else None)
    assert len(chosen) > 1


SPY = """
from solvers.heuristics.base import VariableOrder
from solvers.classic.features import Features

class Spy(VariableOrder):
    seen = []

    def __init__(self, state):
        super().__init__(state)
        self.features = Features(state)

    def prepare(self):
        self.features.measure()
        declared = self.state.network.variables[: self.state.network.declared]
        self.seen.append(([x.values() for x in declared], list(self.features.values)))

    def score(self, x):
        return self.state.random.random()
"""


@pytest.mark.parametrize("profile", ["classic", "tuned"])
def test_features_of_tables_of_any_arity_survive_backtracking_and_restarts(profile, tmp_path):
    (tmp_path / "spy.py").write_text(SPY)
    configuration = configure("spy.py:Spy+mnc", profile, base=tmp_path, inherited={"cutoff": 1})
    seen, nodes = configuration.load(configuration.root).seen, 0
    for seed in range(5):
        instance = Instance.random(seed, 8, 3, 16, 0.3, arities=(2, 3, 3, 4))
        seen.clear()
        solve(instance.problem(), configuration)
        nodes += len(seen)
        for domains, features in seen:
            assert features == pytest.approx(Subproblem(instance, domains).features(), abs=1e-5)
    assert nodes > 20


def test_the_conflicts_of_a_value_are_counted_in_tables_of_several_words():
    for seed in range(6):
        instance = Instance.random(seed, 4, 8, 3, 0.4, arities=(3,))
        subproblem = Subproblem(instance, instance.domains)
        x = min(subproblem.free, key=lambda x: subproblem.cost("mxc", x))
        value = min(instance.domains[x], key=lambda value: sum(subproblem.conflicts(x, value)))
        assert solve(instance.problem(), configure("mxc+mnc", "classic")).solution[x] == value
        found = list(root_features(instance.problem()).values())
        assert found == pytest.approx(subproblem.features(), abs=1e-5)


@pytest.mark.parametrize(
    ("model", "share"),
    [(RandomChoice(), 0.5), (CostGrid(["p1", "p2"], [[0], [0]], [[[100, 400]]], True), 0.8)],
)
def test_drawn_choices_follow_their_odds(model, share):
    problem = Instance([[0, 1]] * 1000, []).problem()
    plays = solve(problem, configure_trained(Trained("test", ["mrv", "mfd"], model))).plays
    assert plays["mrv"] + plays["mfd"] == 1000
    assert plays["mrv"] / 1000 == pytest.approx(share, abs=0.05)


def test_a_choice_with_no_value_order_takes_that_of_the_configuration():
    problem, models = (
        Instance([[0, 1]] * 3, []).problem(),
        {"m": Trained("", ["mrv"], RandomChoice())},
    )
    assert solve(problem, configure("m+max", models=models)).solution == [1, 1, 1]


@pytest.mark.parametrize("profile", ["classic", "luby", "tuned"])
def test_auto_searches_as_its_choice_does_and_pays_for_its_probes(profile):
    first = "rho+rand" if profile == "classic" else "uniform(dom/wdeg,rho+rand)"
    choices = [first, "fbz+mnc", "activity"]
    threshold = replace(STUMP, feature=[INSTANCE_FEATURES.index("log_variables"), -2, -2])
    trained = Trained("auto", choices, Auto(INSTANCE_FEATURES, Forest([threshold])), profile)
    for problem, choice in [(HARD, choices[0]), (Instance.random(1).problem(), choices[1])]:
        alone = solve(problem, configure(choice, profile), seed=3)
        outcome = solve(problem, configure_trained(trained), seed=3)
        assert (outcome.nodes, outcome.fails) == (alone.nodes, alone.fails)
        assert list(outcome.plays) == [choice]
        described = instance_features(problem, configure(choice, profile))
        assert list(described.features) == list(INSTANCE_FEATURES)
        assert outcome.checks == alone.checks + described.checks > alone.checks


def test_a_schedule_takes_turns_at_restarts_even_under_a_profile_that_has_none():
    same = {(v, v) for v in range(7)}
    pigeons = Instance([list(range(7))] * 8, [(pair, same) for pair in combinations(range(8), 2)])
    model = Auto([], LinearCosts.constant(3, 4), [Schedule([2, 0], [1, 1, 1], 2)])
    configuration = configure_trained(Trained("auto", CHOICES, model, "plain"))
    for nodes, restarts in (7, 0), (15, 1), (23, 2), (39, 3), (71, 4), (80, 5):
        outcome = solve(pigeons.problem(), configuration, budget=Budget(nodes=nodes))
        assert outcome.restarts == restarts
    assert outcome.plays == {CHOICES[2]: 3, CHOICES[0]: 3}
    assert solve(pigeons.problem(), configuration).status == Status.UNSAT


@pytest.mark.parametrize("profile", ["classic", "plain", "tuned"])
def test_a_schedule_never_changes_a_verdict(profile):
    model = Auto([], LinearCosts.constant(3, 4), [Schedule([0, 1, 2], [1], 1.1)])
    configuration = configure_trained(Trained("auto", ["chs", "dom+max", "rand"], model, profile))
    models = [made.Model() for _ in range(16)]
    for seed, one in enumerate(models):
        made.threesat(one, 40, Random(seed))
    problems = [one.problem() for one in models]
    outcomes = [solve(problem, configuration) for problem in problems]
    assert [one.status for one in outcomes] == [solve(p, configure("dom")).status for p in problems]
    assert {one.status for one in outcomes if one.restarts} == {Status.SAT, Status.UNSAT}


def hedged(choices, profile, presolve=(), features=(), first=10, shares=(0.75, 0.25)):
    learner = LinearCosts.constant(len(choices), len(choices) + 1, len(features))
    model = Hedged(features, learner, [Hedge([0, 1], shares, first, 2)], presolve)
    return Trained("auto", choices, model, profile)


def pigeons(holes):
    same = {(v, v) for v in range(holes)}
    pairs = combinations(range(holes + 1), 2)
    return Instance([list(range(holes))] * (holes + 1), [(pair, same) for pair in pairs]).problem()


def test_presolving_comes_before_the_features_and_an_easy_instance_pays_for_none():
    for nodes, plays in (10**6, {"dom"}), (5, {"dom", "chs", "cacd"}):
        trained = hedged(["chs", "cacd", "dom"], "plain", [Turn(2, nodes)], INSTANCE_FEATURES)
        outcome = solve(pigeons(5), configure_trained(trained))
        assert set(outcome.plays) == plays and outcome.status == Status.UNSAT
        alone = solve(pigeons(5), configure("dom", "plain"))
        assert (outcome.checks == alone.checks) == (len(plays) == 1)


@pytest.mark.parametrize("profile", ["luby", "plain"])
def test_a_presolving_turn_counts_the_dives_of_its_order(profile):
    trained = hedged(["dom", "dom+max", "activity"], profile, [Turn(2, 20)])
    assert not solve(pigeons(9), configure("activity", profile), budget=Budget(nodes=40)).restarts
    outcome = solve(pigeons(9), configure_trained(trained), budget=Budget(nodes=40))
    assert "dom" in outcome.plays and "activity" not in outcome.plays


def test_the_dives_for_features_leave_the_search_as_it_would_be():
    for seed in range(4):
        problem = Instance.random(seed, 14, 5, 70, 0.24).problem()
        learner = LinearCosts.constant(0, 2, len(INSTANCE_FEATURES))
        trained = Trained("auto", ["dom+phase", "chs"], Hedged(INSTANCE_FEATURES, learner), "plain")
        after = solve(problem, configure_trained(trained))
        assert after.nodes == solve(problem, configure("dom+phase", "plain")).nodes


def test_a_failed_dive_does_not_count_as_the_failure_that_ends_lazy_filtering():
    network = Structure(problem := pigeons(4), Meter(lambda: None)).network("gac")
    assert network.start()
    found = describe(problem, State(network, network.variables, 0, False), ["dive_culprits"])
    assert found["dive_culprits"] > 0 and network.queue.culprit == -1


def test_a_hedge_shares_the_search_by_its_shares(monkeypatch):
    monkeypatch.setattr(Share, "HEAD_START", 0)
    even = {"restarts": "geometric", "cutoff": 10, "growth": 1.001}
    configuration = configure_trained(hedged(["dom", "dom+max"], "luby"), even)
    plays = solve(pigeons(9), configuration, budget=Budget(nodes=3000)).plays
    assert 0.7 < plays["dom"] / sum(plays.values()) < 0.8
    configuration = configure_trained(hedged(["dom", "dom+max"], "plain", first=40))
    for nodes, restarts in (29, 0), (39, 1), (45, 2):
        assert solve(pigeons(9), configuration, budget=Budget(nodes=nodes)).restarts == restarts


@pytest.mark.parametrize("profile", ["classic", "luby", "tuned"])
def test_presolving_and_hedging_never_change_an_answer(profile):
    choices = ["activity", "kappa+mnc", "chs+max" if profile == "classic" else "vsids"]
    trained = hedged(choices, profile, [Turn(2, 6), Turn(1, 2)], INSTANCE_FEATURES, 4)
    hedging = set()
    for seed in range(24):
        model = made.Model()
        made.threesat(model, 30, Random(seed))
        problem = model.problem() if seed % 2 else Instance.random(seed, 14, 5, 70, 0.24).problem()
        if seed % 4 == 0:
            problem = dataclasses.replace(
                problem, objective=Objective(False, "sum", (Var(0), Var(1)))
            )
        outcome, plain = (solve(problem, x) for x in (configure_trained(trained), configure("dom")))
        assert (outcome.status, outcome.objective) == (plain.status, plain.objective)
        hedging |= {outcome.status} if "activity" in outcome.plays else set()
    assert {Status.SAT, Status.UNSAT} <= hedging


def test_a_class_runs_only_from_the_file_that_the_user_names(tmp_path):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/spy.py").write_text("raise SystemExit")
    (tmp_path / "spy.py").write_text(SPY)
    hedged([f"{tmp_path}/theirs/spy.py:Spy", "dom"], "plain").save(tmp_path / "theirs/hh.json")
    configuration = configure("theirs/hh.json(spy.py:Spy)", "plain", base=tmp_path)
    assert list(configuration.sources) == ["spy.py"]
    assert solve(pigeons(3), configuration).status == Status.UNSAT
    for arguments in ("", "(spy.py:Other)", "(spy.py:Spy,dom)", "(spy.py:Spy+max)"):
        with pytest.raises(InputError, match=r"only if you name them.*\(spy\.py:Spy\)"):
            configure(f"theirs/hh.json{arguments}", "plain", base=tmp_path)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (([], [1], 2), "arms"),
        (([3], [1], 2), "arms"),
        (([0], [0], 2), "lengths"),
        (([0], [1], 1), "growth"),
    ],
)
def test_a_schedule_that_could_not_end_is_refused(fields, message):
    with pytest.raises(InputError, match=message):
        Trained("auto", CHOICES, Auto([], LinearCosts.constant(0, 4), [Schedule(*fields)]))


def test_static_features_count_what_is_there():
    constraints = [((0, 1), {(0, 0)}), ((1, 2), {(1, 1)})]
    features = instance_features(Instance([[0, 1]] * 3, constraints).problem()).features
    expected = {"log_variables": 2, "log_domain_mean": 1, "boolean_share": 1, "root_pruning": 0}
    expected |= {"log_arity_max": 1, "table_share": 1, "dive_solved": 1, "p1": 2 / 3, "p2": 0.25}
    assert {name: features[name] for name in expected} == pytest.approx(expected)
    assert instance_features(Instance([[0], [0]], [((0, 1), {(0, 0)})]).problem()) is None


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.kind)
def test_a_saved_model_loads_equal_and_is_an_entrant_or_an_arm(model, tmp_path):
    trained = Trained("test", CHOICES, model, instances=["ab12"], notes={"é": [1]})
    trained.save(tmp_path / "hh.json")
    assert load(tmp_path / "hh.json") == trained
    configuration = configure("hh.json", "classic", base=tmp_path)
    bandit = configure("rotate(hh.json,cacd)", "luby", {"cutoff": 2}, tmp_path)
    (tmp_path / "hh.json").unlink()
    outcome = solve(HARD, pickle.loads(pickle.dumps(configuration)))
    assert outcome.checks == solve(HARD, configure_trained(trained)).checks
    assert json.loads(json.dumps(configuration.definition()))["trained_on"] == ["ab12"]
    assert not configuration.interpreted
    played = solve(HARD, bandit)
    assert (played.status, set(played.plays)) == (outcome.status, {"hh.json", "cacd"})


def test_an_entrant_changes_with_its_model_but_not_with_its_notes():
    trained = Trained("test", CHOICES, MATRIX)
    variants = [trained, replace(trained, notes={"a": 1}), replace(trained, model=GRID)]
    first, noted, other = (configure_trained(one).definition() for one in variants)
    assert first == noted != other


GOOD = Trained("test", ["dom", "rho"], Matrix(["p1", "p2"], [[0, 1]])).dumps()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD[:-20], "damaged, or not JSON"),
        ("", "damaged, or not JSON"),
        ("[" * 10**5, "damaged, or not JSON"),
        ('{"name": "package"}', "not a file that `arena train` wrote"),
        (GOOD.replace('"version": 2', '"version": 3'), "needs a newer csp-arena"),
        (GOOD.replace("[[0,1]]", "[[0,2]]"), "cells: expected 0 to 1"),
        (GOOD.replace("[[0,1]]", "[[0,1],[0]]"), "cells: expected 2 rows of 2"),
        (GOOD.replace("[[0,1]]", "[[0,NaN]]"), "model.cells[0][1]: expected `int`, got `float`"),
        (GOOD.replace('"p2"', '"kapa"'), "did you mean 'kappa'"),
        (GOOD.replace('"cells"', '"cell"'), "did you mean 'cells'"),
        (GOOD.replace('"matrix"', '"matrx"'), "did you mean 'matrix'"),
        (GOOD.replace(' "method": "test",', ""), "missing required field `method`"),
        (GOOD.replace('"rho"', '"rhoo"'), "did you mean 'rho'"),
        (GOOD.replace('"rho"', '"mine.py:Mine"'), "only if you name them"),
        (GOOD.replace('"rho"', '"mine.py\\u003aMine"'), "only if you name them"),
        (GOOD.replace('"rho"', '"dom+mine.py:Mine"'), "only if you name them"),
        (GOOD.replace("{}", '{"default":"mine.py:Mine"}', 1), "only what is built in"),
        (GOOD.replace('"rho"', '"./mine.py"'), "name a class"),
        (GOOD.replace('"rho"', '"ace"'), "unknown heuristic"),
        (GOOD.replace('"rho"', '"python mine.py"'), "name a class"),
        (
            GOOD.replace('"rho"', '{"command":["python","mine.py"]}'),
            "choices[1]: expected `str`, got `object`",
        ),
        (GOOD.replace('"classic"', '"\\u001b[2J"'), "has a control character"),
        (GOOD.replace('"rho"', '"hh.json"'), "cannot name hh.json"),
        (GOOD.replace('"rho"', '"ucb1(dom,rho)"'), "cannot be a policy"),
        (GOOD + " " * 2**24, "at most 16 MB"),
    ],
    ids=lambda value: value[-20:].strip(),
)
def test_a_damaged_foreign_or_newer_file_is_refused_and_runs_no_code(text, message, tmp_path):
    (tmp_path / "hh.json").write_text(text)
    (tmp_path / "mine.py").write_text("raise SystemExit")
    with pytest.raises(InputError, match=f"hh.json.*{re.escape(message)}"):
        configure("hh.json", base=tmp_path)


def test_the_options_in_a_file_cannot_name_code_either(tmp_path):
    (tmp_path / "mine.py").write_text("raise SystemExit")
    with pytest.raises(InputError, match="only what is built in"):
        Trained("test", ["dom"], RandomChoice(), options={"value": f"{tmp_path}/mine.py:Mine"})


def test_a_constructor_takes_numpy_values_and_keeps_plain_tuples():
    model = Points(np.array(["p1"]), [np.array([1]), (np.float32(0.5),)], np.arange(2))
    assert model == Points(("p1",), ((1.0,), (0.5,)), (0, 1)) and model.labels == (0, 1)
    text = Trained("lvq", ["dom", "rho"], model, notes={"cost": np.float64(2), 3: None}).dumps()
    assert '"points":[[1.0],[0.5]],"labels":[0,1]' in text and '{"cost":2.0,"3":null}' in text


@pytest.mark.parametrize("number", [np.nan, np.inf, 1e101, True, "1", None, object()])
def test_a_constructor_refuses_what_is_no_finite_number(number):
    with pytest.raises(InputError, match=r"^points"):
        Points(["p1"], [[number]], [0])


def test_a_tree_with_a_loop_is_refused():
    with pytest.raises(InputError, match="children must come after"):
        Trained("auto", CHOICES, replace(AUTO, learner=Forest([replace(STUMP, left=[0, -1, -1])])))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_again_is_the_same(encoding, tmp_path):
    (tmp_path / "hh.JSON").write_text(GOOD, encoding=encoding, newline="\r\n")
    assert configure("hh.JSON", base=tmp_path).root.trained.dumps() == GOOD
