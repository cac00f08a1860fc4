"""What a user's bot is shown."""

import random
import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from arena.agents.clock import Reading
from arena.games.belief import Belief
from arena.games.controls import Bounds
from arena.games.game import Game
from arena.games.position import Position
from arena.games.rng import streams


class Sight(NamedTuple):
    """What a bot is sent where some of the position is secret."""

    legal_actions: list[int]
    observation: NDArray[np.float32]
    text: str
    belief: Belief | str
    """Or why no world can be sampled."""


class Bot(Protocol):
    """Built anew for each game, unless it has a `reset()` method, which is then called instead."""

    def act(self, view: "View") -> Any:
        """Give one of `view.legal_actions`, or numbers within `view.bounds`."""


@dataclass
class View:
    """One seat's knowledge when it is to move."""

    seat: int
    history: list[int]
    """The actions that the seat has seen, chance's included."""
    rng: random.Random
    """Seeded for this game and seat."""
    clock: Reading | None
    """Under a time control. Its `allowance` is a fair share of time for this move."""
    _deadline: float
    _known: Position | Sight
    """The position itself, unless some of it is secret."""
    _game: Game[Any]

    @cached_property
    def legal_actions(self) -> list[int]:
        return self._known.legal_actions

    @property
    def bounds(self) -> Bounds | None:
        """Where actions are continuous, the `low` and `high` of the array to give."""
        return self._game.action_bounds[self.seat] if self._game.continuous else None

    @cached_property
    def observation(self) -> NDArray[np.float32]:
        known = self._known
        return known.observation(self.seat) if isinstance(known, Position) else known.observation

    @cached_property
    def text(self) -> str:
        known = self._known
        return known.text(self.seat) if isinstance(known, Position) else known.text

    @property
    def time_left(self) -> float:
        """Seconds until this move forfeits."""
        return self._deadline - time.monotonic()

    def sample(self) -> Position:
        """A playable world that agrees with this view. The bot may change it."""
        if isinstance(self._known, Position):
            return self._known.copy()
        if isinstance(self._known.belief, str):
            raise NotImplementedError(f"no world can be sampled: this game {self._known.belief}")
        world, rng = Position(self._game), streams(self.rng.getrandbits(62)).data
        world.state = self._known.belief.world(self._game, rng)
        return world
