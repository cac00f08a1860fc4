"""Numbers keys in the order in which they are met, so that columns can hold what they stand for.

Its arrays have their largest size from the start, and take memory only as they fill.
"""

from typing import NamedTuple

import numpy as np

from arena.games.game import Buffer
from arena.games.jit.kernel import outlined

KEY_BYTES = 24
_FIRST_PLACES = 16


class FullError(Exception):
    """There is no room for another entry."""


class Numbering(NamedTuple):
    keys: Buffer
    places: Buffer
    """Open addressing: a key's number plus one, or 0."""
    size: Buffer
    """[2]: the keys, and the places in use."""


def new_numbering(capacity: int) -> Numbering:
    places = np.zeros(4 * capacity + _FIRST_PLACES, np.int32)
    return Numbering(np.zeros(capacity, np.int64), places, np.array([0, _FIRST_PLACES]))


def in_use(numbering: Numbering) -> Numbering:
    """Views of the parts that are not blank."""
    keys, places, size = numbering
    return Numbering(keys[: size[0]], places[: size[1]], size)


def number_of(numbering: Numbering, key: int) -> int:
    """A new key gets the next number."""
    known: int = numbering.places[_place(numbering, key)]
    return known - 1 if known else _enter(numbering, key)


def _place(numbering: Numbering, key: int) -> int:
    mask = numbering.size[1] - 1
    place: int = (key + (key & 0xFFFF) * 40502) & mask  # Parts keys that are adjacent.
    while numbering.places[place] and numbering.keys[numbering.places[place] - 1] != key:
        place = (place + 1) & mask
    return place


@outlined
def _enter(numbering: Numbering, key: int) -> int:
    number = first = int(numbering.size[0])
    if number == len(numbering.keys):
        raise FullError
    numbering.keys[number], numbering.size[0] = key, number + 1
    if 2 * number >= numbering.size[1]:
        for place in range(numbering.size[1]):
            numbering.places[place] = 0
        first, numbering.size[1] = 0, 2 * numbering.size[1]
    for each in range(first, number + 1):
        numbering.places[_place(numbering, numbering.keys[each])] = each + 1
    return number
