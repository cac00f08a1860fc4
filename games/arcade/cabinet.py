"""What the arcade games share: a screen of channels, a sticky joystick, and luck of their own.

Rows count from the top and columns from the left. An observation is [row, column, channel].
"""

import math
from dataclasses import dataclass, field
from typing import Annotated, TypeVar

import numpy as np
from numpy.typing import NDArray

from arena.games.board.diagram import framed
from arena.games.contract import LIMITS
from arena.games.game import OVER, Buffer, Game
from arena.games.position import observation
from arena.games.rng import Rng, below, random_bits, seeded, uniform
from arena.games.specs import Option

NOOP, LEFT, UP, RIGHT, DOWN, FIRE = range(6)
ACTIONS = "noop", "left", "up", "right", "down", "fire"
SIDE, LAST = 10, 9
BLANK = -1
_HORIZON = 24
"""The moves in a playout. Random play says little about what comes later."""

Sticky = Annotated[float, Option("The chance that the last action is repeated instead", 0, 1)]
Frames = Annotated[int, Option("Where the referee stops", 1, LIMITS["max_plies"] // 2)]


@dataclass(kw_only=True)
class Machine:
    luck: list[int] = field(default_factory=lambda: [1])
    """The generator of all that is random."""


@dataclass(kw_only=True)
class Attempt(Machine):
    held: int = NOOP
    """The action that last took effect."""
    score: int = 0
    is_over: bool = False


Parts = TypeVar("Parts", bound=Machine)
SoloParts = TypeVar("SoloParts", bound=Attempt)


class Cabinet(Game[Parts]):
    """A search is given the game with its generator erased, and draws another."""

    actions = len(ACTIONS)
    hidden = pixels = True
    tempo = 7.0
    glyphs: str
    """A letter for each channel."""
    layers: tuple[int, ...]
    """The channels to draw, from the back to the front."""

    def __init__(self, *, sticky: Sticky = 0.1, frames: Frames = 10_000) -> None:
        self.sticky, self.max_plies = float(sticky), frames * self.seats
        self.channels = len(self.glyphs)
        self.observation_shape = (SIDE, SIDE, self.channels)

    @property
    def opacity(self) -> None:
        return None

    def seed(self, state: Parts, seed: int) -> None:
        state.luck[0] = seeded(seed)
        self.switch_on(state)

    def switch_on(self, state: Parts) -> None:
        """Draw what is random at the start."""

    def conceal(self, state: Parts, seat: int) -> None:
        state.luck[0] = 1

    def determinize(self, state: Parts, seat: int, rng: Rng) -> None:
        state.luck[0] = random_bits(rng) << 30 ^ random_bits(rng) | 1

    def allows(self, state: Parts, action: int) -> bool:
        return True

    def random_action(self, state: Parts, rng: Rng) -> int:
        return below(rng, self.actions)

    def playout(self, state: Parts, rng: Rng, plies: int) -> None:
        for _ in range(min(plies, _HORIZON * self.seats)):
            if self.player(state) == OVER:
                break
            self.apply(state, self.random_action(state, rng))

    def taken(self, state: Parts, action: int, held: int) -> int:
        return held if uniform(state.luck) < self.sticky else action

    def mark(self, out: Buffer, row: int, column: int, channel: int) -> None:
        """What lies off the screen is left out."""
        if 0 <= column < SIDE:
            out[(row * SIDE + column) * self.channels + channel] = 1

    def action_name(self, action: int) -> str:
        return ACTIONS[action]

    def screen(self, state: Parts, seat: int) -> NDArray[np.int64]:
        """[row, column]: the channel in front, or BLANK."""
        seen, front = observation(self, state, seat), np.full((SIDE, SIDE), BLANK)
        for channel in self.layers:
            front[seen[..., channel] > 0] = channel
        return front

    def text(self, state: Parts, seat: int) -> str:
        rows = np.array([*self.glyphs, " "])[self.screen(state, seat)]
        return framed([f" {' '.join(row)} " for row in rows], self.caption(state, seat))

    def caption(self, state: Parts, seat: int) -> str:
        return f"Score: {self.returns(state, seat):g}"


class Solo(Cabinet[SoloParts]):
    seats = 1
    return_range = (0.0, math.inf)

    def player(self, state: SoloParts) -> int:
        return OVER if state.is_over else 0

    def apply(self, state: SoloParts, action: int) -> None:
        state.held = self.taken(state, action, state.held)
        self.frame(state, state.held)

    def frame(self, state: SoloParts, action: int) -> None:
        raise NotImplementedError

    def returns(self, state: SoloParts, seat: int) -> float:
        return float(state.score)


def across(action: int) -> int:
    return (action == RIGHT) - (action == LEFT)


def downwards(action: int) -> int:
    return (action == DOWN) - (action == UP)


def clamp(value: int, low: int, high: int) -> int:
    return min(max(value, low), high)


def random_heading(rng: Rng) -> int:
    """1 is to the right, and -1 to the left."""
    return 1 if uniform(rng) < 0.5 else -1


def entrance(heading: int) -> int:
    """The column in which something with this heading appears."""
    return 0 if heading > 0 else LAST
