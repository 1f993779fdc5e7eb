"""A steady-state genetic algorithm over sets of labelled points."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
from pydantic import Field

from harness.analysis.grid import Floats
from harness.training.methods.base import Chance, Count, Features, Fit, Method
from harness.training.task.task import Task
from solvers.trained import NODE_FEATURES, Points

NUDGE, SHIFT = 0.1, 0.25  # the most that equal components part, and that a mutation moves one


@dataclass
class Individual:
    points: list[Floats] = field(default_factory=list)
    labels: list[int] = field(default_factory=list)

    def copy(self) -> "Individual":
        return Individual(self.points.copy(), self.labels.copy())

    def add(self, label: int, width: int, random: np.random.Generator) -> None:
        self.points.append(random.random(width))
        self.labels.append(label)


def cross(a: Individual, b: Individual, random: np.random.Generator) -> None:
    """Each point and a mate with its label, in the other, move a third of the way to each other.

    That is the aim which Ortiz-Bayliss's thesis states. The formula that it prints would part them.
    """
    for one, other in (a, b), (b, a):
        for at, label in enumerate(one.labels):
            mates = [place for place, theirs in enumerate(other.labels) if theirs == label]
            here = one.points[at]
            if not mates:
                other.add(label, len(here), random)
                continue
            mate = random.choice(mates)
            there = other.points[mate]
            step = np.where(here == there, random.uniform(0, NUDGE, len(here)), (there - here) / 3)
            one.points[at], other.points[mate] = (here + step).clip(0, 1), (there - step).clip(0, 1)


def mutate(one: Individual, choices: int, random: np.random.Generator) -> None:
    """The fewer points it has, the likelier it gains one, and the less likely it loses one."""
    size, width = len(one.labels), len(one.points[0])
    if random.random() < 0.5:
        at = random.integers(size)
        moves = random.uniform(-SHIFT, SHIFT, width) * (random.random(width) < 0.5)
        one.points[at] = (one.points[at] + moves).clip(0, 1)
    if random.random() < 1 / size:
        one.add(int(random.integers(choices)), width, random)
    if random.random() < 1 - 1 / size:
        at = random.integers(size)
        del one.points[at], one.labels[at]


class Evolution(Method):
    """The nearest point's label decides. Fitness is the mean of BEST's cost over its own."""

    name = "evolution"
    axes = ("Cycle", "Best fitness on the training instances")

    features: Features = NODE_FEATURES
    population: Annotated[Count, Field(ge=2)] = 30
    cycles: Count = 100
    tournament: Count = 5
    crossover: Chance = 1.0
    mutation: Chance = 0.1
    points: Annotated[Count, Field(ge=2, le=1000)] = 10  # of a first individual, at most

    def fit(self, task: Task, random: np.random.Generator, repeat: int) -> Fit:
        choices = len(task.choices.names)
        people = [Individual() for _ in range(self.population)]
        for one in people:
            for label in random.integers(choices, size=random.integers(2, self.points + 1)):
                one.add(int(label), len(self.features), random)
        fitness = self._fitness(task, people)
        curve = [(0, max(fitness))]
        for cycle in task.cycles(self.cycles):
            a, b = (people[self._parent(fitness, random)].copy() for _ in range(2))
            if random.random() < self.crossover:
                cross(a, b, random)
            for child in a, b:
                if random.random() < self.mutation:
                    mutate(child, choices, random)
            people, fitness = [*people, a, b], [*fitness, *self._fitness(task, [a, b])]
            kept = np.argsort(-np.array(fitness), kind="stable")[: self.population]
            people, fitness = [people[at] for at in kept], [fitness[at] for at in kept]
            curve.append((cycle, fitness[0]))
        return Fit(self._model(people[0]), curve)

    def _parent(self, fitness: Sequence[float], random: np.random.Generator) -> int:
        rivals = random.permutation(len(fitness))[: self.tournament]
        return int(max(rivals, key=fitness.__getitem__))

    def _fitness(self, task: Task, people: Sequence[Individual]) -> list[float]:
        tried = task.try_out(self.name, [self._model(one) for one in people], task.instances)
        best, grain = task.costs.min(axis=1), task.price.grain
        return [float(np.mean((best + grain) / (task.cost_of(one) + grain))) for one in tried]

    def _model(self, one: Individual) -> Points:
        return Points(self.features, np.round(one.points, 6).tolist(), one.labels)
