"""The `alphabeta` agent: settings, memory and budget around the search in `minimax`."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from arena.agents.agent import Agent, Decisions, Player, Views
from arena.agents.clock import LONGEST, Seconds
from arena.agents.search import minimax
from arena.agents.search.evaluation import Evaluation
from arena.games.game import Game
from arena.games.jit.kernel import States
from arena.games.specs import Option

_DEFAULT_DEPTH = 4
_ENTRY_BYTES = 40


@dataclass(frozen=True, kw_only=True)
class AlphaBeta(Agent):
    """Alpha-beta on the game's heuristic, with iterative deepening and a transposition table."""

    depth: Annotated[
        int | None,
        Option(
            f"Plies to look ahead; {_DEFAULT_DEPTH} if no budget is given", 1, minimax.MAX_DEPTH
        ),
    ] = None
    nodes: Annotated[int | None, Option("Positions to visit a move", 1, 10**12)] = None
    seconds: Seconds = None
    memory: Annotated[int, Option("Megabytes for the table, at most", 1, 65_536)] = 64

    @property
    def deepest(self) -> int:
        return self.depth or (minimax.MAX_DEPTH if self.nodes or self.seconds else _DEFAULT_DEPTH)

    def clocked(self) -> Agent:
        return replace(self, seconds=self.seconds or LONGEST)

    def refusal(self, game: Game[Any]) -> str | None:
        return game.secrecy

    def width(self, game: Game[Any]) -> int:
        return min(64, super().width(game))

    def evaluation(self, game: Game[Any]) -> Evaluation | None:
        return None

    def player(self, game: Game[Any]) -> Player:
        return _AlphaBetaPlayer(self, game)


class _AlphaBetaPlayer(Player):
    """Searches its games one after another, in one stack and table."""

    def __init__(self, agent: AlphaBeta, game: Game[Any]) -> None:
        super().__init__(game, agent.width(game))
        self._agent, self._searches, self._evaluation = agent, 0, agent.evaluation(game)
        levels = agent.deepest + 1
        self._stack = States(game, levels)
        # A table no larger than the search needs stays in the processor's cache.
        needed = min(16 * game.actions ** (levels // 2), 4 * (agent.nodes or 10**12))
        entries = 1 << min(needed, (agent.memory << 20) // _ENTRY_BYTES).bit_length() - 1
        self._frames, self._table, self._progress = minimax.new_memory(game, agent.deepest, entries)

    def act(self, views: Views) -> Decisions:
        states, log = views.truth()
        count, progress = len(views.slots), self._progress
        actions, nodes = np.zeros((2, count), np.int64)
        values, proven = np.zeros(count), np.zeros(count, bool)
        if not count:
            self._search(self._goal(0, 0), 0, 0)  # Compiles.
        for i, slot in enumerate(views.slots.tolist()):
            self._stack.slots[0], seat = states.slots[slot], int(log.seat[slot])
            goal = self._goal(seat, int(log.plies[slot]))
            for field in progress:
                field[0] = 0
            first = 100_000 if self.game.compiled else 1000
            for amount in views.slices(self._agent.nodes, self._agent.seconds, first):
                self._search(goal, slot * self.game.seats + seat, amount)
                if progress.done[0]:
                    break
            actions[i], nodes[i] = progress.action[0], progress.nodes[0]
            values[i], proven[i] = progress.value[0], progress.proven[0]
        return Decisions(actions, values, proven, nodes)

    def _goal(self, seat: int, plies: int) -> minimax.Goal:
        self._searches += 1
        depth = min(self._agent.deepest, self.game.max_plies - plies)
        salt = self._searches << 32 & (1 << 63) - 1  # Clear of the bits that choose the entry.
        return minimax.Goal(seat, depth, salt, *minimax.open_range(self.game), self._evaluation)

    def _search(self, goal: minimax.Goal, stream: int, nodes: int) -> None:
        work = self._frames, self._table, goal, self._progress, self.rngs[stream : stream + 1]
        minimax.search.variant(self._evaluation is None)(self.game, self._stack, *work, nodes)
