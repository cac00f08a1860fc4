"""Freeway. Car 0 drives in row 1, and the chicken crosses from row 9 to row 0."""

from dataclasses import dataclass, field

from arena.games.arcade.cabinet import LAST, SIDE, Attempt, Solo, downwards, random_heading
from arena.games.game import Buffer, compiled
from arena.games.rng import below

CHICKEN, CAR = range(2)
"""Five channels follow, for the trails of ever slower cars."""
_CARS, _CROSSING, _REST, _FRAMES = 8, 4, 3, 2501


@dataclass(kw_only=True)
class Road(Attempt):
    row: int = LAST
    frames: int = 0
    next_hop: int = _REST
    columns: list[int] = field(default_factory=lambda: [0] * _CARS)
    headings: list[int] = field(default_factory=lambda: [1] * _CARS)
    pauses: list[int] = field(default_factory=lambda: [1] * _CARS)
    """The frames for which a car stands between moves."""
    waits: list[int] = field(default_factory=lambda: [1] * _CARS)
    """Those of them that are left."""


@compiled
class Freeway(Solo[Road]):
    """Freeway: cross eight lanes of traffic with up and down; a point for each crossing."""

    glyphs, layers = "@#12345", (2, 3, 4, 5, 6, CAR, CHICKEN)

    def start(self) -> Road:
        return Road()

    def switch_on(self, state: Road) -> None:
        for car in range(_CARS):
            state.pauses[car] = state.waits[car] = 1 + below(state.luck, 5)
        for car in range(_CARS):
            state.headings[car] = -random_heading(state.luck)

    def frame(self, state: Road, action: int) -> None:
        hop = downwards(action) * (state.frames >= state.next_hop)
        state.row = min(state.row + hop, LAST)
        state.next_hop = state.frames + _REST if hop else state.next_hop
        if state.row == 0:
            state.row, state.score = LAST, state.score + 1
            self.switch_on(state)
        self.collide(state)
        for car in range(_CARS):
            is_due = state.waits[car] == 0
            state.columns[car] = _wrapped(state.columns[car] + state.headings[car] * is_due)
            state.waits[car] = state.pauses[car] if is_due else state.waits[car] - 1
        self.collide(state)
        state.frames += 1
        state.is_over = state.frames == _FRAMES

    def collide(self, state: Road) -> None:
        if state.row < LAST and state.columns[state.row - 1] == _CROSSING:
            state.row = LAST

    def timed_out(self, state: Road) -> bool:
        return state.is_over

    def observe(self, state: Road, seat: int, out: Buffer) -> None:
        self.mark(out, state.row, _CROSSING, CHICKEN)
        for car in range(_CARS):
            behind = _wrapped(state.columns[car] - state.headings[car])
            self.mark(out, car + 1, state.columns[car], CAR)
            self.mark(out, car + 1, behind, CAR + state.pauses[car])


def _wrapped(column: int) -> int:
    return column + SIDE * ((column < 0) - (column > LAST))
