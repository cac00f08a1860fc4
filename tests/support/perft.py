"""Counts the lines of a given length in chess, as perft tables do: draws end no line."""

import numpy as np

from arena.games.jit.kernel import Kernel, States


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
