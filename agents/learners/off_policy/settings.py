"""The off-policy learners' options. Each learner adds its parts to DDPG's."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Self

from arena.agents.learner import BY_GAME, Learner, Pace, filled, rounded
from arena.agents.learners import crews, global_state, options
from arena.agents.learners.replay import entry_bytes
from arena.agents.nets import blueprint, devices
from arena.agents.nets.blueprint import ActionBlueprint, NetKind, Survey
from arena.agents.netted import Floats
from arena.games.errors import InputError
from arena.games.game import Game
from arena.games.memory import require_memory
from arena.games.specs import Option

_UPDATES_A_SNAPSHOT = 5000
Noise = Annotated[float, Option("The deviation of exploring, on a scale of -1 to 1", 0, 10)]


@dataclass(frozen=True, kw_only=True)
class OffPolicy:
    net: NetKind = BY_GAME
    width: options.Width = BY_GAME
    norm: options.Norm = True
    games: options.Games = BY_GAME
    rollout: options.Rollout = 8
    replay: options.Replay = BY_GAME
    warmup: options.Warmup = BY_GAME
    batch: options.Batch = BY_GAME
    reuse: options.Reuse = BY_GAME
    nstep: options.Nstep = BY_GAME
    discount: options.Discount = BY_GAME
    follow: Annotated[float, Option("How far target nets move in an update", 1e-6, 1)] = 0.02
    team_spirit: options.TeamSpirit = 1.0
    rate: options.Rate = 2e-3
    steady: options.Steady = BY_GAME

    critics: ClassVar[int] = 1
    is_central: ClassVar[bool] = False

    @property
    def is_shared(self) -> bool:
        return True

    @property
    def atoms(self) -> tuple[int, int]:
        """Of each of the actor's numbers, and of a critic's value."""
        return 1, 1

    def refusal(self, game: Game[Any]) -> str | None:
        return blueprint.unreadable(game) if game.continuous else "has discrete actions"

    def resolved(self, game: Game[Any], device: str) -> Self:
        devices.choose(device)
        seen = blueprint.survey(game)
        net = blueprint.chosen_net(game, seen, self.net, ("nature", "mlp"))
        sizes = {"games": 8, "warmup": 1000, "batch": 256, "reuse": 48.0, "replay": 500_000}
        if game.compiled:
            sizes |= {"games": 64, "warmup": 15_000, "batch": 512, "reuse": 1.0, "width": 128}
        if net == "nature":
            sizes |= {"batch": 64, "reuse": 8.0, "replay": 50_000, "width": 256}
        values = {"net": net, "width": 64, "discount": seen.discount(crews.movers(game))}
        # A critic that is shown its partners' actions is misled by their later exploring.
        settings = filled(self, values | sizes | {"nstep": 1 if self.is_central else 3})
        if isinstance(settings, Maddpg):
            settings = replace(settings, state=global_state.is_read(game, settings.state, net))
        settings = filled(settings, {"steady": settings.pace(game).snapshot})
        if settings.replay < (least := 2 * settings.games * settings.rollout * game.seats):
            raise InputError(f"replay must hold at least two rounds, which is {least:,}")
        require_memory(settings.pace(game).memory, f"replay={settings.replay}")
        return settings

    def pace(self, game: Game[Any]) -> Pace:
        steps = _UPDATES_A_SNAPSHOT * self.batch / self.reuse / crews.movers(game)
        snapshot, others = rounded(max(1, steps)), crews.mates(game, self.is_central).shape[1]
        working = 16 * self.batch * (1 + others) * (game.observation_size + self.width)
        memory = self.replay * entry_bytes(game, 0, others, len(self.state_sizes(game))) + working
        return Pace(4 * snapshot, snapshot, 200 if game.compiled else 16, memory=memory)

    def state_sizes(self, game: Game[Any]) -> Floats:
        return global_state.sizes(game, isinstance(self, Maddpg) and self.state)

    def blueprints(self, game: Game[Any], seen: Survey) -> tuple[ActionBlueprint, ActionBlueprint]:
        """Of the actors and of the critics."""
        plain = replace(blueprint.for_actions(game, seen, self.net, self.width), norm=self.norm)
        views = 1 + crews.mates(game, self.is_central).shape[1]
        critic = crews.critic_of(plain, views, len(self.state_sizes(game)))
        critic = replace(critic, controls=views * game.mask_width, atoms=self.atoms[1])
        return replace(plain, atoms=self.atoms[0]), critic

    def learner(self, game: Game[Any], seed: int, device: str) -> Learner:
        from arena.agents.learners.off_policy.learner import OffPolicyLearner

        return OffPolicyLearner(self, game, seed, devices.choose_for(self.net, device))


@dataclass(frozen=True, kw_only=True)
class Ddpg(OffPolicy):
    """Deep deterministic policy gradient: the actor climbs its critic's slope."""

    noise: Noise = 0.2


@dataclass(frozen=True, kw_only=True)
class Td3(Ddpg):
    """Twin delayed DDPG: the lower of two critics, on blurred actions, and a slower actor."""

    smoothing: Annotated[float, Option("The deviation of the next action's blur", 0, 10)] = 0.2
    delay: Annotated[int, Option("Updates of the critics for each of the actor", 1, 1000)] = 2

    critics = 2


@dataclass(frozen=True, kw_only=True)
class Sac(OffPolicy):
    """Soft actor-critic: a random policy that is also paid for its entropy."""

    entropy: Annotated[
        float, Option("What the bonus is tuned to keep, for each number of the action", -10, 0.6)
    ] = -1.0
    distributional: Annotated[bool, Option("Critics learn quantiles of the return (DSAC)")] = False
    quantiles: Annotated[int, Option("How many", 2, 256)] = 8

    critics = 2

    @property
    def atoms(self) -> tuple[int, int]:
        return 2, self.quantiles if self.distributional else 1


@dataclass(frozen=True, kw_only=True)
class Maddpg(Ddpg):
    """Multi-agent DDPG: the critic sees all that the team sees and does."""

    shared: Annotated[bool, Option("One actor and critic for a team, not one a seat")] = True
    state: options.State = BY_GAME

    is_central = True

    @property
    def is_shared(self) -> bool:
        return self.shared


LEARNERS: dict[str, type[OffPolicy]] = {k.__name__.lower(): k for k in (Ddpg, Td3, Sac, Maddpg)}
