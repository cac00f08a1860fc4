"""The search tree: parallel arrays in which a node's children are adjacent.

A child that has not been tried holds only its action. The tried ones come first in their block.
"""

from typing import Any, NamedTuple

import numpy as np

from arena.agents.search.rules.memory import Rules
from arena.games.game import Buffer, Game
from arena.games.jit.kernel import columns

NO_NODE = -1


class Tree(NamedTuple):
    action: Buffer
    """[nodes]: what leads here from the parent."""
    first: Buffer
    """[nodes]: the first child."""
    children: Buffer
    """[nodes]: the size of its block, and 0 until the node is expanded."""
    tried: Buffer
    """[nodes]"""
    visits: Buffer
    """[nodes]"""
    available: Buffer
    """[nodes]: visits to the parent at which this was legal, where worlds differ."""
    mean: Buffer
    """[nodes]: the return of the seat that chose `action`."""
    doubt: Buffer
    """[nodes]: 1 / sqrt(visits), or 0 once the node is proven."""
    proof: Buffer
    """[nodes * seats]: the exact returns of a proven node."""


def new_tree(nodes: int, seats: int) -> Tree:
    """The system lends the memory only as nodes are used."""
    kinds = dict.fromkeys(("first", "children", "tried"), np.int32) | {
        "mean": float,
        "doubt": float,
    }
    return columns(Tree, nodes, kinds)._replace(proof=np.zeros(nodes * seats))


def node_bytes(seats: int) -> int:
    return sum(array.nbytes for array in new_tree(1, seats))


def clear(tree: Tree, node: int) -> None:
    tree.children[node] = tree.tried[node] = tree.visits[node] = 0
    tree.mean[node], tree.doubt[node] = 0.0, 1.0


def try_child(tree: Tree, node: int, untried: int) -> int:
    """Bring an untried child among the tried ones, and give its new place."""
    child: int = tree.first[node] + tree.tried[node]
    tree.action[child], tree.action[untried] = tree.action[untried], tree.action[child]
    tree.tried[node] += 1
    clear(tree, child)
    return child


def follow(tree: Tree, node: int, action: int) -> int:
    """The child that `action` leads to, or NO_NODE if `node` was never expanded."""
    first: int = tree.first[node]
    for child in range(first, first + tree.children[node]):
        if tree.action[child] == action:
            return child if child < first + tree.tried[node] else try_child(tree, node, child)
    return NO_NODE


def find(tree: Tree, node: int, action: int) -> int:
    """The tried child that `action` leads to, or NO_NODE."""
    first: int = tree.first[node]
    for child in range(first, first + tree.tried[node]):
        if tree.action[child] == action:
            return child
    return NO_NODE


def sprout(tree: Tree, node: int, action: int, free: int) -> tuple[int, int]:
    """Add a child, moving a full block to one twice its size; give it and the next free node."""
    tried = tree.tried[node]
    if tried == tree.children[node]:
        for i in range(tried):
            _copy(tree, tree.first[node] + i, free + i)
        tree.first[node], tree.children[node] = free, max(2, 2 * tried)
        free += tree.children[node]
    child = tree.first[node] + tried
    tree.action[child], tree.available[child], tree.tried[node] = action, 0, tried + 1
    clear(tree, child)
    return child, free


def transplant(
    game: Game[Any], tree: Tree, root: int, target: int, end: int, rules: Rules | None
) -> int:
    """Copy what fits of a subtree to [target, end), breadth first; give the next free node."""
    # A copy's `first` points at the original's children until the scan reaches it.
    _move(game, tree, root, target, rules)
    scan, free = target, target + 1
    while scan < free:
        source, count, tried = tree.first[scan], tree.children[scan], tree.tried[scan]
        if free + count > end:
            tree.children[scan] = tree.tried[scan] = count = 0
        tree.first[scan] = free
        for i in range(count):
            if i < tried:
                _move(game, tree, source + i, free + i, rules)
            else:
                tree.action[free + i], tree.children[free + i] = tree.action[source + i], 0
        scan, free = scan + 1, free + count
    return free


def _copy(tree: Tree, source: int, target: int) -> None:
    tree.action[target], tree.first[target] = tree.action[source], tree.first[source]
    tree.children[target], tree.tried[target] = tree.children[source], tree.tried[source]
    tree.visits[target], tree.mean[target] = tree.visits[source], tree.mean[source]
    tree.doubt[target], tree.available[target] = tree.doubt[source], tree.available[source]


def _move(game: Game[Any], tree: Tree, source: int, target: int, rules: Rules | None) -> None:
    _copy(tree, source, target)
    if rules is not None and rules.tuning.is_informed:
        marks = rules.marks
        for column in (
            marks.amaf_mean,
            marks.amaf_visits,
            marks.guess,
            marks.estimate,
            marks.prior,
            marks.unknown,
        ):
            column[target] = column[source]
        marks.opening[target] = marks.opening[source]
    if tree.doubt[source] == 0:
        for seat in range(game.seats):
            tree.proof[target * game.seats + seat] = tree.proof[source * game.seats + seat]
