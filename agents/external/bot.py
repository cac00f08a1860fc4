"""A user's bot, seen from the referee's side of the pipe."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from arena.agents.agent import Agent, Decisions, ForfeitError, Player, Views
from arena.agents.external import host
from arena.agents.external.view import Sight
from arena.games import belief
from arena.games.batch import Ints
from arena.games.errors import InputError
from arena.games.game import Game
from arena.games.process import Child, ChildDiedError
from arena.games.rng import digest

START_SECONDS = 60.0
"""For importing the file and building the bot, which the time for a move does not count."""


@dataclass(frozen=True)
class UserBot(Agent):
    load: host.Load

    def width(self, game: Game[Any]) -> int:
        """One game at a time: a bot may keep state anywhere, and a crash must cost one game."""
        return 1

    def player(self, game: Game[Any]) -> Player:
        return _BotPlayer(self, game)

    def try_out(self) -> str:
        """Load the bot once, and give the identity of its class and options."""
        child = Child(host.serve)
        try:
            return str(_ask(child, self.load, START_SECONDS))
        except ForfeitError as error:
            problem = str(error)
            named = self.load.file.name in problem or self.load.file.path.name in problem
            raise InputError(
                problem if named else f"{self.load.file.path.name}: {problem}"
            ) from None
        finally:
            child.kill()


class _BotPlayer(Player):
    def __init__(self, bot: UserBot, game: Game[Any]) -> None:
        super().__init__(game, width=1)
        self._bot = bot
        self._child: Child | None = None
        self._seated: set[int] = set()

    def reset(self, slots: Ints, seeds: Ints) -> None:
        super().reset(slots, seeds)
        self._seated.clear()

    def prepare(self, views: Views) -> None:
        for seat in set(views.seats.tolist()) - self._seated:
            if not self._child:
                self._child = Child(host.serve)
                self._ask(self._bot.load, START_SECONDS)
            seed = digest(self.rngs[seat].tobytes())  # One way, so it tells nothing of the deal.
            self._ask(host.Sit(seat, seed, first=not self._seated), START_SECONDS)
            self._seated.add(seat)

    def act(self, views: Views) -> Decisions:
        actions = []
        for slot, seat in zip(views.slots, views.seats.tolist(), strict=True):
            known = self._sight(views, slot) if self.game.secrecy else views.seed(slot)
            move = host.Move(seat, views.history(slot), known, views.timeout)
            actions.append(self._ask(move, views.timeout))
        return Decisions(np.array(actions, np.int64))

    def _sight(self, views: Views, slot: int) -> Sight:
        game = self.game
        obstacle = belief.obstacle(game) if game.shareable else "samples worlds that carry secrets"
        return Sight(*views.sight(slot), obstacle or views.belief(slot))

    def _ask(self, request: object, seconds: float) -> Any:
        assert self._child
        try:
            return _ask(self._child, request, seconds)
        except ForfeitError:
            self.close()  # The next game gets a new process, whatever state this one was left in.
            raise

    def close(self) -> None:
        if self._child:
            self._child.kill()
            self._child = None


def _ask(child: Child, request: object, seconds: float) -> Any:
    try:
        child.send(request)
        answer = child.receive(seconds)
    except TimeoutError:
        raise ForfeitError(f"timeout: no answer within {seconds:g} s") from None
    except ChildDiedError as death:
        raise ForfeitError(f"exit: the process ended ({death})") from None
    if isinstance(answer, host.Failure):
        raise ForfeitError(answer.reason)
    return answer
