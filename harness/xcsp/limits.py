"""How large an instance may be, and the error for any fault inside one."""

from dataclasses import dataclass

from solvers.errors import InputError

MAX_BYTES = 1 << 30  # of XML, once decompressed
MAX_TEXT_BYTES = 1 << 28  # between two tags
MAX_VARIABLES = 4_000_000
MAX_CELLS = 20_000_000  # of all arrays together, defined or not
MAX_DIMENSIONS = 32
MAX_TERMS = 20_000_000  # of one list, once its shorthand is spelt out
MAX_SHORTHAND = 40_000_000  # terms that all the shorthand of a file stands for
OBJECT_COST = 20  # in such terms, for one that becomes an object of its own
COLUMN_COST = 5  # for one that becomes a parameter of a template
MAX_MENTIONS = 1_000_000_000  # of variables and arguments, by all members of all groups
MAX_NESTING = 100  # of elements, and of operators
MAX_DIGITS = 18  # so that every integer fits 64 bits


class MalformedError(InputError):
    """A fault in some text. Whoever knows the file and the line adds them."""


def within(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise MalformedError(f"more than the limit of {limit:,} {what}")


@dataclass(slots=True)
class Tally:
    """A count over a whole file. Add to it before doing the work that it stands for."""

    limit: int
    what: str
    total: int = 0

    def add(self, amount: int) -> None:
        self.total += amount
        within(self.total, self.limit, self.what)


def excerpt(text: str) -> str:
    """A piece of the input, quoted and short enough for a message."""
    text = text.strip()
    return repr(text if len(text) <= 60 else f"{text[:57]}...")
