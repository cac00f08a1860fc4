"""How a guided search picks moves: PUCT, and at the root either that or Gumbel's halving.

The second follows Danihelka, Guez, Schrittwieser and Silver (2022).
"""

import math
from typing import Any, NamedTuple

from arena.agents.search.tree import Tree
from arena.agents.search.uct import choose
from arena.agents.search.workings import Path, Roots
from arena.games.game import Buffer, Game
from arena.games.rng import Rng, uniform

_CONSIDERED = 16
"""The moves that halving starts from."""
_PESSIMISM = 0.1
"""An untried move is taken to be this share of the span of returns worse than the tried ones."""
_NOISE_SHARE = 0.25
_DECISIVE = 1000.0


class Guide(NamedTuple):
    exploration: float
    halving: int
    """The simulations that the root shares out by halving, or 0 if it uses PUCT."""
    trust: float
    """In halving, the weight of a move's value against its logit."""
    noisy: bool
    """Whether to explore at the root, as self-play does."""
    lookahead: int
    bounded: bool
    """Whether values are compared on the game's range of returns, or on the range seen."""
    room: int
    depth: int


class Searches(NamedTuple):
    """One entry a search."""

    limit: Buffer
    """The simulations at which it stops."""
    plies: Buffer
    """Left before the referee ends the game."""
    rng: Buffer
    awaited: Buffer
    """The serial number of an answer, with the `depth` and `seat` of its position."""
    depth: Buffer
    seat: Buffer


class Findings(NamedTuple):
    policy: Buffer
    """[searches * actions]: the net's policy, improved. Only the root's moves are written."""
    best: Buffer
    """[searches * seats]: the returns expected of the best move."""
    played: Buffer
    """[searches * seats]: those of the move chosen, which noise may have made another."""


class Forest(NamedTuple):
    """The memory of many searches. Each has `Guide.room` nodes."""

    tree: Tree
    priors: Buffer
    """[nodes]"""
    roots: Roots
    searches: Searches
    paths: Path
    luck: Buffer
    """[searches * actions]: for each child of the root, in order, its Gumbel draw."""
    outlooks: Buffer
    """[searches * actions * seats]: for each, the mean returns. At first they are the root's."""
    findings: Findings


def span(game: Game[Any], roots: Roots, i: int, guide: Guide) -> float:
    if guide.bounded:
        return float(game.return_range[1] - game.return_range[0])
    return float(roots.high[i] - roots.low[i]) if roots.high[i] > roots.low[i] else 1.0


def is_lost(game: Game[Any], tree: Tree, child: int) -> bool:
    return bool(tree.doubt[child] == 0 and tree.mean[child] <= game.return_range[0])


def typical(game: Game[Any], forest: Forest, node: int) -> float:
    """The mean value of the moves tried that are not lost, weighted by their priors."""
    tree, total, weight = forest.tree, 0.0, 1e-30
    for child in range(tree.first[node], tree.first[node] + tree.children[node]):
        if tree.visits[child] and not is_lost(game, tree, child):
            total += forest.priors[child] * tree.mean[child]
            weight += forest.priors[child]
    return total / weight


def select(game: Game[Any], forest: Forest, i: int, node: int, guide: Guide) -> int:
    """PUCT. A proven move has nothing left to explore."""
    tree, width = forest.tree, span(game, forest.roots, i, guide)
    scale = guide.exploration * width / 2 * math.sqrt(max(tree.visits[node], 1))
    untried = typical(game, forest, node) - _PESSIMISM * width
    best, best_bound = tree.first[node], -math.inf
    for child in range(best, best + tree.children[node]):
        bound = tree.mean[child] if tree.visits[child] else untried
        if tree.doubt[child] > 0:
            bound += scale * forest.priors[child] / (1 + tree.visits[child])
        if bound > best_bound and not is_lost(game, tree, child):
            best, best_bound = child, bound
    return int(best)


def select_at_root(game: Game[Any], forest: Forest, i: int, guide: Guide) -> int:
    tree, root = forest.tree, forest.roots.node[i]
    if not guide.halving:
        return select(game, forest, i, root, guide)
    first, count = tree.first[root], tree.children[root]
    visits = due(min(count, _CONSIDERED), guide.halving, forest.roots.simulations[i])
    weight, best, best_score = trust(game, forest, i, guide), first, -math.inf
    for child in range(first, first + count):
        if tree.visits[child] == visits:
            score = merit(game, forest, child, weight, 0.0)
            score += forest.luck[i * game.actions + child - first]
            if score > best_score:
                best, best_score = child, score
    return int(best)


def due(moves: int, simulations: int, done: int) -> int:
    """In sequential halving, the visits so far of the move to be simulated next."""
    phases, visits = 1, 0
    while 1 << phases < moves:
        phases += 1
    while True:
        each = max(1, simulations // (phases * moves))
        if done < each * moves:
            return visits + done // moves
        done, visits, moves = done - each * moves, visits + each, max(min(moves, 2), moves // 2)


def trust(game: Game[Any], forest: Forest, i: int, guide: Guide) -> float:
    """Logits for each unit of return. The more simulations, the more their values count."""
    weight: float = guide.trust * (50 + forest.roots.simulations[i] / 4)
    return weight / span(game, forest.roots, i, guide)


def merit(game: Game[Any], forest: Forest, child: int, weight: float, untried: float) -> float:
    """A logit of the improved policy."""
    value = forest.tree.mean[child] if forest.tree.visits[child] else untried
    penalty = _DECISIVE * is_lost(game, forest.tree, child)
    return float(math.log(forest.priors[child]) + weight * value - penalty)


def perturb(game: Game[Any], forest: Forest, i: int, path: Path, guide: Guide, rng: Rng) -> None:
    """Prepare a root that the net has just rated. Noise is Gumbel's, or Dirichlet's for PUCT."""
    first, count = forest.tree.first[path.nodes[0]], forest.tree.children[path.nodes[0]]
    total = 1e-30
    for place in range(i * game.actions, i * game.actions + count):
        draw = 0.0
        if guide.noisy and guide.halving:
            draw = -math.log(-math.log(uniform(rng) + 2.0**-33))
        elif guide.noisy:
            draw = gamma(min(1.0, 10 / count), rng)
        forest.luck[place], total = draw, total + draw
        for seat in range(game.seats):
            forest.outlooks[place * game.seats + seat] = path.returns[seat]
    for child in range(first, first + count * (guide.noisy and not guide.halving)):
        noise = forest.luck[i * game.actions + child - first] / total
        forest.priors[child] += _NOISE_SHARE * (noise - forest.priors[child])


def gamma(shape: float, rng: Rng) -> float:
    """A draw from a gamma distribution whose shape is at most 1, by Jöhnk's method."""
    while True:
        part, rest = uniform(rng) ** (1 / shape), uniform(rng) ** (1 / max(1 - shape, 1e-9))
        if 0 < part + rest <= 1:
            return float(-math.log(1 - uniform(rng)) * part / (part + rest))


def conclude(game: Game[Any], forest: Forest, i: int, guide: Guide, rng: Rng) -> None:
    """Note the move, the improved policy and the returns to expect."""
    tree, roots, findings = forest.tree, forest.roots, forest.findings
    root, policy = roots.node[i], findings.policy[i * game.actions : (i + 1) * game.actions]
    first, proven = tree.first[root], tree.doubt[root] == 0
    if (guide.halving or roots.simulations[i] == 0) and not proven:
        best, played = _conclude_halving(game, forest, i, guide, policy)
    else:
        best = played = choose(game, tree, root)
        total = 0.0
        for child in range(first, first + tree.children[root]):
            if proven:
                equal = tree.doubt[child] == 0 and tree.mean[child] == tree.mean[best]
                weight = equal * forest.priors[child]
            else:
                weight = (tree.visits[child] + 1e-9) * (not is_lost(game, tree, child))
            policy[tree.action[child]], total = weight, total + weight
            if guide.noisy and uniform(rng) * total < weight:
                played = child
        for child in range(first, first + tree.children[root]):
            policy[tree.action[child]] /= total
    for seat in range(game.seats):
        findings.best[i * game.seats + seat] = _outlook(game, forest, i, best, seat)
        findings.played[i * game.seats + seat] = _outlook(game, forest, i, played, seat)
    roots.action[i], roots.proven[i] = tree.action[played], proven


def _conclude_halving(
    game: Game[Any], forest: Forest, i: int, guide: Guide, policy: Buffer
) -> tuple[int, int]:
    """Write the improved policy, and give the best child without noise and with it."""
    tree, root = forest.tree, forest.roots.node[i]
    first, weight = tree.first[root], trust(game, forest, i, guide)
    children = range(first, first + tree.children[root])
    untried, top, most = typical(game, forest, root), -math.inf, 0
    for child in children:
        top = max(top, merit(game, forest, child, weight, untried))
        most = max(most, tree.visits[child] * (not is_lost(game, tree, child)))
    best = played = first
    best_score = played_score = -math.inf
    total = 0.0
    for child in children:
        score = merit(game, forest, child, weight, untried)
        policy[tree.action[child]] = math.exp(score - top)
        total += math.exp(score - top)
        if tree.visits[child] >= min(most, 1) and score > best_score:
            best, best_score = child, score
        score += forest.luck[i * game.actions + child - first]
        if tree.visits[child] >= max(most - 1, min(most, 1)) and score > played_score:
            played, played_score = child, score
    for child in children:
        policy[tree.action[child]] /= total
    return best, played


def _outlook(game: Game[Any], forest: Forest, i: int, child: int, seat: int) -> float:
    if forest.tree.doubt[child] == 0:
        return float(forest.tree.proof[child * game.seats + seat])
    place = i * game.actions + child - forest.tree.first[forest.roots.node[i]]
    return float(forest.outlooks[place * game.seats + seat])
