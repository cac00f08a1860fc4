"""What a second Dask worker adds, and what each task and game costs those who coordinate."""

import tempfile
import time
from pathlib import Path

import psutil

import arena
from arena.leagues import pacing
from loopback import Loopback

SEARCHES = ["mcts:sims=2000"] * 2


def play(cluster, game, agents, games, **place):
    """All seconds; and from the first game on: seconds, tasks, games, our and Dask's CPU time."""
    marks = []

    def mark(progress):
        times = (sum(p.cpu_times()[:2]) for p in (psutil.Process(), cluster.scheduler))
        marks.append([time.perf_counter(), len(marks), progress.done, *times])

    with tempfile.TemporaryDirectory(dir=".") as folder:
        start, out = time.perf_counter(), Path(folder, "games.db")
        place = place or {"cluster": cluster.address}
        arena.tournament(game, agents, games=games, out=out, progress=mark, **place)
        whole = time.perf_counter() - start
    return whole, *(last - first for first, last in zip(marks[1], marks[-1], strict=True))


if __name__ == "__main__":
    with Loopback() as cluster:
        local = [play(cluster, "othello", SEARCHES, 200, workers=n)[1] for n in (2, 1)]
        print(f"Without Dask, two workers play {local[1] / local[0]:.2f}x as fast as one")
        times = []
        for _ in range(2):
            cluster.add_worker()
            time.sleep(3)
            play(cluster, "othello", SEARCHES, 2)  # Compiles.
            times.append(play(cluster, "othello", SEARCHES, 600)[:2])
        for what, one, two in zip(("In all", "Playing"), *times, strict=True):
            print(f"{what}: {one:.1f} s with one worker, {two:.1f} s with two, {one / two:.2f}x")

        *_, games, own, scheduling = play(cluster, "connect_four", ["random"] * 2, 500_000)
        print("Our and the scheduler's us a game:", 1e6 * own / games, 1e6 * scheduling / games)
        pacing._MAX_TASK_GAMES = 2
        _, seconds, tasks, _, own, scheduling = play(cluster, "connect_four", ["random"] * 2, 3000)
        print("Our and the scheduler's ms a task:", 1e3 * own / tasks, 1e3 * scheduling / tasks)
        print(f"With two workers on the same cores, {tasks / seconds:.0f} tasks a second")
