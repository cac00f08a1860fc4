"""Exact exploitability of `ppo` on Leduc poker over time, under each league: [LEAGUE...].

Each run has the same steps, so `alphastar`, which has three learners, works three times as much.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import arena

LEAGUES = "self", "history", "pfsp", "psro", "alphastar"
SEEDS, EVERY, SHOWN = (1, 2, 3), 100_000, (2, 5, 10, 20)


def curve(league, seed):
    with tempfile.TemporaryDirectory() as scratch:
        out, found = Path(scratch, "run"), []
        options = {"league": league, "seed": seed, "anchors": ["random"]}
        for snapshots in SHOWN:
            run = arena.train("leduc_poker", "ppo", out=out, steps=snapshots * EVERY, **options)
            found.append(arena.exploitability("leduc_poker", str(out)).exploitability)
        return found, run.seconds


if __name__ == "__main__":
    print("Steps:", [snapshots * EVERY for snapshots in SHOWN])
    for league in sys.argv[1:] or LEAGUES:
        curves, seconds = zip(*(curve(league, seed) for seed in SEEDS), strict=True)
        means, last = np.mean(curves, axis=0).round(3), np.round(curves, 3)[:, -1]
        print(f"{league}: {means}; last by seed {last}; {np.mean(seconds):.0f} s", flush=True)
