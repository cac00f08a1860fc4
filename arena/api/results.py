"""Reading results files. The folder of a training run stands for the one in it."""

import codecs
import io
import re
import secrets
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Literal, TextIO, cast

from arena.agents import checkpoints
from arena.games.errors import InputError, unknown
from arena.leagues.exports.pgn import write_pgn
from arena.leagues.exports.rows import write_csv, write_jsonl
from arena.leagues.exports.sgf import write_sgf
from arena.leagues.imports.layouts import Columns
from arena.leagues.ratings.results import Results
from arena.leagues.request import Request
from arena.leagues.store import GameRecord, Store

_WRITERS = {"jsonl": write_jsonl, "csv": write_csv, "pgn": write_pgn, "sgf": write_sgf}


def ratings(
    *files: str | PathLike[str],
    columns: str | Sequence[str | int] | None = None,
    seat_advantage: bool | None = None,
    anchors: Mapping[str, float] | None = None,
    sprt: str | Sequence[float] | None = None,
    sprt_model: str | None = None,
) -> Results:
    """Rate the games of results files, exports, PGN, SGF and CSV in one fit.

    `columns` names those of a CSV, or numbers them from 1: two players and the first one's result,
    two players and the score of each, or the winner and the loser. `seat_advantage` is fitted by
    default where a file names seats. `anchors` fixes some ratings.
    """
    from arena.leagues.ratings.files import rate_files  # Exporting should not wait for SciPy.

    request = Request.checked(sprt=sprt, sprt_model=sprt_model)
    paths, stated = [located(file) for file in files], None if columns is None else Columns(columns)
    return rate_files(paths, anchors or {}, request, stated, seat_advantage)


def read_games(file: str | PathLike[str]) -> Iterator[GameRecord]:
    """The stored games, by id."""
    with Store(located(file)) as store:
        yield from store.games()


def export(
    file: str | PathLike[str],
    *,
    format: Literal["jsonl", "csv", "pgn", "sgf"] | str | None = None,
    out: str | PathLike[str] | TextIO | None = None,
) -> None:
    """Write the games to `out`: a new file, a stream, or else standard output.

    The format is by default that of the file's suffix, or else JSON Lines.
    """
    if format is None:
        suffix = Path(out).suffix.lower()[1:] if isinstance(out, str | PathLike) else ""
        format = suffix if suffix in _WRITERS else "jsonl"
    if format not in _WRITERS:
        raise unknown("format", format, _WRITERS)
    with Store(located(file)) as store:
        write, settings = _WRITERS[format], store.settings()
        write((), settings, io.StringIO())  # A format that does not suit the game leaves no file.
        if not isinstance(out, str | PathLike):
            write(store.games(), settings, out or _standard_output())
            return
        out = Path(out).expanduser()
        try:
            stream = out.open("x", encoding="utf-8", newline="")
        except OSError as error:
            raise InputError(f"cannot write {out}: {error.strerror}") from None
        try:
            with stream:
                write(store.games(), settings, stream)
        except BaseException:
            out.unlink()  # A part would pass for the whole.
            raise


def _standard_output() -> TextIO:
    """In UTF-8 whatever the locale, as a file would be."""
    if not isinstance(sys.stdout, io.TextIOWrapper):
        return sys.stdout
    sys.stdout.flush()
    return cast(TextIO, codecs.getwriter("utf-8")(sys.stdout.buffer))


def located(file: str | PathLike[str]) -> Path:
    if not isinstance(file, str | PathLike):
        raise InputError(f"expected a path, not {file!r:.80}; give each file as an argument")
    if not checkpoints.is_run(path := Path(file).expanduser()):
        return path
    checkpoints.read_settings(path)  # Refuses a newer version's.
    return path / checkpoints.RESULTS


def new_file(game: str) -> Path:
    name = re.sub(r"\W+", "_", game.partition(":")[0])
    return Path("runs", f"{name}-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}.db")
