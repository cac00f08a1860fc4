"""A user's bot, seen from the referee's side of the pipe."""

import contextlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from arena.agents.agent import Agent, Decisions, ForfeitError, Opened, Player, Views
from arena.agents.external import host
from arena.agents.external.files import News
from arena.agents.external.remote import Remote
from arena.agents.external.view import Sight
from arena.games import belief
from arena.games.batch import Ints
from arena.games.errors import InputError
from arena.games.game import Game
from arena.games.process import Child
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
        with contextlib.closing(_Process([])) as process:
            try:
                return str(process.start(host.serve, self.load, START_SECONDS))
            except ForfeitError as error:
                problem, file = str(error), self.load.file
                named = file.name in problem or file.path.name in problem
                raise InputError(problem if named else f"{file.path.name}: {problem}") from None


class _Process(Remote):
    def __init__(self, opened: list[Opened]) -> None:
        self._opened = opened
        self.deals: set[int] = set()
        """The seeds of the games of luck that it has taken part in."""

    def close(self) -> None:
        super().close()
        self.deals.clear()

    def _receive(self, child: Child, seconds: float) -> Any:
        if isinstance(answer := child.receive(seconds), News):
            self._opened += answer.files
            return child.receive(seconds)
        return answer


class _BotPlayer(Player):
    """One game at a time: a bot may keep state anywhere, and a crash must cost one game."""

    def __init__(self, bot: UserBot, game: Game[Any]) -> None:
        super().__init__(game, width=1)
        self._bot, self._opened = bot, list[Opened]()
        self._processes: list[_Process] = []
        self._seated: dict[int, _Process] = {}
        self._deal: int | None = None

    def reset(self, slots: Ints, seeds: Ints) -> None:
        super().reset(slots, seeds)
        self._seated, self._deal = {}, None

    def deal(self, slots: Ints, seeds: Ints) -> None:
        self._deal = None if self.game.deterministic else int(seeds[0])

    def prepare(self, views: Views) -> None:
        for seat in set(views.seats.tolist()) - self._seated.keys():
            process = self._process()
            process.start(host.serve, self._bot.load, START_SECONDS)
            seed = digest(self.rngs[seat].tobytes())  # One way, so it tells nothing of the deal.
            is_first = process not in self._seated.values()
            process.ask(host.Sit(seat, seed, is_first), START_SECONDS)
            process.deals.update(() if self._deal is None else [self._deal])
            self._seated[seat] = process

    def act(self, views: Views) -> Decisions:
        actions = []
        for slot, seat in zip(views.slots, views.seats.tolist(), strict=True):
            is_secret = self.game.secrecy
            known = self._sight(views, slot) if is_secret else (views.seed(slot), views.start(slot))
            move = host.Move(seat, views.history(slot), known, views.timeout, views.limits.clock)
            try:
                actions.append(self._seated[seat].ask(move, views.timeout))
            except ForfeitError:
                self._seated.clear()  # The process has been killed.
                raise
        return Decisions(np.array(actions, np.int64))

    def opened(self) -> list[Opened]:
        opened, self._opened[:] = self._opened[:], []
        return opened

    def close(self) -> None:
        for process in self._processes:
            process.close()

    def _process(self) -> _Process:
        """For another seat: one that can know no more of this game than that seat may."""
        seated = list(self._seated.values())
        if seated and not self.game.secret:
            return seated[0]
        free = [process for process in self._processes if process not in seated]
        if fresh := [process for process in free if self._deal not in process.deals]:
            return fresh[0]
        if len(self._processes) == self.game.seats:  # As many as a round of duplicate deals needs.
            self._processes.remove(free[0])
            free[0].close()
        self._processes.append(_Process(self._opened))
        return self._processes[-1]

    def _sight(self, views: Views, slot: int) -> Sight:
        game = self.game
        obstacle = belief.obstacle(game) if game.shareable else "samples worlds that carry secrets"
        return Sight(*views.sight(slot), obstacle or views.belief(slot))
