import random

import pytest
from librt.random import Random

from solvers.local.acceptance import RULES
from solvers.local.markov import BETTER
from solvers.local.selectors import HiddenMarkov, IteratedLocalSearch, ProbabilityVector
from solvers.local.steering import Steering


class Walker:
    """Each move adds its step to the cost."""

    def __init__(self, *steps):
        self.steps, self.cost, self.kept, self.played = steps, 0, 0, []

    def apply(self, move):
        self.played.append(move)
        self.cost += self.steps[move]

    def accept(self):
        self.kept = self.cost

    def reject(self):
        self.cost = self.kept


def play(selector, solutions, rule, moves):
    steered = Steering(solutions, selector, [RULES[rule](5, Random(0)) for _ in solutions])
    for _ in range(moves):
        steered.play()
        assert steered.cost == steered.solution.cost


@pytest.mark.parametrize(
    ("name", "held"),
    [
        ("all", [7, 9, 10, 8, 8, 10]),
        ("no-worse", [7, 7, 7, 7, 7, 7]),
        ("late", [7, 9, 9, 8, 8, 8]),  # 10 is above the 7 of two decisions before
    ],
)
def test_a_rule_holds_the_costs_worked_out_by_hand(name, held):
    rule, current, found = RULES[name](2, Random(0)), 10.0, []
    for proposed in 7.0, 9.0, 10.0, 8.0, 8.0, 10.0:
        current = proposed if rule.accepts(current, proposed) else current
        found.append(current)
    assert found == held


def test_annealing_cools_and_reheats_alike_at_any_scale():
    def decisions(unit):
        rule, rng = RULES["annealing"](1000, Random(1)), random.Random(1)
        return [rule.accepts(0.0, unit * rng.randint(1, 20)) for _ in range(3000)]

    found = decisions(1.0)
    assert found == decisions(2.0**30) == decisions(2.0**-30)
    assert min(sum(found[:200]), sum(found[1000:1200])) > 10
    assert sum(found[900:1000]) + sum(found[2800:]) < 3


def test_iterated_local_search_judges_and_rewards_a_pair_as_one():
    walker = Walker(5, -3, 2, 0)  # only the mutation 2 and the climber 1 gain together
    play(IteratedLocalSearch(4, 0, [1, 3]), [walker], "no-worse", 2000)
    pairs = list(zip(walker.played[::2], walker.played[1::2], strict=True))
    assert set(pairs) == {(0, 1), (0, 3), (2, 1), (2, 3)}
    assert walker.cost == -pairs.count((2, 1)) and pairs[-100:].count((2, 1)) > 80


@pytest.mark.parametrize(
    ("update", "weights"),
    [
        ("constant", [2, 0.5, 1]),
        ("proportional", [1 + 0.5 + 0.5 * 12 / 3, 0.5, 1]),
        ("multiplicative", [2.25, 0.5, 1]),
        ("impatient", [2, 0.5, 0.5]),
    ],
)
def test_an_update_scheme_gives_the_weights_worked_out_by_hand(update, weights):
    vector = ProbabilityVector(3, 0, 0.5, update=update)
    for move, change in (0, -2), (1, 2), (2, 0), (0, -12):
        vector.observe(move, 20.0, 20.0 + change)
    assert list(vector.weights) == pytest.approx(weights)


def test_the_published_noise_leaves_the_emissions_as_they_were_learnt():
    def chances(**parameters):
        selector = HiddenMarkov(1, 0, explore=0.0, **parameters)
        play(selector, [Walker(-1)], "all", 100)
        return list(selector.model.emissions)[BETTER::3]

    assert chances(noisy="transitions") == pytest.approx([1] * 3) and max(chances()) < 0.999


def test_parallel_searches_take_turns_and_teach_one_model():
    rising, falling = Walker(1), Walker(-1)
    selector = HiddenMarkov(1, 0, states=2, searches=2, period=5, window=20)
    play(selector, [rising, falling], "all", 1000)
    assert (rising.cost, falling.cost) == (500, -500)
    for search in 0, 1:
        selector.turn(search)
        assert selector.model.chance(0, BETTER) == pytest.approx(search, abs=0.1)
