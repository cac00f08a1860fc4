"""The learner contract. A learner is handed its opponents and knows nothing of leagues."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray

from arena.agents.agent import Agent
from arena.games.game import Game

Arrays = dict[str, NDArray[Any]]


class Opponent(NamedTuple):
    agent: Agent
    share: float
    """The fraction of training games that it should get. The rest are self-play."""


class Learner(Protocol):
    steps: int
    """Work done so far, in the learner's own unit. Schedules count these, never seconds."""
    usual_steps: int
    """How long to train when no length is given."""

    def train(self, steps: int, opponents: Sequence[Opponent] = ()) -> None:
        """Do `steps` more. The result must not depend on how they are split between calls."""

    def report(self) -> Mapping[str, Any]:
        """Figures that tell how it is doing, as JSON values."""

    def freeze(self) -> Agent:
        """An agent that later training leaves as it is: a dataclass of arrays."""

    def state(self) -> Arrays:
        """All that `train` depends on, random state included."""

    def restore(self, steps: int, state: Arrays) -> None:
        """Go on exactly as the learner that gave `state` would have."""


class LearnerSettings(Protocol):
    """The constructor's parameters are the options of its spec."""

    def refusal(self, game: Game[Any]) -> str | None: ...

    def learner(self, game: Game[Any], seed: int) -> Learner: ...
