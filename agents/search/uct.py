"""UCT with chance nodes and proofs, for any number of seats.

Values are never negated: each node holds the return of the seat that chose it.
"""

import math
from typing import Any

from arena.agents.search.rules import informed, pareto, playouts, proofs
from arena.agents.search.rules.memory import Rules
from arena.agents.search.rules.trail import take
from arena.agents.search.tree import NO_NODE, Tree, clear, follow, transplant, try_child
from arena.agents.search.workings import Path, Policy, Roots, urge
from arena.games.batch import Log
from arena.games.game import CHANCE, OVER, Buffer, Game
from arena.games.jit.kernel import Kernel, Slots
from arena.games.rng import Rng, below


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
    rules: Rules | None,
    simulations: int,
) -> None:
    """Run more simulations in each slot, stopping at a proof, and note the best move."""
    for i in range(len(slots)):
        slot = slots[i]
        if roots.ply[slot] != log.plies[slot]:
            move_root(game, log, slot, tree, roots, policy, rules)
        root, stream = roots.node[slot], slot * game.seats + log.seat[slot]
        rng, plies = rngs[stream : stream + 1], game.max_plies - log.plies[slot]
        start = states[policy.spare + slot]
        for _ in range(simulations):
            if tree.doubt[root] == 0 or is_closed(root, rules):
                break
            simulate(game, start, slot, tree, roots, path, policy, rng, plies, rules, states)
            roots.simulations[slot] += 1
        best = choose(game, tree, root)
        if rules is not None and rules.tuning.subtrees:
            best = informed.best_found(tree, root)
        roots.action[slot], roots.value[slot] = tree.action[best], tree.mean[best]
        roots.proven[slot] = tree.doubt[root] == 0
        if rules is not None and rules.tuning.macros:
            roots.action[slot] = rules.marks.opening[best]


def varied(rules: Rules | None) -> Kernel[..., None]:
    """`search`, compiled for the parts that these rules have."""
    return search.variant(rules and (rules.prover is None, rules.front is None))


def move_root(
    game: Game[Any],
    log: Log,
    slot: int,
    tree: Tree,
    roots: Roots,
    policy: Policy,
    rules: Rules | None,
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
        kept = max(policy.room // 2, tree.children[node] + 1)
        roots.free[slot] = transplant(game, tree, node, area, area + kept, rules)
    roots.node[slot], roots.ply[slot], roots.simulations[slot] = area, log.plies[slot], 0
    if rules is not None:
        rules.marks.unknown[area] = 1.0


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
    rules: Rules | None,
    stack: Slots,
) -> None:
    """Descend to a new node, play out from it, and back up the returns."""
    state = game.copy(start)
    node = path.nodes[0] = roots.node[slot]
    weight = exploration(roots, slot, policy)
    seat, depth, left, is_settled = game.player(state), 0, plies, False
    if rules is not None:
        rules.trail.length[0] = 0
    while seat != OVER and left > 0 and tree.doubt[node] > 0:
        if rules is not None:
            is_settled = examine(game, state, tree, path, depth, left, rules, stack, rng)
            if is_settled or is_closed(node, rules):
                break
        if tree.children[node] == 0:
            room = roots.node[slot] + policy.room - roots.free[slot]
            if rules is not None:
                room -= rules.tuning.macros
            if (depth > 0 and tree.visits[node] == 0) or room < game.actions:
                break
            roots.free[slot] = expand(game, state, tree, node, roots.free[slot])
            if rules is not None and rules.tuning.is_informed:
                hope = roots.high[slot] if roots.high[slot] > -math.inf else 0.0
                roots.free[slot] = informed.prepare(game, state, tree, node, hope, rules, rng)
                pareto.clear(tree.first[node], roots.free[slot], rules.front)
        if game.chance and seat == CHANCE:
            node = follow(tree, node, game.random_action(state, rng))
        elif rules is not None and rules.tuning.is_informed:
            node = informed.select(tree, node, weight, rules)
        else:
            node = select(tree, node, weight, rng)
        depth += 1
        path.nodes[depth], path.movers[depth] = node, seat
        if rules is None:
            game.apply(state, tree.action[node])
            left -= 1
        else:
            rules.trail.starts[depth - 1] = rules.trail.length[0]
            left -= take(game, state, tree.action[node], left, rules)
        seat = game.player(state)

    known, is_dropped = tree.doubt[node] == 0, seat != OVER and is_closed(node, rules)
    if known:
        for each in range(game.seats):
            path.returns[each] = tree.proof[node * game.seats + each]
    elif is_dropped:
        for each in range(game.seats):
            path.returns[each] = min(roots.low[slot], game.returns(state, each))
    elif not is_settled:
        evaluate(game, start, state, slot, roots, path, rng, left, rules, stack)
    back_up(tree, path, depth)
    if rules is not None and rules.tuning.is_informed:
        if rules.tuning.closes and (seat == OVER or left == 0):
            rules.marks.unknown[node] = 0.0
        if not is_dropped:
            marks, trail = rules.marks, rules.trail
            pareto.back_up(
                game, start, state, plies, path, depth, roots, marks, trail, rules.front, rng
            )
        informed.back_up(game, state, tree, path, depth, rules)
    if policy.solver and (seat == OVER or is_settled) and not known:
        depth = prove(game, tree, path, depth)
        if rules is not None and rules.tuning.minimax_backup:
            prove_further(game, start, tree, path, depth, plies, rules, stack, rng)


def is_closed(node: int, rules: Rules | None) -> bool:
    if rules is None:
        return False
    return bool(rules.tuning.closes and rules.marks.unknown[node] == 0)


def examine(
    game: Game[Any],
    state: Any,
    tree: Tree,
    path: Path,
    depth: int,
    plies: int,
    rules: Rules,
    stack: Slots,
    rng: Rng,
) -> bool:
    """Close a node that leads nowhere new, or tell that minimax has settled it."""
    tuning, node = rules.tuning, path.nodes[depth]
    is_looping = tuning.loops and informed.is_looping(game, state, depth, rules)
    if is_looping or (
        tree.visits[node] == 0 and pareto.is_outdone(game, state, plies, rules.front)
    ):
        rules.marks.unknown[node] = 0.0
    if not tuning.minimax_expand or depth == 0 or tree.visits[node] != tuning.minimax_visits:
        return False
    ahead = min(plies, tuning.minimax_expand)
    if not proofs.settles(game, state, ahead, stack, rules.prover, rng, path.returns):
        return False
    tree.children[node] = tree.tried[node] = 0  # They do not hold the proof, so a root starts anew.
    return True


def prove_further(
    game: Game[Any],
    start: Any,
    tree: Tree,
    path: Path,
    depth: int,
    plies: int,
    rules: Rules,
    stack: Slots,
    rng: Rng,
) -> None:
    """Proofs stopped at `depth`. If one move there has lost, perhaps all do: ask minimax."""
    while depth > 0 and tree.mean[path.nodes[depth + 1]] <= game.return_range[0]:
        state, node = game.copy(start), path.nodes[depth]
        rules.trail.length[0] = 0
        for level in range(1, depth + 1):
            take(game, state, tree.action[path.nodes[level]], 1, rules)
        ahead = min(plies - depth, rules.tuning.minimax_backup)
        if not proofs.settles(game, state, ahead, stack, rules.prover, rng, path.returns):
            return
        tree.children[node] = tree.tried[node] = 0
        depth = prove(game, tree, path, depth)


def exploration(roots: Roots, slot: int, policy: Policy) -> float:
    span: float = roots.high[slot] - roots.low[slot]
    return policy.exploration * (span / 2 if span > 0 else 1.0)


def evaluate(
    game: Game[Any],
    start: Any,
    state: Any,
    slot: int,
    roots: Roots,
    path: Path,
    rng: Rng,
    plies: int,
    rules: Rules | None,
    stack: Slots,
) -> None:
    """Play the game out, and leave its returns in `path`."""
    if rules is None:
        if game.player(state) != OVER:
            game.playout(state, rng, plies)
        for seat in range(game.seats):
            path.returns[seat] = game.returns(state, seat)
    else:
        playouts.play_out(game, start, state, plies, stack, rules, rng, path.returns)
    for seat in range(game.seats):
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


def back_up(tree: Tree, path: Path, depth: int) -> None:
    tree.visits[path.nodes[0]] += 1
    for level in range(1, depth + 1):
        node = path.nodes[level]
        visits = tree.visits[node] = tree.visits[node] + 1
        if tree.doubt[node] > 0:
            share = 1.0 / visits
            tree.mean[node] += (path.returns[max(path.movers[level], 0)] - tree.mean[node]) * share
            tree.doubt[node] = math.sqrt(share)


def prove(game: Game[Any], tree: Tree, path: Path, depth: int) -> int:
    """Mark the last node exact, and each ancestor that this settles. Gives where it stops."""
    while True:
        node = path.nodes[depth]
        for seat in range(game.seats):
            tree.proof[node * game.seats + seat] = path.returns[seat]
        tree.doubt[node] = 0.0
        if depth == 0:
            return 0
        mover = path.movers[depth]
        tree.mean[node] = path.returns[max(mover, 0)]
        depth -= 1
        if mover == CHANCE or tree.mean[node] < game.return_range[1]:
            node = decider(game, tree, path.nodes[depth], mover)
            if node == NO_NODE:
                return depth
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
