"""Learns what to run on a new instance; cross-validation picks the learner and its features."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Annotated

import numpy as np
from msgspec import structs
from pydantic import Field

from harness.analysis.significance import ALPHA, best_of_p
from harness.training.methods.base import Chance, Count, Fit, Method
from harness.training.progress import tracked
from harness.training.selection.estimates import Totals
from harness.training.selection.guard import known
from harness.training.selection.hedges import ONE_HEDGE, presolving, proposals
from harness.training.selection.learners import LEARNERS, Learner
from harness.training.selection.simulation import Simulation, always
from harness.training.selection.validation import Validation
from harness.training.task.split import folds
from harness.training.task.task import Task
from solvers.trained import Hedged, LinearCosts

WORTH = 0.02  # the share of the gap that a costlier set of features must add
CURVE_SHARES = (0.125, 0.25, 0.5, 1)
THOROUGH = 3  # times the trees, in a final model that no run of ours has to evaluate
RUN_LEADS, ESTIMATED_LEADS = 4, 12

Few = Annotated[int, Field(ge=0, le=100, strict=True)]


class AutoMethod(Method):
    """Presolving turns and then, from features of the instance, a choice or a hedge."""

    name = "auto"
    axes = ("Training instances", "Gap closed, by cross-validation")
    at_nodes = False

    folds: Annotated[Count, Field(ge=2, le=100)] = 5
    by_family: bool = False  # judge learners on families that they did not see
    alpha: Chance = 0.05
    hedges: Few | None = None  # choices that get a narrow hedge; with 0, there is no hedge at all
    presolvers: Few = 3
    guard: bool = True  # distrust the learner on an instance unlike every training family

    def fit(
        self, task: Task, random: np.random.Generator, repeat: int, *, curve: bool = True
    ) -> Fit:
        names, single = task.choices.names, task.ranking[0]
        gap = float(task.costs[:, single].mean() - task.costs.min(axis=1).mean())
        if gap <= 0:
            why = _verdict(names[single], "no choice beats it on any training instance")
            return Fit(Hedged([], LinearCosts.constant(single, len(names))), remarks=[why])
        replay, divisible = Simulation(task), not task.price.of_quality
        leads = (RUN_LEADS if task.lab else ESTIMATED_LEADS) if self.hedges is None else self.hedges
        safe, narrow = proposals(replay, leads * divisible)
        replay = replay.with_hedges(list(dict.fromkeys([*safe, *narrow])))
        cautious = list(range(len(names), len(names) + len(safe)))
        found, outcome = self._learnt(replay, cautious or [single], gap, random, curve)
        model = found.model
        assert isinstance(model, Hedged)
        insure = bool(model.features or model.pick([]) != single)
        turns = presolving(replay, outcome, self.presolvers * divisible, gap, insure)
        remarks, controls = list(found.remarks), {}
        if turns:
            unit = "s" if task.choices.scenario else "nodes"
            words = (f"{names[turn.arm]} for {turn.length:,g} {unit}" for turn in turns)
            remarks.append(f"It presolves with {', then '.join(words)}.")
        if safe:
            cheapest = safe[int(replay.costs[:, cautious].mean(axis=0).argmin())]
            controls = {ONE_HEDGE: always(cheapest, len(names))}
            if model.known:
                rivals = ", or with a wide hedge predicted to cost less" if model.rivals else ""
                remarks.append(f"On a strange instance it hedges: {safe[0].words(names)}{rivals}.")
        model = structs.replace(model, presolve=turns)
        return replace(found, model=model, remarks=remarks, controls=controls)

    def _learnt(
        self,
        replay: Simulation,
        cautious: list[int],
        gap: float,
        random: np.random.Generator,
        curve: bool,
    ) -> tuple[Fit, Totals]:
        """The model with no presolving, and its outcome on each instance, held out."""
        task, seed = replay.task, int(random.integers(2**31))
        single = task.costs[:, task.ranking[0]]
        fold = folds(task.instances, self.folds, seed, by_family=self.by_family)
        sets = [
            Validation(replay, steps, fold, cautious[: self.guard], seed)
            for steps in task.describe.sets
        ]
        if not sets or sets[0].telling.sum() < 2 * self.folds:
            why = (
                "the choices differ on too few training instances" if sets else "it has no feature"
            )
            return self._constant(replay, sets, cautious, why)

        def closed(outcome: Totals) -> float:
            return float((single.mean() - outcome["cost"].mean()) / gap)

        plans = list(product(sets, LEARNERS))
        shown = tracked(plans, len(plans), "Learners", quiet=task.describe.quiet)
        outcomes = {(one, learner): one.outcome(learner) for one, learner in shown}
        finalists = [(one, _favourite({x: outcomes[one, x] for x in LEARNERS})) for one in sets]
        best, learner = max(finalists, key=lambda x: closed(outcomes[x]) - WORTH * sets.index(x[0]))
        outcome = outcomes[best, learner]
        costs = [one["cost"].mean(axis=1) for one in (outcome, *outcomes.values())]
        p_value = best_of_p(costs[1:], costs[0], single)
        verdict = (
            f"in cross-validation on the training instances, the best learner "
            f"({_words(best, learner)}) closed {closed(outcome):z.0%} of the gap, p = {p_value:.2g}"
        )
        by_learner = {_words(*plan): round(closed(outcomes[plan]), 3) for plan in plans}
        notes = {"gap_closed_by_learner": by_learner}
        points = _curve(best, learner, closed, random) if curve else []
        if p_value > self.alpha or costs[0].mean() >= replay.costs.mean(axis=0).min():
            constant, outcome = self._constant(replay, sets, cautious, verdict)
            return replace(constant, curve=points, notes=notes), outcome
        every = np.ones(len(fold), bool)
        model = Hedged(
            task.features_of(best.steps),
            learner.export(best.fit(learner, every, THOROUGH if task.choices.scenario else 1)),
            replay.hedges,
            known=known(replay, best.values, every, cautious[0]) if self.guard else None,
            rivals=cautious[1:] if self._carries_over(best, learner, cautious) else (),
            fills=best.fills,
        )
        remarks, name = [f"I{verdict[1:]}."], _words(best, learner)
        return Fit(model, points, remarks, notes | {"learner": name}), outcome

    def _carries_over(self, best: Validation, learner: Learner, cautious: list[int]) -> bool:
        """Whether the learner picks a hedge's lead well on families that it did not see."""
        instances = best.replay.task.instances
        if not self.guard or len({one.facts.family for one in instances}) < self.folds:
            return False
        fold = folds(instances, self.folds, best.seed, by_family=True)
        fixed, led = (
            replace(best, fold=fold, cautious=picks).outcome(learner)["cost"].mean()
            for picks in (cautious[:1], cautious)
        )
        return bool(led < fixed)

    def _constant(
        self, replay: Simulation, sets: Sequence[Validation], cautious: list[int], why: str
    ) -> tuple[Fit, Totals]:
        """The pick that is best on average. A choice alone is kept from strange instances, unless
        it costs more to recognise those than to hedge on all."""
        task, means = replay.task, replay.costs.mean(axis=0)
        names, pick, size = task.choices.names, int(means.argmin()), len(task.instances)
        if pick < len(names) and replay.hedges and self.guard and sets:
            cheapest = sets[0]
            outcome = replay.outcome(cheapest.steps, np.full(size, pick))
            if outcome["cost"].mean() < means[len(names) :].min():
                features = task.features_of(cheapest.steps)
                learner = LinearCosts.constant(pick, len(means), len(features))
                guard = known(replay, cheapest.values, np.ones(size, bool), cautious[0])
                model = Hedged(features, learner, replay.hedges, known=guard, fills=cheapest.fills)
                return Fit(model, remarks=[_verdict(names[pick], why)]), outcome
            pick = len(names) + int(means[len(names) :].argmin())
        if pick < len(names):
            model, remark = Hedged([], LinearCosts.constant(pick, len(names))), names[pick]
            remark = _verdict(remark, why)
        else:
            hedge = replay.hedges[pick - len(names)]
            model = always(hedge, len(names))
            remark = f"auto trusts no learner, and always hedges with {hedge.words(names)}: {why}."
        return Fit(model, remarks=[remark]), replay.outcome((), np.full(size, pick))


def _favourite(outcomes: Mapping[Learner, Totals]) -> Learner:
    """A few timeouts decide a cross-validation, so its winner is often only the luckiest."""
    costs = {learner: one["cost"].mean(axis=1) for learner, one in outcomes.items()}
    first, least = next(iter(costs)), min(costs, key=lambda learner: costs[learner].mean())
    clear = best_of_p([*costs.values()], costs[least], costs[first]) < ALPHA
    return least if clear else first


def _curve(
    best: Validation,
    learner: Learner,
    closed: Callable[[Totals], float],
    random: np.random.Generator,
) -> list[tuple[int, float]]:
    kept = 1 - 1 / len(np.unique(best.fold))
    samples = (random.random(len(best.fold)) < part for part in CURVE_SHARES)
    return [(round(one.sum() * kept), closed(best.outcome(learner, one))) for one in samples]


def _words(validation: Validation, learner: Learner) -> str:
    return f"{learner.name}, from {' + '.join(validation.steps)} features"


def _verdict(single: str, why: str) -> str:
    return f"auto cannot beat the single best, {single}, and returns it: {why}."
