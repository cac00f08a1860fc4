"""Pong for two. Seat 0 defends column 0, and seat 1 sees the court mirrored, as if it did too."""

from dataclasses import dataclass, field
from typing import Annotated

from arena.games.arcade.cabinet import (
    LAST,
    NOOP,
    SIDE,
    Cabinet,
    Frames,
    Machine,
    Sticky,
    clamp,
    downwards,
    random_heading,
)
from arena.games.game import OVER, UNSEEN, Buffer, compiled
from arena.games.rng import below
from arena.games.specs import Option

OWN, OTHER, BALL, TRAIL = range(4)
_SEALED_NONE = -1
_HITS_A_GEAR, _TOP_SPEED, _WILD_HITS = 3, 4, 12
"""After so many hits the ball goes up or down at random, or two could keep it up for ever."""


@dataclass(kw_only=True)
class Rally(Machine):
    paddles: list[int] = field(default_factory=lambda: [4, 4])
    """The rows of their middles; each is three cells long."""
    held: list[int] = field(default_factory=lambda: [NOOP, NOOP])
    points: list[int] = field(default_factory=lambda: [0, 0])
    turn: int = 0
    sealed: int = _SEALED_NONE
    """The action of the seat that is not to move."""
    row: int = 4
    column: int = 2
    down: int = 1
    right: int = 1
    hits: int = 0
    trail: list[int] = field(default_factory=lambda: [0] * _TOP_SPEED)
    """The cells that the ball left in the last frame."""
    trailing: int = 0


@compiled
class Pong(Cabinet[Rally]):
    """Pong for two, with up and down. A paddle's ends steer the ball, and rallies speed it up."""

    simultaneous = True
    glyphs, layers = "[]o.", (TRAIL, OWN, OTHER, BALL)

    def __init__(
        self,
        *,
        points: Annotated[int, Option("Points that win; the return is the lead", 1, 99)] = 5,
        sticky: Sticky = 0.1,
        frames: Frames = 2000,
    ) -> None:
        super().__init__(sticky=sticky, frames=frames)
        self.goal, self.return_range = points, (-points, points)

    def start(self) -> Rally:
        return Rally()

    def switch_on(self, state: Rally) -> None:
        self.serve(state, random_heading(state.luck))

    def serve(self, state: Rally, heading: int) -> None:
        state.row, state.column = 1 + below(state.luck, 8), 2 if heading > 0 else LAST - 2
        state.down, state.right, state.hits = random_heading(state.luck), heading, 0
        state.trail[0] = (state.row - state.down) * SIDE + state.column - heading
        state.trailing = 1

    def player(self, state: Rally) -> int:
        return state.turn

    def apply(self, state: Rally, action: int) -> None:
        if state.sealed == _SEALED_NONE:
            state.sealed, state.turn = action, 1 - state.turn
            return
        for seat in range(2):
            chosen = action if seat == state.turn else state.sealed
            state.held[seat] = self.taken(state, chosen, state.held[seat])
            row = state.paddles[seat] + downwards(state.held[seat])
            state.paddles[seat] = clamp(row, 1, LAST - 1)
        state.sealed, state.turn, state.trailing = _SEALED_NONE, 0, 0
        for _ in range(min(1 + state.hits // _HITS_A_GEAR, _TOP_SPEED)):
            if not self.fly(state):
                self.score(state, int(state.right < 0))
                break

    def fly(self, state: Rally) -> bool:
        """Move the ball one cell, unless it passes a paddle."""
        state.trail[state.trailing] = state.row * SIDE + state.column
        state.trailing += 1
        if not 0 < state.column + state.right < LAST:
            offset = state.row - state.paddles[int(state.right > 0)]
            if abs(offset) > 1:
                return False
            state.down, state.right, state.hits = offset or state.down, -state.right, state.hits + 1
            if state.hits > _WILD_HITS:
                state.down = random_heading(state.luck)
        if not 0 <= state.row + state.down < SIDE:
            state.down = -state.down
        state.row, state.column = state.row + state.down, state.column + state.right
        return True

    def score(self, state: Rally, seat: int) -> None:
        state.points[seat] += 1
        if state.points[seat] == self.goal:
            state.turn = OVER
        else:
            self.serve(state, state.right)

    def returns(self, state: Rally, seat: int) -> float:
        return float(state.points[seat] - state.points[1 - seat])

    def observe(self, state: Rally, seat: int, out: Buffer) -> None:
        for offset in range(-1, 2):
            self.mark(out, state.paddles[seat] + offset, 0, OWN)
            self.mark(out, state.paddles[1 - seat] + offset, LAST, OTHER)
        self.mark(out, state.row, abs(seat * LAST - state.column), BALL)
        for i in range(state.trailing):
            self.mark(out, state.trail[i] // SIDE, abs(seat * LAST - state.trail[i] % SIDE), TRAIL)

    def perceive(self, state: Rally, action: int, seat: int) -> int:
        if state.sealed != _SEALED_NONE:
            return (state.sealed + 1) * self.actions + action
        return action if seat == state.turn else UNSEEN

    def commitments(self, state: Rally) -> int:
        return int(state.sealed != _SEALED_NONE)

    def conceal(self, state: Rally, seat: int) -> None:
        state.luck[0], state.sealed = 1, _SEALED_NONE

    def caption(self, state: Rally, seat: int) -> str:
        return f"Points: {state.points[seat]} to {state.points[1 - seat]}"
