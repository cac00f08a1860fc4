"""The latest lessons, in a ring on the net's device, drawn in any of the game's symmetries."""

from typing import Any

import numpy as np
import torch

from arena.agents.learner import Arrays
from arena.agents.learners.alphazero.selfplay import Lessons
from arena.games.contract import checked_symmetries
from arena.games.game import Game

_LARGEST_HALF = 256
"""Good play may see far larger numbers, and 16 bits end at 65,504."""
_LEAST_WINDOW = 20_000
_WINDOW_SHARE = 0.3
"""Of all lessons so far, the newest share is used. Early ones go stale quickly."""


class Replay:
    def __init__(self, game: Game[Any], megabytes: int, largest: float, device: str) -> None:
        """`largest` is of the numbers that random play has observed."""
        inputs = game.observation_size + game.seats
        kind = torch.float16 if largest < _LARGEST_HALF else torch.float32
        self.capacity = max(
            64, (megabytes << 20) // (kind.itemsize * inputs + 2 * game.actions + 4 * game.seats)
        )
        self.added = 0
        self._device = device
        self._ring = Lessons(
            torch.zeros((self.capacity, inputs), dtype=kind, device=device),
            torch.zeros((self.capacity, game.actions), dtype=torch.float16, device=device),
            torch.zeros((self.capacity, game.seats), device=device),
        )
        seats, symmetries = list(range(game.observation_size, inputs)), checked_symmetries(game)
        places = [list(range(inputs)), *([*moved, *seats] for moved, _ in symmetries)]
        actions = [list(range(game.actions)), *(list(images) for _, images in symmetries)]
        self._places, self._actions = (
            torch.tensor(images, device=device).argsort(dim=1) for images in (places, actions)
        )

    def add(self, lessons: Lessons) -> None:
        count = len(lessons.values)
        rows = torch.arange(self.added, self.added + count)[-self.capacity :] % self.capacity
        for column, values in zip(self._ring, lessons, strict=True):
            new = torch.from_numpy(values[-self.capacity :])
            column.index_copy_(0, rows.to(self._device), new.to(self._device, column.dtype))
        self.added += count

    def sample(self, count: int, rng: np.random.Generator) -> Lessons:
        window = min(self.added, self.capacity, max(_LEAST_WINDOW, int(_WINDOW_SHARE * self.added)))
        drawn = (self.added - 1 - rng.integers(window, size=count)) % self.capacity
        rows = torch.from_numpy(drawn).to(self._device)
        inputs, policies, values = (column.index_select(0, rows).float() for column in self._ring)
        if len(self._places) > 1:
            forms = torch.from_numpy(rng.integers(len(self._places), size=count)).to(self._device)
            inputs = inputs.gather(1, self._places.index_select(0, forms))
            policies = policies.gather(1, self._actions.index_select(0, forms))
        return Lessons(inputs, policies, values)

    def state(self) -> Arrays:
        """Views, on a CPU: they are large, and only needed until they are written."""
        filled = (column[: self.added].cpu().numpy() for column in self._ring)
        return dict(zip(Lessons._fields, filled, strict=True)) | {"added": np.array(self.added)}

    def restore(self, state: Arrays) -> None:
        self.added = int(state["added"])
        for name, column in zip(Lessons._fields, self._ring, strict=True):
            column[: self.added] = torch.from_numpy(state[name])
