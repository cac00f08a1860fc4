"""mpe2's `simple_spread`. An observation ends in zeros, where that has the others' silence."""

import math
from typing import Annotated

from arena.games.game import compiled
from arena.games.specs import Option
from arena.games.teams.particles import Body, Continuous, Frames, Particles, Plane


@compiled
class Spread(Particles):
    """Spread: a team covers as many landmarks as it has members, without bumping."""

    return_range = (-math.inf, 0.0)

    def __init__(
        self,
        *,
        agents: Annotated[int, Option("Seats, and landmarks", 1, 32)] = 3,
        local_ratio: Annotated[float, Option("The weight of bumps, against distance", 0, 1)] = 0.5,
        frames: Frames = 25,
        continuous: Continuous = False,
    ) -> None:
        super().__init__(
            [Body(0.15, True, 5.0)] * agents, [Body(0.05)] * agents, frames, continuous
        )
        self.teams, self.observation_shape = (0,) * agents, (6 * agents,)
        self.local_ratio = float(local_ratio)

    def settle(self, state: Plane) -> None:
        gaps = 0.0
        for landmark in range(self.seats, self.bodies):
            nearest = math.inf
            for seat in range(self.seats):
                nearest = min(nearest, self.distance(state, seat, landmark))
            gaps += nearest
        for seat in range(self.seats):
            bumps = 0
            for other in range(self.seats):
                bumps += other != seat and self.touches(state, seat, other)
            state.totals[seat] -= (1 - self.local_ratio) * gaps + self.local_ratio * bumps

    def glyph(self, body: int) -> str:
        return "o" if body < self.seats else "*"
