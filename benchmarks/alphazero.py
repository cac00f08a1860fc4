"""How strong the default AlphaZero is after some minutes.

Arguments: the game, the minutes, the seed, and optionally a folder in which to keep the run.
Mistakes in Connect Four are counted if ARENA_REFERENCE_DATA names the folder of solved positions.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import psutil

import arena

SETS = "middle_medium", "begin_medium", "middle_easy", "end_easy"


def mistakes(agent, file):
    """The share of moves whose outcome under perfect play is worse than the best."""
    lines, outcomes = zip(*map(str.split, file.read_text().splitlines()), strict=True)
    found = arena.analyse("connect_four", agent, positions=[" ".join(line) for line in lines])
    return np.mean(
        [
            results[int(analysis.move) - 1] != max(results, key="-LDW".index)
            for analysis, results in zip(found, outcomes, strict=True)
        ]
    )


def measure(game, minutes, seed, folder):
    sizes, process = {}, psutil.Process()

    def note_memory(run):
        sizes.setdefault(int(run.done * 5), process.memory_info().rss >> 20)

    out = Path(folder, "run")
    run = arena.train(game, "alphazero", out=out, minutes=minutes, seed=seed, progress=note_memory)
    print(f"{game}: {run.steps} steps, {run.figures}")
    print(f"Rating took {run.rating_seconds / run.seconds:.1%}; MB at each fifth: {sizes}")
    print("Elo:", *(f"{rating.elo:.0f}" for rating in run.snapshots), run.anchors, flush=True)
    is_connect_four = game == "connect_four"
    if is_connect_four and (data := os.environ.get("ARENA_REFERENCE_DATA")):
        for agent in (f"{out}:sims=600", f"{out}:sims=600,lookahead=0", f"{out}:sims=0"):
            shares = (mistakes(agent, Path(data, "connect_four", f"{name}.txt")) for name in SETS)
            print(agent, *(f"{name} {x:.1%}" for name, x in zip(SETS, shares, strict=True)))
    games = 400 if arena.load_game(game).compiled else 100
    for sims in (600 if is_connect_four else 1000, 0):
        entrants = [f"{out}:sims={sims},name=net", "mcts:sims=1000"]
        with tempfile.TemporaryDirectory() as scratch:
            results = arena.tournament(game, entrants, games=games, out=Path(scratch, "r.db"))
        row = next(row for row in results.standings if row.name == "net")
        match = f"{results.match.elo:+.0f} ± {results.match.error:.0f} Elo"
        print(
            f"At {sims} against mcts:sims=1000: {row.points / row.games:.1%}, {match}", flush=True
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(sys.argv[1], float(sys.argv[2]), int(sys.argv[3]), [*sys.argv[4:], scratch][0])
