"""A learner's place in a league."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from arena.agents import trained
from arena.agents.learner import Arrays, Learner, LearnerSettings, Pace, prefixed
from arena.agents.tabular import Tabular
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
        if not hasattr(self.learner, "train"):
            raise self._fault("learner", f"must return the learner, not {self.learner!r:.60}")

    def figures(self, final: bool = False) -> dict[str, Any]:
        """Its report, or else its progress, which is stored as JSON."""
        method = "report" if final else "progress"
        if not isinstance(found := getattr(self.learner, method)(), Mapping):
            raise self._fault(method, f"must return a dictionary, not {found!r:.60}")
        figures = {str(name): _plain(value) for name, value in found.items()}
        return figures if final else json.loads(json.dumps(figures, default=str))

    def frozen(self) -> tuple[dict[str, Any], Arrays]:
        """Its agent, as that is stored."""
        agent = self.learner.freeze()
        if isinstance(agent, Tabular) and (count := np.isnan(agent.weights).sum()):
            share = f"{count:,} of its {agent.weights.size:,} values"
            raise self._fault("freeze", f"gave NaN for {share} at step {self.learner.steps:,}")
        return trained.pack(agent)

    def pack(self, number: int) -> tuple[dict[str, Any], Arrays]:
        """One file holds each learner and its frozen agent, so the two always agree."""
        agent, weights = self.frozen()
        notes = {"name": self.name, "steps": int(self.learner.steps), "born": self.born}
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

    def _fault(self, method: str, problem: str) -> InputError:
        return InputError(f"the learner {self.name} failed: `{method}` {problem}")


def _plain(value: Any) -> Any:
    """With Python's numbers and lists in place of NumPy's and torch's."""
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_plain, value))
    return value.tolist() if hasattr(value, "tolist") else value
