"""The agent that on-policy learners freeze into: a policy for each seat."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from arena.agents.agent import Decisions, Player, Views
from arena.agents.nets import devices
from arena.agents.nets.blueprint import ActionBlueprint
from arena.agents.netted import Floats, Netted, NettedPlayer, best_actions
from arena.games import controls
from arena.games.game import Game
from arena.games.specs import Option


def sample(outputs: Floats, masks: NDArray[np.bool_], draws: NDArray[Any] | None) -> NDArray[Any]:
    """Actions, or unclipped settings. `draws` are uniform, like the masks; None gives the mode."""
    if outputs.shape == masks.shape:
        gumbel = 0 if draws is None else -np.log(-np.log(draws.clip(1e-30)))
        return best_actions(outputs + gumbel, masks)[0]
    from scipy import special  # Slow to import.

    means, log_spreads = np.split(outputs, 2, axis=1)
    noise = 0 if draws is None else special.ndtri(draws.clip(1e-30))
    return (means + np.exp(log_spreads) * noise).astype(np.float32)  # type: ignore[no-any-return]


@dataclass(frozen=True, kw_only=True, eq=False)
class Policy(Netted):
    roles: list[int]
    greedy: Annotated[
        bool | None, Option("Play the likeliest action; by default, unless opponents have secrets")
    ] = None

    def player(self, game: Game[Any]) -> Player:
        return _PolicyPlayer(self, game)


class _PolicyPlayer(NettedPlayer):
    def __init__(self, agent: Policy, game: Game[Any]) -> None:
        from arena.agents.nets.actor_critic import Actor, new_crew

        plan, device = ActionBlueprint(**agent.blueprint), devices.choose(agent.device)
        with devices.threads(1):  # On a busy machine, threads make its initialising far slower.
            crew = new_crew(Actor, plan, agent.roles, 0, device)
        super().__init__(agent, game, crew)
        must_bluff = game.secret and game.sides > 1
        self._is_greedy = not must_bluff if agent.greedy is None else agent.greedy

    def policies(self, views: Views) -> NDArray[np.float64] | None:
        if self.net.plan.recurrent:
            return None
        outputs, masks = self.outputs(views), views.masks()
        if self._is_greedy:
            chosen = np.zeros(masks.shape)
            chosen[np.arange(len(masks)), sample(outputs, masks, None)] = 1
            return chosen
        logits = np.where(masks, outputs.astype(float), -np.inf)
        return np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))  # type: ignore[no-any-return]

    def act(self, views: Views) -> Decisions:
        draws = None if self._is_greedy else self.draws(views, self.game.mask_width)
        chosen = sample(self.outputs(views), views.masks(), draws)
        return Decisions(controls.levels(chosen) if self.game.continuous else chosen)
