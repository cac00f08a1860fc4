"""Breakout. The wall is rows 1 to 3, as a bit for each cell of the screen's upper half."""

from dataclasses import dataclass

from arena.games.arcade.cabinet import LAST, SIDE, Attempt, Solo, across, clamp
from arena.games.game import Buffer, compiled
from arena.games.rng import below

PADDLE, BALL, TRAIL, BRICK = range(4)
_WALL = (1 << 4 * SIDE) - (1 << SIDE)


@dataclass(kw_only=True)
class Court(Attempt):
    bricks: int = _WALL
    paddle: int = 4
    row: int = 3
    column: int = 0
    down: int = 1
    right: int = 1
    last_row: int = 3
    last_column: int = 0
    is_boring: bool = False
    """Whether the ball has just met a brick, after which it passes through those next to it."""


@compiled
class Breakout(Solo[Court]):
    """Breakout: keep the ball up with left and right; a point for each brick."""

    glyphs, layers = "=o.#", (TRAIL, BRICK, PADDLE, BALL)

    def start(self) -> Court:
        return Court()

    def switch_on(self, state: Court) -> None:
        side = below(state.luck, 2)
        state.column = state.last_column = side * LAST
        state.right = 1 - 2 * side

    def frame(self, state: Court, action: int) -> None:
        state.paddle = clamp(state.paddle + across(action), 0, LAST)
        state.last_row, state.last_column = state.row, state.column
        state.column = clamp(state.column + state.right, 0, LAST)
        if state.column == state.last_column:
            state.right = -state.right
        row = state.row + state.down
        brick = state.bricks & 1 << clamp(row, 0, 4) * SIDE + state.column
        bounces = row < 0
        if brick and not state.is_boring:
            state.bricks, state.score, bounces = state.bricks ^ brick, state.score + 1, True
        elif row == LAST:
            bounces = self.meet_paddle(state)
            state.is_over = not bounces
        state.is_boring = brick != 0
        if bounces:
            state.down = -state.down
        else:
            state.row = row

    def meet_paddle(self, state: Court) -> bool:
        """From above the ball flies on; from the side it goes back the way it came."""
        if state.bricks == 0:
            state.bricks = _WALL
        if state.paddle == state.column != state.last_column:
            state.right = -state.right
        return state.paddle == state.column or state.paddle == state.last_column

    def observe(self, state: Court, seat: int, out: Buffer) -> None:
        self.mark(out, LAST, state.paddle, PADDLE)
        self.mark(out, state.row, state.column, BALL)
        self.mark(out, state.last_row, state.last_column, TRAIL)
        for cell in range(SIDE, 4 * SIDE):
            out[cell * self.channels + BRICK] = state.bricks >> cell & 1
