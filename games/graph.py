"""Every position of a small game of perfect information, once, and the moves between them."""

from typing import Any, NamedTuple

import numpy as np

from arena.games.game import CHANCE, OVER, Buffer, Game
from arena.games.jit.kernel import Kernel, Slots, States
from arena.games.jit.layout import Layout
from arena.games.numbering import KEY_BYTES, FullError, Numbering, new_numbering, number_of
from arena.games.rng import stir

_OBJECT_BYTES = 2000
"""Roughly, of a state that Python keeps."""


class Graph(NamedTuple):
    """Positions are numbered from the start, breadth first. Those that look alike are one."""

    key: Buffer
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


def room(game: Game[Any], megabytes: int) -> int:
    """For moves, even if each leads to a new position."""
    state = Layout(game).size if game.compiled else _OBJECT_BYTES
    return (megabytes << 20) // (state + KEY_BYTES + 48 + 16 * game.seats)


def explore(game: Game[Any], megabytes: int) -> Graph:
    """Raises FullError if it does not fit."""
    size = room(game, megabytes)
    states, numbering = States(game, size), new_numbering(size)
    mover, first, action, target = (np.zeros(size + 1, np.int64) for _ in range(4))
    chance, rewards = np.zeros(size), np.zeros((size, game.seats))
    states[0] = game.start()
    graph = Graph(numbering.keys, mover, first, action, target, chance, rewards)
    _explore(game, states, numbering, graph)
    count = numbering.size[0]
    lengths = count, count, count + 1, *[first[count]] * 4
    return Graph(*(column[:n].copy() for column, n in zip(graph, lengths, strict=True)))


def has_cycles(graph: Graph) -> bool:
    from scipy import sparse  # Slow to import.

    count = len(graph.key)
    moves = sparse.csr_array(
        (np.ones(len(graph.target)), graph.target, graph.first), (count, count)
    )
    parts = sparse.csgraph.connected_components(moves, connection="strong")[0]
    return bool(parts < count or moves.diagonal().any())


@Kernel
def _explore(game: Game[Any], states: Slots, numbering: Numbering, graph: Graph) -> None:
    moves, node = game.move_buffer(), number_of(numbering, _key(game, states[0], 1))
    while node < numbering.size[0]:
        state, first = states[node], graph.first[node]
        graph.mover[node] = game.player(state)
        count = 0 if graph.mover[node] == OVER else game.legal(state, moves)
        if first + count > len(graph.chance):
            raise FullError
        graph.first[node + 1], total = first + count, 0.0
        for move in range(first, first + count):
            action, after, unseen = moves[move - first], game.copy(state), numbering.size[0]
            game.apply(after, action)
            target = number_of(numbering, _key(game, after, stir(graph.key[node], action)))
            if target == unseen:
                states[target] = after
            graph.action[move], graph.target[move] = action, target
            for seat in range(game.seats):
                graph.rewards[move, seat] = game.returns(after, seat) - game.returns(state, seat)
            if graph.mover[node] == CHANCE:
                graph.chance[move] = game.probability(state, action)
                total += graph.chance[move]
        for move in range(first, first + count if total else first):
            graph.chance[move] /= total
        node += 1


def _key(game: Game[Any], state: Any, way: int) -> int:
    """An observation need not show what chance is about to decide, so the `way` there does."""
    mover = game.player(state)
    if mover == CHANCE:
        return way
    view = game.view_key(state, max(mover, 0))
    return ~view if mover == OVER else view
