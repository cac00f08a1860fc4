"""UCT with chance nodes and proofs, for any number of seats.

Values are never negated: each node holds the return of the seat that chose it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from arena.agents.search.tree import NO_NODE, Tree, clear, follow, transplant, try_child
from arena.games.batch import Log
from arena.games.game import CHANCE, OVER, Buffer, Game
from arena.games.jit.kernel import Kernel, Slots, columns
from arena.games.rng import Rng, below

_URGES = np.sqrt(np.log(np.arange(1, 4097)))


class Policy(NamedTuple):
    exploration: float
    solver: bool
    reuse: bool
    room: int
    """Nodes that a slot's tree may have. To reuse a tree, a slot moves between two such areas."""


class Roots(NamedTuple):
    """One entry a slot."""

    node: Buffer
    ply: Buffer
    """The ply that the root stands for, or -1 if the slot has no tree."""
    free: Buffer
    low: Buffer
    """The lowest return seen. Exploration is scaled to the span up to `high`."""
    high: Buffer
    simulations: Buffer
    """Run from this root."""
    action: Buffer
    """The best move so far, and its value and certainty."""
    value: Buffer
    proven: Buffer


def new_roots(count: int) -> Roots:
    return columns(Roots, count, {"low": float, "high": float, "value": float, "proven": bool})


class Path(NamedTuple):
    """Scratch for one simulation."""

    nodes: Buffer
    """[max_plies + 1]"""
    movers: Buffer
    """[max_plies + 1]: who chose each node."""
    returns: Buffer
    """[seats]"""


@Kernel
def search(
    game: Game[Any],
    states: Slots,
    log: Log,
    slots: Buffer,
    rngs: Buffer,
    tree: Tree,
    roots: Roots,
    path: Path,
    policy: Policy,
    simulations: int,
) -> None:
    """Run more simulations in each slot, stopping at a proof, and note the best move."""
    for i in range(len(slots)):
        slot = slots[i]
        if roots.ply[slot] != log.plies[slot]:
            move_root(game, log, slot, tree, roots, policy)
        root, stream = roots.node[slot], slot * game.seats + log.seat[slot]
        rng, plies = rngs[stream : stream + 1], game.max_plies - log.plies[slot]
        for _ in range(simulations):
            if tree.doubt[root] == 0:
                break
            simulate(game, states[slot], slot, tree, roots, path, policy, rng, plies)
            roots.simulations[slot] += 1
        best = choose(game, tree, root)
        roots.action[slot], roots.value[slot] = tree.action[best], tree.mean[best]
        roots.proven[slot] = tree.doubt[root] == 0


def move_root(
    game: Game[Any], log: Log, slot: int, tree: Tree, roots: Roots, policy: Policy
) -> None:
    """Follow the moves played since the last search, and keep what was learnt below them."""
    area = 2 * slot * policy.room
    node = roots.node[slot] if policy.reuse and roots.ply[slot] >= 0 else NO_NODE
    for ply in range(roots.ply[slot], log.plies[slot]):
        if node != NO_NODE:
            node = follow(tree, node, log.actions[slot, ply])
    if node == NO_NODE or tree.children[node] == 0:
        plant(tree, roots, slot, area, 1)
    else:
        area += policy.room * (roots.node[slot] == area)
        kept = max(policy.room // 2, game.actions + 1)
        roots.free[slot] = transplant(game, tree, node, area, area + kept)
    roots.node[slot], roots.ply[slot], roots.simulations[slot] = area, log.plies[slot], 0


def plant(tree: Tree, roots: Roots, slot: int, area: int, count: int) -> None:
    """Begin with `count` bare roots."""
    for node in range(area, area + count):
        clear(tree, node)
    roots.node[slot], roots.free[slot] = area, area + count
    roots.low[slot], roots.high[slot] = math.inf, -math.inf


def simulate(
    game: Game[Any],
    start: Any,
    slot: int,
    tree: Tree,
    roots: Roots,
    path: Path,
    policy: Policy,
    rng: Rng,
    plies: int,
) -> None:
    """Descend to a new node, play out from it, and back up the returns."""
    state = game.copy(start)
    node = path.nodes[0] = roots.node[slot]
    weight = exploration(roots, slot, policy)
    seat, depth = game.player(state), 0
    while seat != OVER and depth < plies and tree.doubt[node] > 0:
        if tree.children[node] == 0:
            room = roots.node[slot] + policy.room - roots.free[slot]
            if (depth > 0 and tree.visits[node] == 0) or room < game.actions:
                break
            roots.free[slot] = expand(game, state, tree, node, roots.free[slot])
        if game.chance and seat == CHANCE:
            node = follow(tree, node, game.random_action(state, rng))
        else:
            node = select(tree, node, weight, rng)
        depth += 1
        path.nodes[depth], path.movers[depth] = node, seat
        game.apply(state, tree.action[node])
        seat = game.player(state)

    known = tree.doubt[node] == 0
    if known:
        for each in range(game.seats):
            path.returns[each] = tree.proof[node * game.seats + each]
    else:
        evaluate(game, state, slot, roots, path, rng, plies - depth)
    back_up(tree, path, depth)
    if policy.solver and seat == OVER and not known:
        prove(game, tree, path, depth)


def exploration(roots: Roots, slot: int, policy: Policy) -> float:
    span: float = roots.high[slot] - roots.low[slot]
    return policy.exploration * (span / 2 if span > 0 else 1.0)


def evaluate(
    game: Game[Any], state: Any, slot: int, roots: Roots, path: Path, rng: Rng, plies: int
) -> None:
    """Play the game out, and leave its returns in `path`."""
    if game.player(state) != OVER:
        game.playout(state, rng, plies)
    for seat in range(game.seats):
        path.returns[seat] = game.returns(state, seat)
        roots.low[slot] = min(roots.low[slot], path.returns[seat])
        roots.high[slot] = max(roots.high[slot], path.returns[seat])


def expand(game: Game[Any], state: Any, tree: Tree, node: int, free: int) -> int:
    """Give `node` its children from `free` on, and give the next free node."""
    moves = game.move_buffer()
    count = game.legal(state, moves)
    if count == 0:
        raise ValueError("the game is not over, yet no action is legal")
    for i in range(count):
        tree.action[free + i] = moves[i]
    tree.first[node], tree.children[node] = free, count
    return free + count


def select(tree: Tree, node: int, weight: float, rng: Rng) -> int:
    """A random untried child, or else the one with the highest upper confidence bound."""
    first, count, tried = tree.first[node], tree.children[node], tree.tried[node]
    if tried < count:
        return try_child(tree, node, first + tried + below(rng, count - tried))
    scale = weight * urge(tree.visits[node])
    mean, doubt = tree.mean, tree.doubt
    best, best_bound = first, -math.inf
    for child in range(first, first + count):
        bound = mean[child] + scale * doubt[child]
        if bound > best_bound:
            best, best_bound = child, bound
    return best  # type: ignore[no-any-return]


def urge(visits: int) -> float:
    """sqrt(log(visits + 1)). A logarithm would hold up every step of the descent."""
    return float(_URGES[visits]) if visits < len(_URGES) else math.sqrt(math.log(visits + 1))


def back_up(tree: Tree, path: Path, depth: int) -> None:
    tree.visits[path.nodes[0]] += 1
    for level in range(1, depth + 1):
        node = path.nodes[level]
        visits = tree.visits[node] = tree.visits[node] + 1
        if tree.doubt[node] > 0:
            share = 1.0 / visits
            tree.mean[node] += (path.returns[max(path.movers[level], 0)] - tree.mean[node]) * share
            tree.doubt[node] = math.sqrt(share)


def prove(game: Game[Any], tree: Tree, path: Path, depth: int) -> None:
    """The path ended the game: mark its last node exact, and each ancestor that this settles."""
    while depth >= 0:
        node = path.nodes[depth]
        for seat in range(game.seats):
            tree.proof[node * game.seats + seat] = path.returns[seat]
        tree.doubt[node] = 0.0
        if depth == 0:
            return
        mover = path.movers[depth]
        tree.mean[node] = path.returns[max(mover, 0)]
        depth -= 1
        if mover == CHANCE or tree.mean[node] < game.return_range[1]:
            node = decider(game, tree, path.nodes[depth], mover)
            if node == NO_NODE:
                return
            for seat in range(game.seats):
                path.returns[seat] = tree.proof[node * game.seats + seat]


def decider(game: Game[Any], tree: Tree, node: int, mover: int) -> int:
    """The child whose proof holds for `node`: all are proven, and under chance all agree."""
    if tree.tried[node] < tree.children[node]:
        return NO_NODE
    best: int = tree.first[node]
    for child in range(best, best + tree.children[node]):
        if tree.doubt[child] > 0:
            return NO_NODE
        if mover == CHANCE:
            for seat in range(game.seats):
                if tree.proof[child * game.seats + seat] != tree.proof[best * game.seats + seat]:
                    return NO_NODE
        elif tree.mean[child] > tree.mean[best]:
            best = child
    return best


def choose(game: Game[Any], tree: Tree, root: int) -> int:
    """The most visited open child, unless a proven one is worth as much."""
    likeliest = surest = NO_NODE
    for child in range(tree.first[root], tree.first[root] + tree.tried[root]):
        visits, mean = tree.visits[child], tree.mean[child]
        if tree.doubt[child] > 0:
            if likeliest == NO_NODE or (visits, mean) > (
                tree.visits[likeliest],
                tree.mean[likeliest],
            ):
                likeliest = child
        elif surest == NO_NODE or (mean, visits) > (tree.mean[surest], tree.visits[surest]):
            surest = child
    if surest == NO_NODE or likeliest == NO_NODE:
        return max(surest, likeliest)
    lost = tree.mean[surest] <= game.return_range[0]
    return likeliest if lost or tree.mean[likeliest] > tree.mean[surest] else surest
