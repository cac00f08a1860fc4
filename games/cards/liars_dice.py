"""Liar's dice. Bid `(quantity - 1) * sides + face - 1`; then the challenge; then chance's rolls."""

from dataclasses import dataclass
from typing import Annotated

from arena.games.game import CHANCE, OVER, UNSEEN, Buffer, Game, compiled
from arena.games.rng import Rng, below
from arena.games.specs import Option


@dataclass
class Cups:
    faces: list[int]
    """[seat * sides + face]: how many of the seat's dice show it."""
    bids: int = 0
    """A bit for each bid made."""
    last: int = -1
    rolled: int = 0
    turn: int = CHANCE
    winner: int = -1


@compiled
class LiarsDice(Game[Cups]):
    """One round of liar's dice; the top face is wild. Moves are quantity-face, as 2-5, or liar."""

    chance = hidden = True

    def __init__(
        self,
        *,
        dice: Annotated[int, Option("Dice for each of the two seats", 1, 5)] = 1,
        sides: Annotated[int, Option("Faces of a die", 2, 6)] = 6,
    ) -> None:
        self.dice, self.faces, self.liar = dice, sides, 2 * dice * sides
        self.actions, self.max_plies = self.liar + 1 + sides, self.liar + 1 + 2 * dice
        self.observation_shape = (2 + sides + self.liar,)

    def start(self) -> Cups:
        return Cups([0] * 2 * self.faces)

    def player(self, state: Cups) -> int:
        return state.turn

    def span(self, state: Cups) -> tuple[int, int]:
        """The legal actions are always a range."""
        if state.turn == CHANCE:
            return self.liar + 1, self.actions
        return state.last + 1, self.liar + (state.last >= 0)

    def legal(self, state: Cups, out: Buffer) -> int:
        first, end = self.span(state)
        for action in range(first, end):
            out[action - first] = action
        return end - first

    def random_action(self, state: Cups, rng: Rng) -> int:
        first, end = self.span(state)
        return first + below(rng, end - first)

    def showing(self, state: Cups, face: int) -> int:
        return state.faces[face] + state.faces[self.faces + face]

    def apply(self, state: Cups, action: int) -> None:
        if state.turn == CHANCE:
            state.faces[state.rolled // self.dice * self.faces + action - self.liar - 1] += 1
            state.rolled += 1
            state.turn = CHANCE if state.rolled < 2 * self.dice else 0
        elif action == self.liar:
            face, wild = state.last % self.faces, self.faces - 1
            found = self.showing(state, face) + self.showing(state, wild) * (face != wild)
            state.winner = state.turn ^ (found > state.last // self.faces)
            state.turn = OVER
        else:
            state.bids, state.last, state.turn = state.bids | 1 << action, action, 1 - state.turn

    def returns(self, state: Cups, seat: int) -> float:
        return 0.0 if state.turn != OVER else 1.0 if seat == state.winner else -1.0

    def observe(self, state: Cups, seat: int, out: Buffer) -> None:
        """The seat, one-hot; how many of its dice show each face; and the bids made."""
        out[seat] = 1
        for face in range(self.faces):
            out[2 + face] = state.faces[seat * self.faces + face]
        for bid in range(state.last + 1):
            out[2 + self.faces + bid] = state.bids >> bid & 1

    def perceive(self, state: Cups, action: int, seat: int) -> int:
        return UNSEEN if state.turn == CHANCE and state.rolled // self.dice != seat else action

    def conceal(self, state: Cups, seat: int) -> None:
        for face in range(self.faces):
            state.faces[(1 - seat) * self.faces + face] = 0

    def determinize(self, state: Cups, seat: int, rng: Rng) -> None:
        for _ in range(self.dice):
            state.faces[(1 - seat) * self.faces + below(rng, self.faces)] += 1

    def action_name(self, action: int) -> str:
        if action >= self.liar:
            return "liar" if action == self.liar else f"d{action - self.liar}"
        return f"{action // self.faces + 1}-{action % self.faces + 1}"

    def text(self, state: Cups, seat: int) -> str:
        counts = state.faces[seat * self.faces :][: self.faces]
        dice = " ".join(str(face + 1) for face, count in enumerate(counts) for _ in range(count))
        bids = " ".join(self.action_name(bid) for bid in range(self.liar) if state.bids >> bid & 1)
        return f"Your dice: {dice or '-'}\nBids: {bids or '-'}"
