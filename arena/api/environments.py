"""Games as environments for other libraries' learners."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from numpy.typing import NDArray

from arena.agents.agent import Agent, Views
from arena.agents.registry import find_entrant
from arena.games.adapters.exports import SLOT, Table, ZooEnv
from arena.games.errors import IllegalMoveError, InputError
from arena.games.game import OVER, Game
from arena.games.registry import find_game, load_game

Observation = NDArray[np.float32]


def to_pettingzoo(game: str, *, render_mode: str | None = None) -> ZooEnv:
    """The game as an AEC environment, with agents `player_0` and so on."""
    return ZooEnv(load_game(game), render_mode)


def to_gymnasium(
    game: str, opponent: str | None = None, *, seat: int = 0, render_mode: str | None = None
) -> "GymEnv":
    """One seat of the game as an environment. The agent `opponent` plays all other seats."""
    source = find_game(game)
    rules = source.build()
    if (opponent is None) != (rules.seats == 1):
        needs = "has other seats, so name an" if opponent is None else "is solo, so it takes no"
        raise InputError(f"{game} {needs} opponent")
    if seat not in range(rules.seats):
        raise InputError(f"seat must be from 0 to {rules.seats - 1}, not {seat}")
    return GymEnv(rules, find_entrant(opponent or "random", source, rules).agent, seat, render_mode)


class GymEnv(gymnasium.Env[Observation, Any]):
    """`info["action_mask"]` marks the legal actions. An illegal one forfeits the episode."""

    metadata: ClassVar = {"render_modes": ["ansi"], "render_fps": 1}  # type: ignore[misc]

    def __init__(
        self, game: Game[Any], opponent: Agent, seat: int, render_mode: str | None
    ) -> None:
        self._table, self._seat, self.render_mode = Table(game, render_mode), seat, render_mode
        self._opponent, self._paid = opponent.player(game), 0.0
        self.observation_space = self._table.observation_space()
        self.action_space = gymnasium.spaces.Discrete(game.actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        for _ in range(1000):  # A game can end before the seat's first turn.
            self._table.deal(self.np_random)
            self._opponent.reset(SLOT, self.np_random.integers(2**62, size=1))
            self._let_others_move()
            if self._table.seat != OVER:
                self._paid = 0.0
                return self._table.observation(self._seat), self._info()
        raise InputError(f"seat {self._seat} never gets to move against this opponent")

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        table, legal = self._table, self._table.play(action)
        self._let_others_move()
        total, worst = float(table.log.returns[0, self._seat]), table.game.return_range[0]
        if not legal:
            table.batch.stop(SLOT)
            total = float(worst) if np.isfinite(worst) else total
        reward, self._paid, truncated = total - self._paid, total, table.is_cut
        ended, info = table.seat == OVER and not truncated, self._info() | {"illegal": not legal}
        return table.observation(self._seat), reward, ended, truncated, info

    def render(self) -> Any:
        return self._table.text(self._seat) if self.render_mode else None

    def close(self) -> None:
        self._opponent.close()

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self._table.mask(self._seat)}

    def _let_others_move(self) -> None:
        views = Views(self._table.batch, SLOT)
        while self._table.seat not in (self._seat, OVER):
            self._opponent.prepare(views)
            action = self._opponent.act(views).actions[0]
            if not self._table.play(action):
                raise IllegalMoveError(f"the opponent chose the illegal action {action}")
