"""The clauses that a search has learnt, from conflicts and from restarts."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from solvers.engine.bits import popcount
from solvers.engine.marks import Marks
from solvers.engine.network import Network
from solvers.engine.propagator import AT_ONCE, Propagator
from solvers.engine.reason import Reason
from solvers.engine.stack import WordStack
from solvers.engine.variable import Variable
from solvers.learning.literals import (
    OTHER,
    certain,
    cite_false,
    enforce,
    kind_of,
    possible,
    variable_of,
)

# A clause in the arena: these words, and then its literals, of which the first two are watched.
END: Final[i64] = 0  # its length in words
LBD: Final[i64] = 1
LIVES: Final[i64] = 2  # the reductions that it will outlast unused
FLAGS: Final[i64] = 3
CURSOR: Final[i64] = 4  # where the last search for a watch ended, from its start
HEADER: Final[i64] = 5

SHARED: Final[u64] = 1  # it also propagates in rounds that do not learn
RESTART: Final[u64] = 2  # it comes from a restart

MIDDLE_LBD: Final[i64] = 6
WATCH: Final[i64] = 4  # words: the literal's body; the clause above the head's rest; a blocker
LOW_HALF: Final[u64] = 0xFFFFFFFF


@final
class ClauseStore(Propagator):
    """All its clauses hold. Unit propagation, by two watched literals and a blocker. A check is one
    clause visited, one literal tested, or four watches passed.

    The queue tells it of each variable that is `in_clauses`. A variable has four lists of watches:
    for shared clauses and for the others, and in each pair a second list for the literals that can
    only become false when it is fixed. With two values in all, each value has its list.
    """

    def __init__(self, network: Network) -> None:
        super().__init__(network, [], AT_ONCE)
        count = len(network.variables)
        self.arena: Final = WordStack()
        self.added: i64 = 0
        self.learning = False
        self.variables: Final = vec[Variable](network.variables)
        self._lists: Final = vec[WordStack | None]([None] * (4 * count))
        self._watched: Final = Marks(count)  # the ids of the variables that have had a watch
        self._sizes: Final = vec[i64]([0] * count)  # when learning last stopped

    def propagate(self) -> bool:
        return True

    def react(self, tag: i64) -> bool:
        x = self.variables[tag]
        return self._wake(x, 4 * tag) and (not self.learning or self._wake(x, 4 * tag + 2))

    def set_learning(self, learning: bool) -> bool:
        """At the root, where clauses that slept catch up. Propagate afterwards, unless it fails."""
        self.learning = learning
        self.meter.note(self._watched.size)
        for at in range(self._watched.size):
            number = self._watched.items[at]
            x = self.variables[number]
            if not learning:
                self._sizes[number] = x.size
            elif x.size != self._sizes[number] and not self._wake(x, 4 * number + 2):
                return False
        return True

    def add(self, literals: WordStack, lbd: i64, flags: u64) -> i64:
        """Returns its place in the arena. The first two literals must be fit to be watched."""
        clause = self.arena.claim(HEADER + literals.size)
        arena = self.arena.items
        arena[clause + END] = u64(HEADER + literals.size)
        arena[clause + LBD] = u64(lbd)
        arena[clause + FLAGS] = flags
        arena[clause + CURSOR] = u64(HEADER + 4)
        for at in range(literals.size):
            arena[clause + HEADER + at] = literals.items[at]
        self.resolved(clause)
        self.attach(clause)
        self.added += 1
        self.meter.spend(literals.size >> 2)
        return clause

    def attach(self, clause: i64) -> None:
        if i64(self.arena.items[clause + END]) > HEADER + 2:
            self._watch(clause, clause + HEADER, clause + HEADER + 2)
            self._watch(clause, clause + HEADER + 2, clause + HEADER)

    def detach_all(self) -> None:
        for at in range(4 * self._watched.size):
            watches = self._lists[4 * self._watched.items[at >> 2] + (at & 3)]
            if watches is not None:
                watches.shrink()

    def clear(self) -> None:
        self.detach_all()
        self.arena.size = self.added = 0
        while self._watched.size > 0:
            self._watched.pop()

    def adopt(self, older: "ClauseStore") -> None:
        """At the root: takes over the clauses of a store for fewer variables."""
        self.learning = older.learning
        self.arena.items, self.arena.size = older.arena.items, older.arena.size
        clause: i64 = 0
        while clause < self.arena.size:
            self.attach(clause)
            clause += i64(self.arena.items[clause + END])
        self.meter.spend(self.arena.size >> 3)
        older.arena.items = vec[u64]([0] * 4)
        older.clear()

    def assert_first(self, clause: i64) -> None:
        head, body = self.arena.items[clause + HEADER], self.arena.items[clause + HEADER + 1]
        self.queue.hint = clause
        enforce(self.variables[variable_of(head)], head, body)

    def resolved(self, hint: i64) -> None:
        arena = self.arena.items
        arena[hint + LIVES] = u64(2) if i64(arena[hint + LBD]) <= MIDDLE_LBD else u64(1)

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        self._cite(why, HEADER + 2)

    def explain_bits(self, why: Reason, x: Variable, k: i64, gone: u64) -> None:
        self._cite(why, HEADER + 2)

    def explain_failure(self, why: Reason) -> None:
        self.resolved(why.hint)
        self._cite(why, HEADER)

    def _cite(self, why: Reason, start: i64) -> None:
        arena, clause = self.arena.items, why.hint
        for at in range(clause + start, clause + i64(arena[clause + END]), 2):
            head = arena[at]
            cite_false(why, self.variables[variable_of(head)], head, arena[at + 1])
        why.covers_all = True

    def _wake(self, x: Variable, pair: i64) -> bool:
        if x.universe.count == 2:
            return x.size > 1 or self._visit(x, pair + x.first)
        return self._visit(x, pair) and (x.size > 1 or self._visit(x, pair + 1))

    def _visit(self, x: Variable, which: i64) -> bool:
        watches = self._lists[which]
        if watches is None:
            return True
        self.meter.checks += watches.size >> 4
        at = watches.size
        while at > 0:
            at -= WATCH
            code = watches.items[at + 1]
            if possible(x, code & LOW_HALF, watches.items[at]):
                continue
            blocker = watches.items[at + 2]
            if certain(self.variables[variable_of(blocker)], blocker, watches.items[at + 3]):
                continue
            if not self._revise(watches, at, (u64(x.id) << 32) | (code & LOW_HALF)):
                return False
        return True

    def _revise(self, watches: WordStack, watch: i64, head: u64) -> bool:
        """The literal of this watch is false."""
        arena, variables = self.arena.items, self.variables
        body, clause = watches.items[watch], i64(watches.items[watch + 1] >> 32)
        first = clause + HEADER
        if arena[first] == head and arena[first + 1] == body:
            arena[first] = arena[first + 2]
            arena[first + 1] = arena[first + 3]
            arena[first + 2] = head
            arena[first + 3] = body
        other, others_body = arena[first], arena[first + 1]
        watches.items[watch + 2] = other
        watches.items[watch + 3] = others_body
        self.meter.checks += 1
        if certain(variables[variable_of(other)], other, others_body):
            return True
        at = self._replacement(clause)
        if at >= 0:
            arena[first + 2] = arena[at]
            arena[first + 3] = arena[at + 1]
            arena[at] = head
            arena[at + 1] = body
            last = watches.size - WATCH
            for word in range(WATCH):
                watches.items[watch + word] = watches.items[last + word]
            watches.size = last
            self._watch(clause, first + 2, first)
            return True
        self.queue.hint = clause
        if not possible(variables[variable_of(other)], other, others_body):
            return False
        enforce(variables[variable_of(other)], other, others_body)
        return True

    def _replacement(self, clause: i64) -> i64:
        """An unwatched literal that is not false, or -1. It goes round from the last one found."""
        arena, variables = self.arena.items, self.variables
        start, end = clause + HEADER + 4, clause + i64(arena[clause + END])
        at = clause + i64(arena[clause + CURSOR])
        for tried in range((end - start) >> 1):
            if at >= end:
                at = start
            head = arena[at]
            if possible(variables[variable_of(head)], head, arena[at + 1]):
                arena[clause + CURSOR] = u64(at - clause)
                self.meter.checks += tried >> 1
                return at
            at += 2
        self.meter.checks += (end - start) >> 2
        return -1

    def _watch(self, clause: i64, literal: i64, blocker: i64) -> None:
        arena = self.arena.items
        head, body = arena[literal], arena[literal + 1]
        x = self.variables[variable_of(head)]
        which = 4 * x.id + (i64(0) if arena[clause + FLAGS] & SHARED != 0 else i64(2))
        if x.universe.count == 2:
            which += i64(body & 1)
        elif x.small:
            which += i64(popcount(x.universe.words[0] & ~body) == 1)
        else:
            which += i64(kind_of(head) == OTHER)
        watches = self._lists[which]
        if watches is None:
            watches = self._lists[which] = WordStack()
        if watches.size == 0:
            x.in_clauses = True
            self._watched.add(x.id)
        at = watches.claim(WATCH)
        items = watches.items
        items[at] = body
        items[at + 1] = (u64(clause) << 32) | (head & LOW_HALF)
        items[at + 2] = arena[blocker]
        items[at + 3] = arena[blocker + 1]
