"""What a team learner scores after some minutes, on mpe2 itself: GAME LEARNER MINUTES SEED..."""

import sys
import tempfile
from pathlib import Path

import arena

GAMES, TARGET = 400, -35


def measure(game, learner, minutes, seed, folder):
    out, reached = Path(folder, "run"), []

    def note(run):
        if not reached and run.figures.get("training_return", -1e9) >= TARGET:
            reached.append(f"{run.seconds:.0f} s and {run.steps:,} steps")

    run = arena.train(game, learner, out=out, minutes=minutes, seed=seed, progress=note)
    name, colon, options = game.replace("continuous=", "continuous_actions=").partition(":")
    original, results = f"pettingzoo/mpe/simple_{name}-v4{colon}{options}", Path(folder, "games.db")
    [row] = arena.tournament(original, [str(out)], games=GAMES, seed=2027, out=results).standings
    print(
        f"{learner} on {game}, seed {seed}: {row.mean_return:.1f} "
        f"± {row.return_high - row.mean_return:.1f} after {run.steps:,} steps; "
        f"the training return first reached {TARGET} after {(reached or ['no'])[0]}; "
        f"snapshots {[(round(r.seconds), round(r.mean_return, 1)) for r in run.snapshots]}",
        flush=True,
    )


if __name__ == "__main__":
    for seed in sys.argv[4:]:
        with tempfile.TemporaryDirectory() as scratch:
            measure(sys.argv[1], sys.argv[2], float(sys.argv[3]), int(seed), scratch)
