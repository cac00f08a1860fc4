"""What games of moving about a map have in common."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from arena.games.game import Game
from arena.games.specs import Option

DIRECTIONS = "up", "down", "left", "right"
ROCK = "#"
UNDECIDED = -1
"""A state's `intended` direction, unless chance has yet to say whether it slips."""
Slip = Annotated[float, Option("The chance of going another way", 0, 0.75)]
State = TypeVar("State")


class Chart(Game[State]):
    """Cell `row * columns + column`. A state has the `cell` on which the player stands."""

    seats = 1

    def __init__(self, rows: Sequence[str]) -> None:
        self.terrain, self.columns = "".join(rows), len(rows[0])
        self.neighbours = [
            self._neighbour(cell, down, across)
            for cell in range(len(self.terrain))
            for down, across in ((-1, 0), (1, 0), (0, -1), (0, 1))
        ]

    def _neighbour(self, cell: int, down: int, across: int) -> int:
        other = cell + down * self.columns + across
        is_inside = (
            0 <= other < len(self.terrain) and 0 <= cell % self.columns + across < self.columns
        )
        return other if is_inside and self.terrain[other] != ROCK else cell

    def beyond(self, cell: int, direction: int) -> int:
        """The same cell, if rock or the edge is in the way."""
        return self.neighbours[4 * cell + direction]

    def label(self, state: State, cell: int) -> str:
        return self.terrain[cell]

    def caption(self, state: State) -> str:
        totals = (self.objective(state, 0, i) for i in range(self.objectives))
        return ", ".join(f"{n} {t:zg}" for n, t in zip(self.objective_names, totals, strict=True))

    def text(self, state: Any, seat: int) -> str:
        labels = [
            "@" if c == state.cell else self.label(state, c) for c in range(len(self.terrain))
        ]
        rows = (labels[at : at + self.columns] for at in range(0, len(labels), self.columns))
        lines = ("".join(label.rjust(4) for label in row) for row in rows)
        return "\n".join([*lines, self.caption(state)])


class SlipperyChart(Chart[State]):
    """With the chance `slip`, a move goes one of the other `ways` than the state's `intended`."""

    slip: float
    ways = len(DIRECTIONS)

    def probability(self, state: Any, action: int) -> float:
        return 1 - self.slip if action == state.intended else self.slip / (self.ways - 1)
