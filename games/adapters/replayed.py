"""An environment as a game. Environments cannot be copied, so a copy replays seed and actions."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from arena.games import controls
from arena.games.adapters import observations
from arena.games.adapters.environments import Driver, Snapshot
from arena.games.adapters.traits import Traits
from arena.games.contract import LIMITS
from arena.games.errors import RulesError
from arena.games.game import OVER, Buffer, Game
from arena.games.rng import digest
from arena.games.specs import numbers


@dataclass(eq=False)
class Episode:
    seed: int
    actions: list[int]
    snapshot: Snapshot | None = None
    driver: Driver | None = None
    """Lent while the episode lives, from the moment that it must be stepped."""


class Replayed(Game[Episode]):
    def __init__(self, driver: Driver, make: Callable[[], Driver], traits: Traits) -> None:
        self._idle, self._make, self._luck = [driver], make, not traits.deterministic
        self._spaces = driver.observation_spaces
        self.seats, self.actions = len(driver.names), max(a.count for a in driver.actions)
        self.action_bounds, self.objectives = driver.bounds, driver.objectives
        self.reference = tuple(numbers("reference", traits.reference)) if traits.reference else ()
        self.hidden, self.simultaneous = traits.hidden, driver.simultaneous
        # With the true seed, a replay of any other game would show hidden cards or future dice.
        self.copyable = traits.deterministic and not self.secret and not self.action_bounds
        self.teams, self.unlike_roles = traits.team_of(driver.names), traits.unlike_roles
        self.return_range, self.max_plies = (traits.low, traits.high), traits.max_plies
        if self.action_bounds:
            self.max_plies = min(self.max_plies * self.mask_width, LIMITS["max_plies"])
        shapes = {observations.shape(space) for space in self._spaces}
        self._widths = [int(np.prod(observations.shape(space))) for space in self._spaces]
        self.observation_shape = shapes.pop() if len(shapes) == 1 else (max(self._widths),)
        self.pixels = all(map(observations.holds_bytes, self._spaces))

    @property
    def private_luck(self) -> bool:
        return self._luck

    def start(self) -> Episode:
        return Episode(0, [])

    def seed(self, state: Episode, seed: int) -> None:
        state.seed = seed

    def _live(self, state: Episode) -> Driver:
        if not state.driver:
            driver = state.driver = self._idle.pop() if self._idle else self._make()
            weakref.finalize(state, self._idle.append, driver)
            snapshot = driver.reset(state.seed)
            for action in state.actions:
                snapshot = driver.step(snapshot.seat, action)
            state.snapshot = snapshot
        return state.driver

    def snapshot(self, state: Episode) -> Snapshot:
        if not state.snapshot:
            self._live(state)
        assert state.snapshot
        return state.snapshot

    def player(self, state: Episode) -> int:
        return self.snapshot(state).seat

    def legal(self, state: Episode, out: Buffer) -> int:
        out[:] = self.snapshot(state).legal
        return len(out)

    def action_name(self, action: int) -> str:
        return controls.name(action) if self.action_bounds else str(action)

    def apply(self, state: Episode, action: int) -> None:
        state.snapshot = self._live(state).step(self.player(state), action)
        state.actions.append(action)

    def returns(self, state: Episode, seat: int) -> float:
        return self.snapshot(state).returns[seat]

    def objective(self, state: Episode, seat: int, index: int) -> float:
        snapshot = self.snapshot(state)
        return snapshot.objectives[index] if self.objectives > 1 else snapshot.returns[seat]

    def timed_out(self, state: Episode) -> bool:
        return self.snapshot(state).timed_out

    def observe(self, state: Episode, seat: int, out: Buffer) -> None:
        """Flattened as Gymnasium does, and padded with zeros where seats' spaces differ."""
        if (seen := self.snapshot(state).observations.get(seat)) is not None:
            if len(flat := observations.flat(self._spaces[seat], seen)) != self._widths[seat]:
                amount = "many" if len(flat) > self._widths[seat] else "few"
                raise RulesError(
                    f"an observation has {len(flat)} numbers, "
                    f"too {amount} for its observation_space, {self._spaces[seat]}"
                )
            np.asarray(out)[: len(flat)] = flat

    def global_state(self, state: Episode) -> NDArray[np.float32]:
        return self._live(state).state(self.player(state) == OVER)

    def copy(self, state: Episode) -> Episode:
        return Episode(state.seed, state.actions[:], state.snapshot)

    def key(self, state: Episode) -> int:
        return digest(repr((state.seed, state.actions)).encode())

    def move_buffer(self) -> Buffer:
        return []

    def text(self, state: Episode, seat: int) -> str:
        observation = self.snapshot(state).observations.get(seat)
        return str(observations.unmasked(self._spaces[seat], observation)[1])
