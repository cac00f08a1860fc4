"""The `mcts` agent, and the settings and memory that all searches on its tree share."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np

from arena.agents.agent import Agent, Candidate, Decisions, Player, Views
from arena.agents.clock import LONGEST, Seconds
from arena.agents.search import uct
from arena.agents.search.ensemble import Ensemble
from arena.agents.search.presets import STRONG
from arena.agents.search.rules.memory import Rules
from arena.agents.search.rules.options import MARK_BYTES, TreeOptions
from arena.agents.search.tree import new_tree, node_bytes
from arena.agents.search.workings import Path, Policy, new_roots
from arena.games.batch import Ints
from arena.games.errors import InputError
from arena.games.game import Game
from arena.games.jit.kernel import States
from arena.games.specs import Option

DEFAULT_SIMS, _EXPLORATION = 1000, 1.4
_AMPLE_SIMS = 20_000
"""So many simulations in one call take long enough that the Python around it hardly counts."""


@dataclass(frozen=True, kw_only=True)
class TreeSearch(Agent):
    sims: Annotated[
        int | None, Option(f"Simulations a move; {DEFAULT_SIMS} if no budget is given", 1, 10**9)
    ] = None
    seconds: Seconds = None
    c: Annotated[float, Option("Exploration, with returns scaled to [-1, 1]", 0, 1000)] = (
        _EXPLORATION
    )
    memory: Annotated[int, Option("Megabytes; a full tree stops growing", 1, 65_536)] = 256

    extra_bytes = 0
    """That its rules keep for each node."""

    @property
    def simulations(self) -> int | None:
        return self.sims or (None if self.seconds else DEFAULT_SIMS)

    def clocked(self) -> Agent:
        return replace(self, seconds=self.seconds or LONGEST)

    def slices(self, views: Views) -> Iterator[int]:
        return views.slices(self.simulations, self.seconds, first=2000)

    @abstractmethod
    def room(self, game: Game[Any]) -> int:
        """Nodes for the search of one game."""

    def _node_bytes(self, game: Game[Any]) -> int:
        return node_bytes(game.seats) + self.extra_bytes

    def bounded(self, game: Game[Any], wanted: int | None) -> int:
        allowed = (self.memory << 20) // self._node_bytes(game)
        return max(min(wanted or allowed, allowed), 4 * game.actions + 4)

    def width(self, game: Game[Any]) -> int:
        fitting = (self.memory << 20) // (self.room(game) * self._node_bytes(game))
        return 1 if self.seconds else max(1, min(fitting, 256, super().width(game)))

    def ample_width(self, game: Game[Any]) -> int:
        return max(1, _AMPLE_SIMS // (self.simulations or _AMPLE_SIMS))

    def threaded(
        self, game: Game[Any], count: int, kind: Callable[[Any, Game[Any]], Player]
    ) -> Player:
        """Each thread has its share of the simulations and of the memory."""
        if count == 1:
            return kind(self, game)
        sims = self.simulations and -(-self.simulations // count)
        share = replace(self, sims=sims, memory=max(1, self.memory // count))
        return Ensemble([kind(share, game) for _ in range(count)])


@dataclass(frozen=True, kw_only=True)
class Mcts(TreeOptions, TreeSearch):
    """Monte Carlo tree search: plain UCT, or any of its well-known variants."""

    c: Annotated[
        float | None,
        Option(f"Exploration, with returns scaled to [-1, 1]; {_EXPLORATION} by default", 0, 1000),
    ] = None  # type: ignore[assignment]
    solver: Annotated[bool, Option("Prove wins, losses and draws")] = True
    reuse: Annotated[bool, Option("Keep the tree from move to move")] = True
    preset: Annotated[
        Literal["plain", "strong"], Option("strong fills in what measured best for the game")
    ] = "plain"

    @property
    def extra_bytes(self) -> int:  # type: ignore[override]
        return MARK_BYTES * bool(self.turned_on() or self.preset != "plain")

    def refusal(self, game: Game[Any]) -> str | None:
        if (self.minimax_expand or self.minimax_backup) and not self.solver:
            raise InputError(
                "minimax_expand and minimax_backup give proofs, so they need the solver"
            )
        return game.secrecy or self.misfit(game)

    def room(self, game: Game[Any]) -> int:
        """Two areas, each for what the simulations can add and as many nodes again to keep."""
        branches = game.actions + (game.macros + len(self.macros) if self.macros else 0)
        wanted = 4 * (self.simulations + 1) * branches if self.simulations else None
        return max(self.bounded(game, wanted), 4 * branches + 4)

    def width(self, game: Game[Any]) -> int:
        return 1 if self.threads > 1 else super().width(game)

    def player(self, game: Game[Any]) -> Player:
        preset = STRONG.get(type(game), {}) if self.preset == "strong" else {}
        unset = {name: value for name, value in preset.items() if getattr(self, name) is None}
        return replace(self, **unset).threaded(game, self.threads, _MctsPlayer)


class TreePlayer(Player):
    def __init__(self, agent: TreeSearch, game: Game[Any], trees: int) -> None:
        super().__init__(game, agent.width(game))
        self.agent = agent
        self.tree = new_tree(trees * agent.room(game), game.seats)
        self.roots = new_roots(self.width)
        nodes, movers = np.zeros((2, game.max_plies + 1), np.int64)
        self.path = Path(nodes, movers, np.zeros(game.seats))
        self.rules: Rules | None = None

    def decisions(self, slots: Ints) -> Decisions:
        found = self.roots.action, self.roots.value, self.roots.proven, self.roots.simulations
        return Decisions(*(column[slots] for column in found))

    def candidates(self, slot: int) -> list[Candidate]:
        tree, root = self.tree, self.roots.node[slot]
        tried = slice(tree.first[root], tree.first[root] + tree.tried[root])
        actions = (
            self.rules.marks.opening if self.rules and self.rules.tuning.macros else tree.action
        )
        facts = actions[tried], tree.visits[tried], tree.mean[tried], tree.doubt[tried] == 0
        rows = zip(*(column.tolist() for column in facts), strict=True)
        return [candidate for candidate in map(Candidate._make, rows) if candidate.visits]


class _MctsPlayer(TreePlayer):
    def __init__(self, agent: Mcts, game: Game[Any]) -> None:
        super().__init__(agent, game, trees=agent.width(game))
        nodes = len(self.tree.action)
        rules = self.rules = agent.rules(game, nodes, minimax_visits=agent.minimax_visits)
        spare = len(rules.prover.frames.key) if rules and rules.prover else 0
        self._states = States(game, spare + self.width) if spare else None
        self._policy = Policy(
            float(_EXPLORATION if agent.c is None else agent.c),
            agent.solver
            and not agent.difference,  # A difference is no return that could be proven.
            agent.reuse and not (rules and rules.tuning.closes),
            agent.room(game) // 2,
            spare,
        )

    def reset(self, slots: Ints, seeds: Ints) -> None:
        super().reset(slots, seeds)
        self.roots.ply[slots] = -1

    def act(self, views: Views) -> Decisions:
        (states, log), slots = views.truth(), views.slots
        if self._states:
            for slot in slots.tolist():
                self._states.slots[self._policy.spare + slot] = states.slots[slot]
        work = self.rngs, self.tree, self.roots, self.path, self._policy, self.rules
        search, marks = uct.varied(self.rules), self.rules and self.rules.marks
        for amount in self.agent.slices(views):
            search(self.game, self._states or states, log, slots, *work, amount)
            is_explored = marks and not marks.unknown[self.roots.node[slots]].any()
            if is_explored or self.roots.proven[slots].all():
                break
        return self.decisions(slots)
