"""The domain changes of one branch, for whatever learns from them."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from solvers.engine.stack import Stack

MAX_JOURNAL: Final[i64] = 1 << 22


class Listener:
    """Hears of each domain change while a journal is kept, just after it is made."""

    def note(self, variable: i64, cause: i64) -> None:
        raise NotImplementedError


@final
class Journal:
    """The `size()` domain changes since `clear`, in order.

    Change i took `removed(i)` values from the variable whose id is `variable(i)`. The propagator
    `cause(i)` made it, woken by the variable `source(i)`; both are -1 for a decision. It keeps
    MAX_JOURNAL changes at most, since bounds can creep through a billion values in one propagation.
    """

    def __init__(self) -> None:
        self._entries: Final = Stack()
        self._listeners = vec[Listener]()

    def size(self) -> i64:
        return self._entries.size >> 2

    def variable(self, change: i64) -> i64:
        return self._field(change, 0)

    def removed(self, change: i64) -> i64:
        return self._field(change, 1)

    def cause(self, change: i64) -> i64:
        return self._field(change, 2)

    def source(self, change: i64) -> i64:
        return self._field(change, 3)

    def tell(self, listener: Listener) -> None:
        self._listeners = append(self._listeners, listener)

    def record(self, variable: i64, removed: i64, cause: i64, source: i64) -> None:
        if self.size() < MAX_JOURNAL:
            at = self._entries.claim(4)
            entries = self._entries.items
            entries[at] = variable
            entries[at + 1] = removed
            entries[at + 2] = cause
            entries[at + 3] = source
        for at in range(len(self._listeners)):
            self._listeners[at].note(variable, cause)

    def clear(self) -> None:
        self._entries.size = 0

    def _field(self, change: i64, field: i64) -> i64:
        at = 4 * change + field
        return self._entries.items[at]
