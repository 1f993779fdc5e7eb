"""The learners, on invented costs whose right answer is known."""

import numpy as np
import pytest
from librt.random import Random

from harness.analysis.teams import complementary
from harness.training import measures
from harness.training.cross_validation import cross_validate
from harness.training.methods import method_named
from harness.training.methods.evolution import Individual, cross, mutate
from harness.training.methods.mlp import significant
from harness.training.result.figures import decisions
from harness.training.selection.hedges import presolving
from harness.training.selection.learners import LEARNERS
from harness.training.selection.simulation import Simulation, replayed
from harness.training.task.split import folds
from solvers.native.selection import regions as engine_regions
from solvers.trained import INSTANCE_FEATURES, Hedge, Hedged, LinearCosts, Trained, Turn


def fit(name, task, **settings):
    return method_named(name, settings).fit(task, np.random.default_rng(0), 0)


def truth(places):
    return np.where(places[:, 0] < 0.4, 0, np.where(places[:, 1] < 0.6, 1, 2))


def regions(size):
    random = np.random.default_rng(1)
    places = random.random((size, 2))
    checks = random.integers(900, 1100, (size, 3))
    checks[np.arange(size), truth(places)] //= 4
    return places, checks


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("grid", {"step": 0.1}),
        ("grid", {"step": 0.1, "probabilistic": True}),
        ("lvq", {"features": "p1,p2", "cycles": 20, "points": 6}),
        ("mlp", {"step": 0.1, "cycles": 200}),
    ],
)
def test_the_engine_finds_the_regions_that_a_method_was_shown(invented, name, settings):
    task = invented(*regions(600))
    cells = decisions(task.choices.trained(name, fit(name, task, **settings).model), {}, 20)
    right = np.array(task.choices.names)[truth(cells[["x", "y"]].to_numpy())]
    assert (cells["choice"] == right).mean() > 0.85


def test_a_grid_holds_mean_costs_and_borrows_where_it_has_no_instance(invented):
    task = invented([[0.1, 0], [0, 0.2], [0.9, 1]], [[10, 40], [30, 20], [7, 5]])
    costs = fit("grid", task, step=0.5, probabilistic=True).model.costs
    assert costs[0][0] == costs[0][1] == (20, 30) and costs[2][2] == costs[2][1] == (7, 5)


def test_a_grid_may_draw_among_the_cheapest_choices_only(invented):
    task = invented([[0, 0], [1, 1]], [[7, 9, 7], [5, 4, 6]])
    chooser = engine_regions(fit("grid", task, step=1, ties="draw").model, 3)
    random = Random(0)
    assert [{chooser.choice(at, random) for _ in range(40)} for at in (0, 3)] == [{0, 2}, {1}]


def test_a_matrix_centred_on_the_ends_takes_the_nearest_of_them():
    method = method_named("matrix", {"size": 3, "centres": "end"})
    names = [f"mrv+{at}" for at in range(9)]
    cells = decisions(Trained("matrix", names, method._model(range(9))), {}, 12)
    ends = np.array([1, 2, 3]) / 3
    row, column = (np.abs(cells[[axis]].to_numpy() - ends).argmin(axis=1) for axis in "xy")
    assert list(cells["choice"]) == [names[at] for at in 3 * row + column]


def test_lvq_sees_only_the_choices_that_it_tries(invented):
    task = invented(regions(60)[0], np.tile(np.arange(1, 8), (60, 1)))
    assert set(fit("lvq", task, cycles=1, tries=7).model.labels) == {0}
    assert {0, 1} < set(fit("lvq", task, cycles=1, tries=2).model.labels) <= set(range(6))


def test_a_point_is_marked_only_if_its_winner_beats_every_other_choice():
    steady = np.array([[10, 20, 30], [11, 22, 31], [12, 21, 35.0]])
    assert significant(steady, 0.05)
    assert not significant(np.column_stack([steady, [5, 18, 11]]), 0.05)
    assert not significant(np.ones((5, 2)), 0.05)


@pytest.mark.parametrize("name", ["grid", "lvq", "mlp"])
def test_a_method_settles_on_one_choice_where_they_always_tie(invented, name):
    task = invented([[0.2, 0.3], [0.6, 0.7]], [[5, 5], [9, 9]])
    model = fit(name, task, features="p1,p2").model
    assert set(decisions(task.choices.trained(name, model), {}, 4)["choice"]) == {"mrv"}


def test_crossover_moves_points_with_one_label_together_and_shares_the_others():
    a = Individual([np.array([0.0, 0.9])], [0])
    b = Individual([np.array([0.9, 0.0]), np.array([0.5, 0.5])], [0, 1])
    cross(a, b, np.random.default_rng(0))
    # A third of the way from each side, once for a and once for b.
    assert np.allclose([a.points[0], b.points[0]], [[0.4, 0.5], [0.5, 0.4]])
    assert a.labels == b.labels == [0, 1] and list(b.points[1]) == [0.5, 0.5]


def test_mutation_keeps_an_individual_valid():
    random, one, sizes = np.random.default_rng(0), Individual([np.ones(3)], [0]), set()
    for _ in range(500):
        mutate(one, 4, random)
        sizes.add(len(one.labels))
        assert len(one.points) == len(one.labels) and set(one.labels) <= {0, 1, 2, 3}
        assert np.min(one.points) >= 0 and np.max(one.points) <= 1
    assert min(sizes) == 1 and max(sizes) > 2


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner.name)
def test_an_exported_learner_predicts_what_scikit_learn_does(learner):
    places, checks = regions(120)
    places = places * [1, 50] + [3, 0]
    fitted = learner.fit(places[:80], checks[:80], 1, 0)
    ours = list(map(learner.export(fitted).predict, places[80:].tolist()))
    assert np.allclose(ours, fitted.predict(places[80:]), atol=1e-4)


def test_auto_closes_most_of_a_gap_that_features_explain(invented):
    task = invented(*regions(200))
    fold = folds(task.instances, 2, 0, by_family=False)
    runs = cross_validate(method_named("auto", {"folds": 2}), task, fold)
    auto = measures(runs, task.choices.names).set_index("entrant").loc["auto"]
    assert auto.gap_closed > 0.8 and auto.p_value < 0.001


def place_of(model, *place):
    return np.pad(place, (0, len(model.features) - len(place))).tolist()


def test_auto_hedges_where_winners_are_mixed_and_on_strange_instances(invented):
    random = np.random.default_rng(0)
    places = random.random((120, 2))
    winner = np.where(places[:, 0] < 0.5, 0, random.integers(2, size=120))
    checks = np.where(np.arange(2) == winner[:, None], 10**5, 10**6)
    model = fit("auto", invented(places, checks, profile="luby"), folds=2).model
    sure, unsure, strange = (model.pick(place_of(model, x, 0.5)) for x in (0.1, 0.8, -9))
    assert sure == 0 and min(unsure, strange) >= 2
    assert model.hedges[strange - 2].shares == (0.8, 0.2)


@pytest.mark.parametrize(("lucky", "arms"), [([0, 12], []), ([0, 1], [1])])
def test_a_presolving_turn_must_help_more_than_one_of_many_families(invented, lucky, arms):
    checks = np.tile([10**5, 10**6], (48, 1))
    checks[lucky] = [10**6, 100]
    replay = Simulation(invented(np.zeros((48, 2)), checks, families=12))
    turns = presolving(replay, replay.outcome((), np.zeros(48, int)), 1, 10**4, insure=False)
    assert [turn.arm for turn in turns] == arms


@pytest.mark.parametrize(("saved", "turns"), [(160_000, []), (300_000, [Turn(1, 512)])])
def test_a_presolving_turn_must_save_twice_what_it_wastes(invented, saved, turns):
    checks = np.tile([10**5, 10**6], (48, 1))
    checks[:3] = [saved + 5120, 5120]  # two of them count, against 45 turns that are wasted
    replay = Simulation(invented(np.zeros((48, 2)), checks, families=12))
    assert presolving(replay, replay.outcome((), np.zeros(48, int)), 1, 10**4, False) == turns


def test_with_no_hedges_a_strange_instance_gets_the_single_best(invented):
    task = invented(*regions(100))
    model = fit("auto", task, folds=2, hedges=0, presolvers=0).model
    picks = [model.pick(place_of(model, 0.9, y)) for y in (0.9, 9)]
    assert picks == [2, task.ranking[0]] != [2, 2]
    runs = replayed(invented([[0.9, 0.9], [0.9, 9]], [[100, 200, 5]] * 2), model, "auto")
    assert list(runs["cost"]) == [5, [100, 200][task.ranking[0]]]


def test_auto_returns_the_single_best_when_the_winner_is_luck_but_not_on_strange_ground(invented):
    places, checks = regions(100)
    task = invented(places[::-1], checks + np.array([150, 0, 150]), profile="luby")
    found = fit("auto", task, folds=3)
    assert "cannot beat the single best, fbz" in found.remarks[0]
    usual, strange = (found.model.pick(place_of(found.model, x, 0.5)) for x in (0.5, 9))
    assert usual == 1 and strange >= 3


def test_auto_takes_no_features_that_cost_more_than_they_save(invented):
    found = fit("auto", invented(*regions(100), feature_checks=900, profile="luby"), folds=3)
    assert not found.model.features and "always hedges" in found.remarks[0]


def test_a_team_is_made_of_choices_that_complement_the_single_best():
    assert complementary(np.array([[30, 3, 2], [1, 11, 10]]), 3) == [2, 0]


@pytest.mark.parametrize(
    ("profile", "expected"),
    # A node takes ten checks. With no restarts, the turns are of 30, 10, 90, 30, 270 and 90 nodes.
    [("luby", [400, 400, 1200, 4000]), ("plain", [300, 400, 1300, 4000])],
)
def test_a_hedge_is_estimated_as_worked_out_by_hand(invented, profile, expected):
    checks = [[300, 2000], [2000, 100], [900, 1500], [2000, 600]]
    task = invented(np.zeros((4, 2)), checks, 2000, profile=profile)
    replay = Simulation(task).with_hedges([Hedge([0, 1], [0.75, 0.25], 40, 3)])
    assert list(replay.costs[:, 2]) == pytest.approx(expected)


def test_a_replay_charges_the_features_after_presolving_and_even_past_the_limit(invented):
    task = invented(np.zeros((3, 2)), [[50, 70], [990, 70], [500, 20]], 1000, feature_checks=3)
    names = INSTANCE_FEATURES[:17]
    model = Hedged(names, LinearCosts.constant(0, 2, 17), presolve=[Turn(1, 2)])
    assert list(replayed(task, model, "auto")["cost"]) == [20 + 3 + 50, 2000, 20]
