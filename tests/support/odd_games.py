"""Small games that each lack something that most games have."""

from types import SimpleNamespace

import arena


class Steps(arena.Game):
    """Seats take one or two steps in turn, and whoever reaches the fifth wins."""

    actions, observation_shape = 2, (6,)

    def start(self):
        return SimpleNamespace(place=0, turn=0, mover=0)

    def player(self, state):
        return state.turn if state.place < 5 else arena.OVER

    def allows(self, state, action):
        return True

    def stride(self, action):
        return 1 + action

    def apply(self, state, action):
        state.place = min(5, state.place + self.stride(action))
        state.mover, state.turn = state.turn, (state.turn + 1) % self.seats

    def returns(self, state, seat):
        return 0 if state.place < 5 else 1 if seat == state.mover else -1

    def observe(self, state, seat, out):
        out[state.place] = 1


class ThreeSeats(Steps):
    seats = 3


class OneAction(Steps):
    actions = 1


class TwoWays(Steps):
    """Two moves lead to one position, and a third stays in place, so that positions recur."""

    actions, max_plies = 3, 40

    def stride(self, action):
        return int(action < 2)


class NoObservation(Steps):
    observation_shape, observe = (0,), arena.Game.observe


class ChanceFirst(Steps):
    chance = True

    def player(self, state):
        return super().player(state) if state.place else arena.CHANCE


class Instant(Steps):
    """Chance alone decides, and no seat ever moves."""

    chance = True

    def player(self, state):
        return arena.CHANCE if state.place < 5 else arena.OVER
