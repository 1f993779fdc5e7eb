"""Operations on 64-bit words, written so that they mean the same compiled and interpreted."""

from typing import Final

from mypy_extensions import i64, u64

FULL: Final[u64] = 0xFFFFFFFFFFFFFFFF
ONE: Final[u64] = 1


def popcount(word: u64) -> i64:
    # C compilers recognise this sequence and emit one instruction.
    word = word - ((word >> 1) & 0x5555555555555555)
    word = (word & 0x3333333333333333) + ((word >> 2) & 0x3333333333333333)
    word = (word + (word >> 4)) & 0x0F0F0F0F0F0F0F0F
    return i64(((word * 0x0101010101010101) & FULL) >> 56)


def lowest(word: u64) -> i64:
    """The position of the lowest set bit of a word that is not 0."""
    return popcount(~word & (word - 1))


def highest(word: u64) -> i64:
    """The position of the highest set bit of a word that is not 0."""
    word |= word >> 1
    word |= word >> 2
    word |= word >> 4
    word |= word >> 8
    word |= word >> 16
    word |= word >> 32
    return popcount(word) - 1


def bit(index: i64) -> u64:
    """The bit of this index within its own word."""
    return ONE << u64(index & 63)


def bits_from(index: i64) -> u64:
    """The bit of this index and all higher ones in its word."""
    return FULL ^ (bit(index) - 1)


def bits_upto(index: i64) -> u64:
    """The bit of this index and all lower ones in its word."""
    return FULL >> u64(63 - (index & 63))


def shifted(word: u64, by: i64) -> u64:
    """The word moved up by `by` places, or down if that is negative."""
    if by >= 64 or by <= -64:
        return 0
    return (word << u64(by)) & FULL if by >= 0 else word >> u64(-by)


def words_for(count: i64) -> i64:
    return (count + 63) >> 6
