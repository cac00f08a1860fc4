"""A grid of characters, some of which are spots that a person can pick."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from arena.games.chronicle import Outlook

WHITE, BLACK, GREY, FAINT = "#f2f2ee", "#16161a", "#9aa0ac", "#5d6470"
RED, YELLOW, BLUE, GREEN = "#ef5350", "#ffd54a", "#4f9df7", "#7ddc8c"
NIGHT, SLATE, MARKED, HELD = "#222733", "#343a46", "#8a6d1f", "#2f7d6d"
_UPPER_BLOCKS = "\U0001fb86\U0001fb84"
_COMPLEMENTS = str.maketrans(_UPPER_BLOCKS, "▁▃")
DISC = "▅▇▇▅\n{1}{0}{0}{1}".format(*_UPPER_BLOCKS)


class Cell(NamedTuple):
    text: str = " "
    ink: str | None = None
    paper: str | None = None
    spot: int | None = None

    def printed(self) -> tuple[str, str | None, str | None]:
        """Text, ink and paper. Few fonts have _UPPER_BLOCKS, so their complements are inverted."""
        if self.text[0] in _UPPER_BLOCKS:
            return self.text.translate(_COMPLEMENTS), self.paper, self.ink
        return self.text, self.ink, self.paper


class Look(NamedTuple):
    """What to draw."""

    outlook: Outlook
    names: Sequence[str]
    """By seat."""
    offered: Collection[int]
    """The spots that may be picked next."""
    held: int | None
    """The spot picked so far, of a move that takes two."""
    width: int
    height: int
    colour: bool
    """If not, shapes alone must tell everything."""


class Canvas:
    def __init__(self) -> None:
        self.cells: dict[tuple[int, int], Cell] = {}

    @property
    def width(self) -> int:
        return max((x + 1 for x, _ in self.cells), default=0)

    @property
    def height(self) -> int:
        return max((y + 1 for _, y in self.cells), default=0)

    def put(
        self,
        x: int,
        y: int,
        text: str,
        ink: str | None = None,
        paper: str | None = None,
        spot: int | None = None,
    ) -> None:
        """The text may have several lines. Where paper or spot is not given, the old one stays."""
        for row, line in enumerate(text.split("\n"), y):
            for column, letter in enumerate(line, x):
                old = self.cells.get((column, row), Cell())
                shown = letter if letter.isprintable() else " "
                kept = old.spot if spot is None else spot
                self.cells[column, row] = Cell(shown, ink, paper or old.paper, kept)

    def centre(self, x: int, y: int, text: str, ink: str | None = None) -> None:
        self.put(max(0, x - len(text) // 2), y, text, ink)

    def places(self) -> dict[int, tuple[float, float]]:
        """The middle of each spot."""
        found: dict[int, list[tuple[int, int]]] = {}
        for place, cell in self.cells.items():
            if cell.spot is not None:
                found.setdefault(cell.spot, []).append(place)
        return {
            spot: (sum(x for x, _ in all_) / len(all_), sum(y for _, y in all_) / len(all_))
            for spot, all_ in found.items()
        }

    def rows(self) -> Iterator[list[Cell]]:
        """With neighbours that look alike joined."""
        width = self.width
        for y in range(self.height):
            row = (self.cells.get((x, y), Cell()) for x in range(width))
            runs = itertools.groupby(row, lambda cell: (cell[1:], cell.text in _UPPER_BLOCKS))
            yield [Cell("".join(cell.text for cell in run), *style) for (style, _), run in runs]


def shortened(name: str, most: int) -> str:
    return name if len(name) <= most else name[: most - 1] + "…"
