"""How soon `arena play` shows its board, and what a report on a million games costs."""

import os
import pty
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import arena

COMMAND = [sys.executable, "-m", "arena"]


def seconds_to_board(game, folder):
    ours, theirs = pty.openpty()
    streams, start = dict.fromkeys(("stdin", "stdout", "stderr"), theirs), time.perf_counter()
    environment = os.environ | {"TERM": "xterm-256color"}
    with subprocess.Popen([*COMMAND, "play", game], cwd=folder, env=environment, **streams) as play:
        shown = b""
        while b"human" not in shown:  # Names are drawn with the board.
            shown += os.read(ours, 65536)
        seconds = time.perf_counter() - start
        play.kill()
    os.close(ours)
    os.close(theirs)
    return seconds


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for game in ("othello", "hearts", "openspiel/2048"):
            seconds = statistics.median(seconds_to_board(game, folder) for _ in range(5))
            print(f"The board of {game} appears after {seconds:.2f} s", flush=True)
        for entrants, games in ((2, 1_000_000), (200, 52)):
            file, page = Path(folder, f"{entrants}.db"), Path(folder, "page.html")
            played = arena.tournament("connect_four", ["random"] * entrants, games=games, out=file)
            start = time.perf_counter()
            subprocess.run([*COMMAND, "report", file, "--out", page], check=True, stdout=-1)
            seconds, size = time.perf_counter() - start, page.stat().st_size / 1e6
            print(f"{played.games:,} games, {entrants} entrants: {seconds:.1f} s, {size:.2f} MB")
