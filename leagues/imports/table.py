"""Results from CSV: two players and a result in each row."""

import csv
import io
import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from arena.games.errors import InputError
from arena.leagues.imports.imported import UNFINISHED, Imported, name_of, plain, score_of
from arena.leagues.ratings.results import Skipped

_DELIMITERS = ",;\t|"
_SAMPLED_ROWS = 200
_RESULT_HEADS = "result", "return0", "outcome", "winner", "score", "points"
_SEATED_HEADS = ("white", "black"), ("player0", "player1"), ("whiteplayer", "blackplayer")
_OTHER_HEADS = (
    ("player1", "player2"), ("playera", "playerb"), ("player", "opponent"), ("first", "second"),
    ("home", "away"), ("a", "b"), ("p1", "p2"),
)  # fmt: skip
_WORDS = {
    **dict.fromkeys(("win", "won", "w", "white", "first"), 1.0),
    **dict.fromkeys(("draw", "drawn", "d", "tie"), 0.5),
    **dict.fromkeys(("loss", "lost", "lose", "l", "black", "second"), 0.0),
}
_ZERO, _MINUS_ONE, _HALF = 2.0, 3.0, 4.0
"""Bare numbers, until the whole column has shown whether 0 is a loss or a draw."""
_NUMBERS = {1: 1.0, 0: _ZERO, -1: _MINUS_ONE, 0.5: _HALF}


class _Layout(NamedTuple):
    columns: tuple[int, ...]
    """Of the two players and the result."""
    width: int
    header: int = -1
    """Its row. Those above are titles."""
    result_head: str = ""
    is_seated: bool = False


def read(text: str, path: Path) -> Imported:
    try:
        delimiter, layout = _recognised(text, path)
        return _Reader(layout, path).read(
            csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=False)
        )
    except csv.Error as error:
        raise InputError(f"cannot read {path} as CSV: {error}; is a quote never closed?") from None


def _recognised(text: str, path: Path) -> tuple[str, _Layout]:
    """The delimiter under which most of the first rows hold a result."""
    found = []
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text[:100_000]), delimiter=delimiter, skipinitialspace=True)
        rows = list(itertools.islice(reader, _SAMPLED_ROWS))
        if layout := _by_header(rows) or _by_content(rows):
            cells = (row[layout.columns[2]] for row in rows if len(row) > max(layout.columns))
            merit = layout.header >= 0, sum(_result(cell) is not None for cell in cells)
            found.append((merit, delimiter, layout))
    if not found:
        raise InputError(
            f"{path} is not a results file, PGN or CSV. CSV needs rows of player, player, result, "
            "or a header that names columns such as white, black and result"
        )
    return max(found, key=lambda candidate: candidate[0])[1:]


def _by_header(rows: Sequence[list[str]]) -> _Layout | None:
    for number, row in enumerate(rows):
        heads = [re.sub(r"[\W_]", "", cell.casefold()) for cell in row]
        if not (result := next((head for head in _RESULT_HEADS if head in heads), None)):
            continue
        pair = next((p for p in (*_SEATED_HEADS, *_OTHER_HEADS) if set(p) <= set(heads)), None)
        others = [i for i, head in enumerate(heads) if head and head != result]
        players = list(map(heads.index, pair)) if pair else others
        if len(players) == 2 and not {"player0", "player2"} <= set(heads):
            columns = *players, heads.index(result)
            return _Layout(columns, len(row), number, result, pair in _SEATED_HEADS)
    return None


def _by_content(rows: Sequence[list[str]]) -> _Layout | None:
    filled = ([i for i, cell in enumerate(row) if cell.strip()] for row in rows)
    for row, columns in zip(rows, filled, strict=True):
        if len(columns) >= 3 and _result(row[columns[2]]) is not None:
            return _Layout(tuple(columns[:3]), columns[2] + 1)
    return None


def _number(text: str) -> float | None:
    try:
        return float(plain(text).replace(",", "."))
    except ValueError:
        return None


def _result(text: str) -> float | None:
    score = score_of(text.strip().removeprefix("'"))
    return _WORDS.get(plain(text), _NUMBERS.get(_number(text))) if score is None else score  # type: ignore[arg-type]


class _Reader:
    def __init__(self, layout: _Layout, path: Path) -> None:
        self._layout, self._path = layout, path
        self._names: dict[str, int] = {}
        self._spellings: list[str] = []
        self._players: dict[str, int] = {}
        self._results: dict[str, float] = {}
        """This and `_players` are by the text of a cell, for rows that need no second look."""
        self._skipped: list[Skipped] = []
        self._odd_numbers = 0
        self._is_zero_a_draw = False

    def read(self, rows: "csv._reader") -> Imported:  # type: ignore[name-defined]
        (first, second, result), width = self._layout.columns, self._layout.width
        players, results, found = self._players, self._results, list[float]()
        for row in itertools.islice(rows, self._layout.header + 1, None):
            try:
                game = players[row[first]], players[row[second]], results[row[result]]
                if game[0] != game[1] and len(row) == width:
                    found += game
                    continue
            except LookupError:
                pass
            if isinstance(read := self._row(row), str):
                self._skipped.append(Skipped(str(self._path), None, rows.line_num, read))
            else:
                found += read
        table = np.fromiter(found, float, len(found)).reshape(-1, 3)
        seated, samples = table[:, :2].astype(np.int32), np.arange(len(table))
        scores, is_seated = self._scores(table[:, 2]), self._layout.is_seated
        return Imported(
            self._spellings, seated, scores, samples, None, is_seated, self._skipped, []
        )

    def _row(self, row: list[str]) -> tuple[float, ...] | str:
        """The game; or nothing for a blank row or a title; or what is wrong."""
        layout, filled = self._layout, sum(bool(cell.strip()) for cell in row)
        if not filled or (layout.header < 0 and not self._players and filled < 2):
            return ()
        if any(
            "\n" in cell and cell.count("\n") * 2 <= sum(map(cell.count, _DELIMITERS))
            for cell in row
        ):
            raise csv.Error(f"a cell holds several rows, from {'/'.join(row)!r:.40}")
        *cells, result = (row[i] if i < len(row) else "" for i in layout.columns)
        if len(row) > layout.width and row[layout.columns[2] :][:2] == ["0", "5"]:
            result = "0.5"  # A decimal comma, in a file that commas divide.
        names = [name_of(re.sub(r"^'(?=\s*[-=+@])", "", cell)) for cell in cells]
        if not all(names):
            return "it does not name both players"
        folded, winner = [name.casefold() for name in names], name_of(result).casefold()
        if folded[0] == folded[1]:
            return "its players have one name"
        is_name = layout.result_head == "winner"
        score = None if is_name and _number(result) is not None else _result(result)
        if winner in folded and (is_name or score is None):
            score = float(winner == folded[0])
        elif score is None:
            self._odd_numbers += _number(result) is not None
            return f"{result!r:.40} is not a result" if winner else "it has no result"
        elif score == UNFINISHED:
            return "it is unfinished"
        elif not is_name:
            self._results[result] = score
            if layout.result_head == "return0" and _number(result) == 0:  # So is return_1, or not.
                self._is_zero_a_draw = _number("".join(row[layout.columns[2] + 1 :][:1])) != 1
        for cell, name, key in zip(cells, names, folded, strict=True):
            self._players[cell] = self._names.setdefault(key, len(self._names))
            self._spellings += [name] * (len(self._spellings) < len(self._names))
        return self._players[cells[0]], self._players[cells[1]], score

    def _scores(self, results: np.ndarray) -> np.ndarray:
        is_signed = self._is_zero_a_draw or _MINUS_ONE in results
        if (is_signed and _HALF in results) or self._odd_numbers > 1 + len(results) / 20:
            raise InputError(
                f"the results in {self._path} are on no one known scale; write them as 1, 0.5 and "
                "0, as 1, 0 and -1, or as 1-0, 1/2-1/2 and 0-1"
            )
        meanings = [(results == code) for code in (_ZERO, _MINUS_ONE, _HALF)]
        return np.select(meanings, [0.5 * is_signed, 0.0, 0.5], results)
