"""The agent that off-policy learners freeze into: it steers without noise."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from arena.agents.agent import Decisions, Player, Views
from arena.agents.nets import devices
from arena.agents.nets.blueprint import ActionBlueprint
from arena.agents.netted import Netted, NettedPlayer
from arena.games import controls
from arena.games.game import Game


@dataclass(frozen=True, kw_only=True, eq=False)
class Steering(Netted):
    roles: list[int]

    def player(self, game: Game[Any]) -> Player:
        from arena.agents.nets.actor_critic import new_crew
        from arena.agents.nets.controllers import Steerer

        plan, device = ActionBlueprint(**self.blueprint), devices.choose(self.device)
        return _SteeringPlayer(self, game, new_crew(Steerer, plan, self.roles, 0, device))


class _SteeringPlayer(NettedPlayer):
    def act(self, views: Views) -> Decisions:
        return Decisions(controls.levels(np.tanh(self.outputs(views)[:, :: self.net.plan.atoms])))
