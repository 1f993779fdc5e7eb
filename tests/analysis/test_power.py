"""The study's test, and the power that is stated for it, against studies drawn run by run."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from harness.analysis import prediction, teams
from harness.analysis.grid import Grid
from harness.analysis.power import World, power_in_words
from harness.analysis.resampling import Units

NAMES = list("abcdef")
MIXES = {pair: "".join(pair) for pair in combinations(NAMES, 2)}


def world(effect):
    """Each entrant is good on a stretch of the instances, and lucky at times on the others."""
    starts, places = np.array([[0], [1], [4], [9], [15], [25]]), np.arange(100)
    return World(np.where((places - starts) % 100 < 70, 0.9, 0.1), effect=effect)


def grid_of(solved, names):
    """`solved` is entrant × seed × instance."""
    axes = [names, range(solved.shape[1]), [f"i{at:04}" for at in range(solved.shape[2])]]
    runs = pd.MultiIndex.from_product(axes, names=["entrant", "seed", "instance"]).to_frame(False)
    return Grid.of(runs.assign(family="f", solved=solved.ravel(), cpu_s=1.0), 2)


def share_found(truth, instances, seeds, studies):
    random, found = np.random.default_rng(1), []
    grid = grid_of(np.ones((21, seeds, instances), bool), [*NAMES, *MIXES.values()])
    for _ in range(studies):
        suite = random.integers(100, size=instances)
        solved = np.stack([np.vstack(truth.draw(suite, random)) for _ in range(seeds)], axis=1)
        drawn = replace(grid, cost=np.where(solved, 1.0, np.inf))
        test = prediction.correlations(drawn, NAMES, MIXES).iloc[0]
        found.append(test.rho > 0 and test.p_value < 0.05)
    return np.mean(found)


@pytest.mark.parametrize(("effect", "margin"), [(0, 0.07), (1, 0.16)])
def test_the_stated_power_is_what_studies_find(effect, margin, monkeypatch):
    monkeypatch.setattr(prediction, "RESAMPLES", 30)
    stated = world(effect).power(60, 1)
    assert 0.25 < stated < 0.9 if effect else stated < 0.08
    assert share_found(world(effect), 60, 1, 60) == pytest.approx(stated, abs=margin)


def test_what_is_said_to_reach_80_percent_is_the_least_that_does():
    truth = world(1)
    assert truth.power(truth.instances_needed(1), 1) >= 0.8 > truth.power(30, 1)
    assert truth.instances_needed(3) < truth.instances_needed(1) and not world(0).seeds_needed(50)


def test_luck_is_measured_between_seeds(monkeypatch):
    monkeypatch.setattr(Grid, "replicated", np.ones(6, bool))
    random, suite = np.random.default_rng(0), np.arange(1000) % 100
    grid = grid_of(np.stack([world(1).draw(suite, random)[0] for _ in "ab"], axis=1), NAMES)
    chances = World.of(grid).chances
    assert (chances * (1 - chances)).mean() == pytest.approx(0.9 * 0.1, abs=0.01)
    assert "measured between seeds" in next(power_in_words(grid, 2))


def test_the_predictors_equal_those_worked_out_by_hand():
    grid = grid_of(np.ones((2, 1, 4), bool), ["a", "b"])
    grid = replace(grid, cost=np.array([[[0.5, 1.5, np.inf, 1]], [[2, np.inf, 0.25, np.inf]]]))
    found = teams.predictions(grid, [("b", "a")], Units.single(grid), np.ones((1, 4), np.float32))
    assert {name: values.item() for name, values in found.items()} == pytest.approx(
        {
            **{"shared_par2": -(1 + 4 + 0.5 + 2), "shared_solved": 3, "together": 4},
            **{"mean_par2": -(7 + 10.25) / 2, "p": 1 / 3},
        }
    )
