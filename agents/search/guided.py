"""Runs many guided searches side by side. It knows an evaluator, and nothing of nets."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.agents.search import puct
from arena.agents.search.leaves import FIRST, NEXT, forget, new_leaves, open_round
from arena.agents.search.selection import Findings, Forest, Guide, Searches
from arena.agents.search.tree import new_tree
from arena.agents.search.workings import Path, new_roots
from arena.games.batch import Ints
from arena.games.game import Game
from arena.games.jit.kernel import States, columns

Floats = NDArray[np.float32]
Evaluator = Callable[[Any], Any]
"""From rows of `Leaves.questions` to rows of `Leaves.answers`."""


class Found(NamedTuple):
    """One row a search. See `Findings`."""

    actions: Ints
    policies: Floats
    best: Floats
    played: Floats
    proven: NDArray[np.bool_]
    simulations: Ints
    rngs: Ints


class Searcher:
    packed = True

    def __init__(self, game: Game[Any], width: int, guide: Guide, evaluate: Evaluator) -> None:
        self.game, self.width, self.guide, self.evaluate = game, width, guide, evaluate
        self.states, self.count = States(game, width), 0
        self.leaves = new_leaves(game, width, self.packed)
        moves, seats = width * game.actions, width * game.seats
        nodes, movers = np.zeros((2, width * (guide.depth + 1)), np.int32)
        self.forest = Forest(
            new_tree(width * guide.room, game.seats),
            np.zeros(width * guide.room, np.float32),
            new_roots(width),
            columns(Searches, width, {}),
            Path(nodes, movers, np.zeros(seats)),
            np.zeros(moves),
            np.zeros(moves * game.seats),
            Findings(*(np.zeros(size, np.float32) for size in (moves, seats, seats))),
        )

    def begin(self, source: States, slots: Ints, plies: Ints | int, rngs: Ints) -> None:
        """Start a search in each of these states, from which `plies` are left to play."""
        self.count, searches = len(slots), self.forest.searches
        self.states.take(source, slots)
        self.write(searches.plies, plies)
        self.write(searches.rng, rngs)
        self.write(searches.awaited, puct.UNPLANTED)
        self.forest.findings.policy[: self.count * self.game.actions] = 0

    def run(self, simulations: int) -> None:
        """Bring each search to this many simulations in all, unless it finds a proof first."""
        leaves = self.leaves
        questions = leaves.questions.reshape(self.width, -1)
        answers = leaves.answers.reshape(leaves.ring, -1)
        self.write(self.forest.searches.limit, simulations)
        while True:
            row = open_round(leaves, self.count)
            puct.advance(self.game, self.states, 0, self.count, self.forest, leaves, self.guide)
            if not (asked := leaves.serials[NEXT] - leaves.serials[FIRST]):
                return
            answers[row : row + asked] = self.evaluate(questions[:asked])
            questions[:asked] = 0

    def found(self) -> Found:
        roots, (policy, best, played) = self.forest.roots, self.forest.findings
        actions, seats = self.game.actions, self.game.seats
        return Found(
            self.read(roots.action),
            self.read(policy, actions).reshape(-1, actions),
            self.read(best, seats).reshape(-1, seats),
            self.read(played, seats).reshape(-1, seats),
            self.read(roots.proven),
            self.read(roots.simulations),
            self.read(self.forest.searches.rng),
        )

    def forget(self) -> None:
        """The evaluator has changed its mind."""
        forget(self.leaves)

    def write(self, column: Any, values: Ints | int) -> None:
        column[: self.count] = values

    def read(self, column: Any, each: int = 1) -> Any:
        return column[: self.count * each].copy()
