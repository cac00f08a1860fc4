"""Lists every position of a small game of perfect information, once.

A state may hold much that has no bearing on the rest of the game, such as the score so far. So
states that look alike are first taken for one position, and that is then put to the test.
"""

from typing import Any, NamedTuple

import numpy as np

from arena.games.game import CHANCE, OVER, Buffer, Game
from arena.games.graph import Graph
from arena.games.jit.kernel import Kernel, Slots, States, outlined
from arena.games.jit.layout import Layout
from arena.games.numbering import KEY_BYTES, FullError, Numbering, new_numbering, number_of
from arena.games.rng import Rng, below, stir, streams

_OBJECT_BYTES = 2000
"""Roughly, of a state that Python keeps."""
_TESTED_MOVES = {True: 1_000_000, False: 20_000}
"""At least, where there is no end of states: in a compiled game, and otherwise."""
_TESTED_REPLAYS = 2000
"""The same for an environment, which is played again from its start for each."""
_LEAST_WALKS = 4
_ROUNDING = 1e-6
"""Of returns, which a state may keep in float32."""
_BY_VIEW, _BY_VIEW_AND_PLY, _BY_STATE = range(3)
_AGREES, _DIFFERS, _UNFINISHED = range(3)


class Explored(NamedTuple):
    graph: Graph
    limit: int
    """The ply at which the referee, or the game's own clock, stops a game."""
    is_exhaustive: bool
    """Whether every state was followed."""


class _Queue(NamedTuple):
    """The states that a search has met, in order."""

    numbering: Numbering
    ply: Buffer
    node: Buffer
    """Of the graph that is being tested."""


def room(game: Game[Any], megabytes: int) -> int:
    """For moves, even if each leads to a new position."""
    state = Layout.of(game).size if game.compiled else _OBJECT_BYTES
    return (megabytes << 20) // (state + KEY_BYTES + 64 + 16 * game.seats)


def explore(game: Game[Any], megabytes: int) -> Explored:
    """Raises FullError if it does not fit."""
    size = room(game, megabytes)
    if found := _tested(game, _listed(game, _BY_VIEW, size), size):
        return found
    # What the observation lacks is often a clock, and then whole states may be far more.
    for likeness, most in (_BY_STATE, min(size, _few(game))), (_BY_VIEW_AND_PLY, size):
        try:
            graph = _listed(game, likeness, most)
        except FullError:
            continue
        if likeness == _BY_STATE:
            return Explored(graph, game.max_plies, True)
        if found := _tested(game, graph, size):
            return found
    return Explored(_listed(game, _BY_STATE, size), game.max_plies, True)


def _few(game: Game[Any]) -> int:
    return _TESTED_REPLAYS if game.defines("seed") else _TESTED_MOVES[game.compiled]


def _new_queue(game: Game[Any], size: int) -> tuple[States, _Queue]:
    states = States(game, size)
    states[0] = game.start()
    return states, _Queue(new_numbering(size), *np.zeros((2, size), np.int64))


def _listed(game: Game[Any], likeness: int, size: int) -> Graph:
    states, queue = _new_queue(game, size)
    view, mover, first, action, target = (np.zeros(size + 1, np.int64) for _ in range(5))
    chance, rewards = np.zeros(size), np.zeros((size, game.seats))
    graph = Graph(view, mover, first, action, target, chance, rewards)
    _explore(game, states, queue, graph, likeness)
    count = queue.numbering.size[0]
    lengths = count, count, count + 1, *[first[count]] * 4
    return Graph(*(column[:n].copy() for column, n in zip(graph, lengths, strict=True)))


def _tested(game: Game[Any], graph: Graph, size: int) -> Explored | None:
    """The graph, unless some state fares otherwise than its position.

    With a running score, or in an environment, states have no end. Then only the nearest are
    followed, and random games go further.
    """
    if not game.observation_size and not game.defines("view_key"):  # A view is the whole state.
        return Explored(graph, game.max_plies, True)
    is_scored = graph.rewards[graph.mover[graph.target] != OVER].any()
    moves = min(size, max(_few(game), 4 * len(graph.target)))
    most = moves if is_scored or game.defines("seed") else size
    states, queue = _new_queue(game, most + 1)
    clock = np.array([game.max_plies, 0])
    verdict = _compare(game, states, queue, graph, clock, most)
    if verdict == _UNFINISHED:
        verdict = _walk(game, states, graph, clock, streams(0), moves)
    if verdict == _DIFFERS or clock[0] < clock[1]:
        return None
    return Explored(graph, int(clock[0]), verdict == _AGREES)


@Kernel
def _explore(game: Game[Any], states: Slots, queue: _Queue, graph: Graph, likeness: int) -> None:
    moves, numbering = game.move_buffer(), queue.numbering
    node = number_of(numbering, _key(game, states[0], likeness, 1, 0))
    while node < numbering.size[0]:
        state, first, ply = states[node], graph.first[node], queue.ply[node]
        mover = graph.mover[node] = game.player(state) if ply < game.max_plies else OVER
        if mover >= 0:
            graph.sight[node] = _view(game, state)
        count = 0 if mover == OVER else game.legal(state, moves)
        if first + count > len(graph.chance):
            raise FullError
        graph.first[node + 1], total = first + count, 0.0
        for move in range(first, first + count):
            action, after, unseen = moves[move - first], game.copy(state), numbering.size[0]
            game.apply(after, action)
            way = stir(numbering.keys[node], action)
            target = number_of(numbering, _key(game, after, likeness, way, ply + 1))
            if target == unseen:
                states[target], queue.ply[target] = after, ply + 1
            graph.action[move], graph.target[move] = action, target
            for seat in range(game.seats):
                graph.rewards[move, seat] = game.returns(after, seat) - game.returns(state, seat)
            if mover == CHANCE:
                graph.chance[move] = game.probability(state, action)
                total += graph.chance[move]
        for move in range(first, first + count if total else first):
            graph.chance[move] /= total
        node += 1


def _key(game: Game[Any], state: Any, likeness: int, way: int, ply: int) -> int:
    """An observation need not show what chance is about to decide, so the `way` there does."""
    if likeness == _BY_STATE:
        return game.key(state)
    mover = game.player(state)
    if mover == CHANCE:
        return way
    view = stir(_view(game, state), ply) if likeness == _BY_VIEW_AND_PLY else _view(game, state)
    return ~view if mover == OVER else view


@outlined
def _view(game: Game[Any], state: Any) -> int:
    return game.view_key(state, max(game.player(state), 0))


@Kernel
def _compare(
    game: Game[Any], states: Slots, queue: _Queue, graph: Graph, clock: Buffer, most: int
) -> int:
    """Follow each state beside its position, breadth first, for so many moves at most."""
    numbering = queue.numbering
    entry = number_of(numbering, stir(game.key(states[0]), 0))
    while entry < numbering.size[0]:
        state, node, ply = states[entry], queue.node[entry], queue.ply[entry]
        entry += 1
        if _is_stopped(game, state, ply, clock):
            continue
        if not _is_like(game, state, graph, node):
            return _DIFFERS
        for move in range(graph.first[node], graph.first[node + 1]):
            if most == 0:
                return _UNFINISHED
            after, unseen, most = game.copy(state), numbering.size[0], most - 1
            if not _pays_alike(game, after, graph, move):
                return _DIFFERS
            if number_of(numbering, stir(game.key(after), graph.target[move])) == unseen:
                states[unseen] = game.copy(after)  # A copy holds on to no environment.
                queue.node[unseen], queue.ply[unseen] = graph.target[move], ply + 1
    return _AGREES


@Kernel
def _walk(game: Game[Any], states: Slots, graph: Graph, clock: Buffer, rng: Rng, moves: int) -> int:
    """Follow random games. Every other one puts off its end, to meet whatever counts its plies."""
    walks = 0
    while moves > 0 or walks < _LEAST_WALKS:
        state, node, ply, walks = game.copy(states[0]), 0, 0, walks + 1
        while not _is_stopped(game, state, ply, clock):
            if not _is_like(game, state, graph, node):
                return _DIFFERS
            first, count = graph.first[node], graph.first[node + 1] - graph.first[node]
            if count == 0:
                break
            move = first + below(rng, count)
            for _ in range(8 * count * (walks % 2)):
                if graph.mover[graph.target[move]] == OVER:
                    move = first + below(rng, count)
            if not _pays_alike(game, state, graph, move):
                return _DIFFERS
            node, ply = graph.target[move], ply + 1
        moves -= ply + 1
    return _UNFINISHED


def _is_stopped(game: Game[Any], state: Any, ply: int, clock: Buffer) -> bool:
    """`clock` keeps the first and last ply at which the game has timed out."""
    if game.timed_out(state):
        clock[0], clock[1] = min(clock[0], ply), max(clock[1], ply)
        return True
    return ply >= game.max_plies


@outlined
def _is_like(game: Game[Any], state: Any, graph: Graph, node: int) -> bool:
    """Whether the state has the position's mover, view, moves and probabilities."""
    mover, first, end = game.player(state), graph.first[node], graph.first[node + 1]
    if mover != graph.mover[node] or (mover >= 0 and _view(game, state) != graph.sight[node]):
        return False
    if mover != CHANCE:
        return True
    moves, total = game.move_buffer(), 0.0
    if game.legal(state, moves) != end - first:
        return False
    for i in range(end - first):
        total += game.probability(state, moves[i])
    for i in range(end - first):
        gap = game.probability(state, moves[i]) - total * graph.chance[first + i]
        if moves[i] != graph.action[first + i] or abs(gap) > 1e-12 * total:
            return False
    return True


@outlined
def _pays_alike(game: Game[Any], state: Any, graph: Graph, move: int) -> bool:
    """Play the move, and tell whether its rewards are the graph's."""
    before = game.copy(state)
    game.apply(state, graph.action[move])
    for seat in range(game.seats):
        then, now = game.returns(before, seat), game.returns(state, seat)
        if abs(now - then - graph.rewards[move, seat]) > _ROUNDING * (abs(then) + abs(now)):
            return False
    return True
