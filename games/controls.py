"""Continuous actions. Each number of a vector is one ply, which names one of LEVELS even levels.

So such games are logged, stored and replayed like any other, to 16 bits a number.
"""

import contextlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from arena.games.errors import UnknownMoveError

LEVELS = 2**16 + 1
_MIDDLE = LEVELS // 2


class Bounds(NamedTuple):
    """Of one seat's action, in the game's own units and shape."""

    low: NDArray[Any]
    high: NDArray[Any]

    def values(self, levels: ArrayLike) -> NDArray[Any]:
        shares = (settings(levels).reshape(self.low.shape) + 1) / 2
        values = (self.low + shares * (self.high - self.low)).astype(self.low.dtype)
        return values.clip(self.low, self.high)  # type: ignore[no-any-return]

    def levels(self, values: ArrayLike) -> NDArray[np.int64]:
        spans = (self.high - self.low).clip(1e-30)
        return levels(2 * (np.reshape(values, spans.shape) - self.low) / spans - 1).ravel()


def levels(settings: ArrayLike) -> NDArray[np.int64]:
    """The nearest to settings from -1 to 1. Those beyond are clipped, and NaN is taken for 0."""
    return np.rint((np.nan_to_num(settings, nan=0).clip(-1, 1) + 1.0) * _MIDDLE).astype(np.int64)  # type: ignore[no-any-return]


def settings(levels: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(levels) / _MIDDLE - 1  # type: ignore[no-any-return]


def name(level: int) -> str:
    return f"{level / _MIDDLE - 1:.5f}"


def parse(text: str) -> int:
    with contextlib.suppress(ValueError):
        if -1 <= (setting := float(text)) <= 1:
            return int(levels(setting))
    raise UnknownMoveError(f"{text!r} is not a move of this game; give a number from -1 to 1")
