"""The `mcts` agent, and the settings and memory that all searches on its tree share."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from arena.agents.agent import Agent, Candidate, Decisions, Player, Views
from arena.agents.clock import LONGEST
from arena.agents.search import uct
from arena.agents.search.tree import new_tree, node_bytes
from arena.games.batch import Ints
from arena.games.game import Game
from arena.games.specs import Option

_DEFAULT_SIMS = 1000


@dataclass(frozen=True, kw_only=True)
class TreeSearch(Agent):
    sims: Annotated[
        int | None, Option(f"Simulations a move; {_DEFAULT_SIMS} if no budget is given", 1, 10**9)
    ] = None
    seconds: Annotated[float | None, Option("Thinking time a move", 0.0001, LONGEST)] = None
    c: Annotated[float, Option("Exploration, with returns scaled to [-1, 1]", 0, 1000)] = 1.4
    memory: Annotated[int, Option("Megabytes; a full tree stops growing", 1, 65_536)] = 256

    @property
    def simulations(self) -> int | None:
        return self.sims or (None if self.seconds else _DEFAULT_SIMS)

    def clocked(self) -> Agent:
        return replace(self, seconds=self.seconds or LONGEST)

    def slices(self, views: Views) -> Iterator[int]:
        return views.slices(self.simulations, self.seconds, first=2000)

    @abstractmethod
    def room(self, game: Game[Any]) -> int:
        """Nodes for the search of one game."""

    def bounded(self, game: Game[Any], wanted: int | None) -> int:
        allowed = (self.memory << 20) // node_bytes(game.seats)
        return max(min(wanted or allowed, allowed), 4 * game.actions + 4)

    def width(self, game: Game[Any]) -> int:
        fitting = (self.memory << 20) // (self.room(game) * node_bytes(game.seats))
        return 1 if self.seconds else max(1, min(fitting, 256, super().width(game)))


@dataclass(frozen=True, kw_only=True)
class Mcts(TreeSearch):
    """Monte Carlo tree search (UCT) with random playouts."""

    solver: Annotated[bool, Option("Prove wins, losses and draws")] = True
    reuse: Annotated[bool, Option("Keep the tree from move to move")] = True

    def refusal(self, game: Game[Any]) -> str | None:
        return game.secrecy

    def room(self, game: Game[Any]) -> int:
        """Two areas, each for what the simulations can add and as many nodes again to keep."""
        wanted = 4 * (self.simulations + 1) * game.actions if self.simulations else None
        return self.bounded(game, wanted)

    def player(self, game: Game[Any]) -> Player:
        return _MctsPlayer(self, game)


class TreePlayer(Player):
    def __init__(self, agent: TreeSearch, game: Game[Any], trees: int) -> None:
        super().__init__(game, agent.width(game))
        self.agent = agent
        self.tree = new_tree(trees * agent.room(game), game.seats)
        self.roots = uct.new_roots(self.width)
        nodes, movers = np.zeros((2, game.max_plies + 1), np.int64)
        self.path = uct.Path(nodes, movers, np.zeros(game.seats))

    def decisions(self, slots: Ints) -> Decisions:
        found = self.roots.action, self.roots.value, self.roots.proven, self.roots.simulations
        return Decisions(*(column[slots] for column in found))

    def candidates(self, slot: int) -> list[Candidate]:
        tree, root = self.tree, self.roots.node[slot]
        tried = slice(tree.first[root], tree.first[root] + tree.tried[root])
        facts = tree.action[tried], tree.visits[tried], tree.mean[tried], tree.doubt[tried] == 0
        rows = zip(*(column.tolist() for column in facts), strict=True)
        return [candidate for candidate in map(Candidate._make, rows) if candidate.visits]


class _MctsPlayer(TreePlayer):
    def __init__(self, agent: Mcts, game: Game[Any]) -> None:
        super().__init__(agent, game, trees=agent.width(game))
        self._policy = uct.Policy(float(agent.c), agent.solver, agent.reuse, agent.room(game) // 2)

    def reset(self, slots: Ints, seeds: Ints) -> None:
        super().reset(slots, seeds)
        self.roots.ply[slots] = -1

    def act(self, views: Views) -> Decisions:
        (states, log), slots = views.truth(), views.slots
        work = self.rngs, self.tree, self.roots, self.path, self._policy
        for amount in self.agent.slices(views):
            uct.search(self.game, states, log, slots, *work, amount)
            if self.roots.proven[slots].all():
                break
        return self.decisions(slots)
