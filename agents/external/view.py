"""What a user's bot is shown."""

import random
import time
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from arena.games.position import Position

Sight = tuple[list[int], NDArray[np.float32], str]
"""A seat's legal actions, observation and text."""


class Bot(Protocol):
    """Built anew for each game, unless it has a `reset()` method, which is then called instead."""

    def act(self, view: "View") -> int:
        """Give one of `view.legal_actions`."""


@dataclass
class View:
    """One seat's knowledge when it is to move."""

    seat: int
    history: list[int]
    """The actions so far, chance's included; only the seat's own if the game hides things."""
    rng: random.Random
    """Seeded for this game and seat."""
    _deadline: float
    _known: Position | Sight
    """The position itself, unless some of it is secret."""
    _secrecy: str | None = None

    @cached_property
    def legal_actions(self) -> list[int]:
        known = self._known
        return known.legal_actions if isinstance(known, Position) else known[0]

    @cached_property
    def observation(self) -> NDArray[np.float32]:
        known = self._known
        return known.observation(self.seat) if isinstance(known, Position) else known[1]

    @cached_property
    def text(self) -> str:
        known = self._known
        return known.text(self.seat) if isinstance(known, Position) else known[2]

    @property
    def time_left(self) -> float:
        """Seconds until this move forfeits."""
        return self._deadline - time.monotonic()

    def sample(self) -> Position:
        """A playable world that agrees with this view. The bot may change it."""
        if not isinstance(self._known, Position):
            raise NotImplementedError(f"no world can be sampled: this game {self._secrecy}")
        return self._known.copy()
