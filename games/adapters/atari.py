"""Atari games, on ale-py's native vector environment, which also does the standard preprocessing.

That is 84x84 in grey, four frames a move, a stack of four, a random wait at the start, and sticky
actions. Rewards are not clipped, and a game lasts for all its lives.
"""

import functools
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from arena.games.adapters.environments import GymDriver, env_seed
from arena.games.adapters.replayed import Episode, Replayed
from arena.games.adapters.traits import Traits
from arena.games.batch import Batch, Ints
from arena.games.errors import InputError
from arena.games.game import OVER
from arena.games.machine import cores

_SHADES = np.array(list(" .:-=+*#%@"))


class _Console(gymnasium.Env[Any, Any]):
    """A vector of one."""

    def __init__(self, vector: Any) -> None:
        self._vector = vector
        self.action_space = vector.single_action_space
        self.observation_space = vector.single_observation_space

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        return self._vector.reset(seed=seed)[0][0], {}

    def step(self, action: Any) -> Any:
        return *(column[0] for column in self._vector.step(np.array([action]))[:4]), {}


class Atari(Replayed):
    def __init__(self, name: str, options: dict[str, Any], traits: Traits) -> None:
        make: Any = gymnasium.make_vec
        self._vector = functools.partial(make, name, **{"reward_clipping": False} | options)
        first = self._vector(1)
        super().__init__(
            GymDriver(_Console(first)), lambda: GymDriver(_Console(self._vector(1))), traits
        )
        if self.action_bounds:
            raise InputError("for continuous actions, give obs_type too, for the plain environment")
        self.stacked = self.observation_shape[0]
        self._names = [action.name.lower() for action in first.unwrapped.ale.get_action_set()]

    def vectorised(self, size: int) -> Batch:
        threads = self._vector.keywords.get("num_threads", min(size, cores()))
        return _Consoles(self, self._vector(size, num_threads=threads))

    def action_name(self, action: int) -> str:
        return self._names[action]  # type: ignore[no-any-return]

    def text(self, state: Episode, seat: int) -> str:
        """The newest frame in blocks, each shaded by how far it departs from the background."""
        frame = np.atleast_3d(self.snapshot(state).observations[0][-1]).mean(axis=2)
        contrast = np.abs(frame - np.median(frame))
        for axis, size in enumerate((4, 2)):
            contrast = np.maximum.reduceat(contrast, range(0, frame.shape[axis], size), axis)
        levels = np.ceil(contrast / max(contrast.max(), 1) * (len(_SHADES) - 1)).astype(int)
        return "\n".join(map("".join, _SHADES[levels]))


class _Consoles(Batch):
    """A batch for learners, stepped by the library's threads: all its games at once, or none."""

    def __init__(self, game: Atari, vector: Any) -> None:
        super().__init__(game, vector.num_envs)
        self._vector, self._is_cut = vector, np.zeros(self.size, bool)
        self._screens = np.zeros((self.size, *game.observation_shape), np.uint8)

    def reset(self, slots: Ints, seeds: Ints, opening_plies: Ints | int = 0) -> None:
        chosen = {"reset_mask": np.isin(np.arange(self.size), slots)}
        self._screens = self._vector.reset(seed=env_seed(seeds), options=chosen)[0]
        self.seeds[slots] = seeds
        self.log.seat[slots], self.log.plies[slots], self.log.returns[slots] = 0, 0, 0

    def step(self, slots: Ints, actions: Ints) -> NDArray[np.bool_]:
        if len(slots):
            log = self.log
            self._screens, log.rewards[:, 0], is_over, is_cut, _ = self._vector.step(actions)
            log.actions[slots, log.plies] = actions
            log.plies[:], log.returns[:] = log.plies + 1, log.returns + log.rewards
            self._is_cut = (is_cut | (log.plies == self.game.max_plies)) & ~is_over
            log.seat[is_over | self._is_cut] = OVER
        return np.ones(len(slots), bool)

    def retrace(self, played: NDArray[Any]) -> None:
        """Shorter games start later, so that all arrive together."""
        slots, lengths = np.arange(self.size), (played >= 0).sum(axis=1)
        for left in reversed(range(played.shape[1] + 1)):
            if len(due := np.flatnonzero(lengths == left)):
                self.reset(due, self.seeds[due])
            if left:
                self.step(slots, played[slots, lengths - left].astype(np.int64).clip(0))

    def masks(self, slots: Ints) -> NDArray[np.bool_]:
        return np.ones((len(slots), self.game.actions), bool)

    def cut_short(self, slots: Ints) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        return self._is_cut[slots], self.masks(slots)[:, None]

    def observations(self, slots: Ints, seats: Ints, kind: type = np.float32) -> NDArray[Any]:
        return self._screens[slots].astype(kind, copy=False)
