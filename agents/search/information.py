"""Searches over sampled worlds, on the tree, playouts and backup of `uct`.

Information-set MCTS follows Cowling, Powley and Whitehouse (2012). Worlds differ in their legal
moves, so a node gains children as they turn up, and a child's bound counts the visits at which
it was available.
"""

import math
from typing import Any, NamedTuple

from arena.agents.search import uct
from arena.agents.search.rules.memory import Rules
from arena.agents.search.rules.trail import play
from arena.agents.search.tree import NO_NODE, Tree, find, sprout
from arena.agents.search.workings import Path, Policy, Roots, urge
from arena.games.game import CHANCE, OVER, UNSEEN, Buffer, Game
from arena.games.jit.kernel import Kernel, Slots, among
from arena.games.rng import Rng, below, uniform

SINGLE, PARTIAL, MULTIPLE, PRIVATE = range(4)
"""One tree that sees all moves, or sees them as the searcher does; or a tree for each seat, which
follows what that seat perceives of moves, or follows its whole views."""
_NOISE = 0.1
"""The scale of Gumbel noise on bounds, as a share of the weight of exploration."""


class Table(NamedTuple):
    """The slots to search, and how their worlds are drawn."""

    slots: Buffer
    seats: Buffer
    """For each of `slots`."""
    pool: int
    """Entries of `worlds` for each of `slots`: one concealed state, or several whole ones."""


class Observers(NamedTuple):
    form: int
    nodes: Buffer
    """[seats]: where each seat stands in its tree. The first two forms have one."""
    met: Buffer
    """[actions]: scratch for the children that one selection has met."""


@Kernel
def ismcts(
    game: Game[Any],
    worlds: Slots,
    table: Table,
    rngs: Buffer,
    tree: Tree,
    roots: Roots,
    path: Path,
    policy: Policy,
    observers: Observers,
    rules: Rules | None,
    simulations: int,
) -> None:
    """Run more simulations in each slot, and note the best move."""
    for i in range(len(table.slots)):
        slot, seat = table.slots[i], table.seats[i]
        rng, area = (
            rngs[slot * game.seats + seat : slot * game.seats + seat + 1],
            slot * policy.room,
        )
        if roots.simulations[slot] == 0:
            uct.plant(tree, roots, slot, area, game.seats)
        for _ in range(simulations):
            world = game.copy(worlds[i * table.pool + below(rng, table.pool)])
            game.determinize(world, seat, rng)
            start = world if rules is None else game.copy(world)
            depth, left = descend(
                game, world, seat, slot, tree, roots, path, policy, observers, rules, rng
            )
            uct.evaluate(game, start, world, slot, roots, path, rng, left, rules, worlds)
            uct.back_up(tree, path, depth)
        roots.simulations[slot] += simulations
        best = uct.choose(game, tree, area)
        roots.action[slot], roots.value[slot] = tree.action[best], tree.mean[best]


def descend(
    game: Game[Any],
    world: Any,
    me: int,
    slot: int,
    tree: Tree,
    roots: Roots,
    path: Path,
    policy: Policy,
    observers: Observers,
    rules: Rules | None,
    rng: Rng,
) -> tuple[int, int]:
    """Play down the trees until each has gained a choice; give the choices made and plies left."""
    nodes, form = observers.nodes, observers.form
    root = path.nodes[0] = roots.node[slot]
    trees = growing = game.seats if form >= MULTIPLE else 1
    for owner in range(trees):
        nodes[owner] = root + (owner - me) % trees
    weight, depth, left = uct.exploration(roots, slot, policy), 0, game.max_plies
    if rules is not None:
        rules.trail.length[0] = 0
    for ply in range(game.max_plies):
        seat = game.player(world)
        if seat == OVER or growing == 0:
            break
        chooser, node = seat % trees, NO_NODE if seat == CHANCE else nodes[seat % trees]
        if form == PRIVATE and ply > 0 and node != NO_NODE:
            node = nodes[chooser] = reach(
                tree, roots, slot, policy, node, ~game.view_key(world, seat)
            )
        if node == NO_NODE:
            action = game.random_action(world, rng)
        else:
            action, child = select(game, world, me, node, tree, observers, weight, rng)
            if child == NO_NODE:
                child = reach(tree, roots, slot, policy, node, edge(game, world, action, me, form))
            if child == NO_NODE:
                break
            depth += 1
            path.nodes[depth], path.movers[depth] = child, seat
            nodes[chooser] = child if tree.visits[child] > 0 else NO_NODE
            growing -= nodes[chooser] == NO_NODE
        if form == MULTIPLE or (form != PRIVATE and seat == CHANCE):
            for owner in range(trees):
                signal = witness(game, world, action, owner if form == MULTIPLE else me, form)
                is_news = signal != UNSEEN and (owner != seat or signal != action)
                if is_news and nodes[owner] != NO_NODE:
                    label = tag(game, signal, CHANCE)
                    nodes[owner] = reach(tree, roots, slot, policy, nodes[owner], label)
        left -= 1
        if rules is None:
            game.apply(world, action)
        else:
            play(game, world, action, rules.trail)
    return depth, left


def witness(game: Game[Any], world: Any, action: int, seat: int, form: int) -> int:
    return action if form == SINGLE or not game.secret else game.perceive(world, action, seat)


def tag(game: Game[Any], signal: int, mover: int) -> int:
    """A label for another's move. It is negative, unlike those of one's own actions."""
    return ~((signal - UNSEEN) * (game.seats - CHANCE) + mover - CHANCE)


def edge(game: Game[Any], world: Any, action: int, me: int, form: int) -> int:
    """The label of a choice. In one shared tree, others' moves appear as the searcher sees them."""
    seat = game.player(world)
    if seat == me or form >= MULTIPLE:
        return action
    return tag(game, witness(game, world, action, me, form), seat)


def reach(tree: Tree, roots: Roots, slot: int, policy: Policy, node: int, label: int) -> int:
    """The child with this label, added if need be; NO_NODE if the tree is too full for that."""
    child, free = find(tree, node, label), roots.free[slot]
    if child == NO_NODE and free + 2 * tree.tried[node] + 2 <= roots.node[slot] + policy.room:
        child, roots.free[slot] = sprout(tree, node, label, free)
    return child


def select(
    game: Game[Any],
    world: Any,
    me: int,
    node: int,
    tree: Tree,
    observers: Observers,
    weight: float,
    rng: Rng,
) -> tuple[int, int]:
    """An action that has no child yet, or else the one with the highest bound, and its child.

    Of the actions that share a child, a random one stands for all.
    """
    moves, children = game.move_buffer(), observers.met
    count, best, best_bound, met = game.legal(world, moves), 0, -math.inf, 0
    chosen = NO_NODE
    for i in range(count):
        pick = i + below(rng, count - i)
        moves[i], moves[pick] = moves[pick], moves[i]
        child, bound = find(tree, node, edge(game, world, moves[i], me, observers.form)), math.inf
        if child != NO_NODE:
            if observers.form == PARTIAL and among(children[:met], child):
                continue
            children[met], met = child, met + 1
            tree.available[child] += 1
            bound = tree.mean[child] + weight * urge(tree.available[child]) * tree.doubt[child]
            if game.simultaneous:  # Without noise, seats that choose at once fall into step.
                bound -= _NOISE * weight * math.log(-math.log(uniform(rng) + 1e-10))
        if bound > best_bound:
            best, chosen, best_bound = moves[i], child, bound
    return best, chosen


@Kernel
def pimc(
    game: Game[Any],
    worlds: Slots,
    table: Table,
    rngs: Buffer,
    tree: Tree,
    roots: Roots,
    path: Path,
    policy: Policy,
    votes: Buffer,
    count: int,
    simulations: int,
) -> None:
    """Search `count` more worlds as if all could see them. `votes` is [slots, actions, 2]."""
    for i in range(len(table.slots)):
        slot, seat = table.slots[i], table.seats[i]
        rng = rngs[slot * game.seats + seat : slot * game.seats + seat + 1]
        for _ in range(count):
            world = game.copy(worlds[i * table.pool + below(rng, table.pool)])
            game.determinize(world, seat, rng)
            uct.plant(tree, roots, slot, 0, 1)
            for _ in range(simulations):
                uct.simulate(
                    game, world, slot, tree, roots, path, policy, rng, game.max_plies, None, worlds
                )
            for child in range(tree.first[0], tree.first[0] + tree.tried[0]):
                if not 0 <= tree.action[child] < game.actions:
                    raise ValueError("`legal` gave an action that is not below `actions`")
                votes[i, tree.action[child], 0] += tree.visits[child]
                votes[i, tree.action[child], 1] += tree.visits[child] * tree.mean[child]
