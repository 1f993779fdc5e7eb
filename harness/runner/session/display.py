"""What the user sees during a run, on standard error."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    ProgressColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

from harness import terminal
from harness.experiment.plan import Plan
from harness.experiment.schema import Experiment
from harness.runner import machine
from harness.runner.job import Job
from harness.store.records import FAILURES, Ending, Run

MOST_SHOWN = 5  # failures of each kind; `arena status` has the rest


def progress_bar(*columns: ProgressColumn, quiet: bool) -> Progress:
    return Progress(
        BarColumn(),
        *columns,
        TimeRemainingColumn(),
        TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        refresh_per_second=2,
        speed_estimate_period=3600,
        disable=quiet or not sys.stderr.isatty(),
    )


class Display:
    def __init__(self, quiet: bool) -> None:
        self._quiet = quiet
        self._outcomes: Counter[str] = Counter()
        self._bad_instances: set[str] = set()
        self._bar = progress_bar(MofNCompleteColumn(), TimeElapsedColumn(), quiet=quiet)

    def say(self, text: str) -> None:
        if not self._quiet:
            terminal.say(text)

    def announce(self, experiment: Experiment, plan: Plan) -> None:
        self.say(str(plan))
        each = plan.limits.cores or 1
        if not experiment.cluster and (plan.jobs or 0) * each > machine.cores():
            who = f"{(plan.jobs or 0) * each} threads" if each > 1 else f"{plan.jobs} jobs"
            self.say(f"Note: {who} share {machine.cores()} cores, which skews times")

    @contextmanager
    def progress(self, plan: Plan) -> Iterator[None]:
        self._task = self._bar.add_task("", total=len(plan.pending))
        self._bar.start()
        try:
            yield
        finally:
            with suppress(OSError):
                self._bar.stop()

    def advance(self, job: Job, run: Run) -> None:
        self._outcomes[run.outcome] += 1
        if run.outcome == Ending.BAD_INSTANCE:  # every entrant would say the same
            if job.instance not in self._bad_instances and len(self._bad_instances) < MOST_SHOWN:
                self._bad_instances.add(job.instance)
                self.say(f"Bad instance: {run.message}")
        elif run.outcome in FAILURES and self._outcomes[run.outcome] <= MOST_SHOWN:
            self.say(f"{run.outcome.capitalize()}: {job}: {run.message}")
        if not self._bar.disable:
            counts = ", ".join(f"{n} {outcome}" for outcome, n in self._outcomes.most_common())
            self._bar.update(self._task, advance=1, description=counts)
