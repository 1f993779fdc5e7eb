"""Hill climbing on a decision matrix, one cell at a time."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from harness.analysis.grid import Ints
from harness.experiment.resume import Tried
from harness.training.methods.base import Count, Fit, Method, TwoFeatures
from harness.training.task.task import Task
from solvers.errors import InputError, unknown
from solvers.trained import Matrix, regions_used


class MatrixMethod(Method):
    """A choice for each cell over two features; a change stays if it lowers the mean cost."""

    name = "matrix"
    axes = ("Cycle", "Mean cost on the training instances")

    features: TwoFeatures = ("p1", "p2")
    size: Annotated[Count, Field(le=100)] = 10
    changes: Count = 5  # of one cell, at most
    cycles: Count = 100
    priority: Literal["distance", "use"] = "distance"
    centres: Literal["middle", "end"] = (
        "middle"  # of the equal parts of an axis; the nearest decides
    )
    start: str | None = None  # by default the single best; in later repeats, any choice

    def fit(self, task: Task, random: np.random.Generator, repeat: int) -> Fit:
        start = self._start(task, random, repeat)
        cells = [start] * self.size**2
        (tried,) = task.try_out(self.name, [self._model(cells)], task.instances)
        cost = task.cost_of(tried).mean()
        curve = [(0, cost)]
        # The choices that are better alone are tried first.
        others = [choice for choice in task.ranking if choice != start][: self.changes]
        done: defaultdict[int, int] = defaultdict(int)
        for cycle in task.cycles(self.cycles):
            uses: Counter[int] = Counter()
            for run in (run for runs in tried for run in runs):
                uses.update(self._used(run))
            open_cells = [cell for cell in sorted(uses) if done[cell] < len(others)]
            if not open_cells:
                break
            cell = max(open_cells, key=uses.__getitem__ if self.priority == "use" else self._far)
            changed = cells.copy()
            changed[cell] = others[done[cell]]
            done[cell] += 1
            # A run that never met the cell would go the same way again.
            touched = [at for at, runs in enumerate(tried) if self._may_meet(runs, cell)]
            instances = [task.instances[at] for at in touched]
            (again,) = task.try_out(self.name, [self._model(changed)], instances)
            fresh = dict(zip(touched, again, strict=True))
            merged = [fresh.get(at, runs) for at, runs in enumerate(tried)]
            if (lower := task.cost_of(merged).mean()) < cost:
                cells, tried, cost = changed, merged, lower
            curve.append((cycle, cost))
        return Fit(self._model(cells), curve, notes={"start": task.choices.names[start]})

    def _start(self, task: Task, random: np.random.Generator, repeat: int) -> int:
        names = task.choices.names
        if self.start is None:
            return int(random.integers(len(names))) if repeat else task.ranking[0]
        if self.start not in names:
            raise InputError(unknown("entrant to start from,", self.start, names))
        return names.index(self.start)

    def _far(self, cell: int) -> float:
        offset = 0.5 if self.centres == "middle" else 1
        return sum((at + offset) ** 2 for at in divmod(cell, self.size))

    @cached_property
    def _layout(self) -> Ints:
        """The cell that each region of the model belongs to. A model's regions are equal, so it
        takes two along each axis to put the borders halfway between the parts' ends."""
        lines = np.arange(self.size)
        if self.centres == "end":
            lines = np.concatenate([[0], lines.repeat(2)[:-1]])
        return np.asarray(np.add.outer(lines * self.size, lines))

    def _model(self, cells: Sequence[int]) -> Matrix:
        return Matrix(self.features, np.array(cells)[self._layout].tolist())

    def _used(self, run: Tried) -> Counter[int]:
        uses: Counter[int] = Counter()
        for region, count in regions_used(run.plays).items():
            uses[self._layout.item(region)] += count
        return uses

    def _may_meet(self, runs: Sequence[Tried], cell: int) -> bool:
        return any(cell in self._used(run) or run.nodes is None for run in runs)
