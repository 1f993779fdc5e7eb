"""Parses the tuples of a table in bulk."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from harness.xcsp.limits import MAX_DIGITS
from solvers.model.constraint import STAR

Rows: TypeAlias = NDArray[np.signedinteger[Any]]

_PIECE_BYTES = 1 << 16  # small enough for the temporary arrays to stay in the cache
_DIGIT_VALUES = bytes(code - 48 if 48 <= code <= 57 else 0 for code in range(256))
_IS_MARK = bytes(code not in b"0123456789-*" for code in range(256))
_TYPES = ((np.int8, 1 << 7), (np.int16, 1 << 15), (np.int32, 1 << 31))


def integer_rows(data: bytes, arity: int) -> Rows | None:
    """The rows of `(1,-2)(*,3)`, or None if the text is anything but such tuples of this arity."""
    data = data.strip()
    if any(blank in data for blank in (b" ", b"\n", b"\t")):
        data = b" ".join(data.split())
        for loose in (b"( ", b" )", b", ", b" ,", b") "):
            data = data.replace(loose, loose.strip())
    pieces, start = [], 0
    while start < len(data):
        end = data.find(b")", start + _PIECE_BYTES) + 1 or len(data)
        piece = _parse(data[start:end], arity)
        if piece is None:
            return None
        pieces.append(narrowed(piece))
        start = end
    return np.concatenate(pieces) if pieces else np.empty((0, arity), np.int8)


def narrowed(rows: Rows) -> Rows:
    """The same rows in the smallest type that holds them."""
    low, high = int(rows.min(initial=0)), int(rows.max(initial=0))
    return rows.astype(next((t for t, top in _TYPES if -top <= low and high < top), np.int64))


def _parse(data: bytes, arity: int) -> Rows | None:
    text = np.frombuffer(data, np.uint8)
    marks = np.frombuffer(data.translate(_IS_MARK), np.bool_).nonzero()[0]
    count = len(marks) // (arity + 1)
    if count == 0 or text.take(marks).tobytes() != (b"(" + b"," * (arity - 1) + b")") * count:
        return None
    grid = marks.reshape(count, arity + 1)
    if int((grid[:, -1] - grid[:, 0]).sum()) + count != len(data):  # something between tuples
        return None
    # Each mark gets the number that ends at it; an opening bracket has none, and is cut at last.
    before = np.empty_like(marks)
    before[0], before[1:] = 0, marks[:-1]
    lengths = marks - before - 1
    signed, starred = b"-" in data, b"*" in data
    if signed or starred:
        initials = text.take(before + 1)
        negative, star = initials == ord("-"), (initials == ord("*")) & (lengths == 1)
        negative[0] = False
        if (negative.sum(), star.sum()) != (data.count(b"-"), data.count(b"*")):
            return None
        lengths -= negative
    longest = int(lengths.max())
    if np.count_nonzero(lengths > 0) != count * arity or longest > MAX_DIGITS:
        return None
    digits = np.frombuffer(data.translate(_DIGIT_VALUES), np.uint8)
    kind = np.int64 if starred or longest > 9 else np.int32
    numbers: Rows = np.zeros(len(marks), kind)
    for place in range(longest, 0, -1):
        # Clamping to the previous mark, which is worth 0, pads short numbers with zeros.
        numbers *= 10
        numbers += digits.take(np.maximum(marks - place, before))
    if signed:
        np.negative(numbers, out=numbers, where=negative)
    if starred:
        numbers[star] = STAR
    return numbers.reshape(count, arity + 1)[:, 1:]
