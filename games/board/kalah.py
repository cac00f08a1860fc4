"""Kalah. Each side is one bitboard with a lane of bits for each house, and then its store.

Seen from the mover, with six houses, seeds go round these pits and skip the other store:

    12 11 10  9  8  7
                        6
     0  1  2  3  4  5
"""

from dataclasses import dataclass
from typing import Annotated

from arena.games.board import diagram
from arena.games.game import OVER, Buffer, Game, compiled
from arena.games.jit.bits import Bits, random_bit, write_bits
from arena.games.rng import Rng
from arena.games.specs import Option


@dataclass
class Sides:
    mine: int
    """The side of the seat whose turn it is, or would be."""
    theirs: int
    turn: int = 0


@compiled
class Kalah(Game[Sides]):
    """Kalah (Mancala). Moves are the mover's houses; 1 is farthest from its store."""

    opening_plies = 4

    def __init__(
        self,
        *,
        houses: Annotated[int, Option("Houses on each side", 1, 16)] = 6,
        seeds: Annotated[int, Option("Seeds in each house at the start", 1, 32)] = 4,
    ) -> None:
        self.actions = self.houses = houses
        self.ring, self.total = 2 * houses + 1, 2 * houses * seeds
        self.max_plies = self.total * (houses + 1)
        self.observation_shape = (2, houses + 1)
        self.lane = max(8, self.total.bit_length() + 1)  # The top bit stays clear.
        self.one = Bits(1)
        self.each_house = Bits(sum(1 << self.lane * house for house in range(houses)))
        self.each_pit = Bits(self.each_house | 1 << self.lane * houses)
        self.past_store = Bits(1 << self.lane * (houses + 1))

    def start(self) -> Sides:
        side = Bits(self.each_house * (self.total // self.houses // 2))
        return Sides(side, side)

    def seeds(self, side: int, pit: int) -> int:
        return int(side >> pit * self.lane) & (1 << self.lane) - 1

    def sowable(self, side: int) -> int:
        """The top bit of the lane of each house that holds seeds."""
        tops = self.each_house << self.lane - 1
        return (side + tops - self.each_house) & tops

    def first_pits(self, count: int) -> int:
        """One seed in each of a side's first `count` pits."""
        return self.each_pit & (self.one << min(max(count, 0), self.houses + 1) * self.lane) - 1

    def owned(self, state: Sides, seat: int) -> tuple[int, int]:
        """The seeds in the seat's store, and on its whole side."""
        side, seeds = state.mine if seat == state.turn else state.theirs, 0
        for pit in range(self.houses + 1):
            seeds += self.seeds(side, pit)
        return self.seeds(side, self.houses), seeds

    def player(self, state: Sides) -> int:
        return state.turn if self.sowable(state.mine) and self.sowable(state.theirs) else OVER

    def legal(self, state: Sides, out: Buffer) -> int:
        count = write_bits(self.sowable(state.mine), out, 0, 0)
        for i in range(count):
            out[i] //= self.lane
        return count

    def random_action(self, state: Sides, rng: Rng) -> int:
        return random_bit(self.sowable(state.mine), rng) // self.lane

    def apply(self, state: Sides, action: int) -> None:
        hand = self.seeds(state.mine, action)
        # Sow as if from pit 0 to the last pit, then take back the seeds up to the emptied house.
        mine = state.mine - (self.one * hand << action * self.lane) - self.first_pits(action + 1)
        theirs, last = state.theirs, action + hand
        while last >= self.ring:
            mine, theirs, last = mine + self.each_pit, theirs + self.each_house, last - self.ring
        mine += self.first_pits(last + 1)
        theirs += self.first_pits(last - self.houses)
        # Captures are too hard to predict for a branch.
        house = min(last, self.houses - 1)
        opposite = self.houses - 1 - house
        across = self.seeds(theirs, opposite)
        captures = self.one * int((last == house) & (self.seeds(mine, house) == 1) & (across > 0))
        theirs -= captures * across << opposite * self.lane
        mine -= captures << house * self.lane
        mine += captures * (across + 1) << self.houses * self.lane
        again = last == self.houses
        state.mine, state.theirs = (mine, theirs) if again else (theirs, mine)
        state.turn ^= not again

    def returns(self, state: Sides, seat: int) -> float:
        lead = 2 * self.owned(state, seat)[1] - self.total
        return float((lead > 0) - (lead < 0)) if self.player(state) == OVER else 0.0

    def heuristic(self, state: Sides, seat: int) -> float:
        """The lead in the stores, and a little for seeds still on one's own side."""
        (store, side), (other_store, other_side) = (
            self.owned(state, seat),
            self.owned(state, 1 - seat),
        )
        return (3 * (store - other_store) + side - other_side) / (4 * self.total)

    def observe(self, state: Sides, seat: int, out: Buffer) -> None:
        """Seeds in the seat's houses and store, then in its opponent's."""
        own, other = (
            (state.mine, state.theirs) if seat == state.turn else (state.theirs, state.mine)
        )
        for pit in range(self.houses + 1):
            out[pit], out[self.houses + 1 + pit] = self.seeds(own, pit), self.seeds(other, pit)

    def action_name(self, action: int) -> str:
        return str(action + 1)

    def text(self, state: Sides, seat: int) -> str:
        pits = [0] * (self.ring + 1)
        self.observe(state, seat, pits)
        return diagram.pits(near=pits[: self.houses + 1], far=pits[self.houses + 1 :])
