"""Each move's time, clock and evaluation, where a game has a clock or asks for annotation."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.games.batch import Ints

_COLUMNS = 4
_TYPE = "<f4"


class Note(NamedTuple):
    seconds: float | None
    clock: float | None
    """The mover's, after the move."""
    score: int | None
    """From the mover's side, as in `centipawns`."""
    depth: int | None


class Scoresheet:
    def __init__(self, games: int, plies: int) -> None:
        self._shape, self._is_blank = (games, plies, _COLUMNS), True

    @cached_property
    def _notes(self) -> NDArray[np.float32]:
        self._is_blank = False
        return np.full(self._shape, np.nan, _TYPE)

    def note(self, slots: Ints, plies: Ints, *columns: Any) -> None:
        """`columns` are those of `Note`: numbers, arrays or None."""
        for column, values in enumerate(columns):
            if values is not None:
                self._notes[slots, plies, column] = values

    def packed(self, plies: Ints) -> NDArray[np.object_]:
        packed = np.full(len(plies), b"", object)
        for slot, count in enumerate(() if self._is_blank else plies):
            packed[slot] = self._notes[slot, :count].tobytes()
        return packed


def unpacked(data: bytes) -> list[Note]:
    notes = []
    for row in np.frombuffer(data, _TYPE).reshape(-1, _COLUMNS).tolist() if data else ():
        times = (None if math.isnan(seconds) else round(seconds, 6) for seconds in row[:2])
        score, depth = (None if math.isnan(number) else int(number) for number in row[2:])
        notes.append(Note(*times, score, depth or None))  # type: ignore[call-arg]
    return notes
