from types import SimpleNamespace

import arena


class Stones(arena.Game):
    """Take one to three; the last stone wins. Version 0.1.0 merged piles by default."""

    actions, observation_shape = 3, (1,)

    def __init__(self, scale=9000):
        self.scale = scale

    def start(self):
        return SimpleNamespace(left=14, turn=0)

    def player(self, state):
        return state.turn if state.left else arena.OVER

    def allows(self, state, action):
        return action < state.left

    def apply(self, state, action):
        state.left, state.turn = state.left - action - 1, 1 - state.turn

    def returns(self, state, seat):
        return 0 if state.left else -1 if seat == state.turn else 1

    def observe(self, state, seat, out):
        out[0] = state.left / self.scale
