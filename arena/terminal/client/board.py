"""A scene on the screen, with a cursor that the mouse and the arrow keys move among its choices."""

import math
from collections.abc import Callable
from typing import Any

from rich.style import Style
from rich.text import Text
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Static

from arena.games.game import Game
from arena.games.scenes.canvas import BLACK, Cell
from arena.games.scenes.scene import Scene, token

_CURSOR = "#7cc7e8"
Drawing = Callable[[tuple[int, int], int | None], Scene]
"""From the room and the spot that is held."""


def badge(game: Game[Any], seat: int, colour: bool) -> Text:
    text, ink, paper = token(game, seat, colour)
    return Text.assemble((text, Style(color=ink, bgcolor=paper) if colour else ""))


class Board(Static):
    DEFAULT_CSS = "Board { width: auto; height: auto; }"
    ALLOW_SELECT = False

    class Chosen(Message):
        def __init__(self, action: int) -> None:
            super().__init__()
            self.action = action

    def __init__(self, colour: bool) -> None:
        super().__init__(markup=False)
        self.scene: Scene | None = None
        self.cursor: int | None = None
        self.held: int | None = None
        self._colour = colour
        self._drawing: Drawing | None = None
        self._places: dict[int, tuple[float, float]] = {}
        self._near = 0.0, 0.0
        """Where the cursor last was, so that it comes back close by."""
        self._is_pointing = False

    def present(self, drawing: Drawing) -> None:
        self._drawing, self.held = drawing, None
        self.redraw()

    def redraw(self) -> None:
        if not self._drawing:
            return
        assert isinstance(self.parent, Widget)
        room = max(20, self.parent.size.width), self.parent.size.height
        self.scene = self._drawing(room, self.held)
        places = self.scene.canvas.places()
        self._places = {spot: places[spot] for spot in self.scene.choices if spot in places}
        nearest = min(
            self._places, key=lambda s: math.dist(self._places[s], self._near), default=None
        )
        self._point(nearest)

    def steer(self, across: int, down: int) -> None:
        """To the nearest choice that way, or round to the far side if there is none."""
        if self.cursor is None:
            return
        if self._is_pointing:
            x, y = self._places[self.cursor]

            def distance(spot: int) -> tuple[bool, float]:
                right, below = self._places[spot][0] - x, 2.5 * (self._places[spot][1] - y)
                ahead, aside = right * across + below * down, abs(right * down + below * across)
                return ahead < 0.1, ahead + 2 * aside

            others = (spot for spot in self._places if spot != self.cursor)
            self.cursor = min(others, key=distance, default=self.cursor)
        self.suggest(self.cursor)
        assert isinstance(self.parent, Widget)
        column, row = map(int, self._near)
        self.parent.scroll_to_region(Region(column, row, 3, 2), animate=False)

    def suggest(self, spot: int) -> None:
        if spot in self._places:
            self._is_pointing = True
            self._point(spot)

    def confirm(self) -> None:
        """The first press only shows the cursor, so that nothing unseen is played."""
        self.pick(self.cursor) if self._is_pointing else self.steer(0, 0)

    def pick(self, spot: int | None) -> None:
        if self.scene and spot in self.scene.choices:
            assert spot is not None
            if (action := self.scene.choices[spot]) is not None:
                self.post_message(self.Chosen(action))
                return
            self.held, self._near = spot, self._places[spot]
            self.redraw()
        elif self.held is not None:
            held, self.held = self.held, None
            self.redraw()
            if spot != held:
                self.pick(spot)

    def on_click(self, event: events.Click) -> None:
        self.pick(event.style.meta.get("spot"))

    def on_mouse_move(self, event: events.MouseMove) -> None:
        spot = event.style.meta.get("spot")
        if spot is not None and (spot != self.cursor or not self._is_pointing):
            self.suggest(spot)

    def _point(self, spot: int | None) -> None:
        assert self.scene
        self.cursor = spot
        if spot is not None:
            self._near = self._places[spot]
        lines = (Text.assemble(*map(self._styled, row)) for row in self.scene.canvas.rows())
        self.update(Text("\n", no_wrap=True).join(lines))

    def _styled(self, cell: Cell) -> tuple[str, Style]:
        is_cursor = self._is_pointing and cell.spot is not None and cell.spot == self.cursor
        meta = None if cell.spot is None else {"spot": cell.spot}
        if not self._colour:
            is_held = cell.spot is not None and cell.spot == self.held
            return cell.text, Style(reverse=is_cursor, underline=is_held, meta=meta)
        if is_cursor:  # Shapes keep their colour; anything else must stay legible.
            is_stone = any(letter >= "▀" for letter in cell.text)
            cell = cell._replace(ink=cell.ink if is_stone else BLACK, paper=_CURSOR)
        text, ink, paper = cell.printed()
        return text, Style(color=ink, bgcolor=paper, meta=meta)
