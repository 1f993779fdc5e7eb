"""Serial schedule generation: each task in turn starts as early as its resources allow.

A dive of the tree search pushes the bounds of all waiting tasks after each one that it places,
which is quadratic. Here the long constraints sleep, and only the task at hand is fitted.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from solvers.engine.variable import Variable
from solvers.local.profile import Profile
from solvers.native.scouts.judge import STEP_CHECKS, Judge
from solvers.propagators.cumulative import TimeTable
from solvers.propagators.disjunctive import Disjunctive

LONG_SCOPE = 100
DIVE_CHECKS = 100  # for each pair of tasks


class Use(NamedTuple):
    """What a task needs of a resource. On a machine, it has no height."""

    resource: int
    length: Variable
    height: Variable | None


class Task(NamedTuple):
    start: Variable
    uses: list[Use]

    @property
    def length(self) -> int:
        return max(use.length.lo for use in self.uses)

    @property
    def height(self) -> int:
        return sum(use.height.lo if use.height else 1 for use in self.uses)


# Each keeps the order of any precedences, since those have moved the bounds of the starts.
RULES: list[Callable[[Task], tuple[int, ...]]] = [
    lambda task: (task.start.lo, -task.height, -task.length),
    lambda task: (task.start.hi, -task.height),
    lambda task: (task.start.hi + task.length, task.start.lo, -task.length * task.height),
]


class Schedules:
    """`dive_checks` is roughly what one dive of the tree search spends on the largest resource."""

    def __init__(self, judge: Judge) -> None:
        self.judge, self.propagators = judge, judge.state.network.propagators
        self.resources = [p for p in self.propagators if isinstance(p, TimeTable | Disjunctive)]
        tasks = max((len(resource.starts) for resource in self.resources), default=0)
        self.dive_checks = DIVE_CHECKS * tasks**2

    def run(self) -> None:
        """Offers the judge one schedule for each rule."""
        uses: defaultdict[Variable, list[Use]] = defaultdict(list)
        for number, resource in enumerate(self.resources):
            for at, start in enumerate(resource.starts):
                height = resource.heights[at] if isinstance(resource, TimeTable) else None
                uses[start].append(Use(number, resource.lengths[at], height))
        tasks = list(map(Task._make, uses.items()))
        orders = [sorted(tasks, key=rule) for rule in RULES] if tasks else []
        for order in orders:
            with self.judge.aside():
                schedule = self._schedule(order)
            if schedule:
                self.judge.confirm(schedule)

    def _schedule(self, order: list[Task]) -> list[tuple[Variable, int]] | None:
        for propagator in self.propagators:
            if len(propagator.scope) > LONG_SCOPE:
                propagator.entail()
        profiles = list(self._profiles())
        # For each kind of task: from when to when the last ones found no gap.
        latest: dict[tuple[tuple[int, int, int], ...], tuple[int, int]] = {}
        placed = []
        for task in order:
            sizes = [x for use in task.uses for x in use[1:] if isinstance(x, Variable)]
            if not all(self.judge.fix(x, x.lo) for x in sizes if x.size > 1):
                return None
            needs = [(r, length.lo, height.lo if height else 1) for r, length, height in task.uses]
            needs = [need for need in needs if need[1] > 0]
            # A task does not search again the gaps that one much like it has passed over.
            kind = tuple((r, int(length).bit_length(), height) for r, length, height in needs)
            x = task.start
            since, time = latest.get(kind, (x.lo, x.lo))
            if not since <= x.lo <= time <= x.hi:
                since = time = x.lo
            time = _earliest(x, time, needs, profiles)
            latest[kind] = since, time
            if not self.judge.fix(x, time):
                return None
            for resource, length, height in needs:
                profile = profiles[resource]
                profile.add(time, length, height)
                self.judge.meter.spend(profile.work + 10 * STEP_CHECKS)
                profile.work = 0
            placed += [(y, y.lo) for y in (x, *sizes)]
        return placed

    def _profiles(self) -> Iterator[Profile]:
        for resource in self.resources:
            starts = list(resource.starts)
            capacity = resource.capacity.hi if isinstance(resource, TimeTable) else 1
            first, last = min(x.lo for x in starts), max(x.hi for x in starts)
            yield Profile(capacity, first, last, len(starts))


def _earliest(
    x: Variable, time: int, needs: list[tuple[int, int, int]], profiles: list[Profile]
) -> int:
    """The first value of x from this time on that suits all resources; past x if there is none."""
    before = None
    while time != before and time <= x.hi:
        before = time = x.next(time - 1)
        for resource, length, height in needs:
            time = profiles[resource].earliest(time, length, height)
    return time
