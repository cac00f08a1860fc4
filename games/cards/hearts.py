"""One deal of Hearts. Card `4 * rank + suit` is one bit; actions 52 to 55 choose where to pass."""

from dataclasses import dataclass, field

from arena.games.game import CHANCE, OVER, UNSEEN, Buffer, Game, compiled
from arena.games.jit.bits import lowest, random_bit, write_bits
from arena.games.rng import Rng, below

RANKS, SUITS = "23456789TJQKA", "CDHS"
DIRECTIONS = "hold", "left", "across", "right"
DECK = (1 << 52) - 1
CLUBS = DECK // 15
HEARTS = CLUBS << 2
TWO_OF_CLUBS, QUEEN_OF_SPADES = 1, 1 << 43
PENALTIES = HEARTS | QUEEN_OF_SPADES
CHOOSING, DEALING, PASSING, PLAYING = range(4)


def _by_seat() -> list[int]:
    return [0] * 4


@dataclass
class Deal:
    hands: list[int] = field(default_factory=_by_seat)
    passed: list[int] = field(default_factory=_by_seat)
    played: list[int] = field(default_factory=_by_seat)
    lacks: list[int] = field(default_factory=_by_seat)
    """The cards that each seat's play has shown it not to hold."""
    points: list[int] = field(default_factory=_by_seat)
    phase: int = CHOOSING
    direction: int = 0
    """Each seat passes to the one this many places on."""
    stock: int = DECK
    gone: int = 0
    """All cards played, with those of the current `trick`."""
    trick: int = 0
    led: int = 0
    """The cards of the suit that was led."""
    winner: int = 0
    """Of the trick so far."""
    turn: int = CHANCE


@compiled
class Hearts(Game[Deal]):
    """One deal of Hearts for four, with passing and the moon. Moves are cards, as QS or TH."""

    seats, actions, max_plies = 4, 56, 1 + 52 + 12 + 52
    chance = hidden = True
    return_range = (0.0, 26.0)
    observation_shape = (15, 52)

    def start(self) -> Deal:
        return Deal()

    def player(self, state: Deal) -> int:
        return state.turn

    def options(self, state: Deal) -> int:
        if state.phase == PLAYING:
            hand = state.hands[state.turn]
            return hand & state.led or hand & self.preferred(state) or hand
        if state.phase == PASSING:
            return state.hands[state.turn]
        return state.stock if state.phase == DEALING else 15 << 52

    def preferred(self, state: Deal) -> int:
        """What a seat that cannot follow suit must play, unless it holds none of it."""
        if state.gone == state.trick:
            return DECK ^ PENALTIES if state.trick else TWO_OF_CLUBS
        return DECK if state.trick or state.gone & PENALTIES else DECK ^ HEARTS

    def legal(self, state: Deal, out: Buffer) -> int:
        return write_bits(self.options(state), out, 0, 0)

    def random_action(self, state: Deal, rng: Rng) -> int:
        return random_bit(self.options(state), rng)

    def apply(self, state: Deal, action: int) -> None:
        if state.phase == PLAYING:
            self.play(state, 1 << action)
        elif state.phase == PASSING:
            self.put_aside(state, 1 << action)
        elif state.phase == CHOOSING:
            state.direction, state.phase = action - 52, DEALING
        else:
            state.hands[self.receiver(state)] |= 1 << action
            state.stock ^= 1 << action
            if not state.stock and state.direction:
                state.phase, state.turn = PASSING, 0
            elif not state.stock:
                self.open_play(state)

    def receiver(self, state: Deal) -> int:
        return -state.stock.bit_count() % 4

    def put_aside(self, state: Deal, card: int) -> None:
        state.hands[state.turn] ^= card
        state.passed[state.turn] |= card
        if state.passed[state.turn].bit_count() == 3:
            state.turn = (state.turn + 1) % 4
        if state.passed[state.turn].bit_count() == 3:
            self.open_play(state)

    def open_play(self, state: Deal) -> None:
        state.phase = PLAYING
        for seat in range(4):
            state.hands[seat] |= self.received(state, seat)
            if state.hands[seat] & TWO_OF_CLUBS:
                state.turn = seat

    def received(self, state: Deal, seat: int) -> int:
        return state.passed[(seat - state.direction) % 4] if state.phase == PLAYING else 0

    def play(self, state: Deal, card: int) -> None:
        seat = state.turn
        if not card & state.led:
            preferred = self.preferred(state)
            state.lacks[seat] |= state.led | (0 if card & preferred else preferred)
        if not state.trick:
            state.led = CLUBS << lowest(card) % 4
        if card & state.led > state.trick & state.led:
            state.winner = seat
        state.hands[seat] ^= card
        state.played[seat] |= card
        state.gone, state.trick, state.turn = state.gone | card, state.trick | card, (seat + 1) % 4
        if state.trick.bit_count() == 4:
            queen = state.trick & QUEEN_OF_SPADES != 0
            state.points[state.winner] += (state.trick & HEARTS).bit_count() + 13 * queen
            state.trick, state.led = 0, 0
            state.turn = OVER if state.gone == DECK else state.winner

    def returns(self, state: Deal, seat: int) -> float:
        """26 less the seat's penalty points. Taking them all gives them to each other seat."""
        if state.turn != OVER:
            return 0.0
        return float(state.points[seat] if max(state.points) == 26 else 26 - state.points[seat])

    def observe(self, state: Deal, seat: int, out: Buffer) -> None:
        """Rows of cards: hand, passed, received, the trick and the suit led; each seat's played,
        then lacking, from this seat on. The last two rows hold the direction and the points."""
        known = state.hands[seat], state.passed[seat], self.received(state, seat)
        for card in range(52):
            for row in range(3):
                out[52 * row + card] = known[row] >> card & 1
            out[156 + card], out[208 + card] = state.trick >> card & 1, state.led >> card & 1
            for place in range(4):
                out[52 * (5 + place) + card] = state.played[(seat + place) % 4] >> card & 1
                out[52 * (9 + place) + card] = state.lacks[(seat + place) % 4] >> card & 1
        out[52 * 13 + state.direction] = state.phase != CHOOSING
        for place in range(4):
            out[52 * 14 + place] = state.points[(seat + place) % 4] / 26

    def perceive(self, state: Deal, action: int, seat: int) -> int:
        owner = self.receiver(state) if state.phase == DEALING else state.turn
        return UNSEEN if state.phase in (DEALING, PASSING) and owner != seat else action

    def conceal(self, state: Deal, seat: int) -> None:
        received = self.received(state, seat)
        for place in range(1, 4):
            state.hands[(seat + place) % 4] = state.passed[(seat + place) % 4] = 0
        state.passed[(seat - state.direction) % 4] |= received

    def determinize(self, state: Deal, seat: int, rng: Rng) -> None:
        """Deal the unseen cards round what is known. A dead end is rare, and starts again."""
        while not self.deal_unseen(state, seat, rng):
            pass

    def deal_unseen(self, state: Deal, seat: int, rng: Rng) -> bool:
        a, b, c = (seat + 1) % 4, (seat + 2) % 4, (seat + 3) % 4
        state.hands[a] = state.hands[b] = state.hands[c] = 0
        if state.phase == PLAYING and state.direction:
            state.hands[(seat + state.direction) % 4] = state.passed[seat] & ~state.gone
        unseen = DECK & ~(state.gone | state.hands[seat] | state.passed[seat])
        not_a, not_b, not_c = state.lacks[a], state.lacks[b], state.lacks[c]
        # The cards with fewest places to go are dealt first.
        for cards in (not_a & not_b | not_a & not_c | not_b & not_c, not_a | not_b | not_c, DECK):
            while unseen & cards:
                card = 1 << lowest(unseen & cards)
                first = self.room(state, a, card)
                second = first + self.room(state, b, card)
                third = second + self.room(state, c, card)
                if not third:
                    return False
                place = below(rng, third)
                state.hands[(a + (place >= first) + (place >= second)) % 4] |= card
                unseen ^= card
        return True

    def room(self, state: Deal, seat: int, card: int) -> int:
        """How many places in the seat's hand could take the card."""
        free = 13 - (state.played[seat] | state.hands[seat]).bit_count()
        return 0 if state.lacks[seat] & card else free

    def action_name(self, action: int) -> str:
        return DIRECTIONS[action - 52] if action >= 52 else RANKS[action // 4] + SUITS[action % 4]

    def text(self, state: Deal, seat: int) -> str:
        def cards(bits: int) -> str:
            held = (card for suit in range(4) for card in range(suit, 52, 4) if bits >> card & 1)
            return " ".join(map(self.action_name, held)) or "-"

        lines = [f"Seat {seat}: {cards(state.hands[seat])}"]
        if state.direction:
            passed, received = cards(state.passed[seat]), cards(self.received(state, seat))
            lines.append(f"Passed {DIRECTIONS[state.direction]}: {passed}; received: {received}")
        if state.phase == PLAYING:
            order = [(state.turn - back) % 4 for back in range(state.trick.bit_count(), 0, -1)]
            trick = ", ".join(f"{cards(state.played[s] & state.trick)} by {s}" for s in order)
            lines += [f"Trick: {trick or '-'}", f"Played: {cards(state.gone ^ state.trick)}"]
            lines.append("Points: " + " ".join(map(str, state.points)))
        return "\n".join(lines)
