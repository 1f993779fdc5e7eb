"""Brings trained models to life for one search."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import cycle, pairwise
from math import inf
from random import Random
from typing import Any

from solvers.classic.hyper import Hyper, Nearest, Perceptron, Rectangles, Regions
from solvers.configuration.options import Options
from solvers.configuration.parts import Part
from solvers.engine.meter import NO_LIMIT
from solvers.engine.state import State
from solvers.heuristics.base import VariableOrder
from solvers.model.problem import Problem
from solvers.native.description import describe
from solvers.outcome import Outcome
from solvers.policies import Policy, Share
from solvers.trained import (
    NODE_FEATURES,
    Auto,
    CostGrid,
    Hedge,
    Hedged,
    Matrix,
    Mlp,
    PerInstance,
    Points,
    RandomChoice,
)
from solvers.trained.selectors import REGION


class Turns(Policy):
    """Plays (arm, nodes) in order, until they are `over`. With none, the first arm has no end."""

    def __init__(self, state: State, arms: int, turns: Iterable[tuple[int, float]]) -> None:
        super().__init__(arms, Random(0))
        self.state, self.arm, self.until = state, 0, 0
        self.turns = iter(turns)
        self.coming = next(self.turns, None)

    @property
    def over(self) -> bool:
        return self.coming is None and self.state.nodes >= self.until

    def choose(self) -> int:
        if self.state.nodes >= self.until and (self.coming or not self.until):
            self.arm, nodes = self.coming or (self.arm, inf)
            self.until, self.coming = _after(self.state, nodes), next(self.turns, None)
        return self.arm


class Bandit(Share):
    """Follows a hedge. What an arm yields moves its share, but by a factor of 2 at most: that is
    weak evidence, and an arm that starves insures nothing."""

    SLOWER = 1.5  # is a unit of work in a round that learns

    def __init__(self, hedge: Hedge) -> None:
        super().__init__(len(hedge.arms), Random(0), 0.5, 2.0)
        self.hedge = hedge

    def weight(self, arm: int) -> float:
        """Rewards compare only the arms that learn no clauses, whose trees are alike."""
        share, weight = self.hedge.shares[arm], super().weight(arm)
        if self.literals[arm]:
            return share * weight / self.SLOWER
        alike = [at for at in range(self.arms) if not self.literals[at]]
        if all(self.totals[at] for at in alike):
            usual = sum(self.totals[at] for at in alike) / sum(self.plays[at] for at in alike)
            weight *= self.totals[arm] / self.plays[arm] / usual
        return share * min(self.most, max(self.least, weight))


class Cycles(Bandit):
    """Follows a hedge in a search with no restarts of its own, by turns of so many nodes."""

    SLOWER = 1.0

    def __init__(self, state: State, hedge: Hedge) -> None:
        super().__init__(hedge)
        self.state, self.turns = state, self._turns()
        self.coming: tuple[int, float] | None = None

    def behind(self) -> int:
        self.coming = self.coming or next(self.turns)
        return self.coming[0]

    def choose(self) -> int:
        (arm, nodes), self.coming = self.coming or next(self.turns), None
        self.until = _after(self.state, nodes)
        return arm

    def _turns(self) -> Iterator[tuple[int, float]]:
        hedge, length = self.hedge, self.hedge.first
        yield from [(0, hedge.opening)] if hedge.opening else []
        while True:
            for arm in range(self.arms):
                yield from [(arm, float(len(self.state.candidates)))] * hedge.short
                yield arm, length * self.weight(arm)
            length *= hedge.growth


def _after(state: State, nodes: float) -> int:
    return int(min(float(state.nodes) + max(nodes, 1.0), float(NO_LIMIT)))


def presolver(root: Part) -> Part | None:
    """What leads before any feature is computed, if the whole configuration is such a model."""
    model = root.trained and root.trained.model
    if not isinstance(model, Hedged) or not model.presolve:
        return None
    arms = tuple(root.arms[turn.arm] for turn in model.presolve)
    turns = list(enumerate(turn.length for turn in model.presolve))
    return replace(root, arms=arms, parameters={"turns": turns})


def settle(root: Part, problem: Problem, state: State) -> Part:
    """At the root. Each model that chooses per instance keeps only the arms that it picks, so the
    others cost nothing."""
    models = [part.trained.model for part in root.walk() if part.trained]
    choosing = [model for model in models if isinstance(model, PerInstance)]
    if not choosing:
        return root
    state.keep_history(False, False, False)  # the dives are no part of the search
    features = describe(problem, state, {name for model in choosing for name in model.features})

    def settled(part: Part) -> Part:
        model = part.trained and part.trained.model
        if not isinstance(model, Auto | Hedged):
            return replace(part, arms=tuple(map(settled, part.arms)))
        pick = model.pick([features[name] for name in model.features])
        parameters: dict[str, Any]
        if pick < len(part.arms):
            return replace(part, arms=(part.arms[pick],), parameters={"turns": ()})
        if isinstance(model, Hedged):
            hedge = model.hedges[pick - len(part.arms)]
            arms, parameters = hedge.arms, {"hedge": hedge}
        else:
            schedule, unit = model.schedules[pick - len(part.arms)], len(state.candidates) or 1
            lengths = (length * float(unit) for length in schedule.turns())
            arms = schedule.arms
            parameters = {"turns": zip(cycle(range(len(arms))), lengths)}
        return replace(part, arms=tuple(part.arms[at] for at in arms), parameters=parameters)

    return settled(root)


def chooser(
    part: Part, state: State, arms: list[VariableOrder], options: Options
) -> Policy | Hyper:
    assert part.trained is not None
    if not isinstance(model := part.trained.model, Auto | Hedged):
        return Hyper(state, regions(model, len(arms)), arms, options.trace)
    if hedge := part.parameters.get("hedge"):
        return Cycles(state, hedge) if options.restarts == "none" else Bandit(hedge)
    return Turns(state, len(arms), part.parameters["turns"])


def report(part: Part, hyper: Hyper, traced: bool, outcome: Outcome) -> None:
    plays: Counter[str] = Counter()
    for arm, picks in zip(part.arms, list(hyper.picks), strict=True):
        plays[arm.text] += picks
    if traced:
        plays.update({f"{REGION}{at}": count for at, count in enumerate(list(hyper.visits))})
    met, width = list(hyper.met), len(NODE_FEATURES)
    outcome.plays = dict(+plays)
    outcome.met = [tuple(met[at : at + width]) for at in range(0, len(met), width)]


@lru_cache(maxsize=64)
def regions(model: RandomChoice | CostGrid | Matrix | Points | Mlp, choices: int) -> Regions:
    if isinstance(model, RandomChoice):
        return Regions([], [[1.0] * choices], True)
    inputs = [NODE_FEATURES.index(name) for name in model.features]
    match model:
        case Matrix(cells=cells):
            edges = [[at / size for at in range(1, size)] for size in (len(cells), len(cells[0]))]
            return Rectangles(
                inputs, [[float(cell)] for row in cells for cell in row], False, edges
            )
        case CostGrid(probabilistic=drawn):
            edges = [[(a + b) / 2 for a, b in pairwise(axis)] for axis in model.axes]
            odds = [_odds(list(costs), drawn) for row in model.costs for costs in row]
            return Rectangles(inputs, odds, drawn, edges)
        case Points():
            labels = [[float(label)] for label in model.labels]
            return Nearest(inputs, labels, [list(point) for point in model.points])
        case Mlp():
            units = [
                [bias, *(row[unit] for row in weights)]
                for weights, biases in zip(model.weights, model.biases, strict=True)
                for unit, bias in enumerate(biases)
            ]
            labels = [[float(choice)] for choice in range(choices)]
            return Perceptron(inputs, labels, [len(biases) for biases in model.biases], units)


def _odds(costs: list[float], drawn: bool) -> list[float]:
    least = min(costs)
    if not drawn:
        return [float(costs.index(least))]
    return [least / cost if cost else 1.0 for cost in costs]
