"""The positions of a small game and the moves between them, as arrays."""

from typing import NamedTuple

import numpy as np

from arena.games.game import OVER, Buffer
from arena.games.jit.kernel import Routine
from arena.games.numbering import FullError


class Graph(NamedTuple):
    """Positions are numbered from the start, breadth first."""

    sight: Buffer
    """[positions]: what the seat to move sees."""
    mover: Buffer
    """[positions]: a seat, CHANCE or OVER."""
    first: Buffer
    """[positions + 1]: where each one's moves begin."""
    action: Buffer
    target: Buffer
    chance: Buffer
    """[moves]: the probability, if chance makes it."""
    rewards: Buffer
    """[moves, seats]"""


def longest_game(graph: Graph) -> float:
    """In plies. It is infinite if positions recur."""
    waiting = np.bincount(graph.target, minlength=len(graph.mover))
    order, plies = np.zeros((2, len(waiting)), np.int64)
    return plies.max() if _sort(graph, waiting, order, plies) == len(order) else np.inf


def unrolled(graph: Graph, limit: int, megabytes: int) -> Graph:
    """With a position for each ply at which it can occur. Raises FullError if it does not fit."""
    nodes, counts, count = np.zeros(1, np.int64), np.diff(graph.first), 0
    layers, left = [], (megabytes << 20) // (96 + 24 * graph.rewards.shape[1])
    for ply in range(limit + 1):
        widths, count = counts[nodes] * (ply < limit), count + len(nodes)
        moves = (graph.first[nodes] - widths.cumsum() + widths).repeat(widths)
        moves += np.arange(len(moves))
        following, targets = np.unique(graph.target[moves], return_inverse=True)
        layers.append((nodes, widths, moves, count + targets))
        if (left := left - len(moves)) < 0:
            raise FullError
        if not len(nodes := following):
            break
    nodes, widths, moves, targets = map(np.concatenate, zip(*layers, strict=True))
    movers, first = np.where(widths, graph.mover[nodes], OVER), np.append(0, widths.cumsum())
    outcomes = graph.chance[moves], graph.rewards[moves]
    return Graph(graph.sight[nodes], movers, first, graph.action[moves], targets, *outcomes)


@Routine
def _sort(graph: Graph, waiting: Buffer, order: Buffer, plies: Buffer) -> int:
    """Kahn's algorithm. Gives the number of positions that no cycle leads to."""
    done, count = 0, int(waiting[0] == 0)
    while done < count:
        node, done = order[done], done + 1
        for move in range(graph.first[node], graph.first[node + 1]):
            target = graph.target[move]
            waiting[target] -= 1
            plies[target] = max(plies[target], plies[node] + 1)
            if waiting[target] == 0:
                order[count], count = target, count + 1
    return count
