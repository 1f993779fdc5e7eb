"""Parses the tuples of a table in bulk."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from harness.xcsp.limits import MAX_DIGITS
from solvers.model.constraint import Cells, retyped, star_of

_PIECE = 1 << 16  # characters: small enough for the temporary arrays to stay in the cache
_ROUNDS = ((1, np.int8), (2, np.int16), (4, np.int32), (8, np.int64), (16, np.int64))
_TYPES = ((np.int8, 1 << 7), (np.int16, 1 << 15), (np.int32, 1 << 31))


def pieces(text: str) -> Iterator[bytes]:
    """Whole tuples, a few at a time: a table's text may be too large to copy."""
    start = 0
    while start < len(text):
        end = text.find(")", start + _PIECE) + 1 or len(text)
        yield text[start:end].encode()
        start = end


def integer_rows(text: str, arity: int) -> Cells | None:
    """The rows of `(1,-2)(*,3)`, or None if the text is anything but such tuples of this arity."""
    parts: list[Cells] = [np.empty((0, arity), np.int8)]
    for data in filter(None, map(_tight, pieces(text))):
        if (part := _parse(data, arity)) is None:
            return None
        parts.append(narrowed(part))
    kind = np.result_type(*{part.dtype for part in parts})
    return np.concatenate([retyped(part, kind) for part in parts])


def _tight(data: bytes) -> bytes:
    data = data.strip()
    if any(blank in data for blank in (b" ", b"\n", b"\t")):
        data = b" ".join(data.split())
        for loose in (b"( ", b" )", b", ", b" ,", b") "):
            data = data.replace(loose, loose.strip())
    return data


def narrowed(rows: Cells) -> Cells:
    """The same rows in the smallest type that holds them."""
    low, high = int(rows.min(initial=0)), int(rows.max(initial=0))
    if low == star_of(rows):
        low = int(rows[rows != low].min(initial=0))
    return retyped(rows, next((t for t, top in _TYPES if -top < low and high < top), np.int64))


def _parse(data: bytes, arity: int) -> Cells | None:
    """Works on all the bytes at once, in small types, and picks out the cells' ends at last."""
    text = np.frombuffer(data, np.uint8)
    opens, closes, commas = text == ord("("), text == ord(")"), text == ord(",")
    starts, stops = (opens | commas)[:-1], (closes | commas)[1:]  # of cells
    digits = text - np.uint8(ord("0"))
    is_digit = digits < 10
    ends = stops.nonzero()[0]
    count = len(ends) // arity
    if count == 0 or len(ends) != count * arity or not (opens[0] and closes[-1]):
        return None
    # Each tuple ends after its last cell, and the next one starts there.
    if not closes[1:].take(ends[arity - 1 :: arity]).all() or np.count_nonzero(closes) != count:
        return None
    if not np.array_equal(closes[:-1], opens[1:]):
        return None
    stars = starts[:-1] & stops[1:] & (text[1:-1] == ord("*"))
    signs = (starts[:-1] & is_digit[2:] & (text[1:-1] == ord("-"))).nonzero()[0]
    starred = np.count_nonzero(stars)
    known = np.count_nonzero(is_digit) + starred + len(signs) + len(ends) + count
    if known != len(data) or (starts & stops).any():  # a stray byte, or an empty cell
        return None
    if (values := _numbers(digits * is_digit, is_digit)) is None:
        return None
    numbers: Cells = values.take(ends)
    if len(signs):
        numbers[ends.searchsorted(signs + 1)] *= -1
    if starred:
        numbers[text.take(ends) == ord("*")] = star_of(numbers)
    return numbers.reshape(count, arity)


def _numbers(digits: NDArray[np.uint8], is_digit: NDArray[np.bool_]) -> Cells | None:
    """At each digit, the number that ends there. Each round doubles the digits that it covers."""
    values: Cells = digits.view(np.int8)
    full = is_digit.copy()  # whether the last `width` bytes are all digits
    for width, kind in _ROUNDS:
        longer = full[width:] & is_digit[:-width]
        if not longer.any():
            return values
        values = values.astype(kind)
        values[width:] += values[:-width] * longer * kind(10**width)
        full[width:] &= full[:-width].copy()
    too_long = b"\1" * (MAX_DIGITS + 1) in is_digit.tobytes()
    return None if too_long else values
