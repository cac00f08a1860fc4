"""Stored games as JSON Lines or CSV."""

import csv
import json
import re
from collections.abc import Iterable
from typing import TextIO

from arena.leagues.exports.settings import public
from arena.leagues.store import GameRecord, Settings

_RARE = "start", "ending", "notes", "objectives", "later_forfeits"


def write_jsonl(games: Iterable[GameRecord], settings: Settings, stream: TextIO) -> None:
    ending = f', "settings": {json.dumps(public(settings))}}}\n'
    for game in games:
        fields = {name: value for name, value in vars(game).items() if value or name not in _RARE}
        fields |= {"notes": [note._asdict() for note in game.notes]} if game.notes else {}
        stream.write(json.dumps(fields)[:-1] + ending)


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
        "later_forfeits",
        "settings",
    )
    shared = json.dumps(public(settings), separators=(",", ":"))
    writer.writerow(["id", *by_seat, *heads])
    for game in games:
        players, moves = map(_inert, game.players), _inert(" ".join(game.moves))
        facts = game.reason, game.forfeit, game.round, game.seed, game.opening
        texts = game.start, game.ending, " ".join(map(str, game.objectives))
        later = json.dumps(game.later_forfeits) if game.later_forfeits else ""
        writer.writerow(
            [game.id, *players, *game.returns, *facts, moves, *map(_inert, texts), later, shared]
        )


def _inert(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def active(text: str) -> str:
    """As it was before `_inert`."""
    return re.sub(r"^'(?=\s*[-=+@])", "", text) if text[:1] == "'" else text
