"""The `cfr` learner: CFR+ where the whole tree fits, and outcome sampling elsewhere."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from arena.agents.learner import Learner
from arena.agents.learners.cfr_plus import CfrPlus
from arena.agents.learners.outcome_sampling import OutcomeSampling
from arena.games import extensive
from arena.games.errors import InputError
from arena.games.game import Game
from arena.games.specs import Option


@dataclass(frozen=True, kw_only=True)
class Cfr:
    """Counterfactual regret minimisation, a learner for `arena train`."""

    method: Annotated[
        Literal["auto", "exact", "sampling"], Option("CFR+ on the whole tree, or outcome sampling")
    ] = "auto"
    exploration: Annotated[float, Option("Share of random moves, when sampling", 0.001, 1)] = 0.6
    memory: Annotated[int, Option("Megabytes for the table, when sampling", 1, 65_536)] = 512

    is_solver = True

    def refusal(self, game: Game[Any]) -> str | None:
        # Sampling never looks ahead, so it needs only a way to start each game afresh.
        can_sample = self.method != "exact" and game.defines("seed") and not game.continuous
        return game.blindness if can_sample else extensive.obstacle(game)

    def resolved(self, game: Game[Any], device: str) -> Self:
        return self

    def learner(self, game: Game[Any], seed: int, device: str) -> Learner:
        if self.method != "sampling" and not game.opacity:
            try:
                return CfrPlus(extensive.unfold(game))
            except extensive.TooLargeError as error:
                if self.method == "exact":
                    raise InputError(f"this game is too large for method=exact: {error}") from None
        return OutcomeSampling(game, float(self.exploration), self.memory, seed)
