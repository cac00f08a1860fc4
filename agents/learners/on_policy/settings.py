"""The on-policy learners' options. Each learner is an update rule and a way to share nets."""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Self

from arena.agents.learner import BY_GAME, Learner, Pace, filled, for_mixing, rounded
from arena.agents.learners import crews, global_state, options
from arena.agents.nets import blueprint, devices
from arena.agents.nets.blueprint import ActionBlueprint, NetKind, Survey
from arena.agents.netted import Floats
from arena.games.batch import Ints
from arena.games.errors import InputError
from arena.games.game import Game
from arena.games.machine import cores
from arena.games.memory import require_memory
from arena.games.specs import Option

_MOST_LANES, _FORGETTING = 8, 0.05


@dataclass(frozen=True, kw_only=True)
class OnPolicy:
    net: NetKind = BY_GAME
    width: options.Width = BY_GAME
    norm: options.Norm = BY_GAME
    recurrent: options.Recurrent = False
    unroll: options.Unroll = BY_GAME
    identity: Annotated[bool, Option("Whether a shared actor is told its seat")] = True
    lanes: Annotated[int, Option("Batches of games; several get a process each", 1, 256)] = BY_GAME
    games: Annotated[int, Option("Games that a lane plays at once", 1, 16_384)] = BY_GAME
    rollout: Annotated[int, Option("Steps in each, between updates", 2, 100_000)] = BY_GAME
    discount: options.Discount = BY_GAME
    trace: Annotated[float, Option("The lambda of the advantage estimate", 0, 1)] = BY_GAME
    team_spirit: options.TeamSpirit = 1.0
    entropy: Annotated[float, Option("The weight of the entropy bonus", 0, 100)] = BY_GAME
    epochs: Annotated[int, Option("Passes over a round's decisions", 1, 1000)] = BY_GAME
    batch: Annotated[int, Option("Decisions in a gradient step", 1, 10**9)] = BY_GAME
    rate: options.Rate = BY_GAME
    steady: options.Steady = BY_GAME

    is_sequential: ClassVar[bool] = False

    @property
    def is_shared(self) -> bool:
        """Whether seats have one actor between them."""
        return not self.is_sequential

    @property
    def steps_a_round(self) -> int:
        return self.lanes * self.games * self.rollout

    def refusal(self, game: Game[Any]) -> str | None:
        return blueprint.unreadable(game)

    def resolved(self, game: Game[Any], device: str) -> Self:
        devices.choose(device)
        seen = blueprint.survey(game)
        net, discount = (
            blueprint.chosen_net(game, seen, self.net),
            seen.discount(crews.movers(game)),
        )
        horizon = {"discount": discount, "trace": min(round(2 * discount - 1, 2), 0.95)}
        settings = filled(self, horizon | self._defaults(game, net) | {"net": net})
        if isinstance(settings, Central):
            settings = replace(settings, state=global_state.is_read(game, settings.state, net))
        if settings.unroll > 1 and not settings.recurrent:
            raise InputError("unroll needs recurrent=true")
        require_memory(settings.pace(game).memory, "a round of lanes times games times rollout")
        return settings

    def _defaults(self, game: Game[Any], net: str) -> dict[str, Any]:
        values: dict[str, Any] = {
            "width": 64,
            "norm": net != "nature",
            "unroll": 16 if self.recurrent else 1,
        }
        values |= {"entropy": 0.0 if game.continuous else 0.15 if game.invites_bluffs else 0.01}
        if net == "nature":
            sizes = {"lanes": 1 if game.stacked > 1 else min(cores(), _MOST_LANES), "games": 8}
            sizes |= {"rollout": 128, "width": 512, "epochs": 3, "batch": 256}
            return values | sizes | {"rate": 2.5e-4, "steady": 10**7}
        if game.compiled:
            sizes = {"lanes": 1, "games": 256, "rollout": 25, "epochs": 2, "batch": 1024}
            return values | sizes | {"rate": 4e-3, "steady": 10**6}
        sizes = {"lanes": min(cores(), _MOST_LANES), "games": 16, "rollout": 64, "epochs": 8}
        return values | sizes | {"batch": 256, "rate": 1e-3, "steady": 200_000}

    def pace(self, game: Game[Any]) -> Pace:
        """Snapshots come some 20 seconds apart on two cores."""
        movers = crews.movers(game)
        speed = 200 if self.net == "nature" else 200_000 if game.compiled else 10_000
        snapshot = rounded(max(self.steps_a_round, 20 * speed / movers * 64 / min(self.width, 128)))
        snapshot *= 10 if self.net == "nature" else 1
        seen = game.observation_size * (1 if game.pixels else 4) * (1 + self.mates(game).shape[1])
        seen += 4 * len(self.state_sizes(game))
        memory = 4 * self.steps_a_round * movers * (seen + 5 * game.mask_width + 8 * self.width)
        games = 4 if self.net == "nature" else 200 if game.compiled and not game.tempo else 32
        return for_mixing(Pace(4 * snapshot, snapshot, games, memory=memory, seconds=20), game)

    def forgetting(self, rounds: int) -> float:
        """The share of the way that a critic's scale moves to that of a round's returns."""
        return max(_FORGETTING, 1 / (rounds + 1))

    def actor_roles(self, game: Game[Any]) -> list[int]:
        return crews.roles(game, self.is_shared)

    def critic_roles(self, game: Game[Any]) -> list[int]:
        return crews.roles(game, self.is_shared or isinstance(self, Central))

    def mates(self, game: Game[Any]) -> Ints:
        return crews.mates(game, isinstance(self, Central) and not self.state)

    def state_sizes(self, game: Game[Any]) -> Floats:
        return global_state.sizes(game, isinstance(self, Central) and self.state)

    def blueprints(self, game: Game[Any], seen: Survey) -> tuple[ActionBlueprint, ActionBlueprint]:
        """Of the actors and of the critics."""
        plain = blueprint.for_actions(game, seen, self.net, self.width)
        plain = replace(plain, norm=self.norm, recurrent=self.recurrent)
        critic = crews.critic_of(plain, 1 + self.mates(game).shape[1], len(self.state_sizes(game)))
        return replace(plain, seats=game.seats if self.identity else 1), critic

    def learner(self, game: Game[Any], seed: int, device: str) -> Learner:
        from arena.agents.learners.on_policy.learner import OnPolicyLearner

        return OnPolicyLearner(self, game, seed, devices.choose_for(self.net, device))


@dataclass(frozen=True, kw_only=True)
class Central(OnPolicy):
    """The critic sees the environment's global state, or else what the whole team sees."""

    state: options.State = BY_GAME


@dataclass(frozen=True, kw_only=True)
class Gradient(OnPolicy):
    @property
    def clips(self) -> tuple[float, float | None]:
        return math.inf, None


@dataclass(frozen=True, kw_only=True)
class A2c(Gradient):
    """Advantage actor-critic: one gradient step on each short rollout."""

    def _defaults(self, game: Game[Any], net: str) -> dict[str, Any]:
        values = super()._defaults(game, net) | {"epochs": 1, "batch": 10**9, "rollout": 16}
        return values | {"rate": 2 * values["rate"]}


@dataclass(frozen=True, kw_only=True)
class A3c(A2c):
    """Asynchronous A2C: each lane adds its own step to shared nets, without waiting for others."""

    def _defaults(self, game: Game[Any], net: str) -> dict[str, Any]:
        values, lanes = (
            super()._defaults(game, net),
            self.lanes or min(max(cores(), 2), _MOST_LANES),
        )
        return values | {"lanes": lanes, "rate": values["rate"] / lanes**0.5}

    def forgetting(self, rounds: int) -> float:
        """The lanes' moves add up, and would overshoot."""
        return _FORGETTING / self.lanes

    def learner(self, game: Game[Any], seed: int, device: str) -> Learner:
        from arena.agents.learners.on_policy.asynchronous import AsynchronousLearner

        return AsynchronousLearner(self, game, seed, devices.choose_for(self.net, device))


@dataclass(frozen=True, kw_only=True)
class Reinforce(A2c):
    """REINFORCE: one gradient step on whole returns, less a learnt baseline."""

    def _defaults(self, game: Game[Any], net: str) -> dict[str, Any]:
        return super()._defaults(game, net) | {"trace": 1.0, "rollout": 100}


@dataclass(frozen=True, kw_only=True)
class Ppo(Gradient):
    """Proximal policy optimisation, with one actor for all seats."""

    clip: Annotated[float, Option("How far an action's chance may move for gain", 0.001, 10)] = 0.2
    dual_clip: Annotated[
        float | None, Option("The largest ratio that a bad action is charged for", 1.001, 1000)
    ] = None

    @property
    def clips(self) -> tuple[float, float | None]:
        return self.clip, self.dual_clip


@dataclass(frozen=True, kw_only=True)
class Ippo(Ppo):
    """Independent PPO: each seat has an actor and a critic of its own."""

    @property
    def is_shared(self) -> bool:
        return False


@dataclass(frozen=True, kw_only=True)
class Mappo(Central, Ppo):
    """Multi-agent PPO: the critic sees the global state, or all that the team sees."""

    shared: Annotated[bool, Option("One actor for a team, rather than one a seat")] = True

    @property
    def is_shared(self) -> bool:
        return self.shared


@dataclass(frozen=True, kw_only=True)
class Happo(Central, Ppo):
    """Heterogeneous-agent PPO: a central critic, and an actor a seat, updated in turn."""

    is_sequential = True


@dataclass(frozen=True, kw_only=True)
class Trusting(OnPolicy):
    """`epochs`, `batch` and `rate` are the critic's."""

    kl: Annotated[float, Option("The bound on an update's mean divergence", 1e-9, 10)] = 0.02
    damping: Annotated[float, Option("Added to the curvature", 1e-9, 1000)] = 0.03
    iterations: Annotated[int, Option("Of conjugate gradient", 1, 1000)] = 10

    def _defaults(self, game: Game[Any], net: str) -> dict[str, Any]:
        """It takes one step a round, at a cost that hardly depends on the round's size."""
        larger = {"games": 512, "epochs": 1} if game.compiled else {}
        return super()._defaults(game, net) | larger


@dataclass(frozen=True, kw_only=True)
class Trpo(Trusting):
    """Trust-region policy optimisation: natural gradient steps under a KL bound."""


@dataclass(frozen=True, kw_only=True)
class Hatrpo(Central, Trusting):
    """Heterogeneous-agent TRPO: a central critic, and an actor a seat, updated in turn."""

    is_sequential = True


LEARNERS: dict[str, type[OnPolicy]] = {
    kind.__name__.lower(): kind
    for kind in (Reinforce, A2c, A3c, Trpo, Ppo, Ippo, Mappo, Happo, Hatrpo)
}
