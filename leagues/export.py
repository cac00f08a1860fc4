"""Stored games as JSON Lines or CSV."""

import csv
import json
from collections.abc import Callable, Iterable
from typing import TextIO

from arena.leagues.store import GameRecord


def write_jsonl(games: Iterable[GameRecord], seats: int, stream: TextIO) -> None:
    stream.writelines(json.dumps(vars(game)) + "\n" for game in games)


def write_csv(games: Iterable[GameRecord], seats: int, stream: TextIO) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    by_seat = [f"{column}_{seat}" for column in ("player", "return") for seat in range(seats)]
    writer.writerow(["id", *by_seat, "reason", "forfeit", "round", "seed", "opening", "moves"])
    for game in games:
        players, moves = map(_inert, game.players), _inert(" ".join(game.moves))
        facts = game.reason, game.forfeit, game.round, game.seed, game.opening
        writer.writerow([game.id, *players, *game.returns, *facts, moves])


def _inert(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


WRITERS: dict[str, Callable[[Iterable[GameRecord], int, TextIO], None]] = {
    "jsonl": write_jsonl,
    "csv": write_csv,
}
