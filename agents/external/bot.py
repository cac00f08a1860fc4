"""A user's bot, seen from the referee's side of the pipe."""

import contextlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from arena.agents.agent import Agent, Decisions, ForfeitError, Player, Views
from arena.agents.external import host
from arena.agents.external.remote import RemotePlayer
from arena.agents.external.view import Sight
from arena.games import belief
from arena.games.batch import Ints
from arena.games.errors import InputError
from arena.games.game import Game
from arena.games.rng import digest

START_SECONDS = 60.0
"""For importing the file and building the bot, which the time for a move does not count."""


@dataclass(frozen=True)
class UserBot(Agent):
    load: host.Load

    def width(self, game: Game[Any]) -> int:
        return 1

    def player(self, game: Game[Any]) -> Player:
        return _BotPlayer(self, game)

    def try_out(self, game: Game[Any]) -> str:
        """Load the bot once, and give the identity of its class and options."""
        with contextlib.closing(_BotPlayer(self, game)) as player:
            try:
                return str(player.start(host.serve, self.load, START_SECONDS))
            except ForfeitError as error:
                problem, file = str(error), self.load.file
                named = file.name in problem or file.path.name in problem
                raise InputError(problem if named else f"{file.path.name}: {problem}") from None


class _BotPlayer(RemotePlayer):
    def __init__(self, bot: UserBot, game: Game[Any]) -> None:
        super().__init__(game)
        self._bot = bot
        self._seated: set[int] = set()

    def reset(self, slots: Ints, seeds: Ints) -> None:
        super().reset(slots, seeds)
        self._seated.clear()

    def prepare(self, views: Views) -> None:
        for seat in set(views.seats.tolist()) - self._seated:
            self.start(host.serve, self._bot.load, START_SECONDS)
            seed = digest(self.rngs[seat].tobytes())  # One way, so it tells nothing of the deal.
            self.ask(host.Sit(seat, seed, first=not self._seated), START_SECONDS)
            self._seated.add(seat)

    def act(self, views: Views) -> Decisions:
        actions = []
        for slot, seat in zip(views.slots, views.seats.tolist(), strict=True):
            is_secret = self.game.secrecy
            known = self._sight(views, slot) if is_secret else (views.seed(slot), views.start(slot))
            move = host.Move(seat, views.history(slot), known, views.timeout, views.limits.clock)
            actions.append(self.ask(move, views.timeout))
        return Decisions(np.array(actions, np.int64))

    def _sight(self, views: Views, slot: int) -> Sight:
        game = self.game
        obstacle = belief.obstacle(game) if game.shareable else "samples worlds that carry secrets"
        return Sight(*views.sight(slot), obstacle or views.belief(slot))
