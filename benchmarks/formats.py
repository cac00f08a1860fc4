"""How well `adaptive` ranks 32 simulated entrants, beside a round robin: [FIELDS]."""

import sys

import numpy as np

import simulated

ENTRANTS = 32
SHARES = 1 / 4, 1 / 3, 1 / 2, 2 / 3, 1


def measure(spread, games, fields):
    rng, total, rows = np.random.default_rng(2027), games * ENTRANTS * (ENTRANTS - 1) // 2, []
    for _ in range(fields):
        elos = rng.normal(0, spread, ENTRANTS)
        whole = simulated.judged(elos, *simulated.tournament(elos, rng, games=games))
        format, played = simulated.tournament(elos, rng, games=games, format="adaptive")
        firsts = (slice(2 * round(share * total / 2)) for share in SHARES)
        parts = (played._make(column[first] for column in played) for first in firsts)
        rows.append([whole, *(simulated.judged(elos, format, part) for part in parts)])
    wrong = np.mean(rows, axis=0)[:, 0]
    error = np.std(np.array(rows)[:, 3, 0] - np.array(rows)[:, 0, 0]) * 2 / fields**0.5
    needed = np.exp(np.interp(-np.log(wrong[0]), -np.log(wrong[1:]), np.log(SHARES)))
    print(
        f"spread {spread}, {games} a pairing: round robin misorders {wrong[0]:.2%}; adaptive with "
        f"half the games {wrong[3]:.2%} ± {error:.2%}; "
        f"equal at {needed:.0%} of the games",
        flush=True,
    )


if __name__ == "__main__":
    for spread in (100, 200, 400):
        for games in (10, 40):
            measure(spread, games, int((sys.argv[1:] or [100])[0]))
