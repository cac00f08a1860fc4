import sqlite3
import struct
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import arena
from arena.leagues.insertion import insertions
from arena.leagues.store import Store


@pytest.mark.parametrize("count", [1, 2, 128, 129, 300])
def test_rows_come_back_as_they_were_given(count):
    rows = [
        (i - 2**62, 7, f"'{i}' ?", "", bytes(i % 3), b"", struct.pack("<2d", i, -0.5))
        for i in range(count)
    ]
    numbers, sevens, *others, _ = zip(*rows, strict=True)
    pairs = np.array([[i, -0.5] for i in range(count)], ">f8", order="F")
    columns = np.array(numbers), np.array(sevens), *(np.array(c, object) for c in others), pairs
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE t (a, b, c, d, e, f, g)")
    for statement, values in insertions("t", columns):
        database.execute(statement, values)
    assert database.execute("SELECT * FROM t").fetchall() == rows


@pytest.mark.parametrize("width", [7, 8, 17, 40])
def test_no_statement_binds_more_than_sqlite_once_allowed(width):
    table = np.arange(300 * width).reshape(300, width)
    database = sqlite3.connect(":memory:")
    database.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 999)
    database.execute(f"CREATE TABLE t ({', '.join(f'c{i}' for i in range(width + 1))})")
    for statement, values in insertions("t", [*table.T, table.astype("<i4")]):
        database.execute(statement, values)
    expected = [(*row, struct.pack(f"<{width}i", *row)) for row in table.tolist()]
    assert database.execute("SELECT * FROM t").fetchall() == expected


def test_results_are_written_and_read_within_the_oldest_limit_on_variables(monkeypatch):
    def limited(*arguments, **options):
        database = connect(*arguments, **options)
        database.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 999)
        return database

    connect, entrants = sqlite3.connect, ["random:name=a", "random:name=b", "random:name=c"]
    arena.tournament("tic_tac_toe", entrants, games=400, out="usual.db", workers=1)
    with Store(Path("usual.db")) as store:
        expected = list(store.games())
    monkeypatch.setattr(sqlite3, "connect", limited)
    for games in (300, 400):
        arena.tournament("tic_tac_toe", entrants, games=games, out="old.db", workers=1)
    with Store(Path("old.db")) as store:
        found = list(store.games(range(1, 1201)))
    assert len(found) == 1200
    assert Counter(map(played, found)) == Counter(map(played, expected))
    assert arena.ratings("old.db").games == 1200


def played(game):
    return (*game.players, *game.moves, *game.returns)
