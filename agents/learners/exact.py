"""Dynamic programming over all positions. Each seat maximises its own return, which is minimax."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

import numpy as np

from arena.agents.learner import Arrays, Learner, Opponent, Pace
from arena.agents.tabular import Valued
from arena.games import census, graph
from arena.games.errors import InputError
from arena.games.game import CHANCE, OVER, Buffer, Game
from arena.games.graph import Graph
from arena.games.jit.kernel import Routine
from arena.games.numbering import FullError
from arena.games.position import Position
from arena.games.specs import Option

_CYCLIC_DISCOUNT = 0.999
"""Without one, going round in a circle would be as good as reaching the goal."""
_MOST_SWEEPS = 30_000
"""In which to evaluate a policy. Without a discount, its values may have no limit."""
_TOLERANCE = 1e-10


@dataclass(frozen=True, kw_only=True)
class ValueIteration:
    """Solves a small game by sweeps that each take the best move everywhere."""

    discount: Annotated[
        float | None, Option(f"For each move; 1, or {_CYCLIC_DISCOUNT} if positions recur", 0, 1)
    ] = None
    memory: Annotated[int, Option("Megabytes for the positions, at most", 1, 65_536)] = 1024

    is_solver: ClassVar[bool] = True
    evaluates: ClassVar[bool] = False

    def refusal(self, game: Game[Any]) -> str | None:
        if game.defines("seed") and not game.secrecy:
            starts = (Position(game, seed) for seed in range(16))
            if len({game.view_key(start.state, 0) for start in starts}) > 1:
                return "starts at random, in ways that it does not list"
        return game.secrecy or census.overflow(game, graph.room(game, self.memory), self.memory)

    def resolved(self, game: Game[Any], device: str) -> Self:
        return self

    def learner(self, game: Game[Any], seed: int, device: str) -> Learner:
        try:
            return Solver(self, graph.explore(game, self.memory))
        except FullError:
            problem = f"this game's positions outgrow memory={self.memory}"
            raise InputError(f"{problem}; allow more, or try alphazero or dqn") from None


@dataclass(frozen=True, kw_only=True)
class PolicyIteration(ValueIteration):
    """Solves a small game by evaluating a policy and improving it, in turn."""

    evaluates = True


class Solver:
    """A step improves the policy once."""

    pace = Pace(usual=100_000)

    def __init__(self, settings: ValueIteration, positions: Graph) -> None:
        usual = _CYCLIC_DISCOUNT if graph.has_cycles(positions) else 1.0
        self._discount = usual if settings.discount is None else float(settings.discount)
        self.steps, self.graph, self._evaluates = 0, positions, settings.evaluates
        self.values = np.zeros((len(positions.key), positions.rewards.shape[1]))
        self._policy, self._change = positions.first[:-1].copy(), math.inf
        self._tolerance = _TOLERANCE * np.abs(positions.rewards).max(initial=0)

    @property
    def is_finished(self) -> bool:
        return bool(self._change <= self._tolerance)

    def train(self, steps: int, opponents: Sequence[Opponent] = ()) -> None:
        work = self.graph, self.values, self._policy, self._discount
        _sweep(*work, 0, False)  # Compiles.
        goal, count = self.steps + steps, len(self.values)
        while self.steps < goal and not self.is_finished:
            for _ in range(_MOST_SWEEPS if self._evaluates else 0):
                if _sweep(*work, count, False) <= self._tolerance:
                    break
            self._change = _sweep(*work, count, True)
            self.steps += 1

    def progress(self) -> Mapping[str, float]:
        return {"change": self._change} if self.steps else {}

    def report(self) -> Mapping[str, Any]:
        positions = int((self.graph.mover != CHANCE).sum())
        found = {"positions": positions, "value": float(self.values[0, 0])}
        return found | {"discount": self._discount, "converged": self.is_finished}

    def freeze(self) -> Valued:
        keys, movers, first, actions, targets, _, rewards = self.graph
        sources = np.repeat(np.arange(len(keys)), np.diff(first))
        moves = np.flatnonzero(movers[sources] >= 0)
        seats = movers[sources[moves]]
        worths = (
            rewards[moves, seats] + self._discounts()[moves] * self.values[targets[moves], seats]
        )
        return Valued.of(keys[sources[moves]] + actions[moves], worths, 0.0)

    def _discounts(self) -> Buffer:
        return np.where(self.graph.mover[self.graph.target] == CHANCE, 1.0, self._discount)

    def state(self) -> Arrays:
        return {"values": self.values, "policy": self._policy, "change": np.array(self._change)}

    def restore(self, steps: int, state: Arrays) -> None:
        self.values[:], self._policy[:] = state["values"], state["policy"]
        self.steps, self._change = steps, float(state["change"])


@Routine
def _sweep(
    positions: Graph, values: Buffer, policy: Buffer, discount: float, count: int, improves: bool
) -> float:
    """In place, from the last position to the first. Gives the largest change of a value."""
    change = 0.0
    for node in range(count - 1, -1, -1):
        mover, moves = (
            positions.mover[node],
            range(positions.first[node], positions.first[node + 1]),
        )
        if improves and mover >= 0:
            for move in moves:
                held = _worth(positions, values, discount, policy[node], mover)
                if _worth(positions, values, discount, move, mover) > held:
                    policy[node] = move
        for seat in range(values.shape[1] if mover != OVER else 0):
            value = 0.0
            if mover == CHANCE:
                for move in moves:
                    value += positions.chance[move] * _worth(
                        positions, values, discount, move, seat
                    )
            else:
                value = _worth(positions, values, discount, policy[node], seat)
            change = max(change, abs(value - values[node, seat]))
            values[node, seat] = value
    return change


def _worth(positions: Graph, values: Buffer, discount: float, move: int, seat: int) -> float:
    """What chance does is part of the move before it, and is not discounted apart."""
    target = positions.target[move]
    share = 1.0 if positions.mover[target] == CHANCE else discount
    return positions.rewards[move, seat] + share * values[target, seat]  # type: ignore[no-any-return]
