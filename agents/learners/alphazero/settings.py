"""The `alphazero` learner's options, and the defaults that follow from the game."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal, Self

from arena.agents.learner import BY_GAME, Learner, filled
from arena.agents.learners import options
from arena.agents.learners.alphazero.agent import SearchSettings, new_searcher
from arena.agents.nets import blueprint, devices
from arena.agents.nets.blueprint import Blueprint, Survey
from arena.games.errors import InputError
from arena.games.game import Game
from arena.games.memory import require_memory
from arena.games.servants import CLUSTER
from arena.games.specs import Option

PLIES_A_STEP = 12


@dataclass(frozen=True, kw_only=True)
class AlphaZero(SearchSettings):
    """A policy and value net, learnt from the searches that it guides; for `arena train`."""

    sims: Annotated[int | None, Option("Simulations a move in self-play", 1, 100_000)] = None
    root: Annotated[Literal["puct", "gumbel"], Option("How the root shares out simulations")] = (
        "gumbel"
    )
    net: Annotated[
        Literal["patterns", "conv", "mlp"], Option("How the net reads the observation")
    ] = BY_GAME
    width: Annotated[int | None, Option("Features, or channels, of a layer", 4, 2048)] = None
    blocks: Annotated[int | None, Option("Residual blocks of two layers", 0, 40)] = None
    games: Annotated[int | None, Option("Games that a lane plays at once", 1, 65_536)] = None
    lanes: Annotated[int | None, Option("Batches of games, each for a thread", 1, 256)] = None
    openings: Annotated[int | None, Option("The most random plies to start from", 0, 1000)] = None
    trace: Annotated[float, Option("0 learns values from searches, 1 from outcomes", 0, 1)] = 0.8
    batch: Annotated[int | None, Option("Positions in an update", 8, 65_536)] = None
    reuse: Annotated[float | None, Option("Times a position is learnt from", 0.01, 1000)] = None
    rate: options.Rate = 0.004
    decay: Annotated[float, Option("Weight decay", 0, 10)] = 0.05
    replay_memory: Annotated[int, Option("Megabytes of positions to learn from", 1, 65_536)] = 128

    def refusal(self, game: Game[Any]) -> str | None:
        return game.secrecy or blueprint.unreadable(game)

    def resolved(self, game: Game[Any], device: str) -> Self:
        """A step then takes about a second on two cores, unless the game is large."""
        seen = blueprint.survey(game)
        if devices.choose(device) == "cuda" and not CLUSTER.get():  # Workers search on their CPUs.
            for_gpu = self._filled(game, seen, on_gpu=True)
            if devices.start_search(game, device, partial(for_gpu._try_gpu, game, seen)):
                return for_gpu
        return self._filled(game, seen, on_gpu=False)

    def _try_gpu(self, game: Game[Any], seen: Survey, device: str) -> bool:
        """A GPU's sizes would be far too slow for a CPU, so its search must start first."""
        from arena.agents.nets.policy_value import new_net

        assert self.games
        if device == "cuda":
            guide = self.guide(game, seen.branching, self.sims, noisy=True)
            new_searcher(game, self.games, guide, new_net(self.blueprint(game, seen), 0, device))
        return device == "cuda"

    def _filled(self, game: Game[Any], seen: Survey, on_gpu: bool) -> Self:
        net = blueprint.chosen_net(game, seen, self.net, ("patterns", "mlp"))
        effort = (100 + game.observation_size + 3 * seen.branching) / 250
        effort *= 16 if net == "conv" else 1
        games = (8192 if on_gpu else 384) if game.compiled else 64
        defaults = {
            "sims": 24,
            "width": 32 if net == "conv" else 64,
            "blocks": 2 if net == "conv" else 1,
            "games": max(8, min(games, round(games / effort))),
            "lanes": 3 if game.compiled and not on_gpu else 1,
            "openings": round(0.7 * seen.length) if game.sides > 1 else 0,
            "batch": (4096 if on_gpu else 1024) if game.compiled and net != "conv" else 256,
            "reuse": 2.0 if game.compiled else 8.0,
            "lookahead": 2 * game.compiled,
        }
        settings = filled(self, defaults | {"net": net})
        settings.verify_size(game, seen)
        require_memory(self.replay_memory << 20, f"replay_memory={self.replay_memory}")
        return settings

    def verify_size(self, game: Game[Any], seen: Survey) -> None:
        assert self.games and self.lanes and self.sims
        nodes = self.games * self.lanes * (self.sims * seen.branching + 2 * game.actions)
        if nodes > 500_000_000:
            raise InputError(
                f"games, lanes and sims ask for trees of {nodes:,} nodes in all, "
                "past the limit of 500,000,000"
            )

    def blueprint(self, game: Game[Any], seen: Survey) -> Blueprint:
        assert self.width and self.blocks is not None
        pieces = blueprint.piece_planes(game, seen.observations)
        return Blueprint(
            self.net,
            self.width,
            self.blocks,
            [int(side) for side in game.observation_shape],
            game.actions,
            game.seats,
            not game.scored,
            pieces,
            blueprint.longest_reach(game, pieces),
        )

    def learner(self, game: Game[Any], seed: int, device: str) -> Learner:
        from arena.agents.learners.alphazero.learner import AlphaZeroLearner

        return devices.start_search(game, device, partial(AlphaZeroLearner, self, game, seed))
