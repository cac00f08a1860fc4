"""The learner contract. A learner is handed its opponents and knows nothing of leagues."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from arena.agents.agent import Agent


class Opponent(NamedTuple):
    agent: Agent | None
    """None stands for the learner itself."""
    share: float
    """The fraction of training games that it should get."""


class Learner(Protocol):
    """Built from a game, settings and a seed. It plays through a `Batch` like the referee."""

    steps: int
    """Work done so far, in the learner's own unit. Schedules count these, never seconds."""

    def train(self, steps: int, opponents: Sequence[Opponent]) -> Mapping[str, float]:
        """Do about `steps` more, and report losses and other figures by name."""

    def freeze(self) -> Agent:
        """An agent that later training leaves as it is."""

    def save(self, folder: Path) -> None:
        """Write all that `train` depends on, random state included, as data and never as code."""

    def restore(self, folder: Path) -> None:
        """Go on exactly as the learner that saved would have."""
