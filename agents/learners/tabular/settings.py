"""The tabular learners' options. Each learner is a way to fill in one `Rule`."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self

from arena.agents.learner import BY_GAME, Learner, filled
from arena.agents.learners import options
from arena.agents.learners.episodes import paced
from arena.agents.learners.tabular.learner import TabularLearner
from arena.agents.learners.tabular.table import Rule
from arena.games.census import census, overflow
from arena.games.errors import InputError
from arena.games.game import Game
from arena.games.specs import Option

_CHOICE_BYTES, _MODEL_BYTES = 112, 96
_MOVES_A_SNAPSHOT = {True: 4_000_000, False: 100_000}
"""In a compiled game, and otherwise."""
_SNAPSHOT_SECONDS = 1


@dataclass(frozen=True, kw_only=True)
class Tabled:
    rate: Annotated[float, Option("The step size at a choice's first visit", 0, 1)] = BY_GAME
    steady: Annotated[float, Option("Visits by which it has about halved", 1, 10**15)] = BY_GAME
    discount: options.Discount = BY_GAME
    epsilon: options.Epsilon = BY_GAME
    initial: Annotated[float, Option("The value of what is untried", -(10**12), 10**12)] = 0.0
    memory: Annotated[int, Option("Megabytes for the table, at most", 1, 65_536)] = 1024

    plans: ClassVar[bool] = False

    @property
    def capacity(self) -> int:
        return (self.memory << 20) // (_CHOICE_BYTES + _MODEL_BYTES * self.plans)

    def refusal(self, game: Game[Any]) -> str | None:
        return overflow(game, self.capacity, self.memory)

    def resolved(self, game: Game[Any], device: str) -> Self:
        return filled(self, self._defaults(game))

    def _defaults(self, game: Game[Any]) -> dict[str, float]:
        is_alone = game.sides == 1
        is_certain = game.seats == 1 and game.deterministic
        steps = {"rate": 0.5, "steady": 1000.0 if is_certain else 50.0}
        return steps | {"discount": 0.99 if is_alone else 1.0, "epsilon": 0.1 if is_alone else 0.2}

    def _parts(self, game: Game[Any]) -> dict[str, Any]:
        """Of the rule, besides the options that all have."""
        raise NotImplementedError

    def learner(self, game: Game[Any], seed: int, device: str) -> Learner:
        shared: dict[str, Any] = {name: float(getattr(self, name)) for name in Rule._fields[:5]}
        rule = Rule(**self._parts(game) | shared)
        cost = census(game).length * (1 + (rule.planning + rule.replay) / 8)
        pace = paced(game, _MOVES_A_SNAPSHOT[game.compiled] / cost, _SNAPSHOT_SECONDS, {})
        return TabularLearner(rule, game, seed, self.capacity, pace)


@dataclass(frozen=True, kw_only=True)
class MonteCarlo(Tabled):
    """Monte Carlo control: a table of the mean returns that followed each choice."""

    visits: Annotated[Literal["first", "every"], Option("Those that count, in a game")] = "first"
    starts: Annotated[bool, Option("Exploring starts: learn after some random moves")] = False
    importance: Annotated[
        Literal["none", "weighted", "ordinary"], Option("Sampling, to learn about greedy play")
    ] = "none"

    def _defaults(self, game: Game[Any]) -> dict[str, float]:
        return super()._defaults(game) | {"rate": 0.1} | ({"epsilon": 0.0} if self.starts else {})

    def _parts(self, game: Game[Any]) -> dict[str, Any]:
        return {
            "nstep": 0,
            "first_visit": self.visits == "first",
            "starts": self.starts / max(1, census(game).length / game.seats),
            "off_policy": self.importance != "none",
            "ordinary": self.importance == "ordinary",
        }


@dataclass(frozen=True, kw_only=True)
class Td(Tabled):
    """Temporal differences on a table of afterstates: the positions that moves lead to."""

    nstep: options.Nstep = 1
    trace: Annotated[float, Option("The lambda of TD(lambda)", 0, 1)] = 0.0
    replay: Annotated[int, Option("Past steps learnt from again, for each new one", 0, 10_000)] = 0

    def refusal(self, game: Game[Any]) -> str | None:
        return game.secrecy or super().refusal(game)

    def _parts(self, game: Game[Any]) -> dict[str, Any]:
        if self.trace and self.nstep > 1:
            raise InputError("td takes trace or nstep, not both")
        steps = {"nstep": self.nstep, "trace": float(self.trace), "replay": self.replay}
        return steps | {"afterstates": True}


@dataclass(frozen=True, kw_only=True)
class Sarsa(Tabled):
    """SARSA: a table of what each choice earns in the exploring play that follows it."""

    nstep: options.Nstep = 1
    expected: Annotated[bool, Option("Average over the next action")] = False
    off_policy: Annotated[bool, Option("Learn about greedy play, by importance sampling")] = False

    def _parts(self, game: Game[Any]) -> dict[str, Any]:
        return {"nstep": self.nstep, "expected": self.expected, "off_policy": self.off_policy}


_GREEDY: dict[str, Any] = {"expected": True, "off_policy": True}


@dataclass(frozen=True, kw_only=True)
class QLearning(Tabled):
    """Q-learning: a table of what each choice earns if the best play follows it."""

    double: Annotated[bool, Option("One table picks the next action; another values it")] = False

    def _parts(self, game: Game[Any]) -> dict[str, Any]:
        return _GREEDY | {"double": self.double}


@dataclass(frozen=True, kw_only=True)
class DynaQ(Tabled):
    """Dyna-Q: Q-learning that also learns a model, and plans in it at random."""

    planning: Annotated[int, Option("Updates from the model, for each move", 0, 100_000)] = 10

    plans = True

    def _parts(self, game: Game[Any]) -> dict[str, Any]:
        return _GREEDY | {"planning": self.planning}


@dataclass(frozen=True, kw_only=True)
class PrioritizedSweeping(Tabled):
    """Learns a model, and plans in it where the values are furthest off."""

    planning: Annotated[int, Option("Updates for each move, at most", 1, 100_000)] = 10
    threshold: Annotated[float, Option("The least error worth an update", 0, 10**12)] = 1e-4

    plans = True

    def _defaults(self, game: Game[Any]) -> dict[str, float]:
        return super()._defaults(game) | {"rate": 1.0}

    def _parts(self, game: Game[Any]) -> dict[str, Any]:
        return _GREEDY | {"planning": self.planning, "threshold": float(self.threshold)}


LEARNERS: dict[str, type[Tabled]] = {
    "monte_carlo": MonteCarlo,
    "td": Td,
    "q_learning": QLearning,
    "sarsa": Sarsa,
    "dyna_q": DynaQ,
    "prioritized_sweeping": PrioritizedSweeping,
}
