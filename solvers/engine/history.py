"""The domain changes along the current branch. The journal, backjumping and clause learning read
it, and it is kept only while one of them does."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr, u64

if TYPE_CHECKING:
    from solvers.engine.variable import Variable

ENDLESS: Final[i64] = 1 << 62  # the open end of a range
MIN_CAPACITY: Final[i64] = 1 << 20
MAX_CHAIN: Final[i64] = 1 << 12

# What a change claims.
RANGE: Final[i64] = 0  # no value in `low..high`
VALUE: Final[i64] = 1  # no value but `low`
BITS: Final[i64] = 2  # none of the indices `bits` of word `at`

# Causes that are no propagator.
DECISION: Final[i64] = -1
REFUTATION: Final[i64] = -2
BOUND: Final[i64] = -3  # the objective must improve


@final
class Change:
    """`first`, `last` and `word` are the domain before it, and `previous` is the variable's change
    before it, or -1. `hint` is whatever its cause left in `Queue.hint`.

    In a wide domain, the holes that it made are the `bits` of word `at`. In a huge one they are
    the `bits` indices from `at` on. Conflict analysis keeps its marks in the last four fields.
    """

    def __init__(self) -> None:
        self.variable: i64 = 0
        self.previous: i64 = 0
        self.word: u64 = 0
        self.level: i64 = 0
        self.first: i64 = 0
        self.last: i64 = 0
        self.cause: i64 = 0
        self.hint: i64 = 0
        self.claim: i64 = 0
        self.low: i64 = 0
        self.high: i64 = 0
        self.at: i64 = 0
        self.bits: u64 = 0
        self.source: i64 = 0
        self.removed: i64 = 0
        self.chain: i64 = 0  # how many changes to its variable came before
        self.needed: u64 = 0
        self.tested: i64 = 0
        self.kind: i64 = 0
        self.implied: u64 = 0


@mypyc_attr(allow_interpreted_subclasses=True)
class Listener:
    """Hears of each domain change while the history is kept, just after it is made."""

    def note(self, variable: i64, cause: i64) -> None:
        raise NotImplementedError


@final
class History:
    """`changes[:size]`, of which those from `branch` on follow the latest decision or refutation.

    Only a `whole` history keeps the earlier ones, and chains those of each variable from
    `x.latest` back to `x.earliest`. What happens at the level `root` or above it is in
    no chain. If it is also
    `explained`, each word or gap that a change removes from a large domain has its own entry.

    A creep that nothing cuts short can pass a billion values, so its size is limited: it lacks
    changes from the level `lacking` on. An explained one also counts as lacking where a chain
    passes MAX_CHAIN, since each explanation walks along it.
    """

    def __init__(self, variables: vec[Variable]) -> None:
        self.changes = vec[Change]()
        self.size: i64 = 0
        self.branch: i64 = 0
        self.root: i64 = 0
        self.whole = False
        self.explained = False
        self.lacking = ENDLESS
        self.listeners = vec[Listener]()
        self._variables: Final = variables
        self._capacity: Final[i64] = max(MIN_CAPACITY, 16 * len(variables))

    def tell(self, listener: Listener) -> None:
        self.listeners = append(self.listeners, listener)

    def record(self, x: Variable, level: i64) -> Change:
        """Call it before x changes, and fill in the rest."""
        at = self.size
        if at == len(self.changes):
            self.changes = append(self.changes, Change())
        change = self.changes[at]
        change.variable = x.id
        change.level = level
        if at == self._capacity:
            self.lacking = min(self.lacking, level)
            return change
        self.size = at + 1
        if self.whole and level > self.root:
            change.first = x.first
            change.last = x.last
            change.previous = x.latest
            if x.latest < 0:
                x.earliest = at
            if self.explained:
                change.chain = i64(0) if x.latest < 0 else self.changes[x.latest].chain + 1
                if change.chain > MAX_CHAIN:
                    self.lacking = min(self.lacking, level)
            x.latest = at
        return change

    def begin_branch(self, level: i64) -> None:
        if level <= self.root or not self.whole:
            self.size = 0
            self.lacking = ENDLESS
        self.branch = self.size

    def backtrack(self, level: i64) -> None:
        size = self.size
        while size > 0 and self.changes[size - 1].level > level:
            size -= 1
            number = self.changes[size].variable
            self._variables[number].latest = self.changes[size].previous
        self.size = size
        self.branch = min(self.branch, size)
        if self.lacking > level:
            self.lacking = ENDLESS
