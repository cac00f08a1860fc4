"""Board games. A spot is a cell, counted by rows, or a column of Connect Four, or a house."""

from string import ascii_lowercase
from typing import Any, NamedTuple

from arena.games.board import counting
from arena.games.board.breakthrough import Breakthrough
from arena.games.board.go import COLUMNS, Go
from arena.games.board.grid import Grid
from arena.games.board.hex import Hex
from arena.games.board.in_a_row import ConnectFour
from arena.games.board.kalah import Kalah
from arena.games.board.othello import Othello
from arena.games.scenes.canvas import (
    BLACK,
    BLUE,
    DISC,
    FAINT,
    GREEN,
    GREY,
    HELD,
    MARKED,
    RED,
    SLATE,
    WHITE,
    YELLOW,
    Canvas,
    Look,
    shortened,
)

_MARGIN, _ASIDE = 3, 10
_OFFERED, _LINES, _DEAD = "#6bbf82", "#8a6a3c", "#c0574a"


class Finish(NamedTuple):
    """How a board looks. Pairs run by seat."""

    inks: tuple[str, str]
    papers: tuple[str, str]
    """Of alternate cells."""
    small: str = "●●"
    large: tuple[str, str] = DISC, DISC
    size: tuple[int, int] = 6, 2
    """Of a cell with a large stone."""


_CROSS, _NOUGHT = "▄   ▄\n ▀▄▀ \n▄▀ ▀▄", " ▄▄▄ \n█   █\n▀▄▄▄▀"
CROSSES = Finish((RED, BLUE), (SLATE, "#262b35"), "XO", (_CROSS, _NOUGHT), (9, 4))
DROPS = Finish((RED, YELLOW), ("#1c3f94", "#21489f"))
DISCS = Finish((BLACK, WHITE), ("#2e7d4f", "#348a58"))
PAWNS = Finish((BLACK, WHITE), ("#b08a5c", "#96734a"), "▼▲", ("▜██▛\n ▜▛ ", " ▟▙ \n▟██▙"))
GOBAN = Finish((BLACK, WHITE), ("#c8a063", "#c8a063"))
HEXES = Finish((RED, BLUE), (SLATE, SLATE))


def stone(finish: Finish, seat: int, colour: bool, is_last: bool = False) -> str:
    return finish.small[seat] if colour else ("xo", "XO")[is_last][seat]


def _cell_size(game: Grid[Any], look: Look, finish: Finish, below: int) -> tuple[int, int]:
    """Large stones are blocks, which only colour tells apart."""
    for width, height in (finish.size, (3, 1))[not look.colour :]:
        if (
            _MARGIN + width * game.columns <= look.width
            and height * game.rows + below <= look.height
        ):
            return width, height
    return 3 if _MARGIN + 3 * game.columns <= look.width else 2, 1


def _put_cell(
    canvas: Canvas,
    x: int,
    y: int,
    size: tuple[int, int],
    *,
    text: str,
    ink: str,
    paper: str,
    spot: int,
) -> None:
    width, height = size
    canvas.put(x, y, "\n".join([" " * width] * height), None, paper, spot)
    canvas.put(x + (width - len(text.partition("\n")[0])) // 2, y, text, ink)


def _squares(
    game: Grid[Any], look: Look, finish: Finish, last: set[int], offered: set[int], below: int = 1
) -> tuple[Canvas, tuple[int, int]]:
    """The cells, with room for labels above and to the left. `last` and `offered` are cells."""
    canvas, size = Canvas(), _cell_size(game, look, finish, below)
    is_large = size[1] > 1
    for row, marks in enumerate(game.marks(look.outlook.state, look.outlook.seat)):
        for column, mark in enumerate(marks):
            cell, seat = row * game.columns + column, "xo".find(mark)
            paper = MARKED if cell in last else finish.papers[(row + column) % 2]
            if cell == look.held or (cell in offered and seat >= 0 and look.held is not None):
                paper = HELD
            if seat >= 0:
                small = stone(finish, seat, look.colour, cell in last)
                text, ink = finish.large[seat] if is_large else small, finish.inks[seat]
                if cell in offered and not look.colour:
                    text = f"({text})"[-size[0] :]
            elif cell in offered:
                text, ink = {1: "•", 2: "▗▖\n▝▘", 4: " \n•"}[size[1]], _OFFERED
            else:
                text, ink = " " if look.colour else "·", FAINT
            spot = column if isinstance(game, ConnectFour) else cell
            x, y = _MARGIN + column * size[0], 1 + row * size[1]
            _put_cell(canvas, x, y, size, text=text, ink=ink, paper=paper, spot=spot)
    return canvas, size


def _label(
    canvas: Canvas,
    game: Grid[Any],
    size: tuple[int, int],
    upward: bool = False,
    letters: str = ascii_lowercase,
) -> Canvas:
    for column in range(game.columns):
        canvas.put(_MARGIN + column * size[0] + (size[0] - 1) // 2, 0, letters[column], GREY)
    for row in range(game.rows):
        canvas.put(
            0, 1 + row * size[1] + size[1] // 3, f"{game.rows - row if upward else row + 1:2}", GREY
        )
    return canvas


def _last_actions(look: Look) -> set[int]:
    return {move.action for move in look.outlook.moves[-1:]}


def in_a_row(game: Grid[Any], look: Look) -> Canvas:
    canvas, size = _squares(game, look, CROSSES, _last_actions(look), set(look.offered))
    return _label(canvas, game, size)


def othello(game: Othello, look: Look) -> Canvas:
    canvas, size = _squares(game, look, DISCS, _last_actions(look), set(look.offered), below=2)
    marks = "".join(game.marks(look.outlook.state, look.outlook.seat))
    black, white = ("Black", "White") if look.colour else "xo"
    counts = f"{black} {marks.count('x')}   {white} {marks.count('o')}"
    canvas.centre(_MARGIN + game.columns * size[0] // 2, canvas.height, counts)
    return _label(canvas, game, size)


def go(game: Go, look: Look) -> Canvas:
    """Nearly every empty point may be played, so they all look alike. Rows are scarce."""
    state, board = look.outlook.state, look._replace(width=look.width - _ASIDE)
    canvas, size = _squares(game, board, GOBAN, _last_actions(look), set())
    (width, height), marks = size, "".join(game.marks(state, look.outlook.seat))
    for cell, mark in enumerate(marks if look.colour else ""):
        row, column = divmod(cell, game.columns)
        edge = 3 * ((row > 0) + (row == game.rows - 1)) + (column > 0) + (column == game.rows - 1)
        left, right = "─" if column else " ", "─" if column < game.columns - 1 else " "
        point = left * ((width - 1) // 2) + "┌┬┐├┼┤└┴┘"[edge] + right * (width // 2)
        point += f"\n{'│':^{width - 1}}" * (height > 1 and row < game.rows - 1)
        if mark == ".":
            canvas.put(_MARGIN + column * width, 1 + row * height, point, _LINES)
    for cell in look.outlook.dead:
        row, column = divmod(cell, game.columns)
        x, y, ink = _MARGIN + column * width, 1 + row * height, GOBAN.inks[marks[cell] == "o"]
        _put_cell(canvas, x, y, size, text="#", ink=ink, paper=_DEAD, spot=cell)
    aside, final = canvas.width + 2, counting.counted(game, state, look.outlook.dead)
    canvas.put(aside, 1, game.score(final) if state.over else f"Komi\n{state.komi:g}", GREY)
    canvas.put(aside, 2, "# dead" * bool(look.outlook.dead), GREY)
    for i, spot in enumerate(spot for spot in look.offered if spot >= game.pass_action):
        label = (" {} " if look.colour else "[{}]").format(look.outlook.legal[spot])
        canvas.put(aside, 4 + 2 * i, label, WHITE, SLATE, spot)
    return _label(canvas, game, size, upward=True, letters=COLUMNS)


def connect_four(game: ConnectFour, look: Look) -> Canvas:
    rows = game.marks(look.outlook.state, look.outlook.seat)

    def lowest_empty(column: int) -> int:
        return (sum(row[column] == "." for row in rows) - 1) * game.columns + column

    last = {lowest_empty(column) + game.columns for column in _last_actions(look)}
    canvas, size = _squares(game, look, DROPS, last, set(map(lowest_empty, look.offered)))
    for column in range(game.columns):
        canvas.put(
            _MARGIN + column * size[0], 0, f"{column + 1}".center(size[0]), GREY, None, column
        )
    return canvas


def breakthrough(game: Breakthrough, look: Look) -> Canvas:
    last = {cell for action in _last_actions(look) for cell in game.squares(action)}
    canvas, size = _squares(game, look, PAWNS, last, set(look.offered))
    for (x, y), cell in list(canvas.cells.items()) if look.colour and look.held is None else ():
        if cell.spot in look.offered and (x - _MARGIN) % size[0] == 0 and y % size[1] == 0:
            canvas.put(x, y, "•", WHITE if look.outlook.seat else BLACK)
    return _label(canvas, game, size, upward=True)


def hex_board(game: Hex, look: Look) -> Canvas:
    """Each seat's two edges have its colour, or its letter."""
    canvas, size, last = Canvas(), game.rows, _last_actions(look)
    width = 4 if _MARGIN + 6 * size + 1 <= look.width else 2
    across, down = ("━", "╲") if look.colour else "xo"
    for row, marks in enumerate(game.marks(look.outlook.state, look.outlook.seat)):
        left, y = _MARGIN + 1 + row * width // 2, 2 + row
        canvas.put(left - 4, y, f"{row + 1:2}", GREY)
        for x in (left - 1, left + size * width):
            canvas.put(x, y, down, BLUE)
        for column, mark in enumerate(marks):
            cell, seat = row * size + column, "xo".find(mark)
            text, ink = ("·", _OFFERED if cell in look.offered else GREY)
            if seat >= 0:
                text, ink = stone(HEXES, seat, look.colour, cell in last), HEXES.inks[seat]
            paper = MARKED if cell in last else SLATE
            x = left + column * width
            _put_cell(canvas, x, y, (width, 1), text=text, ink=ink, paper=paper, spot=cell)
    letters = "".join(letter.center(width) for letter in ascii_lowercase[:size])
    canvas.put(_MARGIN + 1, 0, letters, GREY)
    canvas.put(_MARGIN + 1, 1, across * size * width, RED)
    canvas.put(_MARGIN + 1 + (size - 1) * width // 2, 2 + size, across * size * width, RED)
    return canvas


def kalah(game: Kalah, look: Look) -> Canvas:
    """The seat's own houses are the near row, and its store is on the right."""
    canvas, houses, seat = Canvas(), game.houses, look.outlook.seat
    pits = [0] * (2 * houses + 2)
    game.observe(look.outlook.state, seat, pits)
    width = 6 if 6 * (houses + 2) <= look.width else 4
    last = [(move.mover, move.action) for move in look.outlook.moves[-1:]]

    def pit(place: int, y: int, height: int, seeds: int, owner: int, house: int | None) -> None:
        is_offered, is_last = owner == seat and house in look.offered, (owner, house) in last
        spot, paper = house if owner == seat else None, MARKED if is_last else "#5b4127"
        x, inside = place * width, width - 2
        side, lid = ("┃", "━") if is_offered else ("│", "─")
        top, bottom = ("┏{}┓", "┗{}┛") if is_offered else ("╭{}╮", "╰{}╯")
        lines = [top.format(lid * inside), *[side + " " * inside + side] * (height - 2)]
        box = "\n".join([*lines, bottom.format(lid * inside)])
        canvas.put(x, y, box, GREEN if is_offered else "#c9a36b", paper, spot)
        count = f"{seeds}{'*' * (is_last and not look.colour)}"
        canvas.put(x + 1, y + (height - 1) // 2, count.center(inside), WHITE if seeds else GREY)

    for house in range(houses):
        pit(houses - house, 2, 3, pits[houses + 1 + house], 1 - seat, house)
        pit(1 + house, 5, 3, pits[house], seat, house)
        canvas.put((houses - house) * width, 1, f"{house + 1}".center(width), FAINT)
        canvas.put((1 + house) * width, 8, f"{house + 1}".center(width), GREY, None, house)
    pit(0, 2, 6, pits[-1], 1 - seat, None)
    pit(houses + 1, 2, 6, pits[houses], seat, None)
    near, far = (shortened(look.names[each], houses * width) for each in (seat, 1 - seat))
    canvas.put(1, 0, far, GREY)
    canvas.put((houses + 2) * width - len(near) - 1, 9, near)
    return canvas
