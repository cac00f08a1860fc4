"""Go. Action `row * size + column`, from the top left; the one after the last is a pass.

A spare bit ends each row of a bitboard, so that no shift wraps round an edge.
"""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np

from arena.games.board import diagram
from arena.games.board.grid import EMPTY, Grid, Stones
from arena.games.game import Buffer, Symmetry, compiled
from arena.games.jit.bits import Bits, lowest, random_bit
from arena.games.rng import Rng, below, mix
from arena.games.specs import Option

COLUMNS = "ABCDEFGHJKLMNOPQRST"


@dataclass
class Goban(Stones):
    komi: float = 0.0
    """Not a constant of the game, so that one compiled game serves every komi."""
    captured: int = EMPTY
    """Where stones have ever been taken. Only a move there can repeat a position."""
    passes: int = 0
    plies: int = 0
    keys: list[int] = field(default_factory=list)
    """The Zobrist hash of the stones after each number of plies."""


@compiled
class Go(Grid[Goban]):
    """Go, with area scoring and positional superko. Moves are as in GTP: D4, or pass."""

    annotated = True

    def __init__(
        self,
        *,
        size: Annotated[int, Option("Side of the board", 5, 19)] = 19,
        komi: Annotated[float, Option("Points given to White", -361, 361)] = 7.5,
    ) -> None:
        super().__init__(size, size, stride=size + 1)
        self.white_gets, self.pass_action = float(komi), size * size
        self.actions, self.max_plies = size * size + 1, 4 * size * size
        self.observation_shape = (4, size, size)
        self.rim = Bits(self.board & ~self.area(range(1, size - 1), range(1, size - 1)))
        self.zobrist = mix(np.arange(2 * size * self.stride)).tolist()

    def start(self) -> Goban:
        return Goban(komi=self.white_gets, keys=[0] * (self.max_plies + 1))

    def beside(self, cells: int) -> int:
        return (cells << 1 | cells >> 1 | cells << self.stride | cells >> self.stride) & self.board

    def smothered(self, stones: int, colour: int, breathing: int) -> int:
        """The chains of `colour` that hold any of `stones` and none of `breathing`."""
        dead, stones = stones & 0, stones & ~breathing
        while stones:
            chain, grown = dead & 0, stones & ~(stones - 1)
            while grown != chain and not grown & breathing:
                chain, grown = grown, grown | self.beside(grown) & colour
            dead |= chain if grown == chain else 0
            stones &= ~grown
        return dead

    def outcome(self, state: Goban, cell: int) -> tuple[bool, int, int]:
        """Whether the mover may play on this empty cell, what that takes, and the hash after."""
        stone = self.one << cell
        mine = state.mine | stone
        breathing = self.beside(self.board & ~(mine | state.theirs))
        taken = rest = self.smothered(self.beside(stone) & state.theirs, state.theirs, breathing)
        key = state.keys[state.plies] ^ self.zobrist[2 * cell + state.turn]
        while rest:
            key ^= self.zobrist[2 * lowest(rest) + 1 - state.turn]
            rest &= rest - 1
        is_legal = taken != 0 or not self.smothered(stone, mine, breathing)
        for ply in range(state.plies if stone & state.captured else 0):
            is_legal &= state.keys[ply] != key
        return is_legal, taken, key

    def advance(self, state: Goban, stone: int, taken: int, key: int) -> None:
        """End the turn, which is a pass if there is no stone."""
        self.hand_over(state, state.mine | stone, state.theirs & ~taken, False)
        state.captured |= taken
        state.passes, state.plies = 0 if stone else state.passes + 1, state.plies + 1
        state.keys[state.plies] = key
        if state.passes == 2 or state.plies == self.max_plies:
            lead = self.lead(state, self.max_plies)
            state.over, state.result = True, (lead > 0) - (lead < 0)

    def apply(self, state: Goban, action: int) -> None:
        stone, taken, key = state.mine & 0, state.mine & 0, state.keys[state.plies]
        if action != self.pass_action:
            stone = self.bit_of(action)
            _, taken, key = self.outcome(state, lowest(stone))
        self.advance(state, stone, taken, key)

    def legal(self, state: Goban, out: Buffer) -> int:
        cells = self.targets(state)
        doubtful = cells & (state.captured | ~self.beside(cells))
        while doubtful:
            cell = lowest(doubtful)
            cells ^= 0 if self.outcome(state, cell)[0] else self.one << cell
            doubtful &= doubtful - 1
        count = self.write_cells(cells, out)
        out[count] = self.pass_action
        return count + 1

    def random_action(self, state: Goban, rng: Rng) -> int:
        cells = self.targets(state)
        while below(rng, cells.bit_count() + 1):
            cell = random_bit(cells, rng)
            if self.outcome(state, cell)[0]:
                return self.action_at(cell)
            cells ^= self.one << cell
        return self.pass_action

    def eyes(self, state: Goban) -> int:
        """Points ringed by the mover, with no enemy at a corner, or just one if off the edge."""
        foes, ringed = state.theirs, ~self.beside(self.board & ~state.mine)
        first, second = foes << self.stride - 1, foes << self.stride + 1
        third, fourth = foes >> self.stride - 1, foes >> self.stride + 1
        two = first & second | third & fourth | (first | second) & (third | fourth)
        return ringed & ~(two | (first | second | third | fourth) & self.rim)

    def sensible(self, state: Goban, rng: Rng) -> tuple[int, int, int]:
        """A random stone outside the mover's own eyes, or none, with what `advance` takes."""
        cells = self.targets(state) & ~self.eyes(state)
        while cells:
            cell = random_bit(cells, rng)
            is_legal, taken, key = self.outcome(state, cell)
            if is_legal:
                return self.one << cell, taken, key
            cells ^= self.one << cell
        return cells, cells, state.keys[state.plies]

    def playout_action(self, state: Goban, rng: Rng) -> int:
        stone = self.sensible(state, rng)[0]
        return self.action_at(lowest(stone)) if stone else self.pass_action

    def playout(self, state: Goban, rng: Rng, plies: int) -> None:
        while plies > 0 and not state.over:
            stone, taken, key = self.sensible(state, rng)
            self.advance(state, stone, taken, key)
            plies -= 1

    def reach(self, stones: int, empty: int, steps: int) -> int:
        """The stones, and the empty points within so many steps of them."""
        for _ in range(steps):
            grown = stones | self.beside(stones) & empty
            if grown == stones:
                break
            stones = grown
        return stones

    def lead(self, state: Goban, steps: int) -> float:
        """Black's, in points. Every stone counts as alive, and a point that both reach as void."""
        empty = self.targets(state)
        mine, theirs = self.reach(state.mine, empty, steps), self.reach(state.theirs, empty, steps)
        return (mine.bit_count() - theirs.bit_count()) * (1 - 2 * state.turn) - state.komi

    def edge(self, state: Goban) -> float:
        return (self.lead(state, 1) + self.lead(state, 2)) * (1 - 2 * state.turn) / (3 * self.rows)

    def key(self, state: Goban) -> int:
        """The stones and those of the ply before, which is enough to tell a simple ko."""
        before = state.keys[max(0, state.plies - 1)] >> 1 if state.captured else 0
        return state.keys[state.plies] ^ before ^ (2 * state.passes + state.turn)

    def observe(self, state: Goban, seat: int, out: Buffer) -> None:
        """A fourth plane has ones if the last move was a pass."""
        self.mark_planes(state, seat, out)
        for i in range(3 * self.pass_action, 4 * self.pass_action if state.passes else 0):
            out[i] = 1

    def symmetries(self) -> list[Symmetry]:
        return self.all_symmetries()

    def action_name(self, action: int) -> str:
        row, column = divmod(action, self.columns)
        return "pass" if action == self.pass_action else f"{COLUMNS[column]}{self.rows - row}"

    def ending(self, state: Goban) -> str:
        return self.score(state) if state.over else ""

    def score(self, state: Goban) -> str:
        """As SGF and GTP write it."""
        lead = self.lead(state, self.max_plies)
        return f"{'B' if lead > 0 else 'W'}+{abs(lead):g}" if lead else "0"

    def text(self, state: Goban, seat: int) -> str:
        return diagram.lettered(self.marks(state, seat), upward=True, letters=COLUMNS)
