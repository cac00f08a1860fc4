"""mpe2's `simple_speaker_listener`. Seat 0 speaks, and seat 1 moves."""

import math

import numpy as np
from numpy.typing import NDArray

from arena.games.game import Buffer, compiled
from arena.games.teams.particles import MOVES, Body, Disc, Frames, Particles, Plane

SPEAKER, LISTENER = range(2)
COLOURS = "red", "green", "blue"


@compiled
class SpeakerListener(Particles):
    """Speaker and listener: one knows which landmark is the goal, and the other can go there."""

    teams, observation_shape, return_range = (0, 0), (11,), (-math.inf, 0.0)

    def __init__(self, *, frames: Frames = 25) -> None:
        super().__init__([Body(0.075), Body(0.075, thrust=5.0)], [Body(0.04)] * 3, frames)

    def allows(self, state: Plane, action: int) -> bool:
        return state.turn == LISTENER or action < 3

    def settle(self, state: Plane) -> None:
        state.word = state.chosen[SPEAKER]
        for seat in range(2):
            state.totals[seat] -= self.distance(state, LISTENER, 2 + state.goal) ** 2

    def observe(self, state: Plane, seat: int, out: Buffer) -> None:
        """The goal's colour; or the listener's speed, the landmarks from it, and the last word."""
        if seat == SPEAKER:
            for colour in range(3):
                out[colour] = 0.65 if colour == state.goal else 0.15
        else:
            out[0], out[1] = state.across[seat], state.upwards[seat]
            place = self.observe_bodies(state, seat, 2, self.bodies, out, 2)
            for word in range(3):
                out[place + word] = word == state.word

    def move_text(self, state: Plane, action: int) -> str:
        return self.spelled(self.spelling(state, action))

    def spelling(self, state: Plane, action: int) -> int:
        return action + self.actions * (state.turn == SPEAKER)

    def spelled(self, code: int) -> str:
        return (*MOVES, *COLOURS)[code]

    def discs(self, seen: NDArray[np.float32], seat: int) -> list[Disc]:
        """The listener stays in the middle, and so its plane is drawn smaller."""
        if seat == SPEAKER:
            return [Disc(0, 0, 0.3, "RGB"[seen.argmax()])]
        places = zip(0.6 * seen[2:8].reshape(3, 2), "RGB", strict=True)
        return [Disc(0, 0, 0.1, "@"), *(Disc(x, y, 0, glyph) for (x, y), glyph in places)]

    def caption(self, state: Plane, seat: int) -> str:
        heard = f"heard {COLOURS[state.word] if state.word >= 0 else 'nothing'}"
        told = f"the goal is {COLOURS[state.goal]}" if seat == SPEAKER else heard
        return f"{super().caption(state, seat)}; {told}"
