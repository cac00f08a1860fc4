"""SPRT's error rates in simulation, with the truth at each hypothesis in turn.

Returns are drawn from real rounds of card games, shifted so that the hypothesis holds.
"""

import tempfile
from pathlib import Path

import numpy as np

import arena
import simulated
from arena.leagues.ratings.sprt import Sprt

RUNS = 2000
TESTS = Sprt(0, 10), Sprt(-20, 20, 0.02, 0.2)


def leads(game):
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "r.db")
        arena.tournament(game, ["ismcts:sims=50,name=a", "random"], games=4000, out=out)
        signs = [
            np.where(np.array(g.players) == "a", 1, -1) @ g.returns for g in arena.read_games(out)
        ]
    return np.reshape(signs, (-1, 2)).sum(axis=1)


def show(label, test, rates):
    print(f"{label} {tuple(test)}: false H1 {rates[0]:.1%}, false H0 {rates[1]:.1%}", flush=True)


if __name__ == "__main__":
    for game in ("leduc_poker", "hearts"):
        rounds = leads(game)
        for test in TESTS:
            show(game, test, simulated.sprt_errors_on_returns(test, rounds, RUNS))
    for model in ("normalized", "logistic"):
        for test in TESTS:
            show(model, test, simulated.sprt_errors(test, model, RUNS))
