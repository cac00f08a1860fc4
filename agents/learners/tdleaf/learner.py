"""TDLeaf(lambda) (Baxter, Tridgell and Weaver, 2000).

A search's value is that of the leaf of its best line, so the leaf is what learns. After each game
it moves towards the lambda-return of the seat's later searches.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from arena.agents.agent import Views
from arena.agents.learner import Arrays, Pace
from arena.agents.learners.episodes import WIDTH, InEpisodes, episodic
from arena.agents.learners.tdleaf.agent import Evaluated
from arena.agents.search import minimax
from arena.agents.search.evaluation import Evaluation, evaluate, new_evaluation
from arena.agents.search.minimax import Frames, Goal, Progress, Table
from arena.games.batch import Log
from arena.games.game import OVER, Buffer, Game
from arena.games.jit.kernel import Slots, columns
from arena.games.rng import Rng, uniform

_TABLE_ENTRIES = 1 << 12


class Rule(NamedTuple):
    """The options of the same names."""

    depth: int
    trace: float
    epsilon: float
    discount: float
    rate: float
    steady: float


class Searches(NamedTuple):
    """One entry for each ply of each game. The leaves are the last states, in the same order."""

    is_made: Buffer
    is_ignored: Buffer
    """Whether a random move was played instead."""
    value: Buffer
    earned: Buffer
    """The seat's return before it."""


class Lore(NamedTuple):
    rule: Rule
    evaluation: Evaluation
    searches: Searches
    frames: Frames
    table: Table
    progress: Progress
    bounds: Buffer
    """[2]: of estimates."""
    counts: Buffer
    """[2]: of searches, and of games."""


def _act(game: Game[Any], states: Slots, log: Log, slot: int, lore: Lore, rng: Rng) -> int:
    seat, rule, searches = log.seat[slot], lore.rule, lore.searches
    entry, chosen, value = _first_entry(game, log, slot) + log.plies[slot], -1, 0.0
    states[0] = game.copy(states[slot])
    # Each further search finds the next move of the best line, at a fraction of the first's cost.
    for depth in range(max(rule.depth, 1), 0, -1):
        if game.player(states[0]) >= 0:
            _search(game, states, lore, seat, depth, rng)
            if chosen < 0:
                chosen, value = lore.progress.action[0], lore.progress.value[0]
            game.apply(states[0], lore.frames.action[0])
    # A line ends where chance moves, so the positions in which seats do must learn by themselves.
    is_own_leaf = not rule.depth or (game.chance and uniform(rng) < 0.5)
    states[len(states) - len(searches.value) + entry] = game.copy(
        states[slot if is_own_leaf else 0]
    )
    if not rule.depth:
        value = evaluate(game, states[slot], seat, lore.evaluation)[0]
    searches.value[entry] = value
    searches.is_made[entry], searches.earned[entry] = True, log.returns[slot, seat]
    searches.is_ignored[entry] = uniform(rng) < rule.epsilon
    return game.random_action(states[slot], rng) if searches.is_ignored[entry] else chosen


def _search(game: Game[Any], stack: Slots, lore: Lore, seat: int, depth: int, rng: Rng) -> None:
    lore.counts[0] += 1
    salt = (lore.counts[0] & 0x7FFFFFFF) << 32
    goal = Goal(seat, depth, salt, lore.bounds[0], lore.bounds[1], lore.evaluation)
    minimax.search_afresh(game, stack, lore.frames, lore.table, goal, lore.progress, rng)


def _conclude(game: Game[Any], states: Slots, log: Log, slot: int, lore: Lore, rng: Rng) -> None:
    """Nothing is learnt across a random move, or from an end that a limit brought."""
    rule, searches, first = lore.rule, lore.searches, _first_entry(game, log, slot)
    rate = rule.rate / math.sqrt(1 + lore.counts[1] / rule.steady)
    is_cut = log.truncated[slot] or game.timed_out(states[slot])
    for seat in range(game.seats):
        target, paid, has_target = log.returns[slot, seat], log.returns[slot, seat], not is_cut
        for ply in range(log.plies[slot] - 1, -1, -1):
            entry = first + ply
            has_target &= not searches.is_ignored[entry]
            if log.movers[slot, ply] == seat and searches.is_made[entry]:
                target = paid + rule.discount * (target - paid)
                error = target - searches.value[entry] if has_target else 0.0
                leaf = states[len(states) - len(searches.value) + entry]
                if has_target and game.player(leaf) != OVER:
                    _descend(game, leaf, seat, lore.evaluation, target, rate)
                target = searches.value[entry] + rule.trace * error
                paid, has_target = searches.earned[entry], True
    for entry in range(first, first + log.plies[slot]):
        searches.is_made[entry] = searches.is_ignored[entry] = False
    lore.counts[1] += 1


def _descend(
    game: Game[Any], leaf: Any, seat: int, evaluation: Evaluation, goal: float, rate: float
) -> None:
    """The leaf is valued anew, or one that recurs in a game would be moved far past its goal.

    The step is divided by the features' squared length, so that one rate suits any game.
    """
    (estimate, slope, count), length = evaluate(game, leaf, seat, evaluation), 0.0
    for i in range(count):
        length += (evaluation.scale * evaluation.amounts[i]) ** 2
    pull = rate * (goal - estimate) * slope / length
    for i in range(count):
        evaluation.weights[evaluation.active[i]] += pull * evaluation.amounts[i]


def _first_entry(game: Game[Any], log: Log, slot: int) -> int:
    return (slot - len(log.seat) + WIDTH) * game.max_plies


_PLAY = episodic(_act, _conclude)


class LeafLearner(InEpisodes):
    def __init__(
        self, rule: Rule, game: Game[Any], seed: int, pieces: list[int], scale: float, pace: Pace
    ) -> None:
        depth, plies = max(rule.depth, 1), WIDTH * game.max_plies
        super().__init__(game, seed, _PLAY, depth + 1, plies)
        kinds = dict.fromkeys(Searches._fields, float) | {"is_made": bool, "is_ignored": bool}
        self.pace, self._pieces, self._lore = pace, pieces, Lore(
            rule,
            new_evaluation(game, pieces, scale),
            columns(Searches, plies, kinds),
            *minimax.new_memory(game, depth, _TABLE_ENTRIES),
            np.array(minimax.open_range(game)),
            np.zeros(2, np.int64),
        )  # fmt: skip
        self.freeze().player(game).act(Views(self.batch, self.slots[:0]))  # Compiles.

    @property
    def lore(self) -> Lore:
        return self._lore

    def freeze(self) -> Evaluated:
        weights, scale = self._lore.evaluation.weights.copy(), self._lore.evaluation.scale
        return Evaluated(pieces=self._pieces, scale=scale, weights=weights)

    def _kept(self) -> Arrays:
        return {"weights": self._lore.evaluation.weights, "tallies": self._lore.counts}
