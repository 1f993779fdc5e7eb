"""Shows how a race is going, on standard error."""

from collections import Counter
from contextlib import suppress
from time import monotonic
from typing import Self

from rich.progress import TaskProgressColumn

from harness.document.parts import counted
from harness.runner.job import Job
from harness.runner.session.display import MOST_SHOWN, Display, progress_bar
from harness.store.records import FAILURES, Run
from harness.tuning.candidates import Candidates, described
from harness.tuning.race import Race
from harness.tuning.record import DEFAULT

LINE_S = 30  # between lines, where there is no terminal for a bar


class RaceProgress:
    def __init__(self, race: Race, candidates: Candidates, quiet: bool) -> None:
        self._race, self._candidates, self._say = race, candidates, Display(quiet).say
        self._incumbent, self._shown = race.incumbent, monotonic()
        self._failures: Counter[str] = Counter()
        self._bar = progress_bar(TaskProgressColumn(), quiet=quiet)
        self._task = self._bar.add_task("")

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            self._bar.stop()

    def advance(self, job: Job, run: Run) -> None:
        race, spent_s = self._race, self._race.record.spent_s
        self._failures[run.outcome] += 1
        if run.outcome in FAILURES and self._failures[run.outcome] <= MOST_SHOWN:
            self._say(f"{run.outcome.capitalize()}: {job}: {run.message}")
        if race.incumbent is not self._incumbent:
            one = self._incumbent = race.incumbent
            words = "the default"
            if one.key != DEFAULT:
                words = described(self._candidates.settings(one.values))
            self._say(f"Incumbent after {spent_s:,.1f} s: {words}")
        if not self._bar.disable:
            total = spent_s + max(race.left_s, 0)
            self._bar.update(self._task, completed=spent_s, total=total, description=self._words())
        elif monotonic() - self._shown > LINE_S:
            self._shown = monotonic()
            self._say(self._words())

    def _words(self) -> str:
        record = self._race.record
        return (
            f"{record.spent_s:,.0f} of {self._race.budget:,.10g} CPU s: "
            f"{counted(len(record.candidates), 'candidate')}, {counted(record.runs, 'run')}, "
            f"{record.capped:,} capped"
        )
