from collections import Counter
from dataclasses import replace
from itertools import islice
from math import exp, log, sqrt
from random import Random

import pytest
from pytest import approx

from solvers import policies
from solvers.configuration.options import Options
from solvers.native.restarts import SERIES, Esb
from solvers.policies import Round


def play(policy, rewards, runs):
    arms = []
    for _ in range(runs):
        arms.append(policy.choose())
        policy.reward(arms[-1], rewards[arms[-1]])
    return arms


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"restarts": "luby"}, [10, 10, 20, 10, 10, 20, 40, 10, 10, 20, 10, 10, 20, 40, 80, 10]),
        ({"restarts": "geometric"}, [10, 20, 40, 80, 160]),
        ({"restarts": "geometric", "cycle": 2}, [10, 20, 15, 30, 20]),
        ({"restarts": "inner-outer"}, [10, 10, 20, 10, 20, 40, 10]),
    ],
)
def test_cutoffs_follow_their_series(changes, expected):
    options = replace(Options(), cutoff=10, growth=2.0, **changes)
    assert (
        list(islice(SERIES[options.restarts](None, options).cutoffs(), len(expected))) == expected
    )


def test_the_reward_is_a_clamped_ratio_of_logarithms():
    def esb(nodes, space, capped):
        return Esb(None, Options(reward_cap=capped)).measure(Round(nodes=nodes), space)

    assert esb(100, log(10**6), False) == approx(1 / 3)
    assert esb(100, 2000, False) == approx(log(100) / 2000)
    assert esb(100, 2000, True) == approx(log(100) / 709.78)
    assert (esb(100, log(4), False), esb(100, 0, False)) == (1, 0)


def test_ucb1_tries_each_arm_and_then_the_highest_bound():
    policy = policies.Ucb1(2, Random(0))
    # Bounds: 1.098 and 1.448; 1.227 and 1.495; 1.319 and 1.497; 1.389 and 1.487; 1.445 and 1.472.
    assert play(policy, [0.1, 0.8], 8) == [0, 1, 1, 1, 1, 1, 1, 0]
    assert policy.bonus(0) == approx(sqrt(2 * log(9) / 3))


def test_moss_has_no_bonus_for_an_arm_that_had_its_share():
    policy = policies.Moss(2, Random(0))
    assert play(policy, [0.1, 0.8], 4) == [0, 1, 1, 0]
    for _ in range(4):
        policy.reward(1, 0.8)
    assert (policy.bonus(0), policy.bonus(1)) == (approx(sqrt(2 * log(2))), 0)


def test_exp3_weighs_a_reward_by_its_probability():
    policy = policies.Exp3(2, Random(0))
    policy.reward(0, 0.5)
    assert policy.gains == [1, 0]
    assert policy.probabilities()[0] == approx(1 / (1 + exp(-1 / sqrt(2))))


@pytest.mark.parametrize(
    ("policy", "parameters", "share"),
    [
        (policies.Uniform, {}, 0.5),
        (policies.Static, {}, 0.3),
        (policies.Static, {"weights": [1, 3]}, 0.75),
        (policies.EpsilonGreedy, {"epsilon": 0.4}, 0.8),
        (policies.Thompson, {}, 1),
        (policies.Exp3, {}, 1),
    ],
)
def test_the_better_arm_gets_its_expected_share(policy, parameters, share):
    arms = Counter(play(policy(2, Random(0), **parameters), [0.1, 0.8], 4000))
    assert arms[1] / 4000 == approx(share, abs=0.03)


def test_rotate_changes_arm_every_so_many_runs():
    assert play(policies.Rotate(3, Random(0), 2), [0, 0, 0], 7) == [0, 0, 1, 1, 2, 2, 0]


def test_a_tournament_promotes_winners_up_the_luby_tree():
    assert play(policies.Tournament(4, Random(0)), [0.1, 0.4, 0.9, 0.2], 8) == [
        *(0, 1, 1),
        *(2, 3, 2),
        *(2, 0),
    ]


def test_a_tournament_holds_the_cutoff_while_it_repeats():
    policy, steps = policies.Tournament(2, Random(0), 2), []
    for _ in range(6):
        steps.append((*play(policy, [0.5, 0.1], 1), policy.holds_cutoff))
    assert steps == [(0, True), (0, False), (1, True), (1, False), (0, True), (0, False)]
