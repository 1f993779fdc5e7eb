"""What the hidden-Markov study measures inside a search: predictions, and escapes."""

from itertools import product
from random import Random
from typing import cast

import numpy as np
import pandas as pd
from librt.random import Random as NativeRandom
from librt.vecs import vec
from mypy_extensions import i64

from harness.domains.searching import begin, checked
from harness.studies.hidden_markov.suite import Instance
from solvers.configuration import configure
from solvers.configuration.users import blaming
from solvers.engine.meter import Meter
from solvers.local.markov import OUTCOMES, RESTART, SAME, MarkovModel
from solvers.local.selectors import ProbabilityVector, outcome_of
from solvers.model.problem import Problem
from solvers.native.local_search import Assigned

STATES = (1, 2, 7)
_THREE_MOVES = "local(uniform(first,mutate(size=1),ruin(size=2)))"
_EPISODE, _ROUNDS, _TRIES = 8, 60, 2
Evidence = tuple[vec[i64], vec[i64]]


def accuracies(problem: Problem, seed: int) -> list[float]:
    """For each number of states, the share of fresh outcomes that a trained model predicts."""
    random = Random(seed)
    search = Assigned(problem, configure(_THREE_MOVES).root.arms, seed, Meter(lambda: None))
    training, fresh = _evidence(search, random), _evidence(search, random)
    found = []
    for states in STATES:
        models = [
            MarkovModel(len(search.moves), states, NativeRandom(random.getrandbits(62)))
            for _ in range(_TRIES)
        ]
        fits = [[model.learn(*training) for _ in range(_ROUNDS)][-1] for model in models]
        found.append(_accuracy(models[fits.index(max(fits))], fresh))
    return found


def _evidence(search: Assigned, random: Random) -> Evidence:
    """An episode of random moves from every assignment."""
    moves, outcomes = [], []
    for start in product(*map(range, search.state.sizes)):
        search.state.load(vec[i64](start))
        moves.append(RESTART)
        outcomes.append(SAME)
        for _ in range(_EPISODE):
            before = search.cost
            moves.append(random.randrange(len(search.moves)))
            search.apply(moves[-1])
            outcomes.append(outcome_of(before, search.cost))
    return vec[i64](moves), vec[i64](outcomes)


def _accuracy(model: MarkovModel, evidence: Evidence) -> float:
    right = []
    for move, outcome in zip(*evidence, strict=True):
        if move != RESTART:
            chances = [model.chance(move, guess) for guess in range(OUTCOMES)]
            right.append(chances.index(max(chances)) == outcome)
        model.filter(move, outcome)
    return sum(right) / len(right)


def escapes(instance: Instance, selector: str, seed: int, generations: int) -> pd.DataFrame:
    """For each `generation`: the `cost` after its move, whether that `disturbs`, and if so its
    `wait`, the moves since a climber reached the local optimum that it leaves. A wait that the end
    cuts short counts. The plain vector's first run also has the `chance` of disturbing."""
    domain, climbers = instance.domain, len(instance.domain.climbers)
    played, costs, chances = [], [], []
    with blaming(instance.sources):
        steered = begin(domain, selector, seed)
        for _ in range(generations):
            if (selector, seed) == ("vector", 0):
                weights = list(cast(ProbabilityVector, steered.selector).weights)
                chances.append(sum(weights[climbers:]) / sum(weights))
            played.append(steered.play())
            costs.append(steered.cost)
        checked(domain, steered.solution.values(), steered.cost)
    disturbs = np.array(played) >= climbers
    ends = np.flatnonzero(np.r_[disturbs[:-1], True])
    waits = np.full(generations, np.nan)
    waits[ends] = np.diff(ends, prepend=-1) - 1
    waits[waits == 0] = np.nan  # no climber came before it
    return pd.DataFrame({"generation": range(generations), "disturbs": disturbs}).assign(
        wait=waits,
        cost=costs,
        chance=chances or np.nan,
        domain=f"{domain.title}: {instance.name}",
        name=f"local({selector})",
    )
