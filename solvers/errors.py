"""The errors that reach a user as one message, without a traceback."""

from collections.abc import Iterable


class InputError(Exception):
    """Something the user gave us is wrong. The message names the file, the place and the cause."""


class UnsupportedError(Exception):
    """A valid instance uses something outside our scope. The message names it."""


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Words for a misspelt name: the nearest known one, or else all of them."""
    from difflib import get_close_matches

    names = sorted(known)
    folded = {one.lower(): one for one in names}
    nearest = get_close_matches(name.lower(), folded, n=1)
    hint = f"did you mean {folded[nearest[0]]!r}?" if nearest else f"choose from {', '.join(names)}"
    return f"unknown {kind} {name!r}: {hint}"
