"""Bitboards of any width: Python's integers when interpreted, machine words when compiled."""

from arena.games.game import Buffer
from arena.games.rng import Rng, below

_WORD = 2**64 - 1


class Bits(int):
    """Marks a constant of a game, or a field of its first state or the items of one, as a bitboard.

    All of a game's bitboards are as wide as its widest constant, rounded up to whole words.
    Compiled, they offer & | ^ + - * ~ << >> == != and `bit_count`, and `int` gives the lowest
    word. They lose what overflows that width, so mask a result before testing it.
    """


def lowest(bits: int) -> int:
    """The index of the lowest set bit."""
    return (~bits & (bits - 1)).bit_count()


def nth(bits: int, skip: int) -> int:
    """The index of the set bit that has `skip` set bits below it. There must be one."""
    passed = 0
    while skip >= (bits & _WORD).bit_count():
        skip -= (bits & _WORD).bit_count()
        bits, passed = bits >> 64, passed + 64
    return passed + nth_in_word(bits, skip)


def nth_in_word(bits: int, skip: int) -> int:
    for _ in range(skip):
        bits &= bits - 1
    return lowest(bits)


def random_bit(bits: int, rng: Rng) -> int:
    return nth(bits, below(rng, bits.bit_count()))


def write_bits(bits: int, out: Buffer, count: int, offset: int) -> int:
    """Append each set bit's index plus `offset` to the `count` items of `out`; give the total."""
    while bits:
        out[count] = lowest(bits) + offset
        bits &= bits - 1
        count += 1
    return count
