"""Space Invaders. Aliens, shots and bombs are bitboards, with bit 10 * row + column for a cell."""

from dataclasses import dataclass

from arena.games.arcade.cabinet import (
    FIRE,
    LAST,
    SIDE,
    Attempt,
    Frames,
    Solo,
    Sticky,
    across,
    clamp,
)
from arena.games.game import Buffer, compiled
from arena.games.jit.bits import Bits, lowest

CANNON, ALIEN, GOING_LEFT, GOING_RIGHT, SHOT, BOMB = range(6)
_RELOAD, _BOMB_FRAMES, _LEAST_PAUSE = 5, 10, 6
_GROUND = LAST * SIDE


@dataclass(kw_only=True)
class Sky(Attempt):
    aliens: int
    shots: int
    bombs: int
    cannon: int = 5
    heading: int = -1
    pause: int = 12
    """The frames between the moves of a wave, unless it has fewer aliens than this."""
    frames: int = 0
    next_shot: int = 0
    next_move: int = 12
    next_bomb: int = _BOMB_FRAMES


@compiled
class SpaceInvaders(Solo[Sky]):
    """Space Invaders: move with left and right, and fire; a point for each alien."""

    glyphs, layers = "AW<>|!", (ALIEN, SHOT, CANNON, BOMB)

    def __init__(self, *, sticky: Sticky = 0.1, frames: Frames = 10_000) -> None:
        super().__init__(sticky=sticky, frames=frames)
        self.corner, self.all_cells = Bits(1), Bits((1 << SIDE * SIDE) - 1)
        self.left_edge = Bits(sum(1 << SIDE * row for row in range(SIDE)))
        self.wave = Bits(sum(0b0011111100 << SIDE * row for row in range(4)))

    def start(self) -> Sky:
        return Sky(aliens=self.wave, shots=Bits(0), bombs=Bits(0))

    def frame(self, state: Sky, action: int) -> None:
        state.cannon = clamp(state.cannon + across(action), 0, LAST)
        cannon = self.corner << _GROUND + state.cannon
        if action == FIRE and state.frames >= state.next_shot:
            state.shots, state.next_shot = state.shots | cannon, state.frames + _RELOAD
        state.shots, state.bombs = state.shots >> SIDE, state.bombs << SIDE & self.all_cells
        dangers = state.bombs | state.aliens
        if state.frames == state.next_move:
            self.march(state)
        if (dangers | state.aliens) & cannon:
            state.is_over = True
        if state.frames == state.next_bomb:
            self.drop_bomb(state)
        hits = state.aliens & state.shots
        state.aliens, state.shots = state.aliens ^ hits, state.shots ^ hits
        state.score += hits.bit_count()
        if state.aliens == 0:
            state.aliens, state.pause = self.wave, max(state.pause - 1, _LEAST_PAUSE)
        state.frames += 1

    def march(self, state: Sky) -> None:
        """At an edge the wave turns and descends. Below the ground it ends the game."""
        state.next_move += min(state.aliens.bit_count(), state.pause)
        if state.aliens & self.left_edge << LAST * (state.heading > 0):
            landed = state.aliens >> _GROUND
            state.aliens = state.aliens << SIDE & self.all_cells | landed
            state.heading, state.is_over = -state.heading, landed != 0
        else:
            state.aliens = state.aliens << 1 if state.heading > 0 else state.aliens >> 1

    def drop_bomb(self, state: Sky) -> None:
        """From the lowest alien of the column nearest the cannon, the left one if two are."""
        state.next_bomb += _BOMB_FRAMES
        for rank in range(2 * SIDE):
            column = state.cannon + (-(rank + 1) // 2 if rank % 2 else rank // 2)
            file = state.aliens & self.left_edge << clamp(column, 0, LAST)
            if file:
                while file & file - 1:
                    file &= file - 1
                state.bombs |= file
                return

    def observe(self, state: Sky, seat: int, out: Buffer) -> None:
        self.mark(out, LAST, state.cannon, CANNON)
        self.mark_all(out, state.aliens, ALIEN)
        self.mark_all(out, state.aliens, GOING_LEFT if state.heading < 0 else GOING_RIGHT)
        self.mark_all(out, state.shots, SHOT)
        self.mark_all(out, state.bombs, BOMB)

    def mark_all(self, out: Buffer, cells: int, channel: int) -> None:
        while cells:
            out[lowest(cells) * self.channels + channel] = 1
            cells &= cells - 1
