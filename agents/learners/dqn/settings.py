"""The `dqn` learner's options, its presets, and the defaults that follow from the game."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

from arena.agents.learner import BY_GAME, Learner, Pace, filled, for_mixing, rounded
from arena.agents.learners import options
from arena.agents.learners.replay import entry_bytes
from arena.agents.nets import blueprint, devices
from arena.agents.nets.blueprint import ActionBlueprint, NetKind, Survey
from arena.games.errors import InputError
from arena.games.game import Game
from arena.games.memory import require_memory
from arena.games.specs import Option

_MOST_STEPS = 10**12
_ROUND_SECONDS, _SNAPSHOT_SECONDS = 0.12, 20
_NET_SECONDS = {"marks": 5e-6, "patterns": 6e-6, "mlp": 4e-6, "conv": 3e-5, "nature": 5e-4}
"""Roughly, to learn from one decision on a CPU. They size rounds; no clock does."""

_PLAIN = {
    "norm": False, "target": 1000, "recall": False, "double": False, "dueling": False,
    "prioritized": False, "distributional": False, "noisy": False, "recurrent": False,
    "nstep": 1, "trace": 1.0, "huber": True, "games": 16, "batch": 32, "reuse": 8.0,
    "replay": 100_000, "warmup": 5000, "epsilon": 0.1, "explore": 100_000, "rate": 2.5e-4,
    "steady": _MOST_STEPS, "decay": 0.0,
}  # fmt: skip
_RAINBOW = {
    "double": True, "dueling": True, "prioritized": True, "distributional": True, "noisy": True,
    "nstep": 3,
}  # fmt: skip
_ON_ATARI = {
    "nature": {"replay": 10**6, "warmup": 50_000, "explore": 10**6, "target": 2500, "rate": 1e-4},
    "rainbow": {"replay": 10**6, "warmup": 20_000, "target": 2000, "rate": 6.25e-5},
    "fast": {"batch": 32, "reuse": 3.0, "warmup": 8000, "rate": 3e-4, "games": 16},
}
_FAST_REPLAYED = {
    "norm": True, "huber": False, "target": 100, "nstep": 8, "games": 32, "batch": 256,
    "warmup": 1000, "epsilon": 0.02, "explore": 20_000, "rate": 2e-3, "steady": 100_000,
}  # fmt: skip
_FAST_COMPILED = {
    "games": 512, "batch": 1024, "reuse": 1.0, "explore": 500_000, "steady": 1_000_000,
    "replay": 200_000,
}  # fmt: skip
_FAST_FRESH = {"target": 0, "recall": True, "nstep": 16, "trace": 0.8, "replay": 50_000}
_NEED_REPLAY = "target", "double", "prioritized", "distributional", "replay"


@dataclass(frozen=True, kw_only=True)
class Dqn:
    """Deep Q-learning, from pictures or any other observation; for `arena train`."""

    preset: Annotated[
        Literal["fast", "nature", "rainbow", "drqn"], Option("What the other options default to")
    ] = "fast"
    net: NetKind = BY_GAME
    width: options.Width = BY_GAME
    norm: options.Norm = BY_GAME
    target: Annotated[
        int, Option("Updates between copies to a target net; 0 for none", 0, 10**9)
    ] = BY_GAME
    recall: Annotated[bool, Option("Take the values ahead from play, which saves a pass")] = BY_GAME
    double: Annotated[bool, Option("One net picks the next action; the target values it")] = BY_GAME
    dueling: Annotated[bool, Option("Learn a position's value and advantages apart")] = BY_GAME
    prioritized: Annotated[bool, Option("Replay what was worst predicted more often")] = BY_GAME
    nstep: options.Nstep = BY_GAME
    trace: Annotated[float, Option("Lambda; below 1, shorter returns are mixed in", 0, 1)] = BY_GAME
    distributional: Annotated[bool, Option("Learn the distribution of returns (C51)")] = BY_GAME
    atoms: Annotated[int, Option("The distribution's points", 2, 1001)] = 51
    bound: Annotated[float, Option("The largest return that they cover", 1e-6, 10**12)] = BY_GAME
    noisy: Annotated[bool, Option("Explore by noise in the weights")] = BY_GAME
    recurrent: options.Recurrent = BY_GAME
    unroll: options.Unroll = BY_GAME
    epsilon: Annotated[float, Option("The chance of a random move, in the end", 0, 1)] = BY_GAME
    explore: Annotated[int, Option("Steps over which that falls from 1", 0, _MOST_STEPS)] = BY_GAME
    discount: options.Discount = 0.99
    clip: Annotated[bool, Option("Learn from rewards clipped to [-1, 1]")] = BY_GAME
    huber: Annotated[bool, Option("The Huber loss, rather than the squared error")] = BY_GAME
    games: options.Games = BY_GAME
    rollout: options.Rollout = BY_GAME
    replay: options.Replay = BY_GAME
    warmup: options.Warmup = BY_GAME
    batch: options.Batch = BY_GAME
    reuse: options.Reuse = BY_GAME
    rate: options.Rate = BY_GAME
    steady: options.Steady = BY_GAME
    decay: Annotated[float, Option("Weight decay", 0, 10)] = BY_GAME

    def refusal(self, game: Game[Any]) -> str | None:
        return "has continuous actions" if game.continuous else blueprint.unreadable(game)

    def resolved(self, game: Game[Any], device: str) -> Self:
        seen = blueprint.survey(game)
        classics = ("nature", "conv", "mlp") if self.preset in ("nature", "rainbow") else ()
        net = blueprint.chosen_net(game, seen, self.net, classics)
        is_atari, on_gpu = net == "nature", devices.choose_for(net, device) == "cuda"
        settings = filled(
            self,
            self._preset(game, is_atari, on_gpu)
            | {"net": net, "width": 512 if is_atari else 128, "clip": game.stacked > 1},
        )
        cost = settings._seconds(game, on_gpu) * settings.games
        plies = min(
            max(round(_ROUND_SECONDS / cost), 1), 64, settings.replay // settings.games // 2
        )
        reach = min(game.max_plies, 1 / (1 - min(self.discount, 0.999)))
        bound = 10.0 if settings.clip else max(10 * seen.unit, 1.5 * seen.income * reach)
        settings = filled(
            settings,
            {
                "rollout": max(1, plies),
                "unroll": min(16, settings.batch) if settings.recurrent else 1,
                "bound": float(min(bound, max(map(abs, game.return_range)))),
            },
        )
        settings._verify(game)
        return settings

    def _preset(self, game: Game[Any], is_atari: bool, on_gpu: bool) -> dict[str, Any]:
        values, preset = dict[str, Any](_PLAIN), "fast" if self.preset == "drqn" else self.preset
        if preset == "fast":
            values |= _FAST_REPLAYED | (_FAST_COMPILED if game.compiled else {})
            values["recurrent"] = self.preset == "drqn"
            is_fresh = game.compiled and not any(getattr(self, name) for name in _NEED_REPLAY)
            values |= _FAST_FRESH if self.recall or (is_fresh and self.recall is None) else {}
        values |= _RAINBOW if preset == "rainbow" else {}
        values |= _ON_ATARI[preset] if is_atari else {}
        if is_atari and on_gpu and preset == "fast":
            values |= {"games": 128, "batch": 256, "reuse": 8.0, "warmup": 20_000}
        if values["noisy"] if self.noisy is None else self.noisy:
            values |= {"epsilon": 0.0, "explore": 0}
        return values

    def _verify(self, game: Game[Any]) -> None:
        least = 2 * self.games * self.rollout
        conflicts = {
            "double needs a target net; set target= above 0": self.double and not self.target,
            "recall keeps only plain values, so it excludes target and distributional": (
                self.recall and (self.target or self.distributional)
            ),
            "unroll needs recurrent=true": self.unroll > 1 and not self.recurrent,
            "unroll must be at most batch": self.unroll > self.batch,
            f"replay must hold at least two rounds, which is {least:,}": self.replay < least,
        }
        for problem in (problem for problem, holds in conflicts.items() if holds):
            raise InputError(f"for dqn, {problem}")
        require_memory(self._bytes(game), f"replay={self.replay} with games={self.games}")

    def _bytes(self, game: Game[Any]) -> int:
        entries = self.replay + 2 * self.games * self.rollout
        working = 16 * max(self.batch, self.games) * (game.observation_size + self.width)
        return entries * entry_bytes(game, self.width * self.recurrent) + working

    def _seconds(self, game: Game[Any], on_gpu: bool) -> float:
        """For a step."""
        rules = 1e-6 if game.compiled else 3e-4 if self.net == "nature" else 4e-5
        net = _NET_SECONDS[self.net] * (1 + self.recurrent + self.noisy + self.distributional)
        fitting = self.reuse * (net * (not on_gpu) + 6e-4 / self.batch)
        return max(fitting, rules + 3e-4 / self.games) * (0.7 if on_gpu else 1)

    def pace(self, game: Game[Any], device: str) -> Pace:
        steps = _SNAPSHOT_SECONDS / self._seconds(game, device == "cuda")
        steps *= 4 if self.net == "nature" else 1  # Its rating games and checkpoints are slow.
        snapshot = rounded(steps)
        games = 4 if self.net == "nature" else 32 if game.sides == 1 else 64 if game.tempo else 128
        seconds = snapshot * self._seconds(game, device == "cuda")
        return for_mixing(Pace(6 * snapshot, snapshot, games, {}, self._bytes(game), seconds), game)

    def blueprint(self, game: Game[Any], seen: Survey) -> ActionBlueprint:
        unit = 1.0 if self.clip else seen.unit
        return replace(
            blueprint.for_actions(game, seen, self.net, self.width),
            norm=self.norm,
            dueling=self.dueling,
            noisy=self.noisy,
            recurrent=self.recurrent,
            atoms=self.atoms if self.distributional else 1,
            bound=self.bound / unit,
            unit=unit,
        )

    def learner(self, game: Game[Any], seed: int, device: str) -> Learner:
        from arena.agents.learners.dqn.learner import DqnLearner

        return DqnLearner(self, game, seed, devices.choose_for(self.net, device))
