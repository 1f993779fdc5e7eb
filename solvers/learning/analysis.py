"""From a failure to a clause, by resolution up to the first unique implication point."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from solvers.engine.history import ENDLESS, History
from solvers.engine.queue import Queue
from solvers.engine.reason import FROM, HOLES, Reason
from solvers.engine.stack import Stack
from solvers.engine.variable import Variable
from solvers.learning.causes import explain_conflict, explain_fact
from solvers.learning.learnt import Learnt
from solvers.learning.literals import ABOVE, AMONG, BELOW, MAX_EXTRA, OTHER, WITHIN, head_of
from solvers.learning.minimise import Minimiser
from solvers.learning.nogood import Nogood


@final
class Analysis:
    """The implication point is a variable, since all that a small domain has lost is one literal.
    A check is four changes passed, or one fact cited."""

    def __init__(self, queue: Queue, history: History) -> None:
        why, nogood = Reason(history), Nogood(history, queue.variables)
        self.learnt: Final = Learnt(nogood.involved, len(queue.propagators))
        self._queue: Final = queue
        self._history: Final = history
        self._why: Final = why
        self._nogood: Final = nogood
        self._minimiser: Final = Minimiser(nogood, why, queue)
        self._places: Final = vec[i64]([0] * len(queue.variables))  # of its literal, if it has one
        self._level_seen: Final = Stack()  # in which analysis
        self._analyses: i64 = 0

    def analyse(self, floor: i64) -> i64:
        """Returns the level that the failure refutes. Above `floor`, it also fills `learnt`, or
        leaves it empty if a literal is too long to be written."""
        nogood, changes = self._nogood, self._history.changes
        checks = self._queue.meter.checks
        nogood.clear()
        self.learnt.clear()
        self.learnt.constraints.add(self._queue.culprit)
        self._find_start(self._history.size - 1)
        explain_conflict(self._why, self._queue)
        self._absorb()
        while True:
            at = nogood.latest()
            level = changes[at].level if at >= 0 else i64(0)
            if level <= floor:
                return level
            if at < self._why.recent:
                self._find_start(at)
            nogood.open_from(self._why.recent)
            if self._resolve(at):
                self._minimiser.minimise(self._queue.meter.checks - checks)
                self._write()
                return level

    def decisions_behind(self, x: Variable, low: i64, high: i64) -> list[int]:
        """The ids of the variables whose decisions have left x no value in `low..high`. Every
        change below the root must be a decision or a propagator's."""
        nogood, why, found = self._nogood, self._why, []
        nogood.clear()
        why.time, why.recent = self._history.size, ENDLESS
        why.outside(x, low, high)
        self._absorb()
        self._queue.meter.spend(self._history.size >> 2)
        for at in range(self._history.size - 1, i64(-1), -1):
            change = self._history.changes[at]
            side = 2 * change.variable
            if change.cause >= 0:
                self._replace_all(at)
            elif change.needed != 0 or at in (nogood.since[side], nogood.since[side + 1]):
                found.append(int(change.variable))
        return found

    def _find_start(self, at: i64) -> None:
        changes, start = self._history.changes, at
        while start > 0 and changes[start - 1].level == changes[at].level:
            start -= 1
        self._why.recent = start
        self._queue.meter.spend((at - start) >> 2)

    def _resolve(self, at: i64) -> bool:
        """False if no open fact is left, because a propagator made up for an earlier level."""
        nogood = self._nogood
        while nogood.open > 0:
            change = self._history.changes[at]
            number = change.variable
            if nogood.opens[number] > 0:
                low, high = 2 * number, 2 * number + 1
                if change.cause < 0 and nogood.opens[number] == 2:  # both bounds of a decision
                    x = self._queue.variables[number]
                    if not x.small:
                        nogood.limits[low] = nogood.limits[high] = x.first
                if nogood.open == nogood.opens[number] and self._is_one_literal(number):
                    return True
                self._replace_all(at)
            at -= 1
        return False

    def _is_one_literal(self, number: i64) -> bool:
        nogood = self._nogood
        return nogood.open == 1 or self._queue.variables[number].small or nogood.fixes(number)

    def _replace_all(self, at: i64) -> None:
        """The facts that this change made true give way to its reasons."""
        nogood, change = self._nogood, self._history.changes[at]
        if change.needed != 0:
            needed = change.needed
            nogood.drop_holes(at)
            self._replace(at, HOLES, needed)
        low = 2 * change.variable
        for side in range(low, low + 2):
            if nogood.since[side] == at:
                nogood.drop_limit(side)
                self._replace(at, FROM + side - low, u64(nogood.limits[side]))

    def _replace(self, at: i64, kind: i64, detail: u64) -> None:
        cause = self._history.changes[at].cause
        self.learnt.constraints.add(cause)
        self._queue.propagators[cause].resolved(self._history.changes[at].hint)
        explain_fact(self._why, self._queue, at, kind, detail)
        self._absorb()

    def _absorb(self) -> None:
        self._queue.meter.spend(1 + (self._why.facts.size >> 1))
        self._nogood.absorb(self._why.facts)

    def _write(self) -> None:
        nogood, learnt = self._nogood, self.learnt
        for place in range(nogood.involved.size):
            self._write_limits(nogood.involved.items[place])
        for place in range(nogood.marked.size):
            if not self._write_holes(nogood.marked.items[place]):
                learnt.clear()
                return
        learnt.bring_deepest_to(0)
        learnt.jump = 0
        if learnt.size() > 1:
            learnt.bring_deepest_to(1)
            learnt.jump = learnt.levels.items[1]
        learnt.lbd = self._count_levels()

    def _write_limits(self, number: i64) -> None:
        nogood, changes = self._nogood, self._history.changes
        low, high = 2 * number, 2 * number + 1
        self._places[number] = -1
        if nogood.fixes(number):
            level = changes[max(nogood.since[low], nogood.since[high])].level
            self.learnt.add(head_of(number, OTHER, 0), u64(nogood.limits[low]), level)
            return
        for side in range(low, high + 1):
            at = nogood.since[side]
            if at >= 0:
                head = head_of(number, BELOW if side == low else ABOVE, 0)
                self.learnt.add(head, u64(nogood.limits[side]), changes[at].level)

    def _write_holes(self, at: i64) -> bool:
        change, learnt = self._history.changes[at], self.learnt
        number = change.variable
        if change.needed == 0 or self._nogood.fixes(number):
            return True
        if self._queue.variables[number].huge:
            extra = i64(change.bits) - 1
            learnt.add(head_of(number, WITHIN, extra & MAX_EXTRA), u64(change.at), change.level)
            return extra <= MAX_EXTRA
        head, place = head_of(number, AMONG, change.at), self._places[number]
        if place < 0:
            place = self._places[number] = learnt.size()
        while place < learnt.size() and learnt.words.items[2 * place] != head:
            place += 1
        if place == learnt.size():
            learnt.add(head, change.needed, change.level)
        else:
            learnt.words.items[2 * place + 1] |= change.needed
            learnt.levels.items[place] = max(learnt.levels.items[place], change.level)
        return True

    def _count_levels(self) -> i64:
        levels, seen = self.learnt.levels, self._level_seen
        while seen.size <= levels.items[0]:
            seen.push(0)
        self._analyses += 1
        count: i64 = 0
        for place in range(levels.size):
            level = levels.items[place]
            if seen.items[level] != self._analyses:
                seen.items[level] = self._analyses
                count += 1
        return count
