"""Turns columns into SQL. Binding is the cost of a quick game, so few values are bound."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_MOST_ROWS = 128
_MOST_VALUES = 999
"""What a statement may bind in SQLite before 3.32."""


def insertions(table: str, columns: Sequence[NDArray[Any]]) -> Iterator[tuple[str, list[Any]]]:
    """Statements and their values. A column with several numbers a row gives little-endian blobs.

    Such blobs are cut from one for the whole statement, and a value that all rows share is bound
    once.
    """
    count, terms = len(columns[0]), []
    shared: list[Any] = []
    own: list[list[Any]] = []
    for column in columns:
        if column.ndim > 1:
            shared.append(np.ascontiguousarray(column, column.dtype.newbyteorder("<")))
            terms.append("substr(?, column1 * {0} + 1, {0})".format(column[0].nbytes))
        elif (column == column[:1]).all():
            shared += _values(column[:1])
            terms.append("?")
        else:
            own.append(_values(column))
            terms.append(f"column{len(own) + 1}")
    width = len(own) + 1  # The first is the row's place in its statement.
    row, size = (
        f"({', '.join('?' * width)})",
        min(_MOST_ROWS, (_MOST_VALUES - len(shared)) // width),
    )
    cells: list[Any] = [None] * (width * count)
    for place, values in enumerate([(np.arange(count) % size).tolist(), *own]):
        cells[place::width] = values
    for start in range(0, count, size):
        stop = min(start + size, count)
        once = [each[start:stop].data if isinstance(each, np.ndarray) else each for each in shared]
        rows = ", ".join([row] * (stop - start))
        statement = f"INSERT INTO {table} SELECT {', '.join(terms)} FROM (VALUES {rows})"
        yield statement, once + cells[start * width : stop * width]


def _values(column: NDArray[Any]) -> list[Any]:
    values: list[Any] = column.tolist()
    # sqlite3 seeks an adapter for each bytes object, which doubles the time of an insert.
    return list(map(bytearray, values)) if isinstance(values[0], bytes) else values
