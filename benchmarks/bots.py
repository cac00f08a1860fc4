"""The time, processes and memory of tournaments among bots, on one worker."""

import tempfile
import time
from pathlib import Path

import psutil

import arena

CASES = ("kuhn_poker", 2, 10_000), ("leduc_poker", 8, 400), ("hearts", 2, 200)
BOT = "class Bot:\n    def act(self, view):\n        return view.rng.choice(view.legal_actions)\n"


def measure(game, bots, games, folder):
    peak = [0, 0]

    def watch(progress):
        if progress.done == progress.total:
            children = psutil.Process().children(recursive=True)
            peak[:] = len(children), sum(child.memory_full_info().pss for child in children)

    entrants = [f"{folder}/bot.py:Bot,name=b{number}" for number in range(bots)]
    start, out = time.perf_counter(), Path(folder, f"{game}-{bots}-{games}.db")
    results = arena.tournament(game, entrants, games=games, workers=1, out=out, progress=watch)
    return results.games, time.perf_counter() - start, *peak


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bot.py").write_text(BOT)
        for game, bots, games in CASES:
            arena.check(game, f"{folder}/bot.py:Bot")  # Compiles.
            played, seconds, processes, memory = measure(game, bots, games, folder)
            print(
                f"{game}, {bots} bots, {played:,} games: {seconds:.1f} s, "
                f"{processes} processes, {memory / 1e6:.0f} MB",
                flush=True,
            )
