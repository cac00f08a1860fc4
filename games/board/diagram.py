"""Square names and text boards. Rows arrive as strings of one mark a cell, the top row first."""

from collections.abc import Sequence
from string import ascii_lowercase


def square(row: int, column: int) -> str:
    return f"{ascii_lowercase[column]}{row + 1}"


def lettered(
    rows: Sequence[str],
    *,
    upward: bool = False,
    slant: bool = False,
    letters: str = ascii_lowercase,
) -> str:
    """A board with lettered columns, and rows numbered from the top or, `upward`, the bottom."""
    lines = ["   " + " ".join(letters[: len(rows[0])])]
    for i, row in enumerate(rows):
        number = len(rows) - i if upward else i + 1
        lines.append(f"{' ' * i * slant}{number:2} {' '.join(row)}")
    return "\n".join(lines)


def numbered(rows: Sequence[str]) -> str:
    """A board with its columns numbered below."""
    numbers = [str(column + 1) for column in range(len(rows[0]))]
    width = len(numbers[-1])
    return "\n".join(" ".join(mark.rjust(width) for mark in row) for row in [*rows, numbers])


def framed(lines: Sequence[str], caption: str) -> str:
    edge = "+" + "-" * len(lines[0]) + "+"
    return "\n".join([edge, *(f"|{line}|" for line in lines), edge, caption])


def pits(far: Sequence[int], near: Sequence[int]) -> str:
    """Two rows of houses, each followed by its store, as the near player sees them."""

    def line(numbers: Sequence[int]) -> str:
        return "    " + "".join(f"{number:4}" for number in numbers)

    houses = len(near) - 1
    stores = f"{far[-1]:4}{'':{4 * houses}}{near[-1]:4}"
    labels = "    " + "".join(f"({house + 1})".rjust(4) for house in range(houses))
    return "\n".join([line(far[-2::-1]), stores, line(near[:-1]), " " + labels])
