"""What agents have in common whose net gives a number for each action, without a search."""

from dataclasses import dataclass
from typing import Annotated, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from arena.agents.agent import Agent, Player, Views
from arena.agents.learner import Arrays
from arena.agents.nets import devices
from arena.agents.nets.blueprint import ActionBlueprint, misfit
from arena.games.batch import Ints
from arena.games.game import Game
from arena.games.specs import Option

Floats = NDArray[np.float32]


class Evaluator(Protocol):
    plan: ActionBlueprint

    def load(self, weights: Arrays) -> None: ...

    def evaluate(
        self, observations: NDArray[Any], seats: Ints, memory: Floats
    ) -> tuple[Floats, Floats]: ...


def best_actions(values: NDArray[Any], masks: NDArray[np.bool_]) -> tuple[Ints, NDArray[Any]]:
    """Of the legal ones, even if values are NaN, with their values."""
    actions = np.where(masks, np.fmax(values, -1e30), -np.inf).argmax(axis=1)
    return actions, values[np.arange(len(actions)), actions]


@dataclass(frozen=True, kw_only=True, eq=False)
class Netted(Agent):
    blueprint: dict[str, Any]
    weights: Arrays
    device: Annotated[devices.Device, Option("Where the net runs")] = "cpu"
    legacy_views: bool = False

    is_portable = True

    def refusal(self, game: Game[Any]) -> str | None:
        devices.choose(self.device)
        plan = ActionBlueprint(**self.blueprint)
        seen = game.with_legacy_views() if self.legacy_views else game
        return misfit(seen, plan.shape, plan.actions, plan.continuous)

    def width(self, game: Game[Any]) -> int:
        return min(512 if game.compiled else 16, super().width(game))

    def ideal_width(self, game: Game[Any]) -> int:
        return min(self.width(game), 128 if game.compiled else 8)


class NettedPlayer(Player):
    def __init__(self, agent: Netted, game: Game[Any], net: Evaluator) -> None:
        super().__init__(game, agent.width(game))
        net.load(agent.weights)
        self.net = net
        # Only the observations of libraries' games have changed, and those compile nothing.
        self._is_legacy = agent.legacy_views and not game.compiled
        self.memories = np.zeros((self.width, game.seats, net.plan.memory), np.float32)

    def outputs(self, views: Views) -> Floats:
        places, views = (views.slots, views.seats), views.legacy() if self._is_legacy else views
        seen = views.observations(np.uint8 if self.game.pixels else np.float32)
        with devices.threads(1):
            outputs, after = self.net.evaluate(seen, views.seats, self.memories[places])
        self.memories[places] = after
        return outputs
