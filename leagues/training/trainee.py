"""A learner's place in a league."""

from dataclasses import dataclass, field
from typing import Any

from arena.agents import trained
from arena.agents.learner import Arrays, Learner, LearnerSettings, Pace, prefixed
from arena.games.errors import InputError, summary
from arena.games.game import Game
from arena.games.rng import digest, mix


def period(pace: Pace) -> int:
    """Steps between a learner's snapshots. Learners of one league keep time by these."""
    return pace.snapshot or max(1, pace.usual // 20)


@dataclass
class Trainee:
    name: str
    role: str
    recipe: LearnerSettings
    game: Game[Any]
    seed: int
    device: str
    born: int = 0
    """The league's steps when it last started from nothing."""
    shares: dict[str, float] = field(default_factory=dict)
    """Of its games, by opponent."""
    learner: Learner = field(init=False)

    def start(self, born: int) -> None:
        seed = int(mix(self.seed, digest(self.name.encode()), born)[0])
        self.born, self.learner = born, self.recipe.learner(self.game, seed, self.device)

    def pack(self, number: int) -> tuple[dict[str, Any], Arrays]:
        """One file holds each learner and its frozen agent, so the two always agree."""
        agent, weights = trained.pack(self.learner.freeze())
        notes = {"name": self.name, "steps": self.learner.steps, "born": self.born}
        arrays = prefixed(f"learner{number}", self.learner.state())
        arrays |= prefixed(f"agent{number}", weights)
        return notes | {"shares": self.shares, "agent": agent}, arrays

    def restore(self, notes: dict[str, Any], state: Arrays) -> None:
        if notes["born"] != self.born:
            self.start(notes["born"])
        self.shares = notes["shares"]
        try:
            self.learner.restore(notes["steps"], state)
        except (KeyError, ValueError, RuntimeError) as error:
            raise InputError(f"the checkpoint does not fit {self.name}: {summary(error)}") from None
