"""Engines' scores, and the expected returns from -1 to 1 that stand for them.

A pawn counts as 100 Elo. Any game of wins and losses can be scored on this scale.
"""

import math
from typing import Any

import numpy as np

MATE = 100_000
"""Less the moves to it. Other scores stay within `LIMIT`."""
LIMIT = 50_000
_SCALE = 800 / math.log(10)


def value_of(score: float) -> float:
    return math.tanh(score / _SCALE)


def scores_of(values: Any) -> Any:
    """Certainty comes out as about 50 pawns."""
    return np.rint(_SCALE * np.arctanh(np.clip(values, -1 + 1e-12, 1 - 1e-12)))


def mate_in(score: float) -> int | None:
    """Moves, which are negative for the side that is mated."""
    return int(math.copysign(MATE - abs(score), score)) if abs(score) > LIMIT else None
