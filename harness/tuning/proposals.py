"""Optuna's sampler, asked for candidates and told how they stood."""

import json
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from harness.experiment import ParameterTable
from harness.tuning.space import Space, Values, allows, chosen

AT_RANDOM = 8  # the first proposals
MOST_TRIALS = 400  # a proposal takes time in proportion to them


class Proposals:
    """Optuna knows a choice by its place in the list."""

    def __init__(self, space: Space, seed: int) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._space, self._seed = space, seed
        self._begin([])

    def ask(self, near: Values) -> Values:
        """It takes from `near` the values that lie in the space."""
        if len(self._study.get_trials(deepcopy=False)) > MOST_TRIALS:
            self._forget()
        if fixed := self._encoded(near):
            self._study.enqueue_trial(fixed)
        trial = self._study.ask()

        def suggest(name: str, one: ParameterTable) -> Any:
            if one.choices:
                return one.choices[trial.suggest_categorical(name, range(len(one.choices)))]
            if one.whole:
                return trial.suggest_int(name, one.low, one.high, log=one.log)
            return one.rounded(trial.suggest_float(name, one.low, one.high, log=one.log))

        values = chosen(self._space, suggest)
        self._open.setdefault(json.dumps(values), []).append(trial)
        return values

    def tell(self, values: Values, standing: float) -> None:
        """Also of values that it was not asked for. Lower is better."""
        if trials := self._open.get(json.dumps(values)):
            self._study.tell(trials.pop(), standing)
            return
        params = self._encoded(values)
        if params.keys() == chosen(self._space, lambda name, _: values.get(name)).keys():
            kinds = {name: _distribution(self._space[name]) for name in params}
            told = optuna.trial.create_trial(params=params, distributions=kinds, value=standing)
            self._study.add_trial(told)

    def _encoded(self, values: Values) -> Values:
        applying = chosen(self._space, lambda name, _: values.get(name))
        return {
            name: one.choices.index(value) if one.choices else value
            for name, value in applying.items()
            if allows(one := self._space[name], value)
        }

    def _begin(self, trials: list[optuna.trial.FrozenTrial]) -> None:
        self._seed += 1
        sampler = optuna.samplers.TPESampler(
            n_startup_trials=AT_RANDOM, multivariate=True, seed=self._seed % 2**32
        )
        self._study = optuna.create_study(sampler=sampler)
        self._study.add_trials(trials)
        self._open: dict[str, list[optuna.Trial]] = {}

    def _forget(self) -> None:
        """All but the best and the latest."""
        done = self._study.get_trials(deepcopy=False, states=[optuna.trial.TrialState.COMPLETE])
        best = sorted(done, key=lambda trial: trial.value or 0)[: MOST_TRIALS // 8]
        kept = {trial.number for trial in (*best, *done[-MOST_TRIALS // 2 :])}
        self._begin([trial for trial in done if trial.number in kept])


def _distribution(one: ParameterTable) -> BaseDistribution:
    if one.choices:
        return CategoricalDistribution(range(len(one.choices)))
    return (IntDistribution if one.whole else FloatDistribution)(one.low, one.high, log=one.log)
