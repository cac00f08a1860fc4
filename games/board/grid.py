"""What two-player games on a rectangle of bitboards have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from arena.games.board import diagram
from arena.games.game import OVER, Buffer, Game, Symmetry
from arena.games.jit.bits import Bits, random_bit, write_bits
from arena.games.rng import Rng

EMPTY = Bits(0)


@dataclass
class Stones:
    mine: int = EMPTY
    """The stones of the seat whose turn it is, or would be."""
    theirs: int = EMPTY
    turn: int = 0
    over: bool = False
    result: int = 0
    """The return of seat 0."""


def half_turn(cells: Any) -> Any:
    return np.rot90(cells, 2)


def far_transpose(cells: Any) -> Any:
    return half_turn(cells).T


Board = TypeVar("Board", bound=Stones)


class Grid(Game[Board]):
    """Cell `row * stride + column` is one bit. Unless overridden, an action places on a cell."""

    opening_plies = 4

    def __init__(self, rows: int, columns: int, stride: int) -> None:
        self.rows, self.columns, self.stride = rows, columns, stride
        self.actions = self.max_plies = rows * columns
        self.observation_shape = (3, rows, columns)
        self.one = Bits(1)
        self.board = self.area(range(rows), range(columns))

    def area(self, rows: range | list[int], columns: range | list[int]) -> Bits:
        return Bits(sum(1 << row * self.stride + column for row in rows for column in columns))

    def row(self, row: int) -> Bits:
        return self.area([row % self.rows], range(self.columns))

    def column(self, column: int) -> Bits:
        return self.area(range(self.rows), [column % self.columns])

    def targets(self, state: Board) -> int:
        """The cells on which the mover may place a stone."""
        return self.board & ~(state.mine | state.theirs)

    def action_at(self, cell: int) -> int:
        return cell - cell // self.stride * (self.stride - self.columns)

    def bit_of(self, action: int) -> int:
        return self.one << action + action // self.columns * (self.stride - self.columns)

    def hand_over(self, state: Board, mine: int, theirs: int, won: bool) -> None:
        """End the mover's turn with these stones."""
        state.mine, state.theirs = theirs, mine
        state.over, state.result = won, won * (1 - 2 * state.turn)
        state.turn ^= 1

    def visible(self, state: Board, seat: int) -> int:
        """The stones that the seat can see."""
        return state.mine | state.theirs

    def edge(self, state: Board) -> float:
        """How far the mover seems ahead, where 1 is a clear lead."""
        raise NotImplementedError

    def player(self, state: Board) -> int:
        return OVER if state.over else state.turn

    def legal(self, state: Board, out: Buffer) -> int:
        return self.write_cells(self.targets(state), out)

    def write_cells(self, cells: int, out: Buffer) -> int:
        count = write_bits(cells, out, 0, 0)
        for i in range(count):
            out[i] = self.action_at(out[i])
        return count

    def random_action(self, state: Board, rng: Rng) -> int:
        return self.action_at(random_bit(self.targets(state), rng))

    def returns(self, state: Board, seat: int) -> float:
        return float(state.result * (1 - 2 * seat))

    def heuristic(self, state: Board, seat: int) -> float:
        edge = self.edge(state)
        return (edge if seat == state.turn else -edge) / (1 + abs(edge))

    def observe(self, state: Board, seat: int, out: Buffer) -> None:
        """Three planes: the seat's stones, its opponent's, and ones if it is the second seat."""
        self.mark_planes(state, seat, out)

    def mark_planes(self, state: Board, seat: int, out: Buffer) -> None:
        cells = self.rows * self.columns
        own = state.mine if seat == state.turn else state.theirs
        other = self.visible(state, seat) & ~own
        for i in range(cells):
            bit = self.one << i // self.columns * self.stride + i % self.columns
            out[i], out[cells + i], out[2 * cells + i] = own & bit != 0, other & bit != 0, seat

    def symmetry(self, turn: Callable[[Any], Any]) -> Symmetry:
        """The symmetry that rearranges the board as `turn` does an array of its shape."""
        cells = turn(np.arange(self.rows * self.columns).reshape(self.rows, -1)).ravel().tolist()
        planes = [at + cell for at in range(0, self.observation_size, len(cells)) for cell in cells]
        return Symmetry(planes, [self.image(action, cells) for action in range(self.actions)])

    def all_symmetries(self) -> list[Symmetry]:
        turns: list[Any] = [np.fliplr, np.flipud, half_turn]
        if self.rows == self.columns:
            turns += [np.transpose, far_transpose, np.rot90, lambda cells: np.rot90(cells, 3)]
        return [self.symmetry(turn) for turn in turns]

    def image(self, action: int, cells: list[int]) -> int:
        """What an action becomes when each cell goes where `cells` says."""
        return cells[action] if action < len(cells) else action

    def action_name(self, action: int) -> str:
        return diagram.square(*divmod(action, self.columns))

    def text(self, state: Board, seat: int) -> str:
        return diagram.lettered(self.marks(state, seat))

    def marks(self, state: Board, seat: int) -> list[str]:
        """A string a row: x for the first seat, o for the second."""
        first, second = (state.theirs, state.mine) if state.turn else (state.mine, state.theirs)
        first, second = first & self.visible(state, seat), second & self.visible(state, seat)
        return [
            "".join(
                "x" if first >> cell & 1 else "o" if second >> cell & 1 else "."
                for cell in range(row * self.stride, row * self.stride + self.columns)
            )
            for row in range(self.rows)
        ]
