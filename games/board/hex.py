"""Hex. Cell `row * size + column`; each row lies half a cell right of the one above:

0 1 2
 3 4 5
  6 7 8
"""

from typing import Annotated

from arena.games.board import diagram
from arena.games.board.grid import Grid, Stones, half_turn
from arena.games.game import Symmetry, compiled
from arena.games.jit.bits import Bits
from arena.games.rng import Rng, below
from arena.games.specs import Option


@compiled
class Hex(Grid[Stones]):
    """Hex, without the swap rule. The first seat joins top and bottom; a1 is top left."""

    def __init__(self, *, size: Annotated[int, Option("Side of the board", 2, 19)] = 11) -> None:
        super().__init__(size, size, stride=size)
        self.near, self.far = (self.row(0), self.column(0)), (self.row(-1), self.column(-1))
        self.not_left = Bits(self.board & ~self.column(0))
        self.not_right = Bits(self.board & ~self.column(-1))

    def start(self) -> Stones:
        return Stones()

    def around(self, cells: int) -> int:
        """These cells and their neighbours."""
        left = cells | (cells & self.not_left) >> 1
        right = cells | (cells & self.not_right) << 1
        return (left | right | left << self.stride | right >> self.stride) & self.board

    def flood(self, cells: int, stones: int) -> int:
        """These cells and all `stones` chained to them."""
        before = 0
        while cells != before:
            before, cells = cells, cells | self.around(cells) & stones
        return cells

    def joins(self, stones: int, seat: int) -> bool:
        return self.flood(stones & self.near[seat], stones) & self.far[seat] != 0

    def apply(self, state: Stones, action: int) -> None:
        mine = state.mine | self.one << action
        self.hand_over(state, mine, state.theirs, self.joins(mine, state.turn))

    def playout(self, state: Stones, rng: Rng, plies: int) -> None:
        """A chain is never broken, so dealing out all the empty cells finds the same winner."""
        empty, mine = self.targets(state), state.mine
        left = empty.bit_count()
        wanted = (left + 1) // 2
        while empty:
            rest = empty & (empty - 1)
            taken = below(rng, left) < wanted
            mine |= (empty ^ rest) & -int(taken)
            empty, left, wanted = rest, left - 1, wanted - taken
        won = self.joins(mine, state.turn)
        state.result = (2 * won - 1) * (1 - 2 * state.turn)
        state.mine, state.theirs = mine, self.board & ~mine

    def holds(self, state: Stones, seat: int, action: int) -> bool:
        return (state.mine if seat == state.turn else state.theirs) >> action & 1 != 0

    def distance(self, own: int, other: int, seat: int) -> float:
        """The stones that the seat still needs, less a little for each way to finish."""
        reached, needed = self.flood(own & self.near[seat], own), 0
        while not reached & self.far[seat]:
            reached = self.flood((self.around(reached) | self.near[seat]) & ~other, own)
            needed += 1
        return needed - 0.5 * (reached & self.far[seat]).bit_count() / self.rows

    def edge(self, state: Stones) -> float:
        theirs = self.distance(state.theirs, state.mine, 1 - state.turn)
        return (theirs - self.distance(state.mine, state.theirs, state.turn)) / 3

    def symmetries(self) -> list[Symmetry]:
        return [self.symmetry(half_turn)]

    def text(self, state: Stones, seat: int) -> str:
        return diagram.lettered(self.marks(state, seat), slant=True)
