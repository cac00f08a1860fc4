"""Searches that a net guides. Each runs until it needs an answer, so that many share a batch.

The tree, its backups and its proofs are those of `uct`.
"""

import math
from typing import Any

from arena.agents.search import tactics
from arena.agents.search.leaves import FIRST, Leaves, ask
from arena.agents.search.selection import Forest, Guide, conclude, perturb, select, select_at_root
from arena.agents.search.tree import clear, follow
from arena.agents.search.uct import back_up, expand, plant, prove
from arena.agents.search.workings import Path
from arena.games.game import CHANCE, OVER, Game
from arena.games.jit.kernel import Kernel, Slots
from arena.games.rng import Rng

UNPLANTED, RUNNING = -2, -1
"""What a search may be waiting for, other than an answer."""
IDLE = -1
"""The limit of a search that has nothing to do."""


@Kernel
def advance(
    game: Game[Any],
    states: Slots,
    begin: int,
    end: int,
    forest: Forest,
    leaves: Leaves,
    guide: Guide,
) -> None:
    """Run each search to its next new position, or to its limit, where it notes its findings."""
    tree, roots, searches, paths = forest.tree, forest.roots, forest.searches, forest.paths
    for i in range(begin, end):
        if searches.limit[i] == IDLE:
            continue
        low, high = i * (guide.depth + 1), (i + 1) * (guide.depth + 1)
        returns = paths.returns[i * game.seats : (i + 1) * game.seats]
        path = Path(paths.nodes[low:high], paths.movers[low:high], returns)
        rng, serial = searches.rng[i : i + 1], searches.awaited[i]
        if serial == UNPLANTED:
            plant(tree, roots, i, i * guide.room, 1)
            roots.simulations[i] = -1  # The root's own evaluation does not count.
        while True:
            if serial >= 0:
                absorb(game, forest, i, path, leaves, serial, guide, rng)
            if roots.simulations[i] >= searches.limit[i] or tree.doubt[roots.node[i]] == 0:
                conclude(game, forest, i, guide, rng)
                serial, searches.limit[i] = RUNNING, IDLE
                break
            serial = descend(game, states[i], forest, i, path, leaves, guide, rng)
            if serial >= leaves.serials[FIRST]:
                break
        searches.awaited[i] = serial


def descend(
    game: Game[Any],
    start: Any,
    forest: Forest,
    i: int,
    path: Path,
    leaves: Leaves,
    guide: Guide,
    rng: Rng,
) -> int:
    """Go down to a new choice and ask about it, or else finish the simulation and give RUNNING."""
    tree, roots, searches = forest.tree, forest.roots, forest.searches
    state = game.copy(start)
    node = path.nodes[0] = roots.node[i]
    seat, depth, plies = game.player(state), 0, searches.plies[i]
    while seat != OVER and depth < min(plies, guide.depth) and tree.doubt[node] > 0:
        if tree.children[node] == 0:
            if roots.free[i] + game.actions > roots.node[i] + guide.room:
                break
            grow(game, state, forest, i, node, guide)
            if depth == 0 or (seat != CHANCE and tree.children[node] > 1):
                break  # A forced move needs no opinion.
        if game.chance and seat == CHANCE:
            node = follow(tree, node, game.random_action(state, rng))
        elif depth == 0:
            node = select_at_root(game, forest, i, guide)
        else:
            node = select(game, forest, i, node, guide)
        depth += 1
        path.nodes[depth], path.movers[depth] = node, seat
        game.apply(state, tree.action[node])
        seat = game.player(state)

    known = tree.doubt[node] == 0
    plies -= depth
    while game.chance and seat == CHANCE and plies > 0:  # Only where the tree cannot grow.
        game.apply(state, game.random_action(state, rng))
        seat, plies = game.player(state), plies - 1
    for each in range(game.seats):
        proof = node * game.seats + each
        path.returns[each] = tree.proof[proof] if known else game.returns(state, each)
    searches.depth[i], searches.seat[i] = depth, seat
    if seat != OVER and plies > 0 and not known:
        return ask(game, state, leaves, i)
    record(game, forest, i, path)
    if seat == OVER and not known and plies == searches.plies[i] - depth:
        prove(game, tree, path, depth)
    return RUNNING


def grow(game: Game[Any], state: Any, forest: Forest, i: int, node: int, guide: Guide) -> None:
    tree, first = forest.tree, forest.roots.free[i]
    end = expand(game, state, tree, node, first)
    if guide.lookahead and game.player(state) != CHANCE:
        end = first + tactics.narrow(game, state, tree.action[first:end], guide.lookahead)
    for child in range(first, end):
        clear(tree, child)
        forest.priors[child] = 1.0
    tree.children[node] = tree.tried[node] = end - first
    forest.roots.free[i] = end


def absorb(
    game: Game[Any],
    forest: Forest,
    i: int,
    path: Path,
    leaves: Leaves,
    serial: int,
    guide: Guide,
    rng: Rng,
) -> None:
    """Finish a simulation with the net's answer."""
    tree, priors, depth = forest.tree, forest.priors, forest.searches.depth[i]
    answer, node = serial % leaves.ring * (game.actions + game.seats), path.nodes[depth]
    children = range(tree.first[node], tree.first[node] + tree.children[node])
    top, total = -math.inf, 0.0
    for child in children:
        top = max(top, leaves.answers[answer + tree.action[child]])
    for child in children:
        priors[child] = math.exp(max(leaves.answers[answer + tree.action[child]] - top, -30.0))
        total += priors[child]
    for child in children:
        priors[child] /= total
    for turn in range(game.seats):
        seat = (forest.searches.seat[i] + turn) % game.seats
        value = path.returns[seat] + leaves.answers[answer + game.actions + turn]
        path.returns[seat] = min(max(value, game.return_range[0]), game.return_range[1])
    if depth == 0:
        perturb(game, forest, i, path, guide, rng)
    record(game, forest, i, path)


def record(game: Game[Any], forest: Forest, i: int, path: Path) -> None:
    """Back up a simulation's returns. The root's moves keep a mean for every seat."""
    tree, roots, depth = forest.tree, forest.roots, forest.searches.depth[i]
    back_up(tree, path, depth)
    roots.simulations[i] += 1
    for seat in range(game.seats):
        roots.low[i] = min(roots.low[i], path.returns[seat])
        roots.high[i] = max(roots.high[i], path.returns[seat])
        if depth > 0:
            child = path.nodes[1]
            place = (i * game.actions + child - tree.first[roots.node[i]]) * game.seats + seat
            forest.outlooks[place] += (path.returns[seat] - forest.outlooks[place]) / tree.visits[
                child
            ]
