"""The agent that DQN freezes into: it plays the legal action that its net values most."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from arena.agents.agent import Decisions, Player, Views
from arena.agents.nets import devices
from arena.agents.nets.blueprint import ActionBlueprint
from arena.agents.netted import Netted, NettedPlayer, best_actions
from arena.games.game import Game
from arena.games.specs import Option


@dataclass(frozen=True, kw_only=True, eq=False)
class Greedy(Netted):
    epsilon: Annotated[float, Option("The chance of a random legal move", 0, 1)] = 0.0

    def player(self, game: Game[Any]) -> Player:
        return _GreedyPlayer(self, game)


class _GreedyPlayer(NettedPlayer):
    def __init__(self, agent: Greedy, game: Game[Any]) -> None:
        from arena.agents.nets.action_net import new_net

        net = new_net(ActionBlueprint(**agent.blueprint), 0, devices.choose(agent.device))
        super().__init__(agent, game, net)
        self._epsilon = agent.epsilon

    def policies(self, views: Views) -> NDArray[np.float64] | None:
        if self.net.plan.recurrent:
            return None
        masks = views.masks()
        policies = self._epsilon * masks / masks.sum(axis=1, keepdims=True)
        best = best_actions(self.outputs(views), masks)[0]
        policies[np.arange(len(masks)), best] += 1 - self._epsilon
        return policies  # type: ignore[no-any-return]

    def act(self, views: Views) -> Decisions:
        values, masks = self.outputs(views), views.masks()
        actions = best_actions(values, masks)[0]
        if self._epsilon:
            draws = self.draws(views, 1 + self.game.actions)
            others = best_actions(draws[:, 1:], masks)[0]
            actions = np.where(draws[:, 0] < self._epsilon, others, actions)
        expected = views.earned() + self.net.plan.unit * values[np.arange(len(masks)), actions]
        return Decisions(actions, expected.clip(*self.game.return_range))
