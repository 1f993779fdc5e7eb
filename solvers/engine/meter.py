"""Counts checks, and stops the solver when its budget is spent."""

from collections.abc import Callable
from typing import Final, final

from mypy_extensions import i64

NO_LIMIT: Final[i64] = 1 << 62
POLL_EVERY: Final[i64] = 1 << 15


class StoppedError(Exception):
    """Unwinds the solver from any depth. Its one argument is a `solvers.outcome.Stop`."""


@final
class Meter:
    """`watch` raises StoppedError when time is up or a signal came.

    It must be interpreted code: Python runs signal handlers only there.
    """

    def __init__(self, watch: Callable[[], None], check_limit: i64 = NO_LIMIT) -> None:
        self.watch: Final = watch
        self.check_limit: Final = check_limit
        self.checks: i64 = 0
        self._next_poll: i64 = 0
        self._planned: i64 = 0  # the next poll, but for the steps noted
        self._noted: i64 = 0

    def spend(self, checks: i64) -> None:
        self.checks += checks
        if self.checks > self._next_poll:
            self.poll()

    def note(self, steps: i64) -> None:
        """Work that counts as no check brings the next poll closer. `spend(0)` then makes it."""
        self._next_poll -= steps

    def work(self) -> i64:
        """The checks, and the steps noted."""
        return self.checks + self._noted + self._planned - self._next_poll

    def poll(self) -> None:
        if self.checks > self.check_limit:
            raise StoppedError("checks")
        self._noted += self._planned - self._next_poll
        self._next_poll = self._planned = min(self.checks + POLL_EVERY, self.check_limit)
        self.watch()
