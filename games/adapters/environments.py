"""Gymnasium's and PettingZoo's three interfaces as one, in which one seat moves at a time."""

import math
import operator
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from arena.games.contract import LIMITS
from arena.games.controls import LEVELS, Bounds
from arena.games.errors import InputError
from arena.games.game import OVER


class Snapshot(NamedTuple):
    """All that can be asked of a game without stepping it."""

    seat: int
    legal: list[int]
    returns: tuple[float, ...]
    observations: dict[int, Any]
    """The latest that each seat was given, as the environment gave it."""
    timed_out: bool
    """Whether it was truncated for all, and terminated for none."""
    objectives: tuple[float, ...]
    """The sums of vector rewards, if it gives those. The return is then their total."""


class Driver(ABC):
    """Owns one environment. Actions are numbered from 0 for every seat."""

    simultaneous, objectives = False, 1

    def __init__(
        self, env: Any, names: list[Any], actions: list[Any], observations: list[Any]
    ) -> None:
        self.env, self.names = env, names
        self.action_spaces, self.observation_spaces = actions, observations
        self.counts = [_count(space) for space in actions]
        self._is_flat = [isinstance(space, spaces.Discrete) for space in actions]
        self.bounds = tuple(Bounds(s.low, s.high) for s in actions if isinstance(s, spaces.Box))
        if 0 < len(self.bounds) < len(actions):
            raise InputError("the seats' actions must be all discrete or all continuous")

    def reset(self, seed: int) -> Snapshot:
        self._returns, self._seen = [0.0] * len(self.names), dict[int, Any]()
        self._infos: dict[int, Any] = {}
        self._totals: tuple[float, ...] = (0.0,) * self.objectives
        self._is_terminated, self._levels = False, list[int]()
        return self._snapshot(self._reset(env_seed(seed)))

    def step(self, seat: int, action: int) -> Snapshot:
        if not self.bounds:
            return self._snapshot(self._step(seat, _decode(self.action_spaces[seat], action)))
        self._levels.append(action)
        if len(self._levels) == self.bounds[seat].low.size:
            seat, self._levels = self._step(seat, self.bounds[seat].values(self._levels)), []
        return self._snapshot(seat)

    @abstractmethod
    def _reset(self, seed: int) -> int:
        """Give the seat to move, or OVER."""

    @abstractmethod
    def _step(self, seat: int, action: Any) -> int: ...

    def _credit(self, rewards: dict[Any, Any]) -> None:
        for name, reward in rewards.items():
            self._returns[self.names.index(name)] += float(reward)

    def _snapshot(self, seat: int) -> Snapshot:
        legal, timed_out = [], seat == OVER and not self._is_terminated
        if not self.bounds and (seat != OVER or (timed_out and len(self.names) == 1)):
            legal = self._legal(max(seat, 0))
        return Snapshot(
            seat, legal, tuple(self._returns), self._seen.copy(), timed_out, self._totals
        )

    def _legal(self, seat: int) -> list[int]:
        for source in (self._seen[seat], self._infos.get(seat)) if self._is_flat[seat] else ():
            if isinstance(source, dict) and "action_mask" in source:
                if source["action_mask"] is None:
                    break
                return np.flatnonzero(np.asarray(source["action_mask"])).tolist()
        return list(range(self.counts[seat]))


class GymDriver(Driver):
    def __init__(self, env: Any) -> None:
        super().__init__(env, ["player"], [env.action_space], [env.observation_space])
        self.objectives = getattr(env.unwrapped, "reward_dim", 1)  # As MO-Gymnasium declares it.

    def _reset(self, seed: int) -> int:
        self._seen[0], self._infos[0] = self.env.reset(seed=seed)
        return 0

    def _step(self, seat: int, action: Any) -> int:
        self._seen[0], reward, terminated, truncated, self._infos[0] = self.env.step(action)
        if self.objectives > 1:
            self._totals = tuple(map(operator.add, self._totals, map(float, reward)))
            reward = sum(map(float, reward))
        self._returns[0] += float(reward)
        self._is_terminated = bool(terminated)
        return OVER if terminated or truncated else 0


class _ZooDriver(Driver):
    def __init__(self, env: Any) -> None:
        names = list(env.possible_agents)
        actions, observations = map(env.action_space, names), map(env.observation_space, names)
        super().__init__(env, names, list(actions), list(observations))


class AecDriver(_ZooDriver):
    def _reset(self, seed: int) -> int:
        self.env.reset(seed=seed)
        return self._next()

    def _step(self, seat: int, action: Any) -> int:
        self.env.step(action)
        self._credit(self.env.rewards)
        return self._next()

    def _next(self) -> int:
        while self.env.agents:
            seat = self.names.index(self.env.agent_selection)
            self._seen[seat], _, terminated, truncated, self._infos[seat] = self.env.last()
            if not terminated and not truncated:
                return seat
            self._is_terminated |= bool(terminated)
            self.env.step(None)
        return OVER


class ParallelDriver(_ZooDriver):
    simultaneous = True

    def _reset(self, seed: int) -> int:
        self._committed: dict[Any, Any] = {}
        self._look(*self.env.reset(seed=seed))
        return self._next()

    def _step(self, seat: int, action: Any) -> int:
        self._committed[self.names[seat]] = action
        if len(self._committed) == len(self.env.agents):
            observations, rewards, terminations, _, infos = self.env.step(self._committed)
            self._committed = {}
            self._is_terminated |= any(terminations.values())
            self._credit(rewards)
            self._look(observations, infos)
        return self._next()

    def _look(self, observations: dict[Any, Any], infos: dict[Any, Any]) -> None:
        for seat, name in enumerate(self.names):
            if name in observations:
                self._seen[seat], self._infos[seat] = observations[name], infos.get(name)

    def _next(self) -> int:
        waiting = (name for name in self.env.agents if name not in self._committed)
        return next(map(self.names.index, waiting), OVER)


def env_seed(seed: Any) -> Any:
    """Some environments take only 31 bits."""
    return seed % 2**31


def _count(space: Any) -> int:
    if isinstance(space, spaces.Discrete):
        count = int(space.n)
    elif isinstance(space, spaces.MultiDiscrete | spaces.MultiBinary):
        count = math.prod(_sizes(space))
    elif isinstance(space, spaces.Box) and space.is_bounded() and space.dtype.kind == "f":
        count = LEVELS
    else:
        raise InputError(f"actions must be discrete, or a bounded Box of floats, not {space}")
    if count > LIMITS["actions"]:
        raise InputError(f"{space} has more than {LIMITS['actions']:,} actions")
    return count


def _sizes(space: Any) -> list[int]:
    sizes = space.nvec if isinstance(space, spaces.MultiDiscrete) else np.full(space.shape, 2)
    return sizes.ravel().tolist()


def _decode(space: Any, action: int) -> Any:
    if isinstance(space, spaces.Discrete):
        return action + int(space.start)
    digits = np.array(np.unravel_index(action, _sizes(space))).reshape(space.shape)
    return (digits + getattr(space, "start", 0)).astype(space.dtype)


def unmasked(space: Any, observation: Any = None) -> tuple[Any, Any]:
    """A space and its observation, without the mask that PettingZoo packs beside it."""
    if isinstance(space, spaces.Dict) and set(space) == {"observation", "action_mask"}:
        return space["observation"], observation and observation["observation"]
    return space, observation


def shape(space: Any) -> tuple[int, ...]:
    space, _ = unmasked(space)
    return tuple(space.shape) if isinstance(space, spaces.Box) else (spaces.flatdim(space),)


def holds_bytes(space: Any) -> bool:
    space, _ = unmasked(space)
    return isinstance(space, spaces.Box) and space.dtype in (np.uint8, np.bool_)


def flat(space: Any, observation: Any) -> NDArray[Any]:
    if type(observation) is np.ndarray and type(space) is spaces.Box:  # The usual case, quickly.
        return observation.ravel()
    return np.asarray(spaces.flatten(*unmasked(space, observation)))
