"""Pawns step forward and capture diagonally; a king steps anywhere. Capture the king to win."""

from dataclasses import dataclass

import arena

DIRS = [(dr, dc) for dr in (-1, 0, 1) for dc in (-1, 0, 1) if (dr, dc) != (0, 0)]


@dataclass
class Board:
    grid: list
    turn: int = 0
    moves: int = 0
    winner: int | None = None


@arena.compiled
class Kings(arena.Game):
    actions = 16 * 8
    observation_shape = (4, 4, 4)

    def start(self):
        return Board([list(row) for row in ("PKPP", "....", "....", "ppkp")])

    def owner(self, piece):
        if piece == ".":
            return None
        return 0 if piece.isupper() else 1

    def player(self, state):
        if state.winner is not None or state.moves >= 30:
            return arena.OVER
        return state.turn

    def allows(self, state, action):
        square, d = divmod(action, 8)
        r, c = divmod(square, 4)
        dr, dc = DIRS[d]
        piece = state.grid[r][c]
        if self.owner(piece) != state.turn or not (0 <= r + dr < 4 and 0 <= c + dc < 4):
            return False
        target = state.grid[r + dr][c + dc]
        if self.owner(target) == state.turn:
            return False
        if piece.lower() == "k":
            return True
        return dr == (1 if state.turn == 0 else -1) and (dc == 0) == (target == ".")

    def apply(self, state, action):
        r, c = divmod(action // 8, 4)
        dr, dc = DIRS[action % 8]
        if state.grid[r + dr][c + dc] in "Kk":
            state.winner = state.turn
        state.grid[r + dr][c + dc], state.grid[r][c] = state.grid[r][c], "."
        state.turn = 1 - state.turn
        state.moves += 1

    def returns(self, state, seat):
        return 0 if state.winner is None else (1 if state.winner == seat else -1)

    def observe(self, state, seat, out):
        for i, piece in enumerate(p for row in state.grid for p in row):
            if piece != ".":
                out["PKpk".index(piece) * 16 + i] = 1
