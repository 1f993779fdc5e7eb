"""A neighbourhood for schedules, which keeps the order of tasks and not their starts."""

from bisect import bisect_right, insort
from collections.abc import Sequence
from functools import cached_property

from solvers.engine.variable import Variable
from solvers.neighbourhoods.base import Neighbourhood


class Window(Neighbourhood):
    """Frees the tasks of a stretch of time, or at times any. Each other task stays behind those
    whose share of a resource it took over (Godard, Laborie and Nuijten 2005)."""

    def applies(self) -> bool:
        return bool(self.around.resources)

    def enter(self, size: int) -> None:
        solution = self.around.solution
        starts = sorted(self._starts, key=solution.__getitem__)
        count = min(len(starts), max(2, len(starts) * size // len(self.around.pool)))
        first = self.random.randint(-count // 2, len(starts) - count // 2)
        first = max(0, min(first, len(starts) - count))
        anywhere = self.random.random() < 0.3
        free = set(self.random.sample(starts, count) if anywhere else starts[first : first + count])
        for resource in self.around.resources:
            tasks = [task for task in zip(*resource, strict=True) if task[0].id not in free]
            self.around.fix(x.id for task in tasks for x in task[1:] if x.size > 1)
            self._chain(tasks)

    @cached_property
    def _starts(self) -> list[int]:
        return sorted({x.id for starts, _, _ in self.around.resources for x in starts})

    def _chain(self, tasks: Sequence[Sequence[Variable]]) -> None:
        solution = self.around.solution
        placed = [(solution[s.id], solution[n.id], solution[h.id], s.id) for s, n, h in tasks]
        held: list[tuple[int, int, int, int]] = []  # end, task, length, the height not handed on
        for start, length, height, task in sorted(placed):
            if length <= 0 or height <= 0:
                continue
            needed, at = height, bisect_right(held, (start + 1,))
            while needed and at:
                at -= 1
                end, earlier, gap, left = held.pop(at)
                self.around.precede(earlier, gap, task)
                if left > needed:
                    held.insert(at, (end, earlier, gap, left - needed))
                needed = max(0, needed - left)
            insort(held, (start + length, task, length, height))
