"""What the default `dqn` scores after some minutes: GAME MINUTES SEED [FOLDER].

Snapshots' returns give the curve. The final agent then plays fresh seeds, and for a game of
MinAtar's, plays the package itself too.
"""

import sys
import tempfile
from pathlib import Path

import psutil

import arena

GAMES = 100


def measure(game, minutes, seed, folder):
    out, peak, process, curve = Path(folder, "run"), [0], psutil.Process(), {}

    def note(run):
        peak[0] = max(peak[0], process.memory_info().rss)
        if "training_return" in run.figures:
            curve[int(10 * run.done)] = run.steps, round(run.figures["training_return"], 1)

    run = arena.train(game, "dqn", out=out, minutes=minutes, seed=seed, progress=note)
    print(
        f"{game}, seed {seed}: {run.steps:,} steps in {run.seconds:.0f} s, {peak[0] / 1e9:.1f} GB"
    )
    print(f"Rating took {run.rating_seconds / run.seconds:.1%}. Anchors: {run.anchors}")
    worth = "mean_return" if run.solo else "elo"
    print("Snapshots:", [(round(r.seconds), round(getattr(r, worth), 1)) for r in run.snapshots])
    print("Steps and training return:", list(curve.values()))
    if run.solo and game.startswith("arcade/"):
        evaluate(game, out)


def evaluate(game, out):
    original = game.removeprefix("arcade/").title().replace("_", "")
    for number, played in enumerate([game, f"gym/MinAtar/{original}-v0:max_plies=10000"]):
        results = out.with_name(f"games{number}.db")
        [row] = arena.tournament(played, [str(out)], games=GAMES, seed=2027, out=results).standings
        margin = row.return_high - row.mean_return
        print(f"On {played}: {row.mean_return:.1f} ± {margin:.1f}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(sys.argv[1], float(sys.argv[2]), int(sys.argv[3]), (sys.argv[4:] or [scratch])[0])
