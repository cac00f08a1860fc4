"""How often 95% intervals hold the truth when pairings depend on results: [INTERVALS A CELL]."""

import sys

import numpy as np

import simulated

CASES = [("swiss", games, entrants) for games in (2, 10, 100) for entrants in (8, 32)]
CASES += [("adaptive", 4, 8), ("adaptive", 4, 32), ("adaptive", 20, 8)]

if __name__ == "__main__":
    rng, intervals = np.random.default_rng(2027), int((sys.argv[1:] or [3200])[0])
    print("Format, games, entrants: Elo at deviations of 100, 200 and 400; then returns")
    for format, games, entrants in CASES:
        asked = {"format": format, "games": games}
        cells = (
            simulated.coverage(entrants, spread, intervals // entrants, rng, game=game, **asked)
            for game in (simulated.points, simulated.chips)
            for spread in (100, 200, 400)
        )
        print(f"{format}, {games}, {entrants}:", *map("{:.1%}".format, cells), flush=True)
