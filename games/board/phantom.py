"""An m,n,k-game played blind: a seat learns of a stone only by trying its square."""

from dataclasses import dataclass

from arena.games.board.grid import EMPTY, Stones
from arena.games.board.in_a_row import Columns, Connect, InARow, Rows
from arena.games.game import UNSEEN, compiled
from arena.games.jit.bits import random_bit
from arena.games.rng import Rng


@dataclass
class Unlit(Stones):
    found: int = EMPTY
    """The stones of both seats that the other has run into."""


@compiled
class PhantomMnk(InARow[Unlit]):
    """Four in a row, blind to the other's stones. After a taken square one tries again."""

    hidden = True

    def __init__(self, *, rows: Rows = 4, columns: Columns = 4, connect: Connect = 4) -> None:
        super().__init__(rows, columns, connect)
        self.max_plies = 2 * self.actions

    def start(self) -> Unlit:
        return Unlit()

    def targets(self, state: Unlit) -> int:
        return self.board & ~(state.mine | state.found)

    def apply(self, state: Unlit, action: int) -> None:
        if state.theirs & self.bit_of(action):
            state.found |= self.bit_of(action)
        else:
            self.place(state, self.bit_of(action))

    def heuristic(self, state: Unlit, seat: int) -> float:
        return 0.0

    def visible(self, state: Unlit, seat: int) -> int:
        return (state.mine if seat == state.turn else state.theirs) | state.found

    def perceive(self, state: Unlit, action: int, seat: int) -> int:
        refused = state.theirs & self.bit_of(action) != 0
        return action + self.actions * refused if seat == state.turn else UNSEEN

    def conceal(self, state: Unlit, seat: int) -> None:
        state.found = state.theirs = state.theirs & state.found

    def determinize(self, state: Unlit, seat: int, rng: Rng) -> None:
        """The other has made as many moves as the turn order says, and has no line."""
        count, free = state.mine.bit_count() + seat, self.targets(state)
        while state.theirs.bit_count() < count:
            if not free:
                state.theirs, free = state.found, self.targets(state)
            stone = self.one << random_bit(free, rng)
            free ^= stone
            if not self.has_line(state.theirs | stone):
                state.theirs |= stone
