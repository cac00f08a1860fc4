"""The `mcts` agent: settings, memory and budget around the search in `uct`."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from arena.agents.agent import Agent, Decisions, Player, Views
from arena.agents.search import uct
from arena.agents.search.budget import slices
from arena.agents.search.tree import new_tree, node_bytes
from arena.games.batch import Ints
from arena.games.game import Game
from arena.games.jit.kernel import columns
from arena.games.specs import Option

_DEFAULT_SIMS = 1000
_BATCH_BYTES = 64 << 20


@dataclass(frozen=True, kw_only=True)
class Mcts(Agent):
    """Monte Carlo tree search (UCT) with random playouts."""

    sims: Annotated[
        int | None, Option(f"Simulations a move; {_DEFAULT_SIMS} if no budget is given", 1, 10**9)
    ] = None
    seconds: Annotated[float | None, Option("Thinking time a move", 0.0001, 86_400)] = None
    c: Annotated[float, Option("Exploration, with returns scaled to [-1, 1]", 0, 1000)] = 1.4
    solver: Annotated[bool, Option("Prove wins, losses and draws")] = True
    reuse: Annotated[bool, Option("Keep the tree from move to move")] = True
    memory: Annotated[int, Option("Megabytes; a full tree stops growing", 1, 65_536)] = 256

    @property
    def simulations(self) -> int | None:
        return self.sims or (None if self.seconds else _DEFAULT_SIMS)

    def refusal(self, game: Game[Any]) -> str | None:
        return game.secrecy

    def room(self, game: Game[Any]) -> int:
        """Nodes for one tree: what the simulations can add, and as many again to keep."""
        allowed = (self.memory << 20) // (2 * node_bytes(game.seats))
        wanted = 2 * (self.simulations + 1) * game.actions if self.simulations else allowed
        return max(min(wanted, allowed), 2 * game.actions + 2)

    def width(self, game: Game[Any]) -> int:
        fitting = min(_BATCH_BYTES, self.memory << 20) // (
            2 * self.room(game) * node_bytes(game.seats)
        )
        return 1 if self.seconds else max(1, min(fitting, 256, super().width(game)))

    def player(self, game: Game[Any]) -> Player:
        return MctsPlayer(self, game)


class MctsPlayer(Player):
    def __init__(self, agent: Mcts, game: Game[Any]) -> None:
        width = agent.width(game)
        super().__init__(game, width)
        self._agent = agent
        self._policy = uct.Policy(float(agent.c), agent.solver, agent.reuse, agent.room(game))
        self.tree = new_tree(2 * width * self._policy.room, game.seats)
        kinds = {"low": float, "high": float, "value": float, "proven": bool}
        self.roots = columns(uct.Roots, width, kinds)
        nodes, movers = np.zeros((2, game.max_plies + 1), np.int64)
        self._path = uct.Path(nodes, movers, np.zeros(game.seats))

    def reset(self, slots: Ints, seeds: Ints) -> None:
        super().reset(slots, seeds)
        self.roots.ply[slots] = -1

    def act(self, views: Views) -> Decisions:
        (states, log), slots, roots = views.truth(), views.slots, self.roots
        memory = self.rngs, self.tree, roots, self._path
        for amount in slices(self._agent.simulations, self._agent.seconds, first=2000):
            uct.search(self.game, states, log, slots, *memory, self._policy, amount)
            if roots.proven[slots].all():
                break
        found = roots.action, roots.value, roots.proven, roots.simulations
        return Decisions(*(column[slots] for column in found))
