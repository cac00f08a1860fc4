"""Chess, with the seat's own pieces below. A spot is a square as that seat numbers it."""

from arena.games.chess import geometry
from arena.games.chess.geometry import KING, LETTERS, QUEEN
from arena.games.chess.rules import Chess
from arena.games.scenes.boards import Finish
from arena.games.scenes.canvas import BLACK, GREY, HELD, MARKED, RED, WHITE, Canvas, Look

_FIGURES = "♟♞♝♜♛♚"
_SHAPES = (
    "  ▄  \n ▗█▖ \n ▀▀▀ ",
    " ▟█▖ \n▝▀▟█ \n ▀▀▀ ",
    "  ▟▖ \n ▝█▘ \n▝▀▀▀▘",
    " ▖▄▗ \n ▜█▛ \n▝▀▀▀▘",
    "▗ █ ▖\n ▜█▛ \n▝▀▀▀▘",
    "  ╋  \n▜███▛\n ▀▀▀ ",
)
FINISH = Finish((WHITE, BLACK), ("#b08a5c", "#85643f"), "♚♚")
_MARGIN = 3


def route(game: Chess, action: int) -> tuple[int, ...]:
    """A pawn that is moved to the last rank becomes a queen; the other choices are buttons."""
    origin, target = geometry.squares(action)
    return origin, target if geometry.promotion(action) == QUEEN else 64 + action


def paint(game: Chess, look: Look) -> Canvas:
    canvas, state, seat = Canvas(), look.outlook.state, look.outlook.seat
    is_large = look.colour and look.width >= _MARGIN + 8 * 7 and look.height >= 8 * 3 + 3
    width, height = (7, 3) if is_large else (3, 1)
    last = {s for m in look.outlook.moves[-1:] for s in geometry.squares(m.action, m.mover)}
    checked = "Kk"[state.plies & 1] if state.danger & state.pieces[KING] & state.mine else ""
    marks = "".join(reversed(game.marks(state)))
    for square, mark in enumerate(marks):
        (rank, file), spot = divmod(square, 8), square ^ 56 * seat
        x, y = _MARGIN + width * (7 - file if seat else file), 1 + height * (7 - spot // 8)
        is_target = look.held is not None and spot in look.offered
        paper = MARKED if square in last else FINISH.papers[(rank + file + 1) % 2]
        paper = RED if mark == checked else paper
        paper = HELD if spot == look.held or (is_target and mark != ".") else paper
        canvas.put(x, y, "\n".join([" " * width] * height), None, paper, spot)
        text, ink = "•" if is_target else " " if look.colour else "·", HELD
        if mark != ".":
            kind, ink = LETTERS.index(mark.upper()), FINISH.inks[mark.islower()]
            bracketed = f"({mark})" if is_target else f"{mark}*" if square in last else mark
            text = _SHAPES[kind] if is_large else _FIGURES[kind] if look.colour else bracketed
        lines = text.split("\n")
        canvas.put(x + (width - len(lines[0]) + 1) // 2, y + (height - len(lines)) // 2, text, ink)
        canvas.put(x + width // 2, 0, "abcdefgh"[file], GREY)
        canvas.put(1, y + height // 2, str(rank + 1), GREY)
    return canvas
