"""Goofspiel. An action is a card's value less one, whether it is bid or turned up as the prize."""

from dataclasses import dataclass
from typing import Annotated

from arena.games.game import CHANCE, OVER, UNSEEN, Buffer, Game, compiled
from arena.games.jit.bits import lowest, random_bit, write_bits
from arena.games.rng import Rng
from arena.games.specs import Option

NO_CARD = -1


@dataclass
class Auction:
    hands: list[int]
    """A bit for each card. A committed bid stays in the hand until both are shown."""
    points: list[int]
    prizes: int
    prize: int = NO_CARD
    committed: int = NO_CARD
    """The bid of the seat that is not to move."""
    turn: int = CHANCE


@compiled
class Goofspiel(Game[Auction]):
    """Goofspiel: both bid a card at once for each prize; most points win. Moves are card values."""

    chance = simultaneous = True

    def __init__(self, *, cards: Annotated[int, Option("Cards in each suit", 2, 50)] = 13) -> None:
        self.actions, self.max_plies = cards, 3 * cards
        self.total = cards * (cards + 1) // 2
        self.observation_shape = (4 * cards + 2,)

    def start(self) -> Auction:
        suit = (1 << self.actions) - 1
        return Auction([suit, suit], [0, 0], suit)

    def player(self, state: Auction) -> int:
        return state.turn

    def options(self, state: Auction) -> int:
        return state.prizes if state.turn == CHANCE else state.hands[state.turn]

    def legal(self, state: Auction, out: Buffer) -> int:
        return write_bits(self.options(state), out, 0, 0)

    def random_action(self, state: Auction, rng: Rng) -> int:
        return random_bit(self.options(state), rng)

    def settle(self, state: Auction, prize: int, seat: int, bid: int, other: int) -> None:
        """The higher bid takes the prize, and a tie discards it."""
        state.hands[seat] ^= 1 << bid
        state.hands[1 - seat] ^= 1 << other
        state.points[seat] += (prize + 1) * (bid > other)
        state.points[1 - seat] += (prize + 1) * (other > bid)

    def apply(self, state: Auction, action: int) -> None:
        if state.turn == CHANCE:
            state.prize, state.prizes, state.turn = action, state.prizes ^ 1 << action, 0
        elif state.committed == NO_CARD:
            state.committed, state.turn = action, 1 - state.turn
        else:
            self.settle(state, state.prize, state.turn, action, state.committed)
            state.prize, state.committed, state.turn = NO_CARD, NO_CARD, CHANCE
            if state.prizes.bit_count() == 1:  # The last cards play themselves.
                bids = lowest(state.hands[0]), lowest(state.hands[1])
                self.settle(state, lowest(state.prizes), 0, bids[0], bids[1])
                state.prizes, state.turn = 0, OVER

    def returns(self, state: Auction, seat: int) -> float:
        lead = state.points[seat] - state.points[1 - seat]
        return float((lead > 0) - (lead < 0)) if state.turn == OVER else 0.0

    def observe(self, state: Auction, seat: int, out: Buffer) -> None:
        """Both hands, own first; the prizes left; the prize on offer; both shares of the points."""
        for card in range(self.actions):
            out[card] = state.hands[seat] >> card & 1
            out[self.actions + card] = state.hands[1 - seat] >> card & 1
            out[2 * self.actions + card] = state.prizes >> card & 1
            out[3 * self.actions + card] = card == state.prize
        out[4 * self.actions] = state.points[seat] / self.total
        out[4 * self.actions + 1] = state.points[1 - seat] / self.total

    def perceive(self, state: Auction, action: int, seat: int) -> int:
        if state.committed != NO_CARD:
            return (state.committed + 1) * self.actions + action
        return action if state.turn in (CHANCE, seat) else UNSEEN

    def commitments(self, state: Auction) -> int:
        return int(state.committed != NO_CARD)

    def conceal(self, state: Auction, seat: int) -> None:
        state.committed = NO_CARD

    def determinize(self, state: Auction, seat: int, rng: Rng) -> None:
        """With the other's bid taken back, nothing is left to guess."""

    def action_name(self, action: int) -> str:
        return str(action + 1)

    def text(self, state: Auction, seat: int) -> str:
        def cards(bits: int) -> str:
            return (
                " ".join(str(card + 1) for card in range(self.actions) if bits >> card & 1) or "-"
            )

        return (
            f"Prize: {state.prize + 1 or '-'}\nPrizes left: {cards(state.prizes)}\n"
            f"Your cards: {cards(state.hands[seat])}\nTheir cards: {cards(state.hands[1 - seat])}\n"
            f"Points: {state.points[seat]} yours, {state.points[1 - seat]} theirs"
        )
