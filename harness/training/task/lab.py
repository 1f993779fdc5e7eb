"""The runs that a training needs, each done once by the runner and kept in the work folder.

`runs/` is an ordinary results folder: first the choices on the training instances, at the end the
held-out runs. `candidates/` keeps the many short-lived models of a search, on slots that stay warm.
"""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Self

import pandas as pd
from msgspec import structs

from harness import store
from harness.entrants import Native, native_version
from harness.experiment import EntrantTable, Experiment
from harness.experiment.plan import Plan
from harness.experiment.resume import Ledger, Tried
from harness.experiment.suite import Instance
from harness.runner import run_experiment
from harness.runner.job import Pool
from harness.runner.session.display import Display
from harness.runner.session.interruption import deferred_signals
from harness.runner.session.running import execute, open_pool
from harness.store.records import EntrantFacts
from harness.store.writer import Writer
from harness.training.task.choices import Choices
from solvers.configuration import configure_trained
from solvers.errors import InputError
from solvers.trained import Trained

RUNS, CANDIDATES, MODELS = "runs", "candidates", "models"


class Lab:
    """`plan` gives the limits, the seeds and the number of jobs."""

    def __init__(
        self, experiment: Experiment, plan: Plan, folder: Path, jobs: int | None, quiet: bool
    ) -> None:
        self._experiment, self._plan, self._jobs, self._quiet = experiment, plan, jobs, quiet
        self.folder = folder
        self._open = ExitStack()
        self._ledger: Ledger | None = None
        self._pool: Pool | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._release()

    def _release(self) -> None:
        self._open.close()
        self._ledger = self._pool = None

    def run(
        self,
        choices: Choices,
        instances: Sequence[Instance],
        models: Mapping[str, Trained] | None = None,
    ) -> pd.DataFrame:
        """The runs of every choice, and of these models, as `Results.runs`."""
        self._release()  # its slots hold processors
        located = {name: choices.located(name) for name in choices.names}
        tables = {name: EntrantTable(config=text) for name, text in located.items() if text != name}
        for name, trained in (models or {}).items():
            file = f"{MODELS}/{name.replace(' ', '-')}.json"
            (self.folder / MODELS).mkdir(parents=True, exist_ok=True)
            structs.replace(trained, instances=()).save(self.folder / file)
            tables[name] = EntrantTable(config=choices.naming(file))
        changes = {
            **{"instances": [str(one.path) for one in instances], "model": [], "generate": []},
            **{"sample": None, "families": "prefix", "base": self.folder.absolute(), "text": ""},
            **{"entrants": [*choices.names, *(models or {})], "entrant": tables, "shuffle": False},
            **{"profile": choices.profile, "options": dict(choices.options)},
        }
        experiment, out = self._experiment.model_copy(update=changes), self.folder / RUNS
        summary = run_experiment(experiment, out, self._jobs, suite=instances, quiet=self._quiet)
        _require_none(summary.lost)
        return store.load(out).runs

    def try_out(
        self,
        choices: Choices,
        models: Sequence[Trained],
        instances: Sequence[Instance],
        *,
        shown: bool,
    ) -> list[list[list[Tried]]]:
        """By model, instance and seed. Only a long batch is worth being `shown`."""
        ledger, seeds = self._begun(), self._plan.seeds
        entrants = [_entrant(model, choices) for model in models]
        if pending := ledger.pending(entrants, instances, seeds):
            plan = replace(self._plan, entrants=entrants, instances=instances, pending=pending)
            if self._pool is None:
                pool = open_pool(self._experiment, plan, None, ledger.writer.folder)
                self._pool = self._open.enter_context(closing(pool))
            with deferred_signals() as signals:
                ran, _ = execute(
                    plan,
                    self._experiment.batches,
                    self._pool,
                    ledger.writer,
                    Display(self._quiet or not shown),
                    lambda: bool(signals),
                )
            _require_none(len(pending) - ran)
        return [ledger.runs(entrant, instances, seeds) for entrant in entrants]

    def _begun(self) -> Ledger:
        if self._ledger is None:
            plan = self._plan
            writer = self._open.enter_context(Writer(self.folder / CANDIDATES))
            writer.begin([one.facts for one in plan.instances], [], plan.seeds, plan.limits)
            self._ledger = Ledger(writer, plan.limits)
        return self._ledger


def _entrant(trained: Trained, choices: Choices) -> Native:
    # Only the matrix asks which regions a run used.
    options = {"trace": 1} if trained.model.kind == "matrix" else {}
    configuration = configure_trained(trained, options, choices.naming("trained.json"))
    name = f"{trained.method} {trained.digest[:12]}"
    definition = configuration.definition()
    facts = EntrantFacts(name, "native", definition, native_version(), trained.profile)
    return Native(facts, configuration, ())


def _require_none(lost: int) -> None:
    if lost:
        raise InputError(f"{lost} runs were lost; the others are stored: train again to go on")
