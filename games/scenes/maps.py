"""Games of moving about a map."""

from typing import Any

from arena.games.puzzles.chart import ROCK, Chart
from arena.games.scenes.canvas import FAINT, GREY, SLATE, WHITE, YELLOW, Canvas, Look

_PAPERS = {ROCK: SLATE, "^": "#a33a22", "~": "#5b4127"}
_OPEN, _WIDTH = "#173a5e", 4


def paper(terrain: str) -> str:
    return _PAPERS.get(terrain, _OPEN)


def chart(game: Chart[Any], look: Look) -> Canvas:
    canvas, state = Canvas(), look.outlook.state
    for cell, terrain in enumerate(game.terrain):
        row, column = divmod(cell, game.columns)
        label = "@" if cell == state.cell else game.label(state, cell)
        ink = WHITE if label == "@" else FAINT if label in ".#^~" else YELLOW
        canvas.put(column * _WIDTH, row, label.center(_WIDTH), ink, paper(terrain))
    canvas.put(0, canvas.height, game.caption(state), GREY)
    return canvas
