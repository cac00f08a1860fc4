"""The agent that TDLeaf freezes into: alpha-beta with learnt weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.agents.search.alphabeta import AlphaBeta
from arena.agents.search.evaluation import Evaluation, new_evaluation
from arena.games.game import Game


@dataclass(frozen=True, kw_only=True, eq=False)
class Evaluated(AlphaBeta):
    pieces: list[int]
    scale: float
    weights: NDArray[np.float64]

    def evaluation(self, game: Game[Any]) -> Evaluation:
        return new_evaluation(game, self.pieces, self.scale, self.weights.copy())
