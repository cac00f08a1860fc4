"""Two small pokers. Actions after the bets are cards, which chance deals."""

from dataclasses import dataclass, field

from arena.games.game import CHANCE, OVER, UNSEEN, Buffer, Game, compiled
from arena.games.jit.bits import random_bit, write_bits
from arena.games.rng import Rng

NO_CARD = -1


@dataclass
class Hand:
    cards: list[int] = field(default_factory=lambda: [NO_CARD] * 3)
    """Each seat's card, then the public one."""
    stakes: list[int] = field(default_factory=lambda: [1, 1])
    bets: list[int] = field(default_factory=lambda: [0] * 8)
    """Four places for each round of betting, holding the action plus one."""
    dealt: int = 0
    place: int = 0
    """Where the next bet goes."""
    turn: int = CHANCE
    folded: int = -1


class Poker(Game[Hand]):
    """Both ante one chip, and get one card that the other does not see."""

    chance = hidden = True
    bet_names: tuple[str, ...]
    card_names: tuple[str, ...]

    def __init__(self, places: int) -> None:
        self.first_card, self.deck_size = len(self.bet_names), len(self.card_names)
        self.actions, self.places = self.first_card + self.deck_size, places
        self.max_plies = places + 3
        self.observation_shape = (2 + 2 * self.deck_size + places * self.first_card,)

    def start(self) -> Hand:
        return Hand()

    def deck(self, state: Hand) -> int:
        deck = (1 << self.deck_size) - 1
        for i in range(3):
            deck &= ~(1 << state.cards[i] + 1 >> 1)
        return deck

    def choices(self, state: Hand) -> int:
        """A bit for each bet that the mover may make."""
        raise NotImplementedError

    def bet(self, state: Hand, action: int) -> None:
        raise NotImplementedError

    def strength(self, state: Hand, seat: int) -> int:
        raise NotImplementedError

    def player(self, state: Hand) -> int:
        return state.turn

    def options(self, state: Hand) -> int:
        return self.deck(state) << self.first_card if state.turn == CHANCE else self.choices(state)

    def legal(self, state: Hand, out: Buffer) -> int:
        return write_bits(self.options(state), out, 0, 0)

    def random_action(self, state: Hand, rng: Rng) -> int:
        return random_bit(self.options(state), rng)

    def apply(self, state: Hand, action: int) -> None:
        if state.turn == CHANCE:
            state.cards[state.dealt] = action - self.first_card
            state.dealt += 1
            state.turn = CHANCE if state.dealt == 1 else 0
        else:
            state.bets[state.place] = action + 1
            state.place += 1
            self.bet(state, action)

    def returns(self, state: Hand, seat: int) -> float:
        if state.turn != OVER:
            return 0.0
        lead = self.strength(state, seat) - self.strength(state, 1 - seat)
        if state.folded >= 0:
            lead = -1 if state.folded == seat else 1
        return float(state.stakes[1 - seat] if lead > 0 else -state.stakes[seat] * (lead < 0))

    def observe(self, state: Hand, seat: int, out: Buffer) -> None:
        """One-hot: the seat, its card, the public card, and each bet so far."""
        out[seat] = 1
        if state.cards[seat] != NO_CARD:
            out[2 + state.cards[seat]] = 1
        if state.cards[2] != NO_CARD:
            out[2 + self.deck_size + state.cards[2]] = 1
        for place in range(self.places):
            if state.bets[place]:
                out[1 + 2 * self.deck_size + place * self.first_card + state.bets[place]] = 1

    def perceive(self, state: Hand, action: int, seat: int) -> int:
        return UNSEEN if state.turn == CHANCE and state.dealt == 1 - seat else action

    def conceal(self, state: Hand, seat: int) -> None:
        state.cards[1 - seat] = NO_CARD

    def determinize(self, state: Hand, seat: int, rng: Rng) -> None:
        state.cards[1 - seat] = random_bit(self.deck(state), rng)

    def action_name(self, action: int) -> str:
        return (*self.bet_names, *self.card_names)[action]

    def text(self, state: Hand, seat: int) -> str:
        own, public = (
            "-" if c == NO_CARD else self.card_names[c] for c in (state.cards[seat], state.cards[2])
        )
        rounds = (
            " ".join(self.bet_names[b - 1] for b in state.bets[i : i + 4] if b) for i in (0, 4)
        )
        lines = [f"Your card: {own}", *[f"Public card: {public}"] * (self.places > 4)]
        stakes = f"Stakes: {state.stakes[seat]} yours, {state.stakes[1 - seat]} theirs"
        return "\n".join([*lines, "Bets: " + (" / ".join(filter(None, rounds)) or "-"), stakes])


@compiled
class KuhnPoker(Poker):
    """Kuhn poker: three cards and one bet. Moves are pass (check or fold) and bet (or call)."""

    return_range = (-2.0, 2.0)
    bet_names, card_names = ("pass", "bet"), ("J", "Q", "K")

    def __init__(self) -> None:
        super().__init__(places=3)

    def choices(self, state: Hand) -> int:
        return 0b11

    def bet(self, state: Hand, action: int) -> None:
        seat = state.turn
        state.stakes[seat] += action
        lead = state.stakes[seat] - state.stakes[1 - seat]
        state.folded = seat if lead < 0 else -1
        state.turn = 1 - seat if state.place == 1 or lead > 0 else OVER

    def strength(self, state: Hand, seat: int) -> int:
        return state.cards[seat]


FOLD, CALL, RAISE = range(3)


@compiled
class LeducPoker(Poker):
    """Leduc hold'em: six cards, one public, two rounds. Moves are fold, call (or check), raise."""

    return_range = (-13.0, 13.0)
    bet_names, card_names = ("fold", "call", "raise"), ("Js", "Jh", "Qs", "Qh", "Ks", "Kh")

    def __init__(self) -> None:
        super().__init__(places=8)

    def choices(self, state: Hand) -> int:
        raises = 0
        for place in range(state.place // 4 * 4, state.place):
            raises += state.bets[place] == RAISE + 1
        return (raises > 0) << FOLD | 1 << CALL | (raises < 2) << RAISE

    def bet(self, state: Hand, action: int) -> None:
        seat, second_round = state.turn, state.dealt == 3
        if action == FOLD:
            state.folded, state.turn = seat, OVER
            return
        state.stakes[seat] = state.stakes[1 - seat] + (action == RAISE) * (4 if second_round else 2)
        if action == RAISE or state.place % 4 == 1:
            state.turn = 1 - seat
        else:
            state.turn, state.place = OVER if second_round else CHANCE, 4

    def strength(self, state: Hand, seat: int) -> int:
        rank = state.cards[seat] // 2
        return 3 if rank == state.cards[2] // 2 else rank
