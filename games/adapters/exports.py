"""Our games as environments of PettingZoo."""

from typing import Any, ClassVar

import numpy as np
import pettingzoo
from gymnasium import spaces
from numpy.typing import NDArray

from arena.games.batch import Batch
from arena.games.errors import IllegalMoveError, InputError
from arena.games.game import OVER, Game

SLOT = np.zeros(1, np.int64)
_HUGE = float(np.finfo(np.float32).max)


class Table:
    """One game in progress."""

    def __init__(self, game: Game[Any], render_mode: str | None) -> None:
        if not game.observation_size:
            raise InputError("a game needs `observe` to be an environment")
        if game.continuous:
            raise InputError("a game with continuous actions is an environment already")
        if render_mode not in (None, "ansi"):
            raise InputError(f"render_mode must be 'ansi' or None, not {render_mode!r}")
        self.game, self.batch = game, Batch(game, 1)
        self.log = self.batch.log

    @property
    def seat(self) -> int:
        return int(self.log.seat[0])

    @property
    def is_cut(self) -> bool:
        """Whether a limit has ended the game, and not its rules."""
        return self.seat == OVER and bool(self.batch.cut_short(SLOT)[0][0])

    def observation_space(self) -> Any:
        return spaces.Box(-_HUGE, _HUGE, self.game.observation_shape, np.float32)

    def deal(self, rng: np.random.Generator) -> None:
        self.batch.reset(SLOT, rng.integers(2**62, size=1))

    def play(self, action: Any) -> bool:
        return bool(self.batch.step(SLOT, np.array([int(action)]))[0])

    def observation(self, seat: int) -> NDArray[np.float32]:
        return self.batch.observations(SLOT, SLOT + seat)[0]  # type: ignore[no-any-return]

    def mask(self, seat: int) -> NDArray[np.int8]:
        return (self.batch.masks(SLOT)[0] & (seat == self.seat)).astype(np.int8)  # type: ignore[no-any-return]

    def text(self, seat: int) -> str:
        return self.game.text(self.batch.states[0], seat)


class ZooEnv(pettingzoo.AECEnv):  # type: ignore[misc]
    """Observations hold `observation` and `action_mask`. An illegal action raises."""

    metadata: ClassVar = {"name": "arena", "render_modes": ["ansi"], "is_parallelizable": False}

    def __init__(self, game: Game[Any], render_mode: str | None = None) -> None:
        super().__init__()
        self._table, self.render_mode = Table(game, render_mode), render_mode
        self._rng = np.random.default_rng()
        self.possible_agents = [f"player_{seat}" for seat in range(game.seats)]
        self.action_spaces = {name: spaces.Discrete(game.actions) for name in self.possible_agents}
        self.observation_spaces = {
            name: spaces.Dict(
                observation=self._table.observation_space(),
                action_mask=spaces.Box(0, 1, (game.actions,), np.int8),
            )
            for name in self.possible_agents
        }

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self._table.deal(self._rng)
        self.agents = self.possible_agents[:]
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.infos: dict[str, Any] = {name: {} for name in self.agents}
        self._update()

    def step(self, action: Any) -> None:
        name = self.agent_selection
        if self.terminations[name] or self.truncations[name]:
            self._was_dead_step(action)
            return
        if not self._table.play(action):
            raise IllegalMoveError(f"action {action} is not legal here; see action_mask")
        self._cumulative_rewards[name] = 0.0
        self._update()

    def _update(self) -> None:
        seat, log, is_cut = self._table.seat, self._table.log, self._table.is_cut
        self.rewards = dict(zip(self.agents, log.rewards[0].tolist(), strict=True))
        self.truncations = dict.fromkeys(self.agents, is_cut)
        self.terminations = dict.fromkeys(self.agents, seat == OVER and not is_cut)
        self.agent_selection = self.agents[max(seat, 0)]
        self._accumulate_rewards()

    def observe(self, agent: str) -> dict[str, Any]:
        seat = self.possible_agents.index(agent)
        return {"observation": self._table.observation(seat), "action_mask": self._table.mask(seat)}

    def render(self) -> str | None:
        seat = self.possible_agents.index(self.agent_selection)
        return self._table.text(seat) if self.render_mode else None

    def close(self) -> None:
        pass
