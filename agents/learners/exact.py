"""Dynamic programming over all positions. Each seat maximises its own return, which is minimax."""

import contextlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

import numpy as np

from arena.agents.learner import Arrays, Learner, Opponent, Pace
from arena.agents.tabular import Links, Valued, distinct_keys, has_lasting_keys
from arena.games import census, exploration, graph
from arena.games.errors import InputError
from arena.games.exploration import Explored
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
_SMALL_MEGABYTES = 32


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
        return game.secrecy or census.overflow(
            game, exploration.room(game, self.memory), self.memory
        )

    def resolved(self, game: Game[Any], device: str) -> Self:
        return self

    def learner(self, game: Game[Any], seed: int, device: str) -> Learner:
        try:
            return Solver(self, game, exploration.explore(game, self.memory))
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

    def __init__(self, settings: ValueIteration, game: Game[Any], found: Explored) -> None:
        positions, self._discount = _within_limit(settings, game, found)
        self._game, self._is_exhaustive = game, found.is_exhaustive
        self.steps, self.graph, self._evaluates = 0, positions, settings.evaluates
        self.values = np.zeros((len(positions.mover), positions.rewards.shape[1]))
        self._policy, self._change = positions.first[:-1].copy(), math.inf
        self._tolerance = _tolerance(positions)

    @property
    def is_finished(self) -> bool:
        return bool(self._change <= self._tolerance)

    def train(self, steps: int, opponents: Sequence[Opponent] = ()) -> None:
        work = self.graph, self.values, self.values, self._policy, self._discount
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
        found |= {"discount": self._discount, "converged": self.is_finished}
        return found | {"exhaustive": self._is_exhaustive}

    def freeze(self) -> Valued:
        views, movers, first, actions, targets, _, rewards = self.graph
        keys = distinct_keys(views, np.arange(len(views)))
        is_plain = has_lasting_keys(self._game) and (keys == views)[movers >= 0].all()
        links = None if is_plain else Links(keys, first, actions, targets)
        sources = np.repeat(np.arange(len(keys)), np.diff(first))
        moves = np.flatnonzero(movers[sources] >= 0)
        seats = movers[sources[moves]]
        worths = (
            rewards[moves, seats] + self._discounts()[moves] * self.values[targets[moves], seats]
        )
        return Valued.of(keys[sources[moves]] + actions[moves], worths, 0.0, links=links)

    def _discounts(self) -> Buffer:
        return np.where(self.graph.mover[self.graph.target] == CHANCE, 1.0, self._discount)

    def state(self) -> Arrays:
        return {"values": self.values, "policy": self._policy, "change": np.array(self._change)}

    def restore(self, steps: int, state: Arrays) -> None:
        """An older run that merged unlike positions is solved anew."""
        self.steps = steps
        if state["values"].shape == self.values.shape:
            self.values[:], self._policy[:] = state["values"], state["policy"]
            self._change = float(state["change"])


def _tolerance(positions: Graph) -> float:
    return _TOLERANCE * float(np.abs(positions.rewards).max(initial=0))


def _within_limit(
    settings: ValueIteration, game: Game[Any], found: Explored
) -> tuple[Graph, float]:
    """The positions to solve, which are one for each ply if the limit matters, and the discount."""
    positions, limit, longest = found.graph, found.limit, graph.longest_game(found.graph)
    given = None if settings.discount is None else float(settings.discount)
    plain = 1.0 if given is None else given
    discount = _CYCLIC_DISCOUNT if given is None and longest == math.inf else plain
    if longest <= limit:
        return positions, discount
    if _settles(positions, discount, limit):
        if game.sides > 1:  # An opponent may put things off until the limit is near.
            with contextlib.suppress(FullError):
                positions = graph.unrolled(positions, limit, min(settings.memory, _SMALL_MEGABYTES))
        return positions, discount
    try:
        return graph.unrolled(positions, limit, settings.memory), plain
    except FullError:
        raise InputError(
            f"this game's limit of {limit:,} plies changes its values, and its positions at each "
            f"ply outgrow memory={settings.memory}; allow more, or give a lower discount="
        ) from None


def _settles(positions: Graph, discount: float, limit: int) -> bool:
    """Whether values stop depending on the plies that are left, before those reach the limit."""
    values, longer = np.zeros((2, len(positions.mover), positions.rewards.shape[1]))
    policy, tolerance = positions.first[:-1].copy(), _tolerance(positions)
    for _ in range(limit):
        if _sweep(positions, values, longer, policy, discount, len(values), True) <= tolerance:
            return True
        values, longer = longer, values
    return False


@Routine
def _sweep(
    positions: Graph,
    values: Buffer,
    swept: Buffer,
    policy: Buffer,
    discount: float,
    count: int,
    improves: bool,
) -> float:
    """From the last position to the first, into `swept`, which may be `values` itself.

    Gives the largest change of a value.
    """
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
            swept[node, seat] = value
    return change


def _worth(positions: Graph, values: Buffer, discount: float, move: int, seat: int) -> float:
    """What chance does is part of the move before it, and is not discounted apart."""
    target = positions.target[move]
    share = 1.0 if positions.mover[target] == CHANCE else discount
    return positions.rewards[move, seat] + share * values[target, seat]  # type: ignore[no-any-return]
