"""Rating a million results among 1,000 players, and reading PGN beside python-chess."""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import chess
import chess.pgn
import numpy as np

import arena
from arena.games.textfile import read_text
from arena.leagues.imports import pgn

RESULTS = "0-1", "1/2-1/2", "1-0"


def results(count, players=1000):
    rng = np.random.default_rng(0)
    elos, white = rng.normal(0, 200, players), rng.integers(players, size=count)
    black = (white + rng.integers(1, players, size=count)) % players
    score = 1 / (1 + 10 ** ((elos[black] - elos[white] - 30) / 400))
    drawn, luck = 0.3 * np.minimum(score, 1 - score), rng.random(count)
    points = (luck < score - drawn) * 1 + (luck < score + drawn)
    for row in zip(white.tolist(), black.tolist(), points.tolist(), strict=True):
        yield f"Player {row[0]}", f"Player {row[1]}", RESULTS[row[2]]


def lines(comment):
    """Random games of 80 plies."""
    rng = random.Random(0)
    for _ in range(200):
        game = node = chess.pgn.Game()
        board = chess.Board()
        while board.ply() < 80 and not board.is_game_over():
            board.push(rng.choice(list(board.legal_moves)))
            node = node.add_variation(board.peek(), comment=comment)
        yield game.accept(chess.pgn.StringExporter(headers=False)).removesuffix("*")


def write_pgn(path, count, comment=""):
    moves = list(lines(comment))
    with path.open("w") as file:
        for i, (white, black, result) in enumerate(results(count)):
            file.write(
                f'[Event "Open"]\n[Site "?"]\n[Date "2026.01.01"]\n[Round "{i // 500 + 1}"]\n'
                f'[White "{white}"]\n[Black "{black}"]\n[Result "{result}"]\n[ECO "A00"]\n\n'
                f"{moves[i % len(moves)]}{result}\n\n"
            )


def timed(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def command(path):
    line = [sys.executable, "-m", "arena", "ratings", str(path), "--json"]
    return subprocess.run(line, capture_output=True, check=True).stdout


def peer(path):
    with path.open() as file:
        while chess.pgn.read_headers(file) is not None:
            pass


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        table, games = Path(folder, "results.csv"), Path(folder, "games.pgn")
        for count in (100_000, 1_000_000, 4_000_000):
            table.write_text("".join(",".join(row) + "\n" for row in results(count)))
            seconds = timed(command, table), timed(arena.ratings, table)
            print(f"CSV, {count:,}: the command {seconds[0]:.1f} s, in Python {seconds[1]:.1f} s")
        write_pgn(games, 2000)
        assert json.loads(command(games))["games"] == arena.ratings(games).games  # Compiles.
        for count, comment in ((100_000, ""), (1_000_000, ""), (100_000, "+0.25/12 0.22s")):
            write_pgn(games, count, comment)
            ours = count / timed(lambda: pgn.read(read_text(games), games))
            theirs, whole = count / timed(peer, games), timed(command, games)
            print(
                f"PGN, {count:,} of {games.stat().st_size // count:,} bytes: {ours:,.0f} a second, "
                f"read_headers {theirs:,.0f}, ratio {ours / theirs:.1f}; the command {whole:.1f} s"
            )
