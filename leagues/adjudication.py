"""Ends games whose result the entrants' own evaluations have settled."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.games.batch import Ints
from arena.games.centipawns import LIMIT
from arena.games.specs import Option


class Resign(NamedTuple):
    """A seat loses once it has seen itself so far behind for so many moves running."""

    score: Annotated[int, Option("", 1, LIMIT)]
    moves: Annotated[int, Option("", 1, 1000)] = 3


class Draw(NamedTuple):
    """A draw once both have seen the game so level for so many moves, from move `after` on."""

    score: Annotated[int, Option("", 0, LIMIT)]
    moves: Annotated[int, Option("", 1, 1000)] = 8
    after: Annotated[int, Option("", 0, 10**6)] = 40


class Adjudicator:
    """For one batch of games between two seats."""

    def __init__(self, resign: Resign | None, draw: Draw | None, earlier: Ints) -> None:
        """`earlier` is each game's plies before its first position, as a FEN numbers them."""
        self._resign, self._draw, self._earlier, games = resign, draw, earlier, len(earlier)
        self._latest = np.full((games, 2), np.nan)
        self._behind, self._level = np.zeros((2, games, 2), np.int64)

    def judge(
        self, slots: Ints, seats: Ints, scores: NDArray[np.float64], plies: Ints
    ) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """After moves with these scores, or NaN: whether each mover has lost, or it is a draw."""
        movers, (is_lost, is_drawn) = (slots, seats), np.zeros((2, len(slots)), bool)
        self._latest[movers] = scores
        if resign := self._resign:
            self._behind[movers] = (self._behind[movers] + 1) * (scores <= -resign.score)
            is_disputed = self._latest[slots, 1 - seats] < resign.score
            is_lost = (self._behind[movers] >= resign.moves) & ~is_disputed
        if draw := self._draw:
            self._level[movers] = (self._level[movers] + 1) * (abs(scores) <= draw.score)
            is_late = self._earlier[slots] + plies >= 2 * draw.after
            is_drawn = (self._level[slots].min(axis=1) >= draw.moves) & is_late
        return is_lost, is_drawn & ~is_lost
