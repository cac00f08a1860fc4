"""Gymnasium's and PettingZoo's three interfaces as one, in which one seat moves at a time."""

import contextlib
import functools
import inspect
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.games.adapters import wrappers
from arena.games.adapters.actions import Actions
from arena.games.adapters.generators import Generators
from arena.games.adapters.observations import kept, numbers
from arena.games.errors import InputError, RulesError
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

    def __init__(self, env: Any, names: list[Any], generators: Generators | None) -> None:
        """Without `generators`, the environment must draw only on the seed of its reset."""
        self.env, self.names, self._generators = env, names, generators
        action_spaces = [wrappers.playable_actions(env, name) for name in names]
        self.observation_spaces = [wrappers.space_of(env, "observation", name) for name in names]
        if any(space is None for space in action_spaces + self.observation_spaces):
            raise InputError("an environment must define action_space and observation_space")
        self.actions = list(map(Actions, action_spaces))
        self.bounds = tuple(actions.bounds for actions in self.actions if actions.bounds)
        if 0 < len(self.bounds) < len(names):
            raise InputError("the seats' actions must be all discrete or all continuous")
        taken = inspect.signature(env.reset).parameters.values()
        self._takes_seed = any(p.name == "seed" or p.kind is p.VAR_KEYWORD for p in taken)
        self._masked = wrappers.masked_observations(env, names[0])
        if generators:
            generators.adopt(wrappers.layers(env), wrappers.all_spaces(env, names))

    def reset(self, seed: int) -> Snapshot:
        self._returns, self._seen = [0.0] * len(self.names), dict[int, Any]()
        self._infos: dict[int, Any] = {}
        self._totals: tuple[float, ...] = (0.0,) * self.objectives
        self._is_terminated, self._levels = False, list[int]()
        self._state: NDArray[Any] = np.zeros(0)
        self._is_state_stale, seed = True, env_seed(seed)
        with self._generators or contextlib.nullcontext():
            if self._generators:
                self._generators.seed(seed)
            start = self.env.reset(seed=seed) if self._takes_seed else self.env.reset()
            return self._snapshot(self._begin(start))

    def step(self, seat: int, action: int) -> Snapshot:
        if self.bounds:
            self._levels.append(action)
            if len(self._levels) < self.bounds[seat].low.size:
                return self._snapshot(seat)
            value, self._levels = self.bounds[seat].values(self._levels), []
        else:
            value = self.actions[seat].decoded(action)
        if not self._generators:
            return self._snapshot(self._step(seat, value))
        with self._generators:
            return self._snapshot(self._step(seat, value))

    def state(self, is_over: bool) -> NDArray[Any]:
        """PettingZoo's `state()`, flat. It is empty if there is none."""
        # Many build it from their live agents, and fail when none is left. The last one then holds.
        with contextlib.suppress(Exception if is_over else NotImplementedError):
            if self._is_state_stale and wrappers.defines_state(self.env):
                state = numbers(self.env.state())
                self._state = state if state.size else self._state
        self._is_state_stale = False
        return self._state

    @abstractmethod
    def _begin(self, start: Any) -> int:
        """Take what `reset` gave, and give the seat to move, or OVER."""

    @abstractmethod
    def _step(self, seat: int, action: Any) -> int: ...

    def _snapshot(self, seat: int) -> Snapshot:
        legal, timed_out = [], seat == OVER and not self._is_terminated
        if not self.bounds and (seat != OVER or (timed_out and len(self.names) == 1)):
            legal = self._legal(max(seat, 0))
        return Snapshot(
            seat, legal, tuple(self._returns), self._seen.copy(), timed_out, self._totals
        )

    @functools.cached_property
    def _mask_method(self) -> Callable[[], Any] | None:
        """Sought after the first reset, which may be what sets the attribute."""
        return wrappers.mask_method(self.env) if isinstance(self, GymDriver) else None

    def _legal(self, seat: int) -> list[int]:
        seen = self._masked(self.names[seat]) if self._masked else self._seen[seat]
        mask = None
        for source in seen, self._infos.get(seat):
            if isinstance(source, dict) and "action_mask" in source:
                mask = source["action_mask"]
                break
        legal = self.actions[seat].allowed(mask)
        if self._mask_method:
            allowed = self.actions[seat].allowed(self._mask_method())
            return allowed if mask is None else sorted({*legal} & {*allowed}) or allowed
        return legal


class GymDriver(Driver):
    """It also takes the interface of before Gym 0.26: no info from `reset`, and one `done`."""

    def __init__(self, env: Any, generators: Generators | None = None) -> None:
        if generators:  # For a `reset` that does not pass its seed on.
            env.unwrapped.np_random = np.random.default_rng(0)
        super().__init__(env, ["player"], generators)
        self.objectives = getattr(env.unwrapped, "reward_dim", 1)  # As MO-Gymnasium declares it.

    def _begin(self, start: Any) -> int:
        seen, self._infos[0] = _with_info(start)
        self._seen[0] = kept(seen)
        return 0

    def _step(self, seat: int, action: Any) -> int:
        if len(answer := self.env.step(action)) == 4:
            seen, reward, done, info = answer
            is_cut = bool(info and info.get("TimeLimit.truncated"))
            answer = seen, reward, done and not is_cut, is_cut, info
        seen, reward, terminated, truncated, self._infos[0] = answer
        if self.objectives > 1:
            if len(parts := list(map(_number, np.ravel(reward)))) != self.objectives:
                raise RulesError(
                    f"the environment gave the reward {reward!r:.100}, "
                    f"but its reward_dim is {self.objectives}"
                )
            self._totals, reward = tuple(map(operator.add, self._totals, parts)), sum(parts)
        self._returns[0] += _number(reward)
        self._seen[0], self._is_terminated = kept(seen), bool(terminated)
        return OVER if terminated or truncated else 0


class _ZooDriver(Driver):
    def __init__(self, env: Any, generators: Generators | None = None) -> None:
        if not (names := getattr(env, "possible_agents", None)):
            raise InputError("a PettingZoo environment must list its possible_agents in __init__")
        super().__init__(env, list(names), generators)
        self._seats = {name: seat for seat, name in enumerate(names)}
        self.simultaneous = wrappers.is_simultaneous(env)

    def _credit(self, rewards: dict[Any, Any]) -> None:
        self._is_state_stale = True
        for name, reward in rewards.items():
            self._returns[self._seats[name]] += _number(reward)


class AecDriver(_ZooDriver):
    def _begin(self, start: Any) -> int:
        sums = getattr(self.env, "_cumulative_rewards", {})
        self._reported = [_number(sums.get(name, 0)) for name in self.names]
        self._paid = [0.0] * len(self.names)
        """The sizes of each seat's rewards since `last()` gave what it `_reported`, summed."""
        return self._next()

    def _step(self, seat: int, action: Any) -> int:
        self.env.step(action)
        self._credit(rewards := self.env.rewards)
        for name, reward in rewards.items():
            self._paid[self._seats[name]] += abs(_number(reward))
        return self._next()

    def _next(self) -> int:
        env = self.env
        for _ in range(2 * len(self.names) + 1):
            if not env.agents:
                return OVER
            seat = self._seats[env.agent_selection]
            seen, reward, terminated, truncated, self._infos[seat] = env.last()
            self._seen[seat] = kept(seen)
            self._audit(seat, _number(reward))
            if not terminated and not truncated:
                return seat
            self._is_terminated |= bool(terminated)
            env.step(None)
        if all(env.terminations[name] or env.truncations[name] for name in env.agents):
            return OVER
        raise RulesError(
            f"{env.agent_selection} has finished, but keeps its turn; "
            "for such an agent, `step` must call self._was_dead_step(action)"
        )

    def _audit(self, seat: int, reported: float) -> None:
        """Returns are summed from `rewards`, so a payment that only `last()` shows is lost."""
        before, paid = self._reported[seat], self._paid[seat]
        self._reported[seat], self._paid[seat] = reported, 0.0
        # Some never set the sum back to zero, which does no harm.
        if abs(reported) > (abs(before) + paid) * 1.001:
            raise RulesError(
                f"rewards are lost: last() pays {self.names[seat]} {reported:g}, but `rewards` "
                f"held {paid:g} for it since its last turn. Leave each step's rewards in "
                "self.rewards: clear them at the start of `step`, and accumulate them at its end"
            )


class ParallelDriver(_ZooDriver):
    """It also takes the older interface, with no infos from `reset`, and one set of `dones`."""

    def _begin(self, start: Any) -> int:
        self._committed: dict[Any, Any] = {}
        self._look(*_with_info(start))
        self._movers = list(getattr(self.env, "agents", self.names))
        return self._next()

    def _step(self, seat: int, action: Any) -> int:
        self._committed[self.names[seat]] = action
        if len(self._committed) == len(self._movers):
            observations, rewards, *ends, infos = self.env.step(self._committed)
            self._committed, self._movers = {}, list(getattr(self.env, "agents", self.names))
            ended = [{name for name, has in self._by_agent(end).items() if has} for end in ends]
            if "__all__" in (finished := set().union(*ended)) or finished >= {*self._movers}:
                self._movers = []  # Many never empty `agents`.
            self._is_terminated |= bool(ended[0])
            self._credit(self._by_agent(rewards))
            self._look(observations, infos)
        return self._next()

    def _by_agent(self, given: Any) -> Any:
        return given if isinstance(given, Mapping) else dict.fromkeys(self.names, given)

    def _look(self, observations: dict[Any, Any], infos: dict[Any, Any] | None) -> None:
        for seat, name in enumerate(self.names):
            if name in observations:
                self._seen[seat] = kept(observations[name])
                self._infos[seat] = infos.get(name) if infos else None

    def _next(self) -> int:
        waiting = (name for name in self._movers if name not in self._committed)
        return next(map(self._seats.__getitem__, waiting), OVER)


def env_seed(seed: Any) -> Any:
    """Some environments take only 31 bits."""
    return seed % 2**31


def _with_info(start: Any) -> tuple[Any, Any]:
    has_info = isinstance(start, tuple) and len(start) == 2 and isinstance(start[1], dict | None)
    return start if has_info else (start, {})


def _number(reward: Any) -> float:
    """Arithmetic on a Box's action often leaves a reward as an array of one."""
    try:
        return float(reward.item() if type(reward) is np.ndarray else reward)
    except (TypeError, ValueError):
        raise RulesError(
            f"the environment gave the reward {reward!r:.100}, which is not a number"
        ) from None
