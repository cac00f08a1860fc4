"""The agent that DQN freezes into: it plays the legal action that its net values most."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from arena.agents.agent import Agent, Decisions, Player, Views
from arena.agents.learner import Arrays
from arena.agents.nets import devices
from arena.agents.nets.blueprint import ValueBlueprint, misfit
from arena.games.batch import Ints
from arena.games.game import Game
from arena.games.rng import fraction, mix
from arena.games.specs import Option


def best_actions(values: NDArray[Any], masks: NDArray[np.bool_]) -> tuple[Ints, NDArray[Any]]:
    """Of the legal ones, even if values are NaN, with their values."""
    actions = np.where(masks, np.fmax(values, -1e30), -np.inf).argmax(axis=1)
    return actions, values[np.arange(len(actions)), actions]


@dataclass(frozen=True, kw_only=True, eq=False)
class Greedy(Agent):
    blueprint: dict[str, Any]
    weights: Arrays
    epsilon: Annotated[float, Option("The chance of a random legal move", 0, 1)] = 0.0
    device: Annotated[devices.Device, Option("Where the net runs")] = "cpu"

    is_portable = True

    def refusal(self, game: Game[Any]) -> str | None:
        devices.choose(self.device)
        return misfit(game, self.blueprint["shape"], self.blueprint["actions"])

    def width(self, game: Game[Any]) -> int:
        return min(512 if game.compiled else 16, super().width(game))

    def ideal_width(self, game: Game[Any]) -> int:
        return min(self.width(game), 128 if game.compiled else 8)

    def player(self, game: Game[Any]) -> Player:
        return _GreedyPlayer(self, game)


class _GreedyPlayer(Player):
    def __init__(self, agent: Greedy, game: Game[Any]) -> None:
        from arena.agents.nets.action_values import new_net

        super().__init__(game, agent.width(game))
        self._epsilon, self._plan = agent.epsilon, ValueBlueprint(**agent.blueprint)
        self._net = new_net(self._plan, 0, devices.choose(agent.device))
        self._net.load(agent.weights)
        self.memories = np.zeros((self.width, game.seats, self._plan.memory), np.float32)

    def policies(self, views: Views) -> NDArray[np.float64] | None:
        if self._plan.recurrent:
            return None
        masks = views.masks()
        policies = self._epsilon * masks / masks.sum(axis=1, keepdims=True)
        best = best_actions(self._values(views), masks)[0]
        policies[np.arange(len(masks)), best] += 1 - self._epsilon
        return policies  # type: ignore[no-any-return]

    def act(self, views: Views) -> Decisions:
        slots, values, masks = views.slots, self._values(views), views.masks()
        actions = best_actions(values, masks)[0]
        if self._epsilon:
            streams = slots * self.game.seats + views.seats
            seeds = self.rngs[streams] = mix(self.rngs[streams])
            others = best_actions(fraction(seeds[:, None], np.arange(masks.shape[1])), masks)[0]
            actions = np.where(fraction(seeds, -1) < self._epsilon, others, actions)
        expected = views.earned() + self._plan.unit * values[np.arange(len(slots)), actions]
        return Decisions(actions, expected.clip(*self.game.return_range))

    def _values(self, views: Views) -> NDArray[np.float32]:
        places = views.slots, views.seats
        seen = views.observations(np.uint8 if self.game.pixels else np.float32)
        with devices.threads(1):
            values, self.memories[places] = self._net.evaluate(
                seen, views.seats, self.memories[places]
            )
        return values
