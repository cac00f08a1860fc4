import sqlite3
import struct

import numpy as np
import pytest

from arena.leagues.insertion import insertions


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
