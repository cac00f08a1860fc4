"""The `tdleaf` learner's options."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from arena.agents.learner import BY_GAME, Learner, filled
from arena.agents.learners import options
from arena.agents.learners.episodes import paced
from arena.agents.learners.tdleaf.learner import LeafLearner, Rule
from arena.agents.nets import blueprint
from arena.games.errors import InputError
from arena.games.game import Game
from arena.games.specs import Option

_NUMBERS_A_SNAPSHOT = {True: 4e9, False: 4e7}
"""Of observations, that are read in some ten seconds in a compiled game, and otherwise."""


@dataclass(frozen=True, kw_only=True)
class TdLeaf:
    """TDLeaf(lambda): learns an evaluation for alpha-beta from the leaves of its own searches."""

    features: Annotated[
        Literal["tuples", "observation"], Option("What is weighed besides the game's heuristic")
    ] = BY_GAME
    depth: Annotated[int, Option("Of the searches; 0 learns from the positions played", 0, 12)] = 2
    trace: Annotated[float, Option("Lambda", 0, 1)] = 0.7
    epsilon: options.Epsilon = 0.1
    discount: options.Discount = BY_GAME
    rate: Annotated[float, Option("The share of an error that is mended", 0, 1)] = BY_GAME
    steady: options.Steady = 2000

    def refusal(self, game: Game[Any]) -> str | None:
        return game.secrecy or blueprint.unreadable(game)

    def resolved(self, game: Game[Any], device: str) -> Self:
        pieces = blueprint.piece_planes(game, blueprint.survey(game).observations)
        has_tuples = blueprint.longest_reach(game, pieces) > 0
        if self.features == "tuples" and not has_tuples:
            raise InputError("features=tuples cannot read this game; try features=observation")
        steps = {"rate": 0.1 if game.chance else 0.4, "discount": 0.99 if game.sides == 1 else 1.0}
        return filled(self, steps | {"features": "tuples" if has_tuples else "observation"})

    def learner(self, game: Game[Any], seed: int, device: str) -> Learner:
        seen, (low, high) = blueprint.survey(game), game.return_range
        pieces = blueprint.piece_planes(game, seen.observations) * (self.features == "tuples")
        scale = (high - low) / 2 if math.isfinite(high - low) else seen.unit
        leaves = seen.length * seen.branching ** (0.75 * max(self.depth, 1))
        games = _NUMBERS_A_SNAPSHOT[game.compiled] / leaves / (100 + 2 * game.observation_size)
        numbers = map(float, (self.trace, self.epsilon, self.discount, self.rate, self.steady))
        pace = paced(game, games, 10, {"depth": str(max(self.depth, 2))})
        return LeafLearner(Rule(self.depth, *numbers), game, seed, pieces, float(scale), pace)
