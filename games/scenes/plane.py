"""Games of discs on a plane."""

from arena.games.scenes.canvas import BLUE, FAINT, GREEN, GREY, NIGHT, RED, YELLOW, Canvas, Look
from arena.games.teams.particles import Particles

_INKS = {"@": YELLOW, "o": BLUE, "*": GREEN, "X": RED, "p": GREEN, "R": RED, "G": GREEN, "B": BLUE}
_BELOW = 4
"""Rows for the caption and the buttons."""


def plane(game: Particles, look: Look) -> Canvas:
    canvas, state, seat = Canvas(), look.outlook.state, look.outlook.seat
    if not look.colour:
        canvas.put(0, 0, game.text(state, seat))
        return canvas
    lines = game.picture(state, seat, max(7, min(look.height - _BELOW, look.width // 2, 31)))
    for row, line in enumerate(lines):
        for column, glyph in enumerate(line):
            canvas.put(column, row, " " if glyph == " " else "█", _INKS.get(glyph, FAINT), NIGHT)
    canvas.put(0, len(lines), game.caption(state, seat), GREY)
    return canvas
