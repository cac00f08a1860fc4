"""The `momcts` agent: memory for the rules in `pareto`, and the choice of a point of the front."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from arena.agents.agent import Candidate, Decisions, Player, Point, Views
from arena.agents.search import uct
from arena.agents.search.mcts import TreePlayer, TreeSearch
from arena.agents.search.rules import pareto
from arena.agents.search.rules.memory import Front, Trail
from arena.agents.search.rules.options import MARK_BYTES, new_rules
from arena.agents.search.workings import Policy
from arena.games.batch import Batch, Ints
from arena.games.errors import InputError
from arena.games.game import Buffer, Game
from arena.games.jit.kernel import Kernel, Slots
from arena.games.rng import Rng, below, mix, streams
from arena.games.specs import Option, numbers

_DIRECTIONS, _ARCHIVE = 32, 1000
_PILOT_GAMES, _FINAL_REPLAYS = 64, 256


@dataclass(frozen=True, kw_only=True)
class Momcts(TreeSearch):
    """Multi-objective MCTS: finds the Pareto front, and plays towards one point of it."""

    c: Annotated[float, Option("Exploration, with the front's hypervolume as 2", 0, 1000)] = 6.0
    weights: Annotated[str | None, Option('Take the point of highest weighted sum, as "1 0.5"')] = (
        None
    )
    target: Annotated[str | None, Option('Take the point that falls least short of "50 -14"')] = (
        None
    )
    prune: Annotated[
        bool, Option("Drop a line that reaches a situation worse off than another")
    ] = True

    extra_bytes = MARK_BYTES + 8 * _DIRECTIONS

    def __post_init__(self) -> None:
        if self.weights and self.target:
            raise InputError("momcts takes weights or a target, not both")

    def refusal(self, game: Game[Any]) -> str | None:
        if game.objectives < 2 or game.sides > 1:
            return "has one objective" if game.objectives < 2 else "has opponents"
        for name in ("weights", "target"):
            if (text := getattr(self, name)) and len(numbers(name, text)) != game.objectives:
                return f"has {game.objectives} objectives, and {name} needs a number for each"
        return game.secrecy

    def room(self, game: Game[Any]) -> int:
        return self.bounded(game, self.simulations and (self.simulations + 1) * game.actions + 1)

    def width(self, game: Game[Any]) -> int:
        return 1

    def player(self, game: Game[Any]) -> Player:
        return _MomctsPlayer(self, game)


class _MomctsPlayer(TreePlayer):
    def __init__(self, agent: Momcts, game: Game[Any]) -> None:
        super().__init__(agent, game, trees=1)
        room, self._momcts = agent.room(game), agent
        self._policy = Policy(float(agent.c), False, False, room)
        self._front = _new_front(game, room, agent.prune and not game.chance)
        rules = new_rules(game, room)
        tuning = rules.tuning._replace(
            implicit=1.0, is_informed=True, is_stepwise=True, closes=not game.chance
        )
        self._rules = rules._replace(tuning=tuning, front=self._front)
        self._points: list[Point] = []
        self._plan: tuple[list[int], Point] | None = None
        """The point that it plays towards, after the moves that its line starts from."""

    def reset(self, slots: Ints, seeds: Ints) -> None:
        super().reset(slots, seeds)
        self._plan = None

    def act(self, views: Views) -> Decisions:
        (states, log), front = views.truth(), self._front
        self.roots.ply[0], front.size[0], front.arrivals[:], front.reaches[0] = -1, 0, 0, 0
        work = self.rngs, self.tree, self.roots, self.path, self._policy, self._rules
        for amount in self.agent.slices(views):
            uct.varied(self._rules)(self.game, states, log, views.slots, *work, amount)
            if not len(views.slots) or not self._rules.marks.unknown[0]:
                break
        rng, plies = self.rngs[:1], self.game.max_plies - int(log.plies[0])
        if self.game.chance:
            _reassess(self.game, states, views.slots, plies, self._rules.trail, front, rng)
        if not len(views.slots):
            return Decisions(views.slots)
        history = views.history(0)
        self._points = self._gathered(history)
        chosen = self._choose(rng.data)
        self._plan = history, chosen
        return Decisions(np.array(chosen.line[:1]), simulations=self.roots.simulations[:1].copy())

    def front(self, slot: int) -> list[Point]:
        return self._points

    def candidates(self, slot: int) -> list[Candidate]:
        """Its nodes hold hypervolumes, which are no returns."""
        return []

    def _gathered(self, history: list[int]) -> list[Point]:
        """With the rest of the line that it has been following, which a search might miss."""
        import moocore

        size = self._front.size[0]
        rows = zip(self._front.points[:size].tolist(), self._front.lines[:size], strict=True)
        points = [Point(returns, line[1 : 1 + line[0]].tolist()) for returns, line in rows]
        if self._plan and not self.game.chance:
            before, (returns, line) = self._plan
            if (whole := before + line)[: len(history)] == history != whole:
                points.append(Point(returns, whole[len(history) :]))
        is_kept = moocore.is_nondominated([point.returns for point in points], maximise=True)
        return sorted(point for point, kept in zip(points, is_kept, strict=True) if kept)

    def _choose(self, rng: Rng) -> Point:
        """Without a preference, each game aims at a random point, so that games cover the front."""
        agent, returns = self._momcts, np.array([point.returns for point in self._points])
        if agent.weights:
            return self._points[int((returns @ numbers("weights", agent.weights)).argmax())]
        if not self._plan:  # Distances keep the scale of the first front, which is the widest.
            drawn, spans = returns[below(rng, len(returns))], np.ptp(returns, axis=0)
            target = np.array(numbers("target", agent.target)) if agent.target else drawn
            self._aim = target, np.where(spans > 0, spans, 1.0)
        gaps = (self._aim[0] - returns) / self._aim[1]
        return self._points[int(np.lexsort(((gaps**2).sum(1), (gaps.clip(0) ** 2).sum(1)))[0])]


def _observations_suffice(batch: Batch, slots: Ints, actions: Ints) -> bool:
    """Step, and tell whether games that look alike fared alike, as pruning assumes."""
    causes, before = mix(batch.view_keys(slots), actions), batch.objectives(slots)[:, 0]
    batch.step(slots, actions)
    is_live, views = batch.log.seat[slots] >= 0, np.zeros(len(slots), np.int64)
    views[is_live] = batch.view_keys(slots[is_live])
    rewards = batch.objectives(slots)[:, 0] - before
    _, firsts, alike = np.unique(causes, return_index=True, return_inverse=True)
    return np.array_equal(views, views[firsts][alike]) and np.allclose(
        rewards, rewards[firsts][alike]
    )


def _new_front(game: Game[Any], nodes: int, prunes: bool) -> Front:
    """Random games give the objectives' scales, and a point below them to measure volume from."""
    slots, count = np.arange(_PILOT_GAMES if game.compiled else 8), game.objectives
    batch, rngs = Batch(game, len(slots)), streams(np.arange(len(slots) * game.seats))
    batch.reset(slots, slots)
    while len(waiting := batch.waiting()):
        actions = batch.random_actions(waiting, rngs)
        if prunes:
            prunes = _observations_suffice(batch, waiting, actions)
        else:
            batch.step(waiting, actions)
    seen = batch.objectives(slots)[:, 0]
    spans = np.where(np.ptp(seen, axis=0) > 0, np.ptp(seen, axis=0), 1.0)
    directions = np.abs(np.random.default_rng(0).normal(size=(_DIRECTIONS, count))) + 1e-3
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    arrivals = min(2 * nodes, 1 << 18) if prunes else 1
    return Front(
        slopes=1 / (directions * spans),
        origin=seen.min(axis=0) - spans / 10,
        reaches=np.zeros((nodes, _DIRECTIONS)),
        point=np.zeros(count),
        lengths=np.zeros(_DIRECTIONS),
        size=np.zeros(1, np.int64),
        points=np.zeros((_ARCHIVE, count)),
        lines=np.zeros((_ARCHIVE, 1 + game.max_plies), np.int32),
        arrivals=np.zeros(arrivals, np.int64),
        arrived=np.zeros((arrivals, count + 1)),
    )


@Kernel
def _reassess(
    game: Game[Any], states: Slots, slots: Buffer, plies: int, trail: Trail, front: Front, rng: Rng
) -> None:
    """Lines were archived for doing well, partly by luck, so fresh replays give their points."""
    for row in range(front.size[0] * len(slots)):
        state = game.copy(states[0])
        trail.length[0] = front.lines[row, 0]
        for i in range(trail.length[0]):
            trail.actions[i], trail.movers[i] = front.lines[row, 1 + i], game.player(state)
            game.apply(state, trail.actions[i])
        pareto.expect(game, states[0], plies, trail, _FINAL_REPLAYS, rng, front.point)
        for i in range(game.objectives):
            front.points[row, i] = front.point[i]
