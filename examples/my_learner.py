"""A learner of your own. Try: arena train tic_tac_toe examples/my_learner.py:Tally --out runs/t"""

import random
from collections import Counter
from dataclasses import dataclass

import numpy as np

import arena


@dataclass(frozen=True)
class Tally:
    """Plays at random, and values each choice by the mean return that has followed it."""

    caution: float = 1.0
    """Imagined games that returned 0."""

    def refusal(self, game):
        return "has continuous actions" if game.continuous else None

    def resolved(self, game, device):
        return self

    def learner(self, game, seed, device):
        return Tallier(self, game, seed)


class Tallier:
    pace = arena.Pace(usual=4000, snapshot=1000, rating_games=100)

    def __init__(self, settings, game, seed):
        self.settings, self.game, self.seed, self.steps = settings, game, seed, 0
        self.totals, self.counts = Counter(), Counter()

    def train(self, steps, opponents=()):
        for step in range(self.steps, self.steps + steps):
            rng = random.Random(self.seed + step)  # So a resumed run goes on alike.
            position, made = arena.Position(self.game, rng.getrandbits(31)), []
            while not position.is_over:
                seat, actions = position.seat, position.legal_actions
                [action] = rng.choices(actions, list(position.chances.values()) or None)
                if seat != arena.CHANCE:
                    key = self.game.view_key(position.state, seat) + action
                    made.append((key, seat, position.returns[seat]))
                position.play(action)
            for key, seat, before in made:
                self.totals[key] += position.returns[seat] - before
                self.counts[key] += 1
        self.steps += steps

    def progress(self):
        return {"choices": len(self.counts)}

    report = progress

    def state(self):
        columns = {"totals": self.totals.values(), "counts": self.counts.values()}
        arrays = {name: np.array(list(column), float) for name, column in columns.items()}
        return arrays | {"keys": np.array(list(self.counts), np.int64)}

    def restore(self, steps, state):
        self.steps, keys = steps, state["keys"].tolist()
        self.totals = Counter(dict(zip(keys, state["totals"].tolist(), strict=True)))
        self.counts = Counter(dict(zip(keys, state["counts"].tolist(), strict=True)))

    def freeze(self):
        state = self.state()
        means = state["totals"] / (state["counts"] + self.settings.caution)
        return arena.Valued.of(state["keys"], means, 0.0)
