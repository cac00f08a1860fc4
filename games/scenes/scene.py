"""From a seat's outlook to its picture. A game without one of its own shows its text."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from arena.games.arcade.cabinet import Cabinet
from arena.games.board.breakthrough import Breakthrough
from arena.games.board.go import Go
from arena.games.board.hex import Hex
from arena.games.board.in_a_row import ConnectFour, TicTacToe
from arena.games.board.kalah import Kalah
from arena.games.board.othello import Othello
from arena.games.board.phantom import PhantomMnk
from arena.games.cards.goofspiel import Goofspiel
from arena.games.cards.hearts import Hearts
from arena.games.cards.liars_dice import LiarsDice
from arena.games.cards.poker import KuhnPoker, LeducPoker
from arena.games.chess.rules import Chess
from arena.games.chronicle import Outlook
from arena.games.game import Game
from arena.games.puzzles.chart import Chart
from arena.games.scenes import arcade, boards, cards, chessboard, maps, plane
from arena.games.scenes.canvas import SLATE, WHITE, Canvas, Look
from arena.games.teams.particles import Particles

_MOST_BUTTONS = 400


class Painter(NamedTuple):
    paint: Callable[[Any, Look], Canvas]
    finish: boards.Finish | None = None
    """If seats have stones."""
    route: Callable[[Any, int], tuple[int, ...]] = lambda game, action: (action,)
    """The spots to pick, in order, to make a move."""


def _text(game: Game[Any], look: Look) -> Canvas:
    canvas = Canvas()
    lines = look.outlook.text.expandtabs().strip("\n").split("\n")
    pieces = (
        line[i : i + look.width] for line in lines for i in range(0, len(line) or 1, look.width)
    )
    canvas.put(0, 0, "\n".join(pieces))
    return canvas


_PAINTERS: dict[type, Painter] = {
    TicTacToe: Painter(boards.in_a_row, boards.CROSSES),
    PhantomMnk: Painter(boards.in_a_row, boards.CROSSES),
    ConnectFour: Painter(boards.connect_four, boards.DROPS),
    Othello: Painter(boards.othello, boards.DISCS),
    Hex: Painter(boards.hex_board, boards.HEXES),
    Breakthrough: Painter(boards.breakthrough, boards.PAWNS, Breakthrough.squares),
    Kalah: Painter(boards.kalah),
    Chess: Painter(chessboard.paint, chessboard.FINISH, chessboard.route),
    Go: Painter(boards.go, boards.GOBAN),
    KuhnPoker: Painter(cards.poker),
    LeducPoker: Painter(cards.poker),
    LiarsDice: Painter(cards.liars_dice),
    Hearts: Painter(cards.hearts),
    Goofspiel: Painter(cards.goofspiel),
}
_FAMILIES: dict[type, Callable[[Any, Look], Canvas]] = {
    Cabinet: arcade.screen,
    Chart: maps.chart,
    Particles: plane.plane,
}


def _painter(game: Game[Any]) -> Painter:
    family = next((paint for kind, paint in _FAMILIES.items() if isinstance(game, kind)), _text)
    return _PAINTERS.get(type(game), Painter(family if game.compiled else _text))


class Scene(NamedTuple):
    canvas: Canvas
    choices: dict[int, int | None]
    """For each spot that may be picked, the move that it makes, or None if another must follow."""


def draw(
    game: Game[Any],
    outlook: Outlook,
    names: Sequence[str],
    room: tuple[int, int],
    *,
    colour: bool = True,
    held: int | None = None,
    playable: bool = False,
) -> Scene:
    """`room` is the columns and rows to fit if possible. Moves off the board become buttons."""
    painter = _painter(game)
    routes = {action: painter.route(game, action) for action in outlook.legal if playable}
    choices = {route[0]: action if len(route) == 1 else None for action, route in routes.items()}
    if held is not None:
        choices = {route[1]: action for action, route in routes.items() if route[0] == held}
    canvas = painter.paint(game, Look(outlook, names, choices, held, *room, colour))
    drawn = canvas.places()
    buttons = {spot: outlook.legal[choices[spot] or 0] for spot in choices if spot not in drawn}
    if 0 < len(buttons) <= _MOST_BUTTONS:
        _add_buttons(canvas, buttons, room[0], colour)
    return Scene(canvas, choices)


def token(game: Game[Any], seat: int, colour: bool) -> tuple[str, str | None, str | None]:
    """The seat's stone with its ink and paper, or else its number."""
    if not (finish := _painter(game).finish):
        return f" {seat} ", WHITE, SLATE
    return f" {boards.stone(finish, seat, colour)} ", finish.inks[seat], finish.papers[0]


def _add_buttons(canvas: Canvas, labels: dict[int, str], room: int, colour: bool) -> None:
    width, top = min(max(map(len, labels.values())), room - 3), canvas.height + 1
    for i, (spot, label) in enumerate(labels.items()):
        row, column = divmod(i, max(1, room // (width + 3)))
        text = (" {} " if colour else "[{}]").format(label[:width].center(width))
        canvas.put(column * (width + 3), top + row, text, WHITE, SLATE, spot)
