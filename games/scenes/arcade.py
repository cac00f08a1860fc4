"""Arcade games. Pong is drawn the same for both seats, with seat 0 on the left."""

from typing import Any

import numpy as np

from arena.games.arcade.cabinet import BLANK, SIDE, Cabinet
from arena.games.scenes.canvas import (
    BLUE,
    DISC,
    FAINT,
    GREEN,
    GREY,
    NIGHT,
    RED,
    WHITE,
    YELLOW,
    Canvas,
    Look,
    shortened,
)

_BLOCK, _BRICK, _BAR, _DOT = "████\n████", "▆▆▆▖\n███▌", "████\n    ", " ▗▖ \n ▝▘ "
_SPRITES = {
    "@": (DISC, GREEN), "A": (" ▟▙ \n████", GREEN), "=": (_BAR, GREEN), "o": (DISC, WHITE),
    "#": (_BRICK, RED), "X": ("▚▄▄▞\n▞▀▀▚", RED), "$": (DISC, YELLOW), "W": ("▟██▙\n▞▘▝▚", RED),
    "|": (" ▐▌ \n ▐▌ ", WHITE), "!": (" ▐▌ \n ▝▘ ", YELLOW), "-": ("▗▄▄▖\n    ", WHITE),
    "*": (_DOT, YELLOW), "F": ("▚▟▙▞\n▞▜▛▚", RED), "S": (" ▟▙ \n▜██▛", GREY), "D": (DISC, BLUE),
    "O": (_BRICK, WHITE), "+": (_BRICK, BLUE), "[": (_BLOCK, GREEN), "]": (_BLOCK, BLUE),
    "%": (_BLOCK, GREEN), "1": (_DOT, YELLOW), "2": (_DOT, WHITE), "3": (_DOT, GREY),
}  # fmt: skip
"""By glyph. The others are trails."""
_CAPTION = 12


def screen(game: Cabinet[Any], look: Look) -> Canvas:
    canvas, state = Canvas(), look.outlook.state
    if not look.colour:
        canvas.put(0, 0, game.text(state, 0))
        return canvas
    is_large = look.height >= 2 * SIDE and look.width > 4 * SIDE + _CAPTION
    width, height = (4, 2) if is_large else (2, 1)
    for (row, column), channel in np.ndenumerate(game.screen(state, 0)):
        sprite, ink = "    \n    ", None
        if channel != BLANK:
            sprite, ink = _SPRITES.get(game.glyphs[channel], (_DOT, FAINT))
        if not is_large:
            sprite = "  " if channel == BLANK else "· " if sprite == _DOT else "██"
        canvas.put(column * width, row * height, sprite, ink, NIGHT)
    caption = game.caption(state, 0).replace(": ", "\n").ljust(2 * _CAPTION)
    canvas.put(
        SIDE * width + 1, 0, "\n".join(x[:_CAPTION].ljust(_CAPTION) for x in caption.split("\n"))
    )
    for seat, name in enumerate(look.names if game.seats > 1 else ()):
        canvas.put(SIDE * width + 1, 3 + seat, shortened(name, _CAPTION), (GREEN, BLUE)[seat])
    return canvas
