"""How our agents end a game of Go with people and engines, who take dead stones off the board."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from arena.agents.agent import Agent, Candidate, Decisions, Player, ResignationError, Views
from arena.agents.external.bot import UserBot
from arena.games.batch import Batch, Ints
from arena.games.board import counting
from arena.games.board.go import Go, Goban
from arena.games.board.life_and_death import forecast
from arena.games.game import Game
from arena.games.rng import mix

_HOPELESS = -0.9
"""An expected return: one win in twenty games."""
_OPENING = 1 / 4
"""Until stones cover this share of the board nobody resigns, not even to a large handicap."""
_HURRY = 1.0
"""With fewer seconds for a move, a clock leaves no time to think of resigning."""


def has_counting(game: Game[Any]) -> bool:
    return type(game) is Go


def mannered(agent: Agent, player: Player, *, resigns: bool) -> Player:
    """For one game at a time. People, engines and users' bots decide for themselves."""
    is_ours = not (agent.counts_dead_stones or isinstance(agent, UserBot))
    return _Mannered(player, resigns) if is_ours and has_counting(player.game) else player


class _Mannered(Player):
    game: Go

    def __init__(self, player: Player, resigns: bool) -> None:
        super().__init__(player.game, width=1)
        self._player, self._resigns = player, resigns
        forecast(self.game, self.game.start(), playouts=1)  # Compiles, before any clock runs.

    def reset(self, slots: Ints, seeds: Ints) -> None:
        super().reset(slots, seeds)
        self._player.reset(slots, seeds)

    def prepare(self, views: Views) -> None:
        self._player.prepare(views)

    def act(self, views: Views) -> Decisions:
        found = self._timed(views)
        if not len(views.slots):
            return found
        state, clock = views.truth()[0][0], views.limits.clock
        if found.actions[0] == self.game.pass_action and self._is_trap(state):
            found = self._timed(self._without_pass(views, state), found.seconds or 0.0)
        is_hurried = clock and clock.allowance < _HURRY
        if self._resigns and not is_hurried and self._is_lost(state, found):
            raise ResignationError
        return found

    def candidates(self, slot: int) -> list[Candidate]:
        return self._player.candidates(slot)

    def close(self) -> None:
        self._player.close()

    def _timed(self, views: Views, spent: float = 0.0) -> Decisions:
        """The referee's clocks are to count the agent's own thinking, and not our playouts."""
        start, found = time.perf_counter(), self._player.act(views)
        return replace(found, seconds=spent + time.perf_counter() - start)

    def _is_trap(self, state: Goban) -> bool:
        """Whether a pass would end the game with less than the rules, which count all, promise."""
        if not state.passes:
            return False
        game, seat = self.game, state.turn
        promised = counting.returns(game, state, frozenset())[seat]
        return counting.returns(game, state, counting.settled(game, state))[seat] < promised

    def _without_pass(self, views: Views, state: Goban) -> Views:
        """To decide again as if the opponent had not passed, and without the tree that says so."""
        batch, (_, log) = Batch(self.game, 1), views.truth()
        for ours, theirs in zip(batch.log, log, strict=True):
            ours[0] = theirs[0]
        batch.states[0] = replace(state, passes=0)
        self.reset(views.slots, mix(self.rngs[:1]))
        return Views(batch, np.zeros(1, np.int64), views.timeout, views.limits)

    def _is_lost(self, state: Goban, found: Decisions) -> bool:
        """Playouts must agree, as a small search is often wrong; and a large one knows more."""
        is_early = (state.mine | state.theirs).bit_count() < _OPENING * self.game.pass_action
        if is_early or (found.values is not None and found.values[0] > _HOPELESS):
            return False
        return forecast(self.game, state).value * (1 - 2 * state.turn) <= _HOPELESS
