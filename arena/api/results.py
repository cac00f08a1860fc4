"""Reading results files. The folder of a training run stands for the one in it."""

import re
import secrets
import sys
import time
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Literal, TextIO

from arena.agents import checkpoints
from arena.games.errors import InputError, unknown
from arena.leagues.export import WRITERS
from arena.leagues.ratings.results import Results
from arena.leagues.store import GameRecord, Store


def ratings(*files: str | PathLike[str], anchors: Mapping[str, float] | None = None) -> Results:
    """Rate the games of results files in one fit. `anchors` fixes some entrants' Elo."""
    from arena.leagues.ratings.files import rate_files  # Exporting should not wait for SciPy.

    return rate_files([located(file) for file in files], anchors or {})


def read_games(file: str | PathLike[str]) -> Iterator[GameRecord]:
    """The stored games, by id."""
    with Store(located(file)) as store:
        yield from store.games()


def export(
    file: str | PathLike[str],
    *,
    format: Literal["jsonl", "csv"] | str = "jsonl",
    out: str | PathLike[str] | TextIO | None = None,
) -> None:
    """Write a line for each game to `out`: a new file, a stream, or else standard output."""
    if format not in WRITERS:
        raise unknown("format", format, WRITERS)
    with Store(located(file)) as store:
        seats = len(store.settings().teams)
        if not isinstance(out, str | PathLike):
            WRITERS[format](store.games(), seats, out or sys.stdout)
            return
        try:
            stream = Path(out).open("x", encoding="utf-8", newline="")  # noqa: SIM115
        except OSError as error:
            raise InputError(f"cannot write {out}: {error.strerror}") from None
        with stream:
            WRITERS[format](store.games(), seats, stream)


def located(file: str | PathLike[str]) -> Path:
    return Path(file, checkpoints.RESULTS) if checkpoints.is_run(Path(file)) else Path(file)


def new_file(game: str) -> Path:
    name = re.sub(r"\W+", "_", game.partition(":")[0])
    return Path("runs", f"{name}-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}.db")
