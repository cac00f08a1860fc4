"""How far two crashing entrants move the others' fitted differences in Hearts: [SEEDS].

The two fields play different deals, so luck alone moves a difference by 0.72 of its 95% error, as a
root mean square. The mean shift over the seeds shows what is no luck.
"""

import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np

import arena

FIELD = ["ismcts:sims=100", "ismcts:sims=30", "ismcts:sims=10", "random:name=r1", "random:name=r2"]
GAMES = {"knockout": 40, "adaptive": 10, "gauntlet": 8, "round-robin": 20, "swiss": 24}
CRASH = "class Crash:\n    def act(self, view):\n        raise RuntimeError\n"


def differences(entrants, format, seed, folder):
    """Of each two of the field, with their errors."""
    out = Path(folder, f"{format}-{seed}-{len(entrants)}.db")
    results = arena.tournament(
        "hearts", entrants, format=format, games=GAMES[format], seed=seed, out=out
    )
    rows = {row.name: row for row in results.standings}
    field = [rows[spec.rpartition("name=")[2]] for spec in FIELD]
    means, highs = np.array([(row.mean_return, row.return_high) for row in field], float).T
    first, second = np.transpose(list(itertools.combinations(range(len(FIELD)), 2)))
    return means[first] - means[second], np.hypot((highs - means)[first], (highs - means)[second])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bot.py").write_text(CRASH)
        crashers = [f"{folder}/bot.py:Crash,name={name}" for name in ("c1", "c2")]
        for format in GAMES:
            runs = [
                [differences(field, format, seed, folder) for field in (FIELD, FIELD + crashers)]
                for seed in range(1, 1 + int((sys.argv[1:] or [2])[0]))
            ]
            (before, errors), (after, later) = np.transpose(runs, (1, 2, 0, 3))
            shifts, errors = after - before, np.fmax(errors, later)
            print(
                f"{format}: errors {np.nanmean(errors):.2f}; shifts, in errors: root mean square "
                f"{np.sqrt(np.nanmean((shifts / errors) ** 2)):.2f}, largest mean "
                f"{np.abs(shifts.mean(axis=0) / np.nanmean(errors, axis=0)).max():.2f}",
                flush=True,
            )
