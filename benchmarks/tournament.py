"""Whole commands, start-up, storage and rating included, beside loops over OpenSpiel."""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import peers
import psutil

import arena

CORES = len(psutil.Process().cpu_affinity())
SEARCHED = {  # Games for us and for OpenSpiel: about ten seconds of each.
    "tic_tac_toe": (100_000, 10_000),
    "connect_four": (12_000, 400),
    "othello": (500, 6),
    "hex": (1000, 16),
    "breakthrough": (1500, 40),
    "kalah": (3000, 400),
}
RANDOM = {
    "tic_tac_toe": (1_000_000, 1_000_000),
    "connect_four": (1_000_000, 300_000),
    "othello": (300_000, 20_000),
    "hex": (200_000, 30_000),
    "breakthrough": (300_000, 40_000),
    "kalah": (500_000, 200_000),
}


@contextlib.contextmanager
def command(*arguments, **variables):
    with tempfile.TemporaryDirectory() as folder:
        line = [sys.executable, "-m", "arena", *map(str, arguments)]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = psutil.Popen(line, cwd=folder, env=os.environ | variables, **quiet)
        yield process
        assert process.wait() == 0


def seconds(*arguments, **variables):
    start = time.perf_counter()
    with command(*arguments, **variables) as process:
        process.wait()
        return time.perf_counter() - start


def peer_rate(name, games, sims):
    """One process a core."""
    opening = arena.load_game(name).opening_plies
    script = f"import peers; peers.play({name!r}, {games // CORES}, {sims}, {opening})"
    start, line = time.perf_counter(), [sys.executable, "-c", script]
    for process in [subprocess.Popen(line, cwd=Path(peers.__file__).parent) for _ in range(CORES)]:
        assert process.wait() == 0
    return games // CORES * CORES / (time.perf_counter() - start)


def table(title, sizes, sims):
    print(f"\n{title}, games a second on {CORES} cores")
    print(f"{'':16}{'Arena':>12}{'OpenSpiel':>12}{'ratio':>8}")
    agent, ratios = f"mcts:sims={sims}" if sims else "random", []
    for name, (games, peer_games) in sizes.items():
        seconds("tournament", name, agent, agent, "--games", 2)  # Fills the cache.
        mine = games / seconds("tournament", name, agent, agent, "--games", games)
        theirs = peer_rate(name, peer_games, sims)
        ratios.append(mine / theirs)
        print(f"{name:16}{mine:12,.1f}{theirs:12,.1f}{ratios[-1]:8.1f}", flush=True)
    print(f"{'geometric mean':40}{statistics.geometric_mean(ratios):8.1f}")


def memory():
    peak = (0, 0)
    with command("tournament", "connect_four", "random", "random", "--games", 10**6) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [member.memory_full_info() for member in (process, *process.children())]
                now = sum(member.pss for member in family), max(member.rss for member in family)
                peak = tuple(map(max, peak, now))
            time.sleep(0.02)
    print(
        f"\nA million games: {peak[0] / 1e6:.0f} MB in all, {peak[1] / 1e6:.0f} MB in one process"
    )


def start_up():
    entrants = "random", "mcts:sims=100", "mcts:sims=2000", "alphabeta:depth=6"
    print(f"\narena --help: {statistics.median(seconds('--help') for _ in range(5)):.2f} s")
    for name in ("connect_four", "othello"):
        with tempfile.TemporaryDirectory() as cache:
            first = "tournament", name, *entrants, "--games", 2
            cold, *warm = (seconds(*first, NUMBA_CACHE_DIR=cache) for _ in range(4))
        print(f"A round of {name}: {cold:.1f} s cold, {statistics.median(warm):.2f} s warm")


if __name__ == "__main__":
    start_up()
    table("mcts:sims=400", SEARCHED, 400)
    table("random", RANDOM, None)
    memory()
