"""The share of a default training run that goes to rating, for each game: [GAME=LEARNER...].

A run of one step comes first, so that nothing is compiled in the one that is measured.
"""

import sys
import tempfile
from pathlib import Path

import arena

GAMES = {
    "alphazero": "tic_tac_toe connect_four othello hex breakthrough kalah chess go",
    "ppo": "kuhn_poker leduc_poker liars_dice hearts goofspiel phantom_mnk gridworld "
    "deep_sea_treasure waypoint_race",
    "mappo": "spread speaker_listener tag",
    "dqn": "arcade/breakout arcade/asterix arcade/freeway arcade/seaquest arcade/space_invaders "
    "arcade/pong",
}

if __name__ == "__main__":
    usual = [f"{game}={learner}" for learner, games in GAMES.items() for game in games.split()]
    print("| Game | Learner | Snapshots | Seconds | Rating |\n|---|---|--:|--:|--:|")
    for pair in sys.argv[1:] or usual:
        game, learner = pair.rsplit("=", 1)
        with tempfile.TemporaryDirectory() as scratch:
            arena.train(game, learner, out=Path(scratch, "first"), steps=1, rating_games=2)
            run = arena.train(game, learner, out=Path(scratch, "run"))
        figures = (
            f"{len(run.snapshots)} | {run.seconds:.0f} | {run.rating_seconds / run.seconds:.1%}"
        )
        print(f"| `{game}` | `{learner}` | {figures} |", flush=True)
