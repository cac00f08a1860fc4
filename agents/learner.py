"""The learner contract. A learner is handed its opponents and knows nothing of leagues."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol, Self, TypeVar

from numpy.typing import NDArray

from arena.agents.agent import Agent
from arena.games.errors import InputError
from arena.games.game import Game

Arrays = dict[str, NDArray[Any]]
Settings = TypeVar("Settings")
_SHORTEST_PERIOD = 0.5
"""In seconds. Even a few rating games take a tenth of that."""
BY_GAME: Any = None
"""The default of an option that is decided once the game is known."""


class Opponent(NamedTuple):
    agent: Agent
    share: float
    """The fraction of training games that it should get. The rest are self-play."""


class Pace(NamedTuple):
    """What suits a learner. Steps are its own unit of work; schedules count them, never seconds."""

    usual: int
    """The steps to train for when no length is given."""
    snapshot: int = 0
    """The steps between snapshots; 0 for a solver, which alone needs no league."""
    rating_games: int = 0
    """As many games as take a twentieth of the time of those steps."""
    options: Mapping[str, str] = {}
    """For its snapshots, when they play in the league."""
    memory: int = 0
    """The bytes that it will come to fill, if they are many."""
    seconds: float = 0
    """Roughly what the steps between snapshots take on two cores, or 0 if that is not known."""


class DivergedError(InputError):
    def __init__(self, step: int, loss: float) -> None:
        super().__init__(
            f"training diverged at step {step}, where the loss is {loss:.3g}; the last good "
            "checkpoint is kept; try a lower rate= in a new --out"
        )


class Learner(Protocol):
    steps: int
    """Work done so far."""
    pace: Pace

    def train(self, steps: int, opponents: Sequence[Opponent] = ()) -> None:
        """Do `steps` more, or with 0 compile. How they are split between calls must not matter."""

    def progress(self) -> Mapping[str, float]:
        """Figures that cost nothing: floats such as losses, and integers that count work."""

    def report(self) -> Mapping[str, Any]:
        """Figures that tell how it has done, as JSON values."""

    def freeze(self) -> Agent:
        """An agent that later training leaves as it is. See `trained` for what it may hold."""

    def state(self) -> Arrays:
        """All that `train` depends on, random state included."""

    def restore(self, steps: int, state: Arrays) -> None:
        """Go on exactly as the learner that gave `state` would have. It may empty `state`."""


class LearnerSettings(Protocol):
    """A dataclass whose fields are the options of its spec."""

    def refusal(self, game: Game[Any]) -> str | None: ...

    def resolved(self, game: Game[Any], device: str) -> Self:
        """With every default that depends on the game or the device filled in."""

    def learner(self, game: Game[Any], seed: int, device: str) -> Learner:
        """The settings must be resolved."""


def is_solver(settings: LearnerSettings) -> bool:
    """Whether it says that it finds an equilibrium by itself, and so needs no league."""
    return getattr(settings, "is_solver", False)


def is_finished(learner: Learner) -> bool:
    """Whether it says that it has its answer, and will take no more steps."""
    return getattr(learner, "is_finished", False)


def for_mixing(pace: Pace, game: Game[Any]) -> Pace:
    """Where the result is a mixture, that takes many snapshots and well measured payoffs."""
    if not game.invites_bluffs:
        return pace
    plies, oftener = (75_000, 40) if game.compiled else (10_000, 4)
    games = min(max(plies // game.max_plies, pace.rating_games), 5000)
    oftener = max(1, min(oftener, round(pace.seconds / _SHORTEST_PERIOD)))
    snapshot, seconds = rounded(max(1, pace.snapshot / oftener)), pace.seconds / oftener
    return pace._replace(snapshot=snapshot, rating_games=games, seconds=seconds)


def filled(settings: Settings, defaults: Mapping[str, Any]) -> Settings:
    unset = {name: value for name, value in defaults.items() if getattr(settings, name) is None}
    return replace(settings, **unset)  # type: ignore[type-var]


def rounded(steps: float) -> int:
    """To one digit."""
    return int(round(steps, -math.floor(math.log10(steps))))


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def grouped(arrays: Arrays) -> dict[str, Arrays]:
    """Undoes `prefixed`."""
    groups: dict[str, Arrays] = {}
    for name, array in arrays.items():
        prefix, _, rest = name.partition(".")
        groups.setdefault(prefix, {})[rest] = array
    return groups
