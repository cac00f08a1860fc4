"""What the checks on first use add to the first tournament of the example game."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

GAME = f"{Path(__file__).parents[1] / 'examples/my_game.py'}:Nim"
RUNS = 5


def seconds(cache):
    command = [sys.executable, "-m", "arena", "tournament", GAME, "random", "mcts", "--games", "10"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), "XDG_CACHE_HOME": str(cache)}
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(command, env=environment, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def measure():
    """With an empty cache, with only the checks' verdict in it, and with everything."""
    with tempfile.TemporaryDirectory() as full, tempfile.TemporaryDirectory() as checked:
        first = seconds(full)
        Path(checked, "arena").mkdir()
        for path in Path(full, "arena").iterdir():
            if path.name.startswith(("verified_", "layout_")):
                shutil.copy(path, Path(checked, "arena"))
        return first, seconds(checked), seconds(full)


if __name__ == "__main__":
    first, unchecked, again = map(
        statistics.median, zip(*(measure() for _ in range(RUNS)), strict=True)
    )
    print(f"first {first:.1f} s, without the checks {unchecked:.1f} s, again {again:.1f} s")
