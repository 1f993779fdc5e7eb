"""The load of a resource over time, for placing tasks one after another."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.stack import Stack

END: Final[i64] = 1 << 62


@final
class Profile:
    """A linked list of steps, which only ever gains some. No task starts outside `first..last`.

    `work` counts the steps passed.
    """

    def __init__(self, capacity: i64, first: i64, last: i64, tasks: i64) -> None:
        self.capacity: Final = capacity
        self.work: i64 = 0
        self._first: Final = first
        self._width: Final = (last - first) // tasks + 1
        self._marks: Final = vec[i64]([0] * tasks)  # an early step in each stretch of that width
        self._steps: Final = Stack()  # each is its time, its load and where the next one is
        self._steps.push_pair(first, 0)
        self._steps.push(3)
        self._steps.push_pair(END, 0)
        self._steps.push(3)

    def earliest(self, start: i64, length: i64, height: i64) -> i64:
        """The first time from `start` on at which the task fits, if it does anywhere."""
        steps, most = self._steps.items, self.capacity - height
        at = self._step_at(start)
        while steps[at] < start + length and steps[at] != END:
            self.work += 1
            following = steps[at + 2]
            if steps[at + 1] > most:
                start = steps[following]
            at = following
        return start

    def add(self, start: i64, length: i64, height: i64) -> None:
        at = self._split(self._step_at(start), start)
        while self._steps.items[at] < start + length:
            self.work += 1
            if self._steps.items[self._steps.items[at + 2]] > start + length:
                self._split(at, start + length)
            self._steps.items[at + 1] += height
            at = self._steps.items[at + 2]

    def _step_at(self, time: i64) -> i64:
        steps = self._steps.items
        mark = min((time - self._first) // self._width, len(self._marks) - 1)
        while mark > 0 and (self._marks[mark] == 0 or steps[self._marks[mark]] > time):
            self.work += 1
            mark -= 1
        at = self._marks[mark] if mark > 0 else i64(0)
        while steps[at] != END and steps[steps[at + 2]] <= time:
            self.work += 1
            at = steps[at + 2]
        return at

    def _split(self, at: i64, time: i64) -> i64:
        """The step that starts at this time, which lies within the given one."""
        steps = self._steps
        if steps.items[at] == time:
            return at
        new = steps.size
        steps.push_pair(time, steps.items[at + 1])
        steps.push(steps.items[at + 2])
        steps.items[at + 2] = new
        mark = min((time - self._first) // self._width, len(self._marks) - 1)
        if self._marks[mark] == 0 or steps.items[self._marks[mark]] > time:
            self._marks[mark] = new
        return new
