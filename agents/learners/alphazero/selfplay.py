"""A lane of games that never ends: each step plays some plies and gives what they teach."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.agents.learner import Arrays, Opponent
from arena.agents.learners.alphazero.agent import new_searcher
from arena.agents.learners.alphazero.settings import PLIES_A_STEP, AlphaZero
from arena.agents.learners.rollouts import verify_finite
from arena.agents.nets.policy_value import PolicyValueNet
from arena.agents.search.selection import Guide
from arena.agents.sparring import SELF, Sparring
from arena.games.batch import Batch, Ints
from arena.games.game import Game
from arena.games.rng import fraction, mix, streams

ILLEGAL = -1.0
_UNOPENED = 0.2
"""The share of games that start from the first position."""


class Lessons(NamedTuple):
    """One row a position."""

    inputs: Any
    """As the net takes them."""
    policies: Any
    """The search's, with ILLEGAL for such actions."""
    values: Any
    """The rewards to come, from the mover's seat on."""


class _Ply(NamedTuple):
    """The searches made at one ply, and how all games then stood."""

    slots: Ints
    seats: Ints
    inputs: NDArray[np.float32]
    policies: NDArray[np.float32]
    best: NDArray[np.float32]
    played: NDArray[np.float32]
    before: NDArray[np.float64]
    """The returns so far."""
    ended: Ints
    outcomes: NDArray[np.float64]
    """Of the games that ended; NaN where not by the rules."""


class Lane:
    def __init__(
        self,
        settings: AlphaZero,
        guide: Guide,
        build: Callable[[], Game[Any]],
        net: Callable[[], PolicyValueNet],
        seed: int,
        number: int,
    ) -> None:
        assert settings.games
        self._settings, self._seed, self._simulations = settings, seed, 0
        self._game, self._net, self._slots = build(), net(), np.arange(settings.games)
        self._searcher = new_searcher(self._game, settings.games, guide, self._net)
        self._batch = Batch(self._game, settings.games)
        self._sparring = Sparring(self._game, settings.games, number, settings.lanes or 1)
        self._start(self._slots, mix(seed, self._slots))

    def meet(self, opponents: Sequence[Opponent]) -> None:
        self._sparring.meet(opponents)

    def warm_up(self) -> None:
        none = self._slots[:0]
        self._searcher.begin(self._batch.states, none, 0, none)
        self._searcher.run(0)

    def play(self, weights: Arrays | None, step: int) -> tuple[Lessons, int]:
        """Also gives the simulations run. A lane that shares the learner's net needs no weights."""
        if weights:
            self._net.load(weights)
        self._searcher.forget()
        self._simulations = 0
        turns = enumerate(self._sparring.turns(self._batch, PLIES_A_STEP, self._batch.reset))
        plies = [self._ply(step, on, mix(self._seed, step, n, self._slots)) for n, on in turns]
        return self._lessons(plies), self._simulations

    def _start(self, slots: Ints, seeds: Ints) -> None:
        """A game's seed also decides its opening's length, its opponent and the learner's side."""
        share = (fraction(seeds, 1) - _UNOPENED) / (1 - _UNOPENED)
        openings = np.ceil(share * (self._settings.openings or 0)).clip(0).astype(np.int64)
        self._batch.reset(slots, seeds, openings)

    def _ply(self, step: int, waiting: Ints, seeds: Ints) -> _Ply:
        game, batch, log, searcher = self._game, self._batch, self._batch.log, self._searcher
        opponents = self._sparring.movers(batch, waiting)
        own = opponents == SELF
        slots, others = waiting[own], waiting[~own]
        seats, before = log.seat[slots], log.returns[slots]

        # The net cannot see the ply limit, so the search must not either.
        searcher.begin(batch.states, slots, game.max_plies, streams(seeds[slots]))
        searcher.run(self._settings.sims or 1)
        found = searcher.found()
        self._simulations += int(found.simulations.sum())
        seen = batch.observations(slots, seats).reshape(len(slots), game.observation_size)
        inputs = np.hstack([seen, np.eye(game.seats, dtype=np.float32)[seats]])
        policies = np.where(batch.masks(slots), found.policies, ILLEGAL)

        actions = np.zeros(len(waiting), np.int64)
        actions[own] = found.actions
        actions[~own] = self._sparring.actions(batch, others, opponents[~own], seeds[others])
        abandoned = waiting[~self._sparring.step(batch, waiting, actions)]
        verify_finite(step, reward=log.returns, observation=seen)
        batch.stop(abandoned)
        ended = batch.ended()
        outcomes = log.returns[ended]
        outcomes[log.truncated[ended] | np.isin(ended, abandoned)] = np.nan
        self._sparring.forget(ended)
        self._start(ended, mix(seeds[ended], 4))
        return _Ply(
            slots, seats, inputs, policies, found.best, found.played, before, ended, outcomes
        )

    def _lessons(self, plies: list[_Ply]) -> Lessons:
        """A value is the search's, corrected by how the move played turned out against its own.

        So a move made to explore teaches the truth about its line, without lowering the values
        of the positions before it.
        """
        game, turns = self._game, np.arange(self._game.seats)
        ahead = np.full((len(self._slots), game.seats), np.nan)
        values = []
        for ply in reversed(plies):
            ahead[ply.ended] = ply.outcomes
            surprise = np.nan_to_num(ahead[ply.slots] - ply.played)
            totals = (ply.best + self._settings.trace * surprise).clip(*game.return_range)
            ahead[ply.slots] = totals
            order = (ply.seats[:, None] + turns) % game.seats
            values.append(np.take_along_axis(totals - ply.before, order, axis=1))
        return Lessons(
            np.concatenate([ply.inputs for ply in plies]),
            np.concatenate([ply.policies for ply in plies]),
            np.concatenate(values[::-1]),
        )

    def state(self) -> Arrays:
        games = {"seeds": self._batch.seeds.copy(), "actions": self._batch.played()}
        return games | {"rivals": self._sparring.memories}

    def restore(self, state: Arrays) -> None:
        self._sparring.memories = state["rivals"].copy()
        self._start(self._slots, state["seeds"])
        self._batch.retrace(state["actions"])
