"""A race through waypoints in any order, small enough for its whole front to be worked out."""

import math
from dataclasses import dataclass

from arena.games.game import OVER, Buffer, compiled
from arena.games.puzzles.chart import DIRECTIONS, Chart

_MAP = (
    ".^^^^A",
    ".##.#.",
    "......",
    "~#^#^~",
    "B^^..C",
)
"""Lava ^ does damage for each tick spent entering it, and mud ~ doubles the fuel."""
_WAYPOINTS, _MOVES = "ABC", 60
_MISSED = 30
"""Added to time and fuel for each waypoint that is left when the moves run out."""


@dataclass
class Run:
    cell: int = 0
    visited: int = 0
    """A bit for each waypoint."""
    moves: int = 0
    time: int = 0
    fuel: int = 0
    damage: int = 0


@compiled
class WaypointRace(Chart[Run]):
    """A race to three waypoints, for the least time, fuel and damage. `up+` is a boosted move."""

    actions, max_plies, return_range = 8, _MOVES, (-math.inf, 0.0)
    objectives, objective_names, reference = 3, ("time", "fuel", "damage"), (-40.0, -65.0, -5.0)

    def __init__(self) -> None:
        super().__init__(_MAP)
        self.flags = [(1 << _WAYPOINTS.index(c)) if c in _WAYPOINTS else 0 for c in self.terrain]
        self.lava, self.mud = ([int(c == kind) for c in self.terrain] for kind in "^~")
        self.cells, self.waypoints = len(self.terrain), len(_WAYPOINTS)
        self.observation_shape = (self.cells + self.waypoints,)

    def start(self) -> Run:
        return Run()

    def missed(self, state: Run) -> int:
        return self.waypoints - state.visited.bit_count()

    def player(self, state: Run) -> int:
        return 0 if self.missed(state) and state.moves < _MOVES else OVER

    def allows(self, state: Run, action: int) -> bool:
        return self.beyond(state.cell, action % 4) != state.cell

    def apply(self, state: Run, action: int) -> None:
        """A move takes two ticks and one fuel; boosted, one tick and three."""
        state.cell, ticks = self.beyond(state.cell, action % 4), 2 - action // 4
        state.visited |= self.flags[state.cell]
        state.moves += 1
        penalty = _MISSED * self.missed(state) * (state.moves == _MOVES)
        state.time += ticks + penalty
        state.fuel += (5 - 2 * ticks) * (1 + self.mud[state.cell]) + penalty
        state.damage += ticks * self.lava[state.cell]

    def objective(self, state: Run, seat: int, index: int) -> float:
        return float(-(state.time, state.fuel, state.damage)[index])

    def returns(self, state: Run, seat: int) -> float:
        return float(-state.time - state.fuel - state.damage)

    def observe(self, state: Run, seat: int, out: Buffer) -> None:
        out[state.cell] = 1
        for i in range(self.waypoints):
            out[self.cells + i] = state.visited >> i & 1

    def action_name(self, action: int) -> str:
        return DIRECTIONS[action % 4] + "+" * (action // 4)

    def label(self, state: Run, cell: int) -> str:
        return "." if state.visited & self.flags[cell] else self.terrain[cell]
