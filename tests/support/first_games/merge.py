"""2048 on a 3x3 board, for 25 moves."""

from types import SimpleNamespace

import numpy as np

import arena


def slide(board, direction):
    turned = np.rot90(board, direction).copy()
    gained = 0
    for i, row in enumerate(turned):
        tiles = [int(t) for t in row if t]
        merged = []
        while tiles:
            tile = tiles.pop(0)
            if tiles and tiles[0] == tile:
                tile += tiles.pop(0)
                gained += tile
            merged.append(tile)
        turned[i] = merged + [0] * (3 - len(merged))
    return np.rot90(turned, -direction), gained


@arena.compiled
class Merge(arena.Game):
    seats = 1
    actions = 18
    chance = True
    return_range = (0, 1000)
    observation_shape = (3, 3)

    def start(self):
        return SimpleNamespace(board=np.zeros((3, 3), dtype=int), score=0, spawn=True, left=25)

    def player(self, state):
        if state.spawn:
            return arena.CHANCE
        if state.left == 0 or not any(self.allows(state, d) for d in range(4)):
            return arena.OVER
        return 0

    def allows(self, state, action):
        if state.spawn:
            return state.board.flat[action // 2] == 0
        return action < 4 and not np.array_equal(slide(state.board, action)[0], state.board)

    def probability(self, state, action):
        return 0.1 if action % 2 else 0.9

    def apply(self, state, action):
        if state.spawn:
            state.board[divmod(action // 2, 3)] = 4 if action % 2 else 2
        else:
            state.board, gained = slide(state.board, action)
            state.score += gained
            state.left -= 1
        state.spawn = not state.spawn

    def returns(self, state, seat):
        return state.score

    def observe(self, state, seat, out):
        out[:] = np.log2(np.maximum(state.board, 1)).flatten()
