"""Stored games as JSON Lines or CSV."""

import csv
import json
from collections.abc import Iterable
from typing import TextIO

from arena.leagues.store import GameRecord, Settings

_RARE = "start", "ending", "notes", "objectives", "later_forfeits"


def write_jsonl(games: Iterable[GameRecord], settings: Settings, stream: TextIO) -> None:
    for game in games:
        fields = {name: value for name, value in vars(game).items() if value or name not in _RARE}
        fields |= {"notes": [note._asdict() for note in game.notes]} if game.notes else {}
        stream.write(json.dumps(fields) + "\n")


def write_csv(games: Iterable[GameRecord], settings: Settings, stream: TextIO) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    seats = range(len(settings.teams))
    by_seat = [f"{column}_{seat}" for column in ("player", "return") for seat in seats]
    heads = (
        "reason",
        "forfeit",
        "round",
        "seed",
        "opening",
        "moves",
        "start",
        "ending",
        "objectives",
    )
    writer.writerow(["id", *by_seat, *heads])
    for game in games:
        players, moves = map(_inert, game.players), _inert(" ".join(game.moves))
        facts = game.reason, game.forfeit, game.round, game.seed, game.opening
        texts = game.start, game.ending, " ".join(map(str, game.objectives))
        writer.writerow([game.id, *players, *game.returns, *facts, moves, *map(_inert, texts)])


def _inert(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
