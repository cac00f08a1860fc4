"""Breakthrough. Cell `row * columns + column`, from the top row, where the first seat starts.

Action `(3 * seat + way) * cells + origin` moves left, straight or right for way 0, 1 or 2.
"""

from typing import Annotated

import numpy as np

from arena.games.board import diagram
from arena.games.board.grid import Grid, Stones
from arena.games.game import Buffer, Symmetry, compiled
from arena.games.jit.bits import Bits, nth, write_bits
from arena.games.rng import Rng, below
from arena.games.specs import Option


@compiled
class Breakthrough(Grid[Stones]):
    """Breakthrough. The first seat starts at the top; moves are written like a7b6."""

    def __init__(
        self,
        *,
        rows: Annotated[int, Option("Rows; below 6, each side has one row of pawns", 3, 16)] = 8,
        columns: Annotated[int, Option("Columns of the board", 2, 16)] = 8,
    ) -> None:
        super().__init__(rows, columns, stride=columns)
        self.cells = rows * columns
        self.actions, self.max_plies = 6 * self.cells, 4 * self.cells
        self.homes = (self.row(0), self.row(-1))
        self.not_left = Bits(self.board & ~self.column(0))
        self.not_right = Bits(self.board & ~self.column(-1))

    def start(self) -> Stones:
        depth, across = 2 if self.rows >= 6 else 1, range(self.columns)
        top, bottom = range(depth), range(self.rows - depth, self.rows)
        return Stones(self.area(top, across), self.area(bottom, across))

    def movers(self, state: Stones) -> tuple[int, int, int]:
        """The mover's pawns that can go left, straight and right."""
        mine, filled = state.mine, state.mine | state.theirs
        friend_ahead = mine << self.stride if state.turn else mine >> self.stride
        blocked = filled << self.stride if state.turn else filled >> self.stride
        left = mine & self.not_left & ~(friend_ahead << 1)
        right = mine & self.not_right & ~(friend_ahead >> 1)
        return left, mine & ~blocked, right

    def legal(self, state: Stones, out: Buffer) -> int:
        count, first = 0, 3 * state.turn * self.cells
        for pawns in self.movers(state):
            count = write_bits(pawns, out, count, first)
            first += self.cells
        return count

    def random_action(self, state: Stones, rng: Rng) -> int:
        left, straight, right = self.movers(state)
        lefts = left.bit_count()
        others = lefts + straight.bit_count()
        pick = below(rng, others + right.bit_count())
        way = (pick >= lefts) + (pick >= others)
        origin = nth((left, straight, right)[way], pick - (0, lefts, others)[way])
        return (3 * state.turn + way) * self.cells + origin

    def squares(self, action: int) -> tuple[int, int]:
        """Where a move starts and ends."""
        kind, origin = action // self.cells, action % self.cells
        return origin, origin + (self.stride + kind - 1 if kind < 3 else kind - 4 - self.stride)

    def apply(self, state: Stones, action: int) -> None:
        origin, target = self.squares(action)
        pawn = self.one << target
        theirs = state.theirs & ~pawn
        won = (pawn & (self.homes[0] | self.homes[1]) != 0) | (theirs == 0)
        self.hand_over(state, state.mine ^ self.one << origin | pawn, theirs, won)

    def strength(self, pawns: int, seat: int) -> float:
        """Material first, then an intact home row, then progress."""
        score = pawns.bit_count() + 0.4 * (pawns & self.homes[seat]).bit_count()
        for advance in range(1, self.rows - 1):
            row = self.rows - 1 - advance if seat else advance
            count = (pawns >> row * self.stride & self.homes[0]).bit_count()
            score += count * (advance / self.rows) ** 2
        return score

    def edge(self, state: Stones) -> float:
        theirs = self.strength(state.theirs, 1 - state.turn)
        return (self.strength(state.mine, state.turn) - theirs) / 3

    def symmetries(self) -> list[Symmetry]:
        return [self.symmetry(np.fliplr)]

    def image(self, action: int, cells: list[int]) -> int:
        """A mirror also swaps left and right."""
        kind, origin = divmod(action, self.cells)
        return (kind + 2 - 2 * (kind % 3)) * self.cells + cells[origin]

    def action_name(self, action: int) -> str:
        places = (divmod(cell % self.cells, self.columns) for cell in self.squares(action))
        return "".join(diagram.square(self.rows - 1 - row, column) for row, column in places)

    def text(self, state: Stones, seat: int) -> str:
        return diagram.lettered(self.marks(state, seat), upward=True)
