"""Discs on a plane that push themselves along, and each other apart.

The seats are the first bodies, and landmarks follow. x runs to the right and y upwards.
"""

import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.games import controls
from arena.games.board.diagram import framed
from arena.games.controls import Bounds
from arena.games.game import OVER, Buffer, Game
from arena.games.position import observation
from arena.games.rng import seeded, uniform
from arena.games.specs import Option

NOOP, LEFT, RIGHT, DOWN, UP = range(5)
MOVES = "noop", "left", "right", "down", "up"
_TICK, _DRAG, _STIFFNESS, _SOFTNESS = 0.1, 0.25, 100.0, 0.001
_SHOWN = 1.3
"""The picture reaches this far from its middle."""

Frames = Annotated[int, Option("The length of a game", 1, 10_000)]
Continuous = Annotated[bool, Option("An action is how hard to make each move, from 0 to 1")]


class Body(NamedTuple):
    radius: float
    is_solid: bool = False
    thrust: float = 0.0
    """0 for what cannot move."""
    top_speed: float = math.inf
    scatter: float = 1.0
    """How far from the middle it may start, along each axis."""


class Disc(NamedTuple):
    x: float
    y: float
    radius: float
    glyph: str


@dataclass
class Plane:
    x: list[float]
    y: list[float]
    across: list[float]
    """The seats' speeds, with `upwards`."""
    upwards: list[float]
    push_x: list[float]
    push_y: list[float]
    chosen: list[int]
    """In this frame by the seats before `turn`, and in the last by the others. With continuous
    actions each seat has a level for each move."""
    totals: list[float]
    luck: list[int]
    turn: int = 0
    dial: int = 0
    """The number of a continuous action that is to be set."""
    frames: int = 0
    goal: int = 0
    """A landmark, counted from 0, for games that single one out."""
    word: int = -1
    """The last that was spoken."""


class Particles(Game[Plane]):
    actions = len(MOVES)
    hidden = simultaneous = True
    return_range = (-math.inf, math.inf)

    def __init__(
        self, seats: list[Body], landmarks: list[Body], frames: int, continuous: bool = False
    ) -> None:
        bodies = seats + landmarks
        self.seats, self.bodies, self.length = len(seats), len(bodies), frames
        self.dials = len(MOVES) if continuous else 1
        self.max_plies = frames * self.seats * self.dials
        if continuous:
            bounds = Bounds(np.zeros(self.dials, np.float32), np.ones(self.dials, np.float32))
            self.actions, self.action_bounds = controls.LEVELS, (bounds,) * self.seats
        self.radii, self.solid, self.thrusts, self.top_speeds, self.scatters = map(
            list, zip(*bodies, strict=True)
        )

    def start(self) -> Plane:
        x, y = ([float(body) for body in range(self.bodies)] for _ in "xy")
        across, upwards, push_x, push_y, totals = ([0.0] * self.seats for _ in range(5))
        chosen = [NOOP] * self.seats * self.dials
        return Plane(x, y, across, upwards, push_x, push_y, chosen, totals, [1])

    def seed(self, state: Plane, seed: int) -> None:
        state.luck[0] = seeded(seed)
        for body in range(self.bodies):
            state.x[body] = self.scatters[body] * (2 * uniform(state.luck) - 1)
            state.y[body] = self.scatters[body] * (2 * uniform(state.luck) - 1)
        state.goal = int(uniform(state.luck) * (self.bodies - self.seats))

    def player(self, state: Plane) -> int:
        return OVER if self.timed_out(state) else state.turn

    def timed_out(self, state: Plane) -> bool:
        return state.frames == self.length

    def allows(self, state: Plane, action: int) -> bool:
        return True

    def apply(self, state: Plane, action: int) -> None:
        state.chosen[state.turn * self.dials + state.dial] = action
        state.dial = (state.dial + 1) % self.dials
        state.turn += state.dial == 0
        if state.turn == self.seats:
            self.glide(state)
            self.settle(state)
            state.turn, state.frames = 0, state.frames + 1

    def glide(self, state: Plane) -> None:
        """Bodies move at their old speeds, and are pushed from where they were."""
        for seat in range(self.seats):
            state.push_x[seat] = self.push(state, seat, RIGHT) - self.push(state, seat, LEFT)
            state.push_y[seat] = self.push(state, seat, UP) - self.push(state, seat, DOWN)
            for other in range(self.bodies if self.solid[seat] else 0):
                if other != seat and self.solid[other]:
                    self.repel(state, seat, other)
        for seat in range(self.seats):
            state.x[seat] += _TICK * state.across[seat]
            state.y[seat] += _TICK * state.upwards[seat]
            across = (1 - _DRAG) * state.across[seat] + _TICK * state.push_x[seat]
            upwards = (1 - _DRAG) * state.upwards[seat] + _TICK * state.push_y[seat]
            excess = max(1.0, math.sqrt(across**2 + upwards**2) / self.top_speeds[seat])
            state.across[seat], state.upwards[seat] = across / excess, upwards / excess

    def push(self, state: Plane, seat: int, move: int) -> float:
        thrust: float = self.thrusts[seat]
        if self.continuous:
            return thrust * state.chosen[seat * self.dials + move] / (self.actions - 1)
        return thrust * (state.chosen[seat] == move)

    def repel(self, state: Plane, seat: int, other: int) -> None:
        """By the overlap, smoothed with a softplus. That is 0 to the last digit far outside."""
        distance = self.distance(state, seat, other)
        overlap = (self.radii[seat] + self.radii[other] - distance) / _SOFTNESS
        if overlap > -40 and distance > 0:
            smoothed = max(overlap, 0.0) + math.log1p(math.exp(-abs(overlap)))
            push = _STIFFNESS * _SOFTNESS * smoothed / distance
            state.push_x[seat] += push * (state.x[seat] - state.x[other])
            state.push_y[seat] += push * (state.y[seat] - state.y[other])

    def settle(self, state: Plane) -> None:
        """Pay the frame's rewards."""
        raise NotImplementedError

    def distance(self, state: Plane, one: int, other: int) -> float:
        return math.sqrt(
            (state.x[one] - state.x[other]) ** 2 + (state.y[one] - state.y[other]) ** 2
        )

    def touches(self, state: Plane, one: int, other: int) -> bool:
        return self.distance(state, one, other) < self.radii[one] + self.radii[other]  # type: ignore[no-any-return]

    def returns(self, state: Plane, seat: int) -> float:
        return state.totals[seat]

    def observe_bodies(
        self, state: Plane, seat: int, first: int, end: int, out: Buffer, place: int
    ) -> int:
        """Write where these bodies are from the seat, itself aside, and give the next place."""
        for body in range(first, end):
            if body != seat:
                out[place] = state.x[body] - state.x[seat]
                out[place + 1] = state.y[body] - state.y[seat]
                place += 2
        return place

    def observe(self, state: Plane, seat: int, out: Buffer) -> None:
        self.observe_plane(state, seat, out)

    def observe_plane(self, state: Plane, seat: int, out: Buffer) -> int:
        """Its speed and place; then where the landmarks and the other seats are from it."""
        out[0], out[1] = state.across[seat], state.upwards[seat]
        out[2], out[3] = state.x[seat], state.y[seat]
        place = self.observe_bodies(state, seat, self.seats, self.bodies, out, 4)
        return self.observe_bodies(state, seat, 0, self.seats, out, place)

    def action_name(self, action: int) -> str:
        return controls.name(action) if self.continuous else MOVES[action]

    def glyph(self, body: int) -> str:
        raise NotImplementedError

    def discs(self, seen: NDArray[np.float32], seat: int) -> list[Disc]:
        """From the back to the front. They come from the observation, and so show no secret."""
        others = [*range(self.seats, self.bodies), *(s for s in range(self.seats) if s != seat)]
        places = seen[2:4] + seen[4 : 4 + 2 * len(others)].reshape(-1, 2)
        pairs = zip(places.tolist(), others, strict=True)
        discs = [Disc(x, y, self.radii[body], self.glyph(body)) for (x, y), body in pairs]
        discs.append(Disc(seen[2], seen[3], self.radii[seat], "@"))
        return sorted(discs, key=lambda disc: -disc.radius)

    def caption(self, state: Plane, seat: int) -> str:
        return f"Frame {state.frames} of {self.length}"

    def picture(self, state: Plane, seat: int, rows: int) -> list[str]:
        """Twice as many columns as rows. What has left the picture stays at its edge."""
        cells = np.full((rows, 2 * rows), " ")
        xs, ys = np.linspace(-_SHOWN, _SHOWN, 2 * rows), np.linspace(_SHOWN, -_SHOWN, rows)
        for x, y, radius, glyph in self.discs(observation(self, state, seat), seat):
            distances = np.hypot(xs - x, ys[:, None] - y)
            cells[distances <= max(radius, distances.min())] = glyph
        return list(map("".join, cells))

    def text(self, state: Plane, seat: int) -> str:
        return framed(self.picture(state, seat, 13), self.caption(state, seat))
