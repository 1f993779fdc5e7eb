import random
from collections import Counter
from itertools import pairwise, product
from math import log, prod

import pytest
from librt.random import Random
from librt.vecs import vec
from mypy_extensions import i64

from solvers.configuration import configure
from solvers.local.markov import BETTER, RESTART, SAME, WORSE, MarkovModel
from solvers.local.selectors import HiddenMarkov, ProbabilityVector, Selector, UniformChoice, steer

CLIMB, MUTATE, IDLE = range(3)


def evidence(pairs):
    return tuple(vec[i64](list(column)) for column in zip(*pairs, strict=True))


class Valleys:
    """A climber goes to the bottom at once, a mutation goes up, and a third move does nothing."""

    def __init__(self):
        self.cost, self.played = 0, []

    def apply(self, move):
        self.played.append(move)
        self.cost = [0, self.cost + 1, self.cost][move]
        return self.cost


def test_a_round_of_baum_welch_is_the_expectation_over_every_hidden_path():
    moves, outcomes, n = [0, 1, 1, 0, 1], [BETTER, SAME, WORSE, SAME, SAME], 2
    model = MarkovModel(2, n, Random(5))
    start, a, b = list(model.initial), list(model.transitions), list(model.emissions)
    total, firsts, steps, emitted = 0, Counter(), Counter(), Counter()
    for path in product(range(n), repeat=len(moves) + 1):
        rows = [h * n + i for h, i in zip(moves, path, strict=False)]
        jumps = [row * n + j for row, j in zip(rows, path[1:], strict=True)]
        cells = [row * 3 + o for row, o in zip(rows, outcomes, strict=True)]
        chance = start[path[0]] * prod(a[at] for at in jumps) * prod(b[at] for at in cells)
        total += chance
        for counts, places in (firsts, path[:1]), (steps, jumps), (emitted, cells):
            for at in places:
                counts[at] += chance
    assert model.learn(vec[i64](moves), vec[i64](outcomes)) == pytest.approx(log(total))
    learnt = (
        (model.initial, firsts, n),
        (model.transitions, steps, n),
        (model.emissions, emitted, 3),
    )
    for found, counts, width in learnt:
        for at, value in enumerate(found):
            row = sum(counts[at - at % width + k] for k in range(width))
            assert value == pytest.approx(counts[at] / row)


@pytest.mark.parametrize("seed", range(12))
def test_baum_welch_never_lowers_the_likelihood(seed):
    rng = random.Random(seed)
    pairs = [(rng.choice([RESTART, *[0, 1, 2] * 4]), rng.choice([0, 1, 1, 2])) for _ in range(80)]
    model = MarkovModel(4, 1 + seed % 5, Random(seed))
    likelihoods = [model.learn(*evidence(pairs)) for _ in range(40)]
    assert all(later >= earlier - 1e-9 for earlier, later in pairwise(likelihoods))
    assert likelihoods[-1] > likelihoods[0]


@pytest.mark.parametrize("seed", range(10))
def test_two_states_learn_a_hill_climber_exactly(seed):
    model = MarkovModel(1, 2, Random(seed))
    data = evidence([(0, BETTER), (0, SAME), (0, SAME)])
    assert [model.learn(*data) for _ in range(200)][-1] == pytest.approx(0, abs=1e-9)
    model.filter(RESTART, SAME)
    assert [model.filter(0, o) for o in (BETTER, *[SAME] * 9)] == pytest.approx([1] * 10)


def test_the_model_survives_an_outcome_that_it_held_impossible():
    model = MarkovModel(1, 2, Random(0))
    for _ in range(50):
        model.learn(*evidence([(0, SAME)] * 5))
    assert model.chance(0, WORSE) == 0
    model.learn(*evidence([(0, SAME), (0, WORSE), (0, SAME)]))
    assert sum(model.belief) == pytest.approx(1)


@pytest.mark.parametrize("seed", range(5))
def test_the_model_learns_to_alternate_mutation_and_climbing(seed):
    problem = Valleys()
    steer(HiddenMarkov(3, seed), problem.apply, 0.0, 2000)
    late = Counter(pairwise(problem.played[1000:]))
    assert late[MUTATE, CLIMB] > 350  # a random choice gives 111, and perfect play 500


@pytest.mark.parametrize("conditional", [False, True])
def test_a_probability_vector_starves_the_mutation(conditional):
    problem = Valleys()
    steer(ProbabilityVector(3, 0, conditional=conditional), problem.apply, 0.0, 4000)
    assert problem.played[:100].count(MUTATE) > 12
    assert 0 < problem.played[-1000:].count(MUTATE) < 70


def test_uniform_choice_plays_every_move_alike():
    problem = Valleys()
    steer(UniformChoice(3, 0), problem.apply, 0.0, 3000)
    assert all(900 < count < 1100 for count in Counter(problem.played).values())


def test_a_plain_python_class_is_a_selector_and_the_best_cost_is_the_result():
    class InTurn(Selector):
        def __init__(self):
            super().__init__(2)
            self.heard = []

        def choose(self):
            return len(self.heard) % 2

        def observe(self, move, before, after):
            self.heard.append((move, before, after))

    selector = InTurn()
    assert steer(selector, [3, 8].__getitem__, 5, 2) == 3
    assert selector.heard == [(0, 5, 3), (1, 3, 8)]


def test_as_a_restart_policy_the_model_favours_the_arm_with_higher_rewards():
    configuration = configure("hmm(chs,cacd,dom)")
    rng = random.Random(0)
    policy = configuration.load(configuration.root)(3, rng, **configuration.root.parameters)
    for _ in range(400):
        arm = policy.choose()
        policy.reward(arm, rng.random() * 0.5 + 0.3 * (arm == 1))
    assert policy.plays[1] > 200
