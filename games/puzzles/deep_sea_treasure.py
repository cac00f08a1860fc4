"""Deep Sea Treasure (Vamplew et al., 2011), with the convex treasures of Yang et al. (2019)."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

from arena.games.game import CHANCE, OVER, Buffer, compiled
from arena.games.puzzles.chart import DIRECTIONS, ROCK, UNDECIDED, Slip, SlipperyChart
from arena.games.specs import Option

_DEPTHS = 1, 2, 3, 4, 4, 4, 7, 7, 9, 10
"""Of the treasure in each column. The last column has none."""
_TREASURES = {
    "original": (1, 2, 3, 5, 8, 16, 24, 50, 74, 124),
    "convex": (0.7, 8.2, 11.5, 14.0, 15.1, 16.1, 19.6, 20.3, 22.4, 23.7),
}
_SIDE, _STEPS = 11, 100


@dataclass
class Dive:
    cost: float
    """Not a constant of the game, so that one compiled game serves every weighting."""
    cell: int = 0
    steps: int = 0
    intended: int = UNDECIDED


@compiled
class DeepSeaTreasure(SlipperyChart[Dive]):
    """Deep Sea Treasure: deeper treasure is worth more, and takes longer to reach."""

    actions, macros = 4, 4
    objectives, objective_names, reference = 2, ("treasure", "time"), (0.0, -100.0)
    observation_shape = (_SIDE * _SIDE,)

    def __init__(
        self,
        *,
        map: Annotated[Literal["original", "convex"], Option("The treasures")] = "original",
        slip: Slip = 0.0,
        cost: Annotated[float, Option("Of a step, in the single return", 0, 1000)] = 1.0,
    ) -> None:
        floors = (*_DEPTHS, _SIDE)
        super().__init__(["".join(ROCK if r > f else "." for f in floors) for r in range(_SIDE)])
        self.treasures = [0.0] * _SIDE * _SIDE
        for column, (row, worth) in enumerate(zip(_DEPTHS, _TREASURES[map], strict=True)):
            self.treasures[row * _SIDE + column] = float(worth)
        self.slip, self.chance, self.step_cost = float(slip), slip > 0, float(cost)
        self.max_plies, self.return_range = 2 * _STEPS, (-math.inf, max(self.treasures))

    def start(self) -> Dive:
        return Dive(self.step_cost)

    def player(self, state: Dive) -> int:
        if self.treasures[state.cell] or state.steps == _STEPS:
            return OVER
        return 0 if state.intended == UNDECIDED else CHANCE

    def timed_out(self, state: Dive) -> bool:
        return state.steps == _STEPS and not self.treasures[state.cell]

    def allows(self, state: Dive, action: int) -> bool:
        return True

    def apply(self, state: Dive, action: int) -> None:
        if self.chance and state.intended == UNDECIDED:
            state.intended = action
        else:
            state.cell, state.intended = self.beyond(state.cell, action), UNDECIDED
            state.steps += 1

    def macro(self, state: Dive, index: int, step: int) -> int:
        """Swim on in one direction, for as long as it can."""
        return index if self.beyond(state.cell, index) != state.cell else -1

    def objective(self, state: Dive, seat: int, index: int) -> float:
        return float(-state.steps) if index else self.treasures[state.cell]

    def returns(self, state: Dive, seat: int) -> float:
        return self.treasures[state.cell] - state.cost * state.steps

    def observe(self, state: Dive, seat: int, out: Buffer) -> None:
        out[state.cell] = 1

    def action_name(self, action: int) -> str:
        return DIRECTIONS[action]

    def label(self, state: Dive, cell: int) -> str:
        return f"{self.treasures[cell]:g}" if self.treasures[cell] else self.terrain[cell]
