"""`mcts:preset=strong` against OpenSpiel's C++ search at equal time, and what two threads add."""

import statistics
import tempfile
from pathlib import Path

import peers

import arena

GAMES, SECONDS = 60, 0.01
NAMES = "othello", "hex", "breakthrough", "go:size=9", "connect_four"


def simulations(name, threads):
    """With memory to spare, since a full tree makes simulations cheaper."""
    agent = f"mcts:preset=strong,seconds=0.1,memory=4096,threads={threads}"
    found = arena.analyse(name, agent, positions=["start"] * 5)
    return statistics.median(one.simulations for one in found)


if __name__ == "__main__":
    for name in NAMES:
        ours = f"mcts:preset=strong,seconds={SECONDS},name=arena"
        theirs = f"{peers.__file__}:NativeMcts,game={name},seconds={SECONDS},name=openspiel"
        with tempfile.TemporaryDirectory() as folder:
            results = arena.tournament(name, [ours, theirs], games=GAMES, out=Path(folder, "r.db"))
        assert not any(row.forfeits for row in results.standings)
        points = next(row.points for row in results.standings if row.name == "arena")
        gain = statistics.median(simulations(name, 2) / simulations(name, 1) for _ in range(7))
        print(
            f"{name:16}{points / GAMES:6.1%} of {GAMES} games; two threads {gain:.2f}x", flush=True
        )
