"""Games won by a line of stones. An empty column on the right stops lines from wrapping:

0  1  2  (3)
4  5  6  (7)
8  9 10 (11)
"""

from typing import Annotated

import numpy as np

from arena.games.board import diagram
from arena.games.board.grid import Board, Grid, Stones
from arena.games.errors import InputError
from arena.games.game import Symmetry, compiled
from arena.games.jit.bits import Bits
from arena.games.specs import Option

Rows = Annotated[int, Option("Rows of the board", 1, 19)]
Columns = Annotated[int, Option("Columns of the board", 1, 19)]
Connect = Annotated[int, Option("Stones in a line that win", 2, 19)]


class InARow(Grid[Board]):
    def __init__(self, rows: int, columns: int, connect: int) -> None:
        if connect > max(rows, columns):
            raise InputError(f"connect={connect} does not fit {rows} rows and {columns} columns")
        super().__init__(rows, columns, stride=columns + 1)
        self.connect = connect
        self.steps = (1, self.stride - 1, self.stride, self.stride + 1)
        self.width = Bits(1 << (self.stride + 1) * (connect // 2))  # Wider than any shift.

    def lines(self, cells: int, step: int) -> int:
        """The lowest cell of each winning line, in one direction, that lies within `cells`."""
        length = 1
        while length < self.connect:  # Two runs that overlap or touch make a longer one.
            more = min(length, self.connect - length)
            cells, length = cells & cells >> more * step, length + more
        return cells

    def has_line(self, stones: int) -> bool:
        lines = 0
        for step in self.steps:
            lines |= self.lines(stones, step)
        return lines != 0

    def place(self, state: Board, stone: int) -> None:
        self.hand_over(state, state.mine | stone, state.theirs, self.has_line(state.mine | stone))
        state.over |= state.mine | state.theirs == self.board

    def promise(self, own: int, other: int) -> int:
        """Over the lines that `own` can still fill, a score that grows with their stones."""
        score = 0
        for step in self.steps:
            unblocked = self.lines(self.board & ~other, step)
            stones, one, two, three = own, 0, 0, 0  # Lines that hold at least that many.
            for _ in range(self.connect):
                three |= two & stones
                two |= one & stones
                one |= unblocked & stones
                stones >>= step
            score += one.bit_count() + 3 * two.bit_count() + 9 * three.bit_count()
        return score

    def edge(self, state: Board) -> float:
        return (
            self.promise(state.mine, state.theirs) - self.promise(state.theirs, state.mine)
        ) / 40


@compiled
class TicTacToe(InARow[Stones]):
    """Tic-tac-toe, or any m,n,k-game. Moves are squares: a1 is top left."""

    opening_plies = 2

    def __init__(self, *, rows: Rows = 3, columns: Columns = 3, connect: Connect = 3) -> None:
        super().__init__(rows, columns, connect)

    def start(self) -> Stones:
        return Stones()

    def apply(self, state: Stones, action: int) -> None:
        self.place(state, self.bit_of(action))

    def symmetries(self) -> list[Symmetry]:
        return self.all_symmetries()


@compiled
class ConnectFour(InARow[Stones]):
    """Connect Four. Moves are columns, from 1."""

    def __init__(self, *, rows: Rows = 6, columns: Columns = 7, connect: Connect = 4) -> None:
        super().__init__(rows, columns, connect)
        self.actions = columns
        self.top, self.bottom, self.left = self.row(0), self.row(-1), self.column(0)

    def start(self) -> Stones:
        return Stones()

    def targets(self, state: Stones) -> int:
        """Stones enter at the top row, whose cells are numbered like the columns."""
        return self.top & ~(state.mine | state.theirs)

    def action_at(self, cell: int) -> int:
        return cell

    def apply(self, state: Stones, action: int) -> None:
        filled = state.mine | state.theirs
        self.place(state, (filled >> self.stride | self.bottom) & ~filled & self.left << action)

    def symmetries(self) -> list[Symmetry]:
        return [self.symmetry(np.fliplr)]

    def action_name(self, action: int) -> str:
        return str(action + 1)

    def text(self, state: Stones, seat: int) -> str:
        return diagram.numbered(self.marks(state, seat))
