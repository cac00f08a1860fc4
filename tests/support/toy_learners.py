"""Stand-in learners for rock, paper, scissors, whose every step can be foreseen."""

from dataclasses import dataclass

import numpy as np

from arena.agents.agent import Views
from arena.agents.learner import Pace
from arena.agents.tabular import Tabular
from arena.games.batch import Batch

PAYOFFS = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])


def mixture(agent, game):
    """How the agent plays in the first seat."""
    batch, slots = Batch(game, 1), np.arange(1)
    batch.reset(slots, slots)
    return agent.player(game).policies(Views(batch, slots))[0]


@dataclass(frozen=True)
class Responder:
    """Each step goes `rate` of the way to the best response. With rate 0 it stays uniform."""

    rate: float = 1.0
    rating_games: int = 200

    def refusal(self, game):
        return None

    def resolved(self, game, device):
        return self

    def learner(self, game, seed, device):
        return ResponderLearner(self, game)


class ResponderLearner:
    def __init__(self, settings, game):
        self.steps, self.rate, self.game = 0, settings.rate, game
        self.pace = Pace(usual=10, snapshot=1, rating_games=settings.rating_games)
        self.policy = np.eye(3)[0] if settings.rate else np.full(3, 1 / 3)
        self.opposition, self.own_share = self.policy, 1.0
        batch, slots = Batch(game, 1), np.arange(1)
        batch.reset(slots, slots)
        first = batch.view_keys(slots)
        batch.step(slots, slots)
        self.keys = (np.append(first, batch.view_keys(slots))[:, None] + np.arange(3)).ravel()

    def train(self, steps, opponents=()):
        for _ in range(steps):
            self.own_share = 1 - sum(share for _, share in opponents)
            others = sum(share * mixture(agent, self.game) for agent, share in opponents)
            self.opposition = self.own_share * self.policy + others
            response = np.eye(3)[(PAYOFFS @ self.opposition).argmax()]
            self.policy = self.policy + self.rate * (response - self.policy)
            self.steps += 1

    def progress(self):
        gain = float((PAYOFFS @ self.opposition).max())
        return {"opposition_exploitability": gain, "own_share": float(self.own_share)}

    report = progress

    def freeze(self):
        return Tabular.of(self.keys, np.tile(self.policy, 2))

    def state(self):
        return {"policy": self.policy}

    def restore(self, steps, state):
        self.steps, self.policy = steps, state["policy"]
