"""Results from CSV: two players and a result in each row."""

import csv
import io
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from arena.games.batch import Ints
from arena.games.errors import InputError
from arena.leagues.exports.rows import active
from arena.leagues.imports import exported
from arena.leagues.imports.imported import (
    Imported,
    identities,
    name_faults,
    name_of,
    screened,
    verify_spelling,
)
from arena.leagues.imports.layouts import (
    COLOURS,
    SEAT_NUMBERS,
    WINNER_FIRST,
    Columns,
    Layout,
    by_content,
    by_header,
)
from arena.leagues.imports.notation import MISSING, UNFINISHED, UNKNOWN, go_score, number
from arena.leagues.imports.scores import AmbiguityError, Cells, scores_of
from arena.leagues.ratings.results import Skipped

_DELIMITERS = ",;\t|"
_TOP_ROWS, _SAMPLED_ROWS = 50, 200
_OVERFULL = "\0"
"""Marks a row with too many cells. No text holds it."""
_NOT_A_RESULT = "is not a result"


def read(text: str, path: Path, columns: Columns | None = None) -> Imported:
    csv.field_size_limit(max(csv.field_size_limit(), min(len(text), 2**31 - 1)))  # For long games.
    try:
        tables = [_Table(text, path, delimiter) for delimiter in _DELIMITERS]
        tables.sort(key=lambda table: -table.evenness)
        for table in tables:
            for header, row in enumerate(table.top):
                if exported.is_header(row):
                    return Imported(exported=exported.from_csv(table.numbered(header), path))
        for table in tables:
            if found := table.layouts(columns):
                return table.read(*found)
    except csv.Error as error:
        raise InputError(f"cannot read {path} as CSV: {error}; is a quote never closed?") from None
    heads = ", ".join(max(tables[0].top, key=len, default=[]))
    if columns:
        raise InputError(
            f"{path} lacks the columns {', '.join(columns.names)}; it has {heads:.200}"
        )
    raise InputError(
        f"{path} is not a results file, PGN, SGF, or CSV with a known header such as white, black, "
        f"result: it has {heads!r:.200}. Name the columns with --columns PLAYER,OPPONENT,RESULT"
    )


class _Table:
    """A text, as one delimiter divides it."""

    def __init__(self, text: str, path: Path, delimiter: str) -> None:
        self._text, self._path, self._delimiter = text, path, delimiter
        self._sample = list(itertools.islice(self._rows(text[:1_000_000]), _SAMPLED_ROWS))
        self.top = self._sample[:_TOP_ROWS]
        widths = [len(row) for row in self._sample if len(row) > 1]
        self.evenness = max(
            (widths.count(width) * min(width, 3) for width in set(widths)), default=0
        )

    def _rows(self, text: str) -> "csv._reader":  # type: ignore[name-defined]
        return csv.reader(io.StringIO(text), delimiter=self._delimiter, skipinitialspace=True)

    def numbered(self, start: int) -> Iterator[tuple[int, list[str]]]:
        """The rows from that one on, each after the number of its last line."""
        rows = self._rows(self._text)
        return ((rows.line_num, row) for row in itertools.islice(rows, start, None))

    def layouts(self, columns: Columns | None) -> tuple[int, list[Layout]] | None:
        """The first row of games, and the ways to read them. Titles may come before the header."""
        for at, row in enumerate(self.top):
            if columns and (layout := columns.layout(row)):
                return at + bool(layout.header), [layout]
            if not columns and (found := by_header(row)):
                return at + 1, found
            if not columns and (layout := by_content(row)):
                return self._without_header(at, layout)
        return None

    def _without_header(self, at: int, layout: Layout) -> tuple[int, list[Layout]] | None:
        """A full row above is a game if its players are known, and else an unknown header."""
        (result,), games = layout.result, self._sample[at:]
        names = {row[i] for row in games for i in layout.players if i < len(row)}
        above = [i for i, row in enumerate(self.top[:at]) if sum(map(bool, row)) >= 3]
        if any(not names & set(self.top[i]) for i in above):
            return None
        for cells in (row[result : result + 2] for row in games):
            if len(cells) == 2 and cells != ["0", "5"] and not math.isnan(sum(map(number, cells))):
                raise InputError(
                    f"{self._path} has no header to say what {' and '.join(cells)} are: if two "
                    "scores, add --columns 1,2,3,4; if the first is the result, --columns 1,2,3"
                )
        return min([at, *above]), [layout]

    def read(self, start: int, layouts: Sequence[Layout]) -> Imported:
        """By the first of the layouts that suits the first rows as well as any."""

        def flaws(layout: Layout) -> float:
            try:
                scores = scores_of(self._cells(iter(self._sample[start:]), layout)[1], layout)
            except AmbiguityError:
                return math.inf
            return (scores == MISSING).sum() if (scores >= 0).any() else len(scores)

        layout = min(layouts, key=flaws) if layouts[1:] else layouts[0]
        reader = self._rows(self._text)
        next(itertools.islice(reader, start, start), None)
        rows, cells, count = self._cells(reader, layout)
        if start + count < reader.line_num:
            self._verify_quotes(layout, cells)

        def lines(games: Ints) -> list[int]:
            if not len(games) or start + count == reader.line_num:
                return list((start + rows[games] + 1).tolist())
            return list(np.array([line for line, _ in self.numbered(start)])[rows[games]].tolist())

        verify_spelling(cells.texts, cells.players, self._path, lines)
        try:
            scores = scores_of(cells, layout)
        except AmbiguityError as error:
            place, why = error.args
            [line] = lines(np.nonzero(cells.results == place)[0][:1])
            text = cells.texts[place]
            raise InputError(
                f"{self._path}, line {line}: {text!r:.40} is ambiguous: {why}"
            ) from None
        faults = {
            "it has more cells than the header": cells.players[:, 0] == 1,
            **name_faults(cells.people[cells.players]),
            "it is unfinished": scores == UNFINISHED,
            "it has no result": scores == MISSING,
            _NOT_A_RESULT: scores == UNKNOWN,
        }
        good, bad, reasons = screened(faults)
        skipped = []
        for row, line, reason in zip(bad.tolist(), lines(bad), reasons, strict=True):
            shown = " ".join(cells.texts[place] for place in cells.results[row])
            reason = f"{shown!r:.40} {reason}" if reason == _NOT_A_RESULT else reason
            skipped.append(Skipped(str(self._path), None, line, reason))
        names = [name_of(active(text)) for text in cells.texts]
        players, scores, first = (
            cells.players.take(good, axis=0),
            scores[good],
            _first_seat(layout, cells),
        )
        if first and layout.sides and first != layout.sides[0]:
            players, scores = players[:, ::-1], 1 - scores
        return Imported(names, players, scores, first_seat=first, skipped=skipped)

    def _cells(self, rows: Iterator[list[str]], layout: Layout) -> tuple[Ints, Cells, int]:
        """The rows that are neither blank nor a header, their cells, and how many were read."""
        (first, second), results = layout.players, layout.result
        columns, found = (first, second, *results), list[int]()
        width = len(layout.header) or max(columns) + 1
        places: dict[str, int] = defaultdict(itertools.count(2).__next__, {"": 0, _OVERFULL: 1})
        for row in rows:
            if len(row) != width:
                row = _fitted(row, width, layout)
            found += places[row[first]], places[row[second]]
            for column in results:
                found.append(places[row[column]])
        table = np.fromiter(found, np.int64, len(found)).reshape(-1, len(columns))
        table = np.asfortranarray(table)  # What follows goes by columns.
        is_filled = np.array([bool(text.strip()) for text in places])[table]
        heads = [places.get(layout.header[i], -1) for i in columns] if layout.header else -1
        kept = np.flatnonzero(is_filled.any(axis=1) & (table != heads).any(axis=1))
        games = table.take(kept, axis=0)
        people = identities([name_of(active(text)) for text in places])
        return kept, Cells(list(places), people, games[:, :2], games[:, 2:]), len(table)

    def _verify_quotes(self, layout: Layout, cells: Cells) -> None:
        """A cell may run over several lines, but not over other games."""
        known = set(cells.texts) - {""}
        for _, row in self.numbered(0):
            for column, cell in enumerate(row):
                inner = [line.split(self._delimiter) for line in cell.split("\n")[1:]]
                is_used = column in layout.players + layout.result
                if any(len(line) > 1 and (is_used or _has(line, layout, known)) for line in inner):
                    raise csv.Error(f"a cell holds several rows, from {cell!r:.40}")


def _has(row: list[str], layout: Layout, names: set[str]) -> bool:
    return len(row) >= len(layout.header) and bool(
        names & {row[i] for i in layout.players if i < len(row)}
    )


def _fitted(row: list[str], width: int, layout: Layout) -> list[str]:
    if len(row) < width:
        return row + [""] * (width - len(row))
    if len(layout.result) == 1 and row[layout.result[0] :][:2] == ["0", "5"]:
        at = layout.result[0]  # A decimal comma, in a file that commas divide.
        return [*row[:at], "0.5", *row[at + 2 :]]
    is_shifted = layout.header and len(layout.result) != 1 and "".join(row[width:]).strip()
    return [_OVERFULL] * width if is_shifted else row


def _first_seat(layout: Layout, cells: Cells) -> str:
    """White has it, unless Black's column comes first or the results are Go's."""
    sides = layout.sides or ("", "")
    if set(sides) != set(COLOURS):
        return min(sides) if set(sides) == set(SEAT_NUMBERS) else "winner" * (sides == WINNER_FIRST)
    is_go = any(go_score(cells.texts[i]) != UNKNOWN for i in cells.results[:_SAMPLED_ROWS].flat)
    return "black" if is_go else sides[layout.players[0] > layout.players[1]]
