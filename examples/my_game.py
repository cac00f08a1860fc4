"""A game of your own. Try: arena tournament examples/my_game.py:Nim random mcts alphabeta"""

from types import SimpleNamespace

import arena


@arena.compiled  # Optional: without it the same rules run as plain Python.
class Nim(arena.Game):
    """Take any number of stones from one heap. Whoever takes the last stone wins."""

    def __init__(self, heaps=4):
        self.heaps = heaps
        self.largest = 2 * heaps - 1
        self.actions = heaps * self.largest  # Action = heap * largest + (stones taken - 1).
        self.observation_shape = (heaps,)

    def start(self):
        return SimpleNamespace(stones=[2 * heap + 1 for heap in range(self.heaps)], turn=0)

    def player(self, state):
        return state.turn if sum(state.stones) else arena.OVER

    def allows(self, state, action):
        return action % self.largest < state.stones[action // self.largest]

    def apply(self, state, action):
        state.stones[action // self.largest] -= action % self.largest + 1
        state.turn = 1 - state.turn

    def returns(self, state, seat):
        if sum(state.stones):
            return 0
        return -1 if seat == state.turn else 1

    def observe(self, state, seat, out):
        for heap in range(self.heaps):
            out[heap] = state.stones[heap]

    def action_name(self, action):
        return f"{action // self.largest + 1}-{action % self.largest + 1}"
