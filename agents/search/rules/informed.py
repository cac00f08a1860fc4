"""Selection that knows more than means: RAVE, priors, bias, widening, implicit minimax and MCTS-T.

The sources are Gelly and Silver (2011), Chaslot et al. (2008), Lanctot et al. (2014) and Moerland
et al. (2020).
"""

import math
from typing import Any

from arena.agents.search.rules.memory import Rules
from arena.agents.search.rules.playouts import worth_after
from arena.agents.search.rules.trail import macro_move
from arena.agents.search.tree import Tree, clear
from arena.agents.search.workings import Path, urge
from arena.games.game import CHANCE, Game
from arena.games.rng import Rng, below

_FIRST = 1e9
"""The bound of a move that must be tried before any is tried again."""


def prepare(
    game: Game[Any], state: Any, tree: Tree, node: int, hope: float, rules: Rules, rng: Rng
) -> int:
    """Add macros to a node that was just expanded, mark its children, and give the next free node.

    A child is taken to be worth its guess, or else `hope`, until it is visited.
    """
    tuning, marks, first = rules.tuning, rules.marks, tree.first[node]
    end = first + tree.children[node]
    for child in range(first + 1, end):
        other = first + below(rng, child + 1 - first)
        tree.action[child], tree.action[other] = tree.action[other], tree.action[child]
    for label in range(game.actions, game.actions + tuning.macros):
        if macro_move(game, state, label, 0, rules.scripts) >= 0:
            tree.action[end], end = label, end + 1
    is_estimated = tuning.is_estimated and game.player(state) != CHANCE
    for child in range(first, end):
        label = tree.action[child]
        action = label if label < game.actions else macro_move(game, state, label, 0, rules.scripts)
        marks.opening[child] = action
        marks.guess[child] = worth_after(game, state, action) if is_estimated else hope
    if tuning.widen:
        _sort(game, tree, first, end, rules)
    top, total = -math.inf, 0.0
    for child in range(first, end):
        clear(tree, child)
        tree.mean[child] = marks.estimate[child] = marks.amaf_mean[child] = marks.guess[child]
        marks.amaf_visits[child], marks.unknown[child] = 0.0, 1.0
        top = max(top, marks.guess[child])
    for child in range(first, end if tuning.prior else first):
        marks.prior[child] = math.exp(tuning.prior * (marks.guess[child] - top))
        total += marks.prior[child]
    for child in range(first, end if tuning.prior else first):
        marks.prior[child] /= total
    tree.children[node] = tree.tried[node] = end - first
    return int(end)


def _sort(game: Game[Any], tree: Tree, first: int, end: int, rules: Rules) -> None:
    """Macros first, and then by their guesses."""
    labels, guess, opening = tree.action, rules.marks.guess, rules.marks.opening
    for unsorted in range(first + 1, end):
        for i in range(unsorted, first, -1):
            if (labels[i] >= game.actions, guess[i]) <= (
                labels[i - 1] >= game.actions,
                guess[i - 1],
            ):
                break
            labels[i], labels[i - 1] = labels[i - 1], labels[i]
            guess[i], guess[i - 1] = guess[i - 1], guess[i]
            opening[i], opening[i - 1] = opening[i - 1], opening[i]


def select(tree: Tree, node: int, weight: float, rules: Rules) -> int:
    tuning, marks, first = rules.tuning, rules.marks, tree.first[node]
    visits, count = tree.visits[node], tree.children[node]
    scale = weight * (math.sqrt(visits + 1) if tuning.prior or tuning.subtrees else urge(visits))
    room = int((visits + 1) ** tuning.widen) + 1 if tuning.widen else count
    is_eager = not (tuning.rave or tuning.is_estimated)
    best, best_bound = first, -math.inf
    for child in range(first, first + count):
        bound, tries = tree.mean[child], tree.visits[child]
        if tuning.closes and marks.unknown[child] == 0:
            continue
        if tree.doubt[child] > 0:
            if room == 0:
                break
            room -= 1
            if tuning.rave:  # The weight of the shared results falls as a move gains its own.
                shared = marks.amaf_visits[child] * tuning.rave
                own = tries * (marks.amaf_visits[child] + tuning.rave)
                bound += (marks.amaf_mean[child] - bound) * shared / (shared + own + 1e-9)
            if tuning.implicit:
                bound += tuning.implicit * (marks.estimate[child] - bound)
            if tuning.bias:
                bound += tuning.bias * marks.guess[child] / (tries + 1)
            if tuning.prior:
                bound += scale * marks.prior[child] * marks.unknown[child] / (tries + 1)
            elif tries == 0 and is_eager:
                bound = _FIRST
            elif tuning.subtrees:
                bound += scale * marks.unknown[child] / max(tries, 1)
            else:
                bound += scale * tree.doubt[child]
        if bound > best_bound:
            best, best_bound = child, bound
    return int(best)


def is_looping(game: Game[Any], state: Any, depth: int, rules: Rules) -> bool:
    """Whether the line has come back to a situation, and gained nothing by it."""
    trail, seat = rules.trail, game.player(state)
    trail.situations[depth], trail.earned[depth] = (
        game.view_key(state, seat),
        game.returns(state, 0),
    )
    found = False
    for level in range(depth):
        is_same = trail.situations[level] == trail.situations[depth]
        found |= is_same and trail.earned[level] >= trail.earned[depth]
    return found


def back_up(game: Game[Any], end: Any, tree: Tree, path: Path, depth: int, rules: Rules) -> None:
    """After the means. `end` is where the playout stopped."""
    tuning, trail = rules.tuning, rules.trail
    trail.count[0] += 1
    told = trail.length[0]
    for level in range(depth - 1, -1, -1):
        node, seat = path.nodes[level], path.movers[level + 1]
        if tuning.rave and seat != CHANCE:
            for ply in range(told - 1, trail.starts[level] - 1, -1):
                if trail.movers[ply] != CHANCE:
                    trail.owners[trail.actions[ply]] = (
                        trail.count[0] * game.seats + trail.movers[ply]
                    )
            told = trail.starts[level]
            _share(game, end, tree, node, seat, path.returns[seat], rules)
        if tuning.implicit and tuning.is_estimated and level:
            _estimate(
                game, tree, node, game.team_of[seat] == game.team_of[path.movers[level]], rules
            )
        if tuning.closes:
            _survey(tree, node, rules)


def _share(
    game: Game[Any], end: Any, tree: Tree, node: int, seat: int, value: float, rules: Rules
) -> None:
    """Credit each move that the seat was the first to make, from here on."""
    marks, tag = rules.marks, rules.trail.count[0] * game.seats + seat
    for child in range(tree.first[node], tree.first[node] + tree.children[node]):
        action = tree.action[child]
        if action < game.actions:
            is_made = (rules.trail.owners[action] == tag) | game.holds(end, seat, action)
            count = marks.amaf_visits[child] = marks.amaf_visits[child] + is_made
            marks.amaf_mean[child] += is_made * (value - marks.amaf_mean[child]) / max(count, 1.0)


def _estimate(game: Game[Any], tree: Tree, node: int, is_same_side: bool, rules: Rules) -> None:
    best, estimates = -math.inf, rules.marks.estimate
    for child in range(tree.first[node], tree.first[node] + tree.children[node]):
        best = max(best, estimates[child] if tree.doubt[child] > 0 else tree.mean[child])
    total = game.return_range[0] + game.return_range[1]
    estimates[node] = best if is_same_side else total - best


def _survey(tree: Tree, node: int, rules: Rules) -> None:
    """MCTS-T explores where it knows least, which would spoil a mean, so a node takes the best."""
    unknown, weight, best = 0.0, 0, -math.inf
    for child in range(tree.first[node], tree.first[node] + tree.children[node]):
        tries = tree.visits[child]
        share = rules.marks.unknown[child] if tree.doubt[child] > 0 else 0.0
        unknown, weight = unknown + max(tries, 1) * share, weight + max(tries, 1)
        best = max(best, tree.mean[child]) if tries else best
    rules.marks.unknown[node] = max(unknown / weight, 1e-30) if unknown else 0.0
    if rules.tuning.subtrees and tree.doubt[node] > 0:
        tree.mean[node] = best


def best_found(tree: Tree, root: int) -> int:
    """MCTS-T's move: its visits tell where it was curious, not what is good."""
    best: int = tree.first[root]
    for child in range(best, best + tree.children[root]):
        if tree.visits[child] and (not tree.visits[best] or tree.mean[child] > tree.mean[best]):
            best = child
    return best
