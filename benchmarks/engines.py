"""500 games of Stockfish against itself at 0.2+0.002, with no margin: [BOOK].

The referee's overhead is all of the workers' time that no engine's clock counted.
"""

import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import arena

GAMES, WORKERS = 500, 2

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        out, pgn, marks = Path(folder, "games.db"), Path(folder, "games.pgn"), []
        arena.tournament("chess", ["random"] * 2, games=2, out=Path(folder, "compiles.db"))
        arena.tournament(
            "chess",
            ["uci:cmd=stockfish"] * 2,
            games=GAMES,
            tc="0.2+0.002",
            workers=WORKERS,
            out=out,
            openings=(sys.argv[1:] or [None])[0],
            progress=lambda _: marks.append(time.perf_counter()),
        )
        games = list(arena.read_games(out))
        times = [note.seconds for game in games for note in game.notes[game.opening :]]
        wall = marks[-1] - marks[0]
        print(f"{wall:.0f} s for {len(times):,} moves: {Counter(game.reason for game in games)}")
        print(f"Overhead: {1000 * (WORKERS * wall - sum(times)) / len(times):.2f} ms a move")
        start = time.perf_counter()
        arena.export(out, format="pgn", out=pgn)
        print(f"Export: {GAMES / (time.perf_counter() - start):,.0f} games a second")
        checked = subprocess.run(
            ["/usr/games/pgn-extract", "-r", pgn], capture_output=True, text=True
        )
        print(checked.stderr.splitlines()[-1], "Complaints:", checked.stderr.count("Line number"))
