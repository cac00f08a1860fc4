"""Checks chess against a whole perft table and many random games of python-chess: TABLE.epd.

The tests run the same checks on less.
"""

import sys
import time
from pathlib import Path

import chess
import numpy as np

import arena
from arena.games.batch import Batch
from arena.games.chess import bridge
from arena.games.jit.kernel import Kernel, States
from arena.games.rng import streams
from arena.leagues.transcript import Transcriber


@Kernel
def _count(game, stack, moves, left, depth):
    level, total = 0, 0
    left[0] = game.legal(stack[0], moves[0])
    if depth == 1:
        return left[0]
    while level >= 0:
        if left[level] == 0:
            level -= 1
            continue
        left[level] -= 1
        stack[level + 1] = game.copy(stack[level])
        game.apply(stack[level + 1], moves[level, left[level]])
        if level + 2 == depth:
            total += stack[level + 1].count
        else:
            level += 1
            left[level] = game.legal(stack[level], moves[level])
    return total


def perft(game, fen, depth):
    """The lines of this length. As in perft tables, a draw ends none."""
    stack = States(game, depth)
    stack[0] = game.set_up(fen)
    return _count(game, stack, np.zeros((depth, 256), np.int64), np.zeros(depth, np.int64), depth)


def table(path):
    """Each FEN, depth and count."""
    for line in path.read_text().splitlines():
        fen, *counts = line.split(";")
        for count in counts:
            depth, nodes = count.split()
            yield fen, int(depth[1:]), int(nodes)


def ending(board):
    for name, has_ended in {
        "checkmate": board.is_checkmate,
        "stalemate": board.is_stalemate,
        "insufficient material": board.is_insufficient_material,
        "threefold repetition": board.is_repetition,
        "the fifty-move rule": board.is_fifty_moves,
    }.items():
        if has_ended():
            return name
    return ""


def agree_with_python_chess(game, games, seed):
    """In every position: the legal moves, the notation, and whether the game is over."""
    slots = np.arange(games)
    batch, rngs, boards = Batch(game, games), streams(seed, np.arange(2 * games)), {}
    batch.reset(slots, slots)
    while len(waiting := batch.waiting()):
        actions = batch.random_actions(waiting, rngs)
        for slot, mask, action in zip(waiting, batch.masks(waiting), actions.tolist(), strict=True):
            board, written = boards.setdefault(slot, (chess.Board(), []))
            theirs = sorted(bridge.action_of(board, move) for move in board.legal_moves)
            assert theirs == mask.nonzero()[0].tolist() and not ending(board)
            written.append(board.san_and_push(bridge.move_of(board, action)))
        assert batch.step(waiting, actions).all()
    lines, endings = Transcriber(game).transcribe(batch, slots)[2], set()
    for slot, (board, written) in boards.items():
        state = batch.states[slot]
        assert game.ending(state) == ending(board) != ""
        assert lines[slot] == " ".join(written) and bridge.board_of(state).fen() == board.fen()
        assert batch.log.returns[slot, 0] == board.is_checkmate() * (-1 if board.turn else 1)
        endings.add(ending(board))
    return endings


if __name__ == "__main__":
    game, rows = arena.load_game("chess"), list(table(Path(sys.argv[1])))
    perft(game, game.fen, 2)
    start = time.perf_counter()
    wrong = [row for row in rows if perft(game, *row[:2]) != row[2]]
    nodes, seconds = sum(row[2] for row in rows), time.perf_counter() - start
    print(f"{len(rows)} counts, {len(wrong)} wrong; {nodes:,} lines in {seconds:.0f} s")
    for seed in range(1, 11):
        agree_with_python_chess(game, 300, seed)
    print("3,000 random games agree with python-chess")
