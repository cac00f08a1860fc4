"""The whole tree of a small game, as arrays in which a parent comes before its children."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.games.batch import Ints
from arena.games.errors import InputError
from arena.games.game import CHANCE, OVER, Buffer, Game
from arena.games.jit.kernel import Kernel, Slots, States, columns
from arena.games.position import Position
from arena.games.rng import below, stir, streams

MAX_NODES = 2_000_000
_PROBES, _MAX_DEPTH = 40, 1000


class TooLargeError(InputError):
    """The tree has more than MAX_NODES nodes."""


class Nodes(NamedTuple):
    parent: Buffer
    action: Buffer
    """That leads here."""
    mover: Buffer
    """Who moves here: a seat, CHANCE or OVER."""
    sight: Buffer
    """What the seat to move sees."""
    memory: Buffer
    """A hash of all that it has seen and done. Without secrets, that is every move."""
    situation: Buffer
    """What tells its choices apart: with secrets its sight, and otherwise the state and ply."""
    chance: Buffer
    """The probability of `action` if chance chose it, else 1."""
    returns: Buffer
    """[nodes * seats], where the game is over."""


class Choices(NamedTuple):
    """The decisions of a tree, with nodes grouped into sets that a seat cannot tell apart."""

    start: Buffer
    """[sets + 1]: where each set's choices begin. Sets are in the order of their first nodes."""
    node: Buffer
    """[sets]: the first node."""
    action: Buffer
    """[choices]"""
    leading: Buffer
    """[nodes]: the choice that leads here, or -1."""


@dataclass(frozen=True)
class Extensive:
    game: Game[Any]
    nodes: Nodes

    def choices(self, keys: Ints) -> Choices:
        """Group the nodes at which a seat moves by `keys`: one of their hashes."""
        nodes = self.nodes
        chosen = np.flatnonzero(nodes.mover[nodes.parent[1:]] >= 0) + 1
        parents = nodes.parent[chosen]
        _, first, inverse = np.unique(keys[parents], return_index=True, return_inverse=True)
        pairs = parents[first][inverse] * self.game.actions + nodes.action[chosen]
        pairs, numbers = np.unique(pairs, return_inverse=True)
        leading = np.full(len(keys), -1)
        leading[chosen] = numbers
        node, start = np.unique(pairs // self.game.actions, return_index=True)
        return Choices(np.append(start, len(pairs)), node, pairs % self.game.actions, leading)

    def position(self, node: int) -> Position:
        line, position = [], Position(self.game)
        while node:
            line.append(int(self.nodes.action[node]))
            node = self.nodes.parent[node]
        for action in reversed(line):
            position.replay(action)
        return position


def obstacle(game: Game[Any]) -> str | None:
    """Why the game has no tree to walk, however small it is."""
    return game.opacity or game.blindness


def seems_small(game: Game[Any]) -> bool:
    """Knuth's estimate of the tree's size, from a few random lines, each dropped once too wide."""
    total, rng = 0, streams(0).data
    for _ in range(_PROBES):
        position, width = Position(game), 1
        while actions := position.legal_actions:
            width *= len(actions)
            total += width
            if total > 4 * MAX_NODES * _PROBES or len(position.history) >= _MAX_DEPTH:
                return False
            position.replay(actions[below(rng, len(actions))])
    return True


def unfold(game: Game[Any]) -> Extensive:
    if seems_small(game):
        nodes = columns(Nodes, MAX_NODES, {"chance": float})
        nodes = nodes._replace(returns=np.zeros(MAX_NODES * game.seats))
        depth = min(game.max_plies, _MAX_DEPTH) + 1
        stack, frames = States(game, depth), columns(_Frames, depth, {"weight": float})
        moves, memories = (np.zeros(depth * size, np.int64) for size in (game.actions, game.seats))
        stack[0] = game.start()
        if count := _walk(game, stack, nodes, frames._replace(moves=moves, memories=memories)):
            kept: list[NDArray[Any]] = [
                column[: count * len(column) // MAX_NODES] for column in nodes
            ]
            return Extensive(game, Nodes(*(column.copy() for column in kept)))
    raise TooLargeError(f"its tree has more than {MAX_NODES:,} nodes, or {_MAX_DEPTH:,} levels")


class _Frames(NamedTuple):
    """One entry for each level of the line being walked."""

    node: Buffer
    left: Buffer
    """Moves not yet followed."""
    weight: Buffer
    """Of all outcomes, at a chance node."""
    moves: Buffer
    """[levels * actions]"""
    memories: Buffer
    """[levels * seats]"""


@Kernel
def _walk(game: Game[Any], stack: Slots, nodes: Nodes, frames: _Frames) -> int:
    """Depth first. Gives the number of nodes, or 0 if they do not fit."""
    level, count = 0, 1
    nodes.chance[0] = 1.0
    _describe(game, stack[0], nodes, frames, 0, 0)
    while level >= 0:
        if frames.left[level] == 0:
            level -= 1
            continue
        if count == len(nodes.parent) or level + 1 == len(frames.node):
            return 0
        frames.left[level] -= 1
        parent, action = frames.node[level], frames.moves[level * game.actions + frames.left[level]]
        nodes.parent[count], nodes.action[count], nodes.chance[count] = parent, action, 1.0
        if nodes.mover[parent] == CHANCE:
            nodes.chance[count] = game.probability(stack[level], action) / frames.weight[level]
        for seat in range(game.seats):
            before = frames.memories[level * game.seats + seat]
            after = stir(nodes.memory[parent], action) if seat == nodes.mover[parent] else before
            frames.memories[(level + 1) * game.seats + seat] = after
        stack[level + 1] = game.copy(stack[level])
        game.apply(stack[level + 1], action)
        _describe(game, stack[level + 1], nodes, frames, level + 1, count)
        level, count = level + 1, count + 1
    return count


def _describe(
    game: Game[Any], state: Any, nodes: Nodes, frames: _Frames, level: int, node: int
) -> None:
    mover = nodes.mover[node] = game.player(state) if level < game.max_plies else OVER
    frames.node[level], frames.left[level], frames.weight[level] = node, 0, 0.0
    if mover == OVER:
        for seat in range(game.seats):
            nodes.returns[node * game.seats + seat] = game.returns(state, seat)
        return
    moves = game.move_buffer()
    frames.left[level] = game.legal(state, moves)
    for i in range(frames.left[level]):
        frames.moves[level * game.actions + i] = moves[i]
        if mover == CHANCE:
            frames.weight[level] += game.probability(state, moves[i])
    if mover != CHANCE:
        view = nodes.sight[node] = game.view_key(state, mover)
        if game.secret:
            nodes.situation[node] = view
            before = frames.memories[level * game.seats + mover]
            nodes.memory[node] = stir(stir(before, view), view >> 32)
        else:
            nodes.situation[node], nodes.memory[node] = stir(game.key(state), level), node
