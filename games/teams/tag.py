"""mpe2's `simple_tag`. The predators are the first seats."""

import math
from typing import Annotated

from arena.games.game import Buffer, compiled
from arena.games.specs import Option
from arena.games.teams.particles import Body, Continuous, Frames, Particles, Plane

_PREDATOR, _PREY = Body(0.075, True, 3.0, 1.0), Body(0.05, True, 4.0, 1.3)
_OBSTACLE, _CATCH = Body(0.2, True, scatter=0.9), 10.0


@compiled
class Tag(Particles):
    """Tag: slow predators score together for each frame in which one touches the quick prey."""

    unlike_roles = True

    def __init__(
        self,
        *,
        predators: Annotated[int, Option("Seats of the first team", 1, 16)] = 3,
        prey: Annotated[int, Option("Seats of the second", 1, 16)] = 1,
        obstacles: Annotated[int, Option("Discs in the way", 0, 16)] = 2,
        frames: Frames = 25,
        continuous: Continuous = False,
    ) -> None:
        super().__init__(
            [_PREDATOR] * predators + [_PREY] * prey, [_OBSTACLE] * obstacles, frames, continuous
        )
        self.predators, self.teams = predators, (0,) * predators + (1,) * prey
        self.observation_shape = (2 * (1 + self.bodies + prey),)

    def settle(self, state: Plane) -> None:
        catches = 0
        for prey in range(self.predators, self.seats):
            caught = 0
            for predator in range(self.predators):
                caught += self.touches(state, prey, predator)
            straying = _fine(abs(state.x[prey])) + _fine(abs(state.y[prey]))
            state.totals[prey] -= _CATCH * caught + straying
            catches += caught
        for predator in range(self.predators):
            state.totals[predator] += _CATCH * catches

    def observe(self, state: Plane, seat: int, out: Buffer) -> None:
        """The plane, and then the speeds of the prey, itself aside."""
        place = self.observe_plane(state, seat, out)
        for prey in range(self.predators, self.seats):
            if prey != seat:
                out[place], out[place + 1] = state.across[prey], state.upwards[prey]
                place += 2

    def glyph(self, body: int) -> str:
        return "X" if body < self.predators else "p" if body < self.seats else "#"


def _fine(distance: float) -> float:
    """For prey that nears or leaves the edge, which nothing else stops it doing."""
    if distance < 1:
        return max(0.0, 10 * (distance - 0.9))
    return math.exp(min(2 * distance - 2, math.log(10.0)))
