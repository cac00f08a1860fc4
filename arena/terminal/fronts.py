"""A Pareto front, as a plot and a table."""

import itertools
import string

import numpy as np
from rich.console import Group
from rich.text import Text

from arena.api.analysis import Analysis
from arena.terminal.pages import table

_WIDTH, _HEIGHT = 56, 14
_MARKS = string.ascii_letters


def page(found: Analysis) -> Group:
    """With more than two objectives, the first three are plotted two by two."""
    assert found.front and found.lines and found.objectives
    points, names = np.array(found.front), found.objectives
    marks = [*_MARKS, *"*" * len(points)][: len(points)]
    grid = table("", *names, "Moves", left=(0, len(names) + 1))
    for mark, point, line in zip(marks, found.front, found.lines, strict=True):
        grid.add_row(mark, *(f"{value:z.5g}" for value in point), _shortened(line))
    pairs = itertools.combinations(range(min(len(names), 3)), 2)
    plots = (_plot(points[:, [y, x]], marks, names[y], names[x]) for y, x in pairs)
    return Group(*plots, "", grid)


def _shortened(line: str) -> str:
    runs = ((move, len(list(run))) for move, run in itertools.groupby(line.split()))
    return " ".join(f"{move}*{count}" if count > 1 else move for move, count in runs)


def _plot(points: np.ndarray, marks: list[str], upward: str, across: str) -> Text:
    low, high = points.min(axis=0), points.max(axis=0)
    shares = (points - low) / np.where(high > low, high - low, 1)
    cells = np.full((_HEIGHT, _WIDTH), " ")
    for (y, x), mark in zip(shares[::-1], marks[::-1], strict=True):
        cells[round((1 - y) * (_HEIGHT - 1)), round(x * (_WIDTH - 1))] = mark
    labels = {0: f"{high[0]:z.5g}", _HEIGHT // 2: upward[:11], _HEIGHT - 1: f"{low[0]:z.5g}"}
    rows = (f"{labels.get(i, ''):>11} |{''.join(row)}" for i, row in enumerate(cells))
    scale = f"{low[1]:<z14.5g}{across:^{_WIDTH - 28}}{high[1]:>z14.5g}"
    return Text("\n".join(["", *rows, f"{'':12}+{'-' * _WIDTH}", f"{'':13}{scale}"]), no_wrap=True)
