"""The `ismcts` and `pimc` agents: settings and worlds for the searches in `information`."""

import copy
import math
import time
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np

from arena.agents.agent import Candidate, Decisions, ForfeitError, Player, Views
from arena.agents.search import information
from arena.agents.search.mcts import DEFAULT_SIMS, TreePlayer, TreeSearch
from arena.agents.search.rules.options import PlayoutOptions
from arena.agents.search.workings import Policy
from arena.games import belief
from arena.games.game import CHANCE, Game
from arena.games.jit.kernel import States
from arena.games.position import Position
from arena.games.reconstruction import NoWorldError, Reconstruction
from arena.games.rng import streams
from arena.games.specs import Option

_FORMS = {
    "single": information.SINGLE,
    "partial": information.PARTIAL,
    "multiple": information.MULTIPLE,
    "private": information.PRIVATE,
}
_FEW_VIEWS = 16
_POOL, _POOL_MOVES = 64, 20_000
"""Worlds to rebuild from a seat's history for one move, while fewer moves than this are spent."""


@dataclass(frozen=True, kw_only=True)
class _WorldSearch(TreeSearch):
    def refusal(self, game: Game[Any]) -> str | None:
        return belief.obstacle(game)

    def width(self, game: Game[Any]) -> int:
        return super().width(game) if belief.samples_itself(game) else 1


@dataclass(frozen=True, kw_only=True)
class Ismcts(PlayoutOptions, _WorldSearch):
    """Information-set MCTS, for hidden information and simultaneous moves."""

    c: Annotated[float, Option("Exploration, with returns scaled to [-1, 1]", 0, 1000)] = 1.0
    form: Annotated[
        Literal["auto", "single", "partial", "multiple", "private"],
        Option("Whose trees are grown, and what they see of others' moves"),
    ] = "auto"

    def refusal(self, game: Game[Any]) -> str | None:
        return (
            (self.form == "private" and game.blindness)
            or super().refusal(game)
            or self.misfit(game)
        )

    def room(self, game: Game[Any]) -> int:
        wanted = 4 * game.actions + 16 * game.seats * self.simulations if self.simulations else None
        return self.bounded(game, wanted) + game.seats

    def width(self, game: Game[Any]) -> int:
        return 1 if self.threads > 1 else super().width(game)

    def player(self, game: Game[Any]) -> Player:
        return self.threaded(game, self.threads, _IsmctsPlayer)


@dataclass(frozen=True, kw_only=True)
class Pimc(_WorldSearch):
    """Determinized UCT: searches sampled worlds as if all could see them, and sums the visits."""

    worlds: Annotated[int, Option("Worlds that share the simulations", 1, 10**6)] = 20

    @property
    def sims_a_world(self) -> int:
        return -(-(self.simulations or DEFAULT_SIMS) // self.worlds)

    def room(self, game: Game[Any]) -> int:
        return self.bounded(game, (self.sims_a_world + 1) * game.actions)

    def player(self, game: Game[Any]) -> Player:
        return _PimcPlayer(self, game)


def best_form(game: Game[Any]) -> str:
    """Seats are best modelled with their own secrets, if these are few enough to meet again."""
    if not game.secret:
        return "single"
    views, rng = set(), streams(0).data
    for _ in range(0 if game.blindness else 8 * _FEW_VIEWS):
        position = Position(game)
        while position.seat == CHANCE:
            position.replay(game.random_action(position.state, rng))
        views.add(game.view_key(position.state, max(position.seat, 0)))
        if len(views) > _FEW_VIEWS:
            break
    if 0 < len(views) <= _FEW_VIEWS:
        return "private"
    return "multiple" if game.defines("perceive") or game.simultaneous else "single"


class _WorldPlayer(TreePlayer):
    def __init__(self, agent: _WorldSearch, game: Game[Any], trees: int) -> None:
        super().__init__(agent, game, trees)
        self.policy = Policy(float(agent.c), False, False, agent.room(game))
        self.worlds = States(game, max(self.width, _POOL))

    def lay_table(self, views: Views) -> tuple[information.Table, Views]:
        """Fill `worlds` from what each seat knows, and give the views with the time then left."""
        pool, start = 1, time.perf_counter()
        if belief.samples_itself(self.game):
            views.conceal_into(self.worlds)
        elif len(views.slots):
            seconds = views.limits.shortened(self.agent.seconds)
            pool = self._rebuild(views, start + (seconds or math.inf) / 4)
            if seconds:
                views, left = copy.copy(views), max(1e-6, start + seconds - time.perf_counter())
                views.limits = views.limits._replace(seconds=left)
        return information.Table(views.slots, views.seats, pool), views

    def _rebuild(self, views: Views, deadline: float) -> int:
        known = views.belief(0)
        assert known.moments
        rng = self.rngs[known.seat : known.seat + 1].data
        builder, pool = Reconstruction(self.game, known.seat, known.moments, rng), 0
        try:
            while pool < _POOL and builder.spent < _POOL_MOVES:
                self.worlds[pool] = builder.world()
                pool += 1
                if time.perf_counter() > deadline:
                    break
        except NoWorldError as error:
            if not pool:
                raise ForfeitError(f"search failed: {error}") from None
        return pool


class _IsmctsPlayer(_WorldPlayer):
    def __init__(self, agent: Ismcts, game: Game[Any]) -> None:
        super().__init__(agent, game, trees=agent.width(game))
        form = _FORMS[best_form(game) if agent.form == "auto" else agent.form]
        scratch = np.zeros(game.seats, np.int64), np.zeros(game.actions, np.int64)
        self._observers = information.Observers(form, *scratch)
        self.rules = agent.rules(game, 1)

    def act(self, views: Views) -> Decisions:
        (table, views), slots, roots = self.lay_table(views), views.slots, self.roots
        roots.simulations[slots] = 0
        work = self.rngs, self.tree, roots, self.path, self.policy, self._observers
        for amount in self.agent.slices(views):
            kernel = information.ismcts.variant(self.rules is None)
            kernel(self.game, self.worlds, table, *work, self.rules, amount)
        return self.decisions(slots)


class _PimcPlayer(_WorldPlayer):
    def __init__(self, agent: Pimc, game: Game[Any]) -> None:
        super().__init__(agent, game, trees=1)
        self._each = agent.sims_a_world
        self._worlds = -(-agent.simulations // self._each) if agent.simulations else None

    def act(self, views: Views) -> Decisions:
        table, views = self.lay_table(views)
        votes = np.zeros((len(views.slots), self.game.actions, 2))
        work = self.rngs, self.tree, self.roots, self.path, self.policy, votes
        for amount in views.slices(self._worlds, self.agent.seconds, max(1, 2000 // self._each)):
            information.pimc(self.game, self.worlds, table, *work, amount, self._each)
        visits, totals = votes[..., 0], votes[..., 1]
        means = np.divide(totals, visits, out=np.full_like(totals, -np.inf), where=visits > 0)
        actions = np.lexsort((means, visits))[:, -1].copy()
        values, simulations = means[np.arange(len(actions)), actions], visits.sum(axis=1)
        return Decisions(
            actions, values, np.zeros(len(actions), bool), simulations.astype(np.int64)
        )

    def candidates(self, slot: int) -> list[Candidate]:
        """The tree holds only the last world."""
        return []
