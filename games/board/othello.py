"""Othello. Cell `row * size + column`; the action after the last cell is a pass."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from arena.games.board.grid import EMPTY, Grid, Stones, far_transpose, half_turn
from arena.games.errors import InputError
from arena.games.game import Buffer, Symmetry, compiled
from arena.games.jit.bits import Bits, random_bit, write_bits
from arena.games.rng import Rng
from arena.games.specs import Option


@dataclass
class Discs(Stones):
    moves: int = EMPTY
    """Where the mover may place; kept because ending the game needs it too."""


@compiled
class Othello(Grid[Discs]):
    """Othello (Reversi). Moves are squares, with a1 top left, or pass."""

    def __init__(
        self, *, size: Annotated[int, Option("Side of the board, even", 4, 16)] = 8
    ) -> None:
        if size % 2:
            raise InputError(f"othello needs an even size, not {size}")
        super().__init__(size, size, stride=size)
        self.pass_action = size * size
        self.actions, self.max_plies = size * size + 1, 2 * size * size
        self.inner = self.area(range(size), range(1, size - 1))
        self.corners = self.area([0, size - 1], [0, size - 1])

    def start(self) -> Discs:
        low, high = self.rows // 2 - 1, self.rows // 2
        black = self.area([low], [high]) | self.area([high], [low])
        white = self.area([low], [low]) | self.area([high], [high])
        return Discs(Bits(black), Bits(white), moves=Bits(self.openings(black, white)))

    def runs(self, origins: int, theirs: int, step: int) -> tuple[int, int]:
        """The unbroken runs of `theirs` that leave `origins` along one line, up and down."""
        theirs &= self.board if step == self.stride else self.inner  # Never wrap round an edge.
        up, down = origins << step & theirs, origins >> step & theirs
        for _ in range(self.rows - 3):
            up |= up << step & theirs
            down |= down >> step & theirs
        return up, down

    def beyond(self, mine: int, theirs: int, step: int) -> int:
        up, down = self.runs(mine, theirs, step)
        return up << step | down >> step

    def openings(self, mine: int, theirs: int) -> int:
        """The empty cells on which `mine` would flip something."""
        cells = self.beyond(mine, theirs, 1) | self.beyond(mine, theirs, self.stride)
        cells |= self.beyond(mine, theirs, self.stride - 1)
        cells |= self.beyond(mine, theirs, self.stride + 1)
        return cells & self.board & ~(mine | theirs)

    def flips(self, state: Discs, disc: int, step: int) -> int:
        up, down = self.runs(disc, state.theirs, step)
        return (up if up << step & state.mine else 0) | (down if down >> step & state.mine else 0)

    def legal(self, state: Discs, out: Buffer) -> int:
        out[0] = self.pass_action
        return max(1, write_bits(state.moves, out, 0, 0))

    def random_action(self, state: Discs, rng: Rng) -> int:
        return random_bit(state.moves, rng) if state.moves else self.pass_action

    def apply(self, state: Discs, action: int) -> None:
        mine, theirs = state.mine, state.theirs
        if action != self.pass_action:
            disc = self.one << action
            flips = self.flips(state, disc, 1) | self.flips(state, disc, self.stride)
            flips |= self.flips(state, disc, self.stride - 1)
            flips |= self.flips(state, disc, self.stride + 1)
            mine, theirs = mine | disc | flips, theirs ^ flips
        self.hand_over(state, mine, theirs, False)
        state.moves = self.openings(theirs, mine)
        if not state.moves and not self.openings(mine, theirs):
            lead = (theirs.bit_count() - mine.bit_count()) * (1 - 2 * state.turn)
            state.over, state.result = True, (lead > 0) - (lead < 0)

    def edge(self, state: Discs) -> float:
        """Mobility and corners, less discs that open a corner to the opponent."""
        mine, theirs = state.mine, state.theirs
        free = self.corners & ~(mine | theirs)
        risky = self.inside(free)
        score = state.moves.bit_count() - self.openings(theirs, mine).bit_count()
        score += 10 * ((mine & self.corners).bit_count() - (theirs & self.corners).bit_count())
        score -= 5 * ((mine & risky).bit_count() - (theirs & risky).bit_count())
        return score / 20

    def inside(self, corners: int) -> int:
        """The squares diagonally inside these corners."""
        beside = (corners << 1 | corners >> 1) & self.inner
        return (beside << self.stride | beside >> self.stride) & self.board

    def symmetries(self) -> list[Symmetry]:
        return [self.symmetry(turn) for turn in (half_turn, np.transpose, far_transpose)]

    def action_name(self, action: int) -> str:
        return "pass" if action == self.pass_action else super().action_name(action)
