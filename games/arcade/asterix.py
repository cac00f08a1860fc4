"""Asterix. Each of rows 1 to 8 holds at most one thing, an enemy or gold."""

from dataclasses import dataclass, field

from arena.games.arcade.cabinet import (
    LAST,
    SIDE,
    Attempt,
    Solo,
    across,
    clamp,
    downwards,
    entrance,
    random_heading,
)
from arena.games.game import Buffer, compiled
from arena.games.jit.bits import lowest, random_bit
from arena.games.rng import uniform

PLAYER, ENEMY, TRAIL, GOLD = range(4)
_LANES = 0b0111111110
_FRAMES_A_LEVEL = 102


@dataclass(kw_only=True)
class Street(Attempt):
    row: int = 5
    column: int = 5
    busy: int = 0
    """A bit for each row that holds something; likewise `golden`."""
    golden: int = 0
    columns: list[int] = field(default_factory=lambda: [0] * SIDE)
    headings: list[int] = field(default_factory=lambda: [0] * SIDE)
    frames: int = 0
    next_arrival: int = 10
    next_move: int = 5


@compiled
class Asterix(Solo[Street]):
    """Asterix: collect gold and dodge enemies with the four arrows, ever faster."""

    glyphs, layers = "@X.$", (TRAIL, GOLD, PLAYER, ENEMY)

    def start(self) -> Street:
        return Street()

    def frame(self, state: Street, action: int) -> None:
        if state.frames == state.next_arrival:
            self.admit(state)
            state.next_arrival += max(1, 10 - state.frames // _FRAMES_A_LEVEL)
        state.column = clamp(state.column + across(action), 0, LAST)
        state.row = clamp(state.row + downwards(action), 1, LAST - 1)
        self.touch(state)
        if state.frames == state.next_move:
            state.next_move += max(1, 5 - state.frames // (2 * _FRAMES_A_LEVEL))
            for row in range(1, LAST):
                state.columns[row] += state.headings[row]
                state.busy &= ~(int(not 0 <= state.columns[row] < SIDE) << row)
            self.touch(state)
        state.frames += 1

    def admit(self, state: Street) -> None:
        heading, is_gold = random_heading(state.luck), uniform(state.luck) < 1 / 3
        if state.busy != _LANES:
            row = random_bit(_LANES ^ state.busy, state.luck)
            state.columns[row], state.headings[row] = entrance(heading), heading
            state.busy |= 1 << row
            state.golden = state.golden & ~(1 << row) | int(is_gold) << row

    def touch(self, state: Street) -> None:
        if state.busy >> state.row & (state.columns[state.row] == state.column):
            if state.golden >> state.row & 1:
                state.busy, state.score = state.busy ^ 1 << state.row, state.score + 1
            else:
                state.is_over = True

    def observe(self, state: Street, seat: int, out: Buffer) -> None:
        self.mark(out, state.row, state.column, PLAYER)
        rows = state.busy
        while rows:
            row, rows = lowest(rows), rows & rows - 1
            self.mark(out, row, state.columns[row], GOLD if state.golden >> row & 1 else ENEMY)
            self.mark(out, row, state.columns[row] - state.headings[row], TRAIL)
