"""Learns what to run on a new instance; cross-validation picks the learner and its features."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from harness.analysis.grid import Flags, Floats, Ints
from harness.training.learners import LEARNERS, Learner
from harness.training.measures import paired_p
from harness.training.methods.base import Chance, Count, Fit, Method
from harness.training.progress import tracked
from harness.training.replay import Replay, guarded
from harness.training.split import folds
from harness.training.task import Task
from solvers.trained import Auto, Known, Linear, Switch

FEATURE_SETS = (("static",), ("static", "probing"), ("static", "probing", "node"))
SWITCH_QUANTILES = (0.5, 0.75, 0.9, 0.97)  # of the nodes that BEST needs
WORTH = 0.02  # the share of the gap that a later, costlier candidate must add
MARGIN = 0.5  # around a family's box: of its width, and of the suite's standard deviation
MOST_BOXES = 500
CURVE_SHARES = (0.125, 0.25, 0.5, 1)


@dataclass(frozen=True)
class Candidate:
    learner: Learner
    groups: tuple[str, ...]
    predicted: Floats  # for each instance, by a model that did not see it
    switch: int | None = None

    def costs(self, replay: Replay) -> Floats:
        runs = replay.outcome(self.groups, self.predicted, self.switch)
        return np.asarray(runs["cost"].mean(axis=1))


class AutoMethod(Method):
    """From features of the instance, a choice, and perhaps a second one after so many nodes."""

    name = "auto"
    axes = ("Training instances", "Gap closed, by cross-validation")
    at_nodes = False

    folds: Annotated[Count, Field(ge=2, le=100)] = 5
    by_family: bool = False  # judge learners on families that they did not see
    alpha: Chance = 0.05
    bandits: Annotated[int, Field(ge=0, le=100, strict=True)] = 2  # pairs to add as choices
    switch: bool = True
    guard: bool = True  # give the single best to an instance that is unlike every training family

    def more_choices(self, task: Task) -> list[str]:
        """UCB1 over the pairs whose virtual best is cheapest, if the search restarts."""
        names = task.choices.names
        arms = [at for at, name in enumerate(names) if not task.choices.is_policy(name)]
        pairs = sorted(combinations(arms, 2), key=lambda two: task.costs[:, two].min(axis=1).sum())
        mixes = [f"ucb1({names[a]},{names[b]})" for a, b in pairs[: self.bandits]]
        return [mix for mix in mixes if mix not in names and task.choices.restarts]

    def fit(self, task: Task, random: np.random.Generator, repeat: int) -> Fit:
        replay, seed = Replay(task), int(random.integers(2**31))
        single = task.costs[:, task.ranking[0]]
        gap = single.mean() - task.costs.min(axis=1).mean()
        if gap <= 0:
            return _single_best(task, "no choice beats it on any training instance")
        if replay.telling.sum() < 2 * self.folds:
            return _single_best(task, "the choices differ on too few training instances")
        fold = folds(task.instances, self.folds, seed, by_family=self.by_family)

        best: Candidate | None = None
        least, scores = np.inf, {}
        for candidate in self._candidates(replay, fold, seed):
            cost = candidate.costs(replay).mean()
            scores[_words(candidate)] = round(float((single.mean() - cost) / gap), 3)
            if cost < least - WORTH * gap * (best is not None and best.groups != candidate.groups):
                best, least = candidate, cost
        assert best is not None
        bar = least - WORTH * gap
        for nodes in _switches(replay) if self.switch else ():
            if (cost := replace(best, switch=nodes).costs(replay).mean()) < bar:
                best, least, bar = replace(best, switch=nodes), cost, cost

        p_value, closed = paired_p(best.costs(replay), single), (single.mean() - least) / gap
        verdict = (
            f"in cross-validation on the training instances, the best learner ({_words(best)}) "
            f"closed {closed:z.0%} of the gap, p = {p_value:.2g}"
        )
        curve = []
        for share in CURVE_SHARES:
            usable = random.random(len(fold)) < share
            predicted = self._predicted(replay, best.learner, best.groups, fold, usable, seed)
            cost = replace(best, predicted=predicted).costs(replay).mean()
            size = round(usable.sum() * (1 - 1 / len(np.unique(fold))))
            curve.append((size, (single.mean() - cost) / gap))
        notes = {"gap_closed_by_learner": scores}
        if closed <= 0 or p_value > self.alpha:
            return replace(_single_best(task, verdict), curve=curve, notes=notes)
        values, rows = replay.values(best.groups), replay.telling
        fitted = best.learner.fit(values[rows], task.costs[rows], task.price.grain, seed)
        known = self._known(replay, values, np.ones(len(fold), bool))
        switches = [Switch(best.switch)] if best.switch else []
        model = Auto(replay.names(best.groups), best.learner.export(fitted), switches, known)
        return Fit(model, curve, [f"I{verdict[1:]}."], notes | {"learner": _words(best)})

    def _candidates(self, replay: Replay, fold: Ints, seed: int) -> Iterator[Candidate]:
        plans, usable = list(product(FEATURE_SETS, LEARNERS)), np.ones(len(fold), bool)
        quiet = replay.task.describe.quiet
        for groups, learner in tracked(plans, len(plans), "Learners", quiet=quiet):
            predicted = self._predicted(replay, learner, groups, fold, usable, seed)
            yield Candidate(learner, groups, predicted)

    def _predicted(
        self,
        replay: Replay,
        learner: Learner,
        groups: tuple[str, ...],
        fold: Ints,
        usable: Flags,
        seed: int,
    ) -> Floats:
        values, costs = replay.values(groups), replay.task.costs
        predicted = np.zeros_like(costs)
        for number in np.unique(fold):
            held = fold == number
            rows = ~held & usable & replay.telling
            if rows.sum() > 1:
                fitted = learner.fit(values[rows], costs[rows], replay.task.price.grain, seed)
                known = self._known(replay, values, ~held & usable)
                predicted[held] = guarded(fitted.predict(values[held]), values[held], known)
        return predicted

    def _known(self, replay: Replay, values: Floats, seen: Flags) -> Known | None:
        """A box around each family: far from them all, a learner's guess can be a disaster."""
        if not self.guard:
            return None
        rows = seen & replay.searched
        families = np.array([one.facts.family for one in replay.task.instances])[rows]
        few = len(set(families)) <= MOST_BOXES
        boxes = pd.DataFrame(values[rows]).groupby(families if few else np.zeros(len(families)))
        lows, highs = boxes.min().to_numpy(), boxes.max().to_numpy()
        margin = MARGIN * (highs - lows + values[rows].std(axis=0)) + 1e-3
        single = int(replay.task.costs[seen].mean(axis=0).argmin())
        return Known((lows - margin).round(4).tolist(), (highs + margin).round(4).tolist(), single)


def _switches(replay: Replay) -> list[int]:
    task = replay.task
    nodes = replay.cubes["nodes"].mean(axis=2)[np.arange(len(task.costs)), task.costs.argmin(1)]
    needed = np.nan_to_num(nodes[replay.telling])
    return sorted({int(count) + 1 for count in np.quantile(needed, SWITCH_QUANTILES)})


def _words(candidate: Candidate) -> str:
    switch = f", switching after {candidate.switch:,} nodes" if candidate.switch else ""
    return f"{candidate.learner.name}, from {' + '.join(candidate.groups)} features{switch}"


def _single_best(task: Task, why: str) -> Fit:
    best, count = task.ranking[0], len(task.choices.names)
    constant = Linear([[]] * count, [float(choice != best) for choice in range(count)])
    name = task.choices.names[best]
    remark = f"auto cannot beat the single best, {name}, and returns it: {why}."
    return Fit(Auto([], constant), remarks=[remark])
