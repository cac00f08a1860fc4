"""The inside of a bot's process. It learns of a game only what the referee sends."""

import contextlib
import random
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from arena.agents.clock import Reading
from arena.agents.external.files import FileLog, News
from arena.agents.external.remote import Failure
from arena.agents.external.view import Bot, Sight, View
from arena.games import specs
from arena.games.blame import is_explained, is_games
from arena.games.controls import Bounds
from arena.games.errors import InputError, summary
from arena.games.game import Game
from arena.games.position import Position
from arena.games.tracebacks import trace
from arena.games.userfile import UserFile


class Load(NamedTuple):
    """The first message. The answer is the identity of the bot's class and options."""

    file: UserFile
    options: dict[str, str]
    build_game: Callable[[], Game[Any]]


class Sit(NamedTuple):
    """Take a seat in a new game."""

    seat: int
    seed: int
    first: bool
    """Whether this is the process's first seat in the game."""


class Move(NamedTuple):
    seat: int
    history: list[int]
    known: Sight | tuple[int, str]
    """The seat's sight if the position is secret, or else the seed and set-up to replay from."""
    seconds: float
    clock: Reading | None


class Host:
    def __init__(self, load: Load) -> None:
        self._file, self._game = load.file, load.build_game()
        factory = load.file.load()
        if {"learner", "resolved", "act"} & set(dir(factory)) == {"learner", "resolved"}:
            raise InputError(
                f"{load.file.name} is a learner: train it first with `arena train`, "
                "and enter the folder that it fills"
            )
        known = specs.parameters(factory)
        self._options = specs.resolve(load.file.name, known, load.options)
        self.identity = specs.identity(load.file.name, known, self._options)
        self._seated: dict[int, tuple[Bot, random.Random]] = {}
        self._position: Position | None = None
        self._idle: list[Bot] = [self._file(**self._options)]
        if not callable(getattr(self._idle[0], "act", None)):
            raise InputError(f"{load.file.name} must have a method act(self, view)")

    def sit(self, seat: int, seed: int, first: bool) -> None:
        if first:
            self._idle += [bot for bot, _ in self._seated.values()]
            self._seated = {}
            self._position = None
        # Many bots draw from these shared generators, and their games must repeat too.
        random.seed(seed + 1)
        np.random.seed(seed % 2**32)
        bot = self._idle.pop() if self._idle else None
        if not hasattr(bot, "reset"):
            bot = self._file.load()(**self._options)
        assert bot is not None
        if hasattr(bot, "reset"):
            bot.reset()
        self._seated[seat] = bot, random.Random(seed)

    def move(self, request: Move) -> Any:
        seat, history, known, seconds, clock = request
        deadline, (bot, rng) = time.monotonic() + seconds, self._seated[seat]
        shown = known if isinstance(known, Sight) else self._caught_up(*known, history)
        view = View(seat, history, rng, clock, deadline, shown, self._game)
        answer: Any = bot.act(view)
        if self._game.continuous:
            return self._levels(answer, self._game.action_bounds[seat])
        with contextlib.suppress(AttributeError, TypeError, ValueError, RuntimeError):
            answer = answer.item()  # Nets answer with an array or a tensor of one element.
        if (
            isinstance(answer, Integral)
            and not isinstance(answer, bool)
            and abs(int(answer)) < 2**62
        ):
            return int(answer)
        return Failure(f"illegal move {answer!r:.60}, which is not an action number")

    def _levels(self, answer: Any, bounds: Bounds) -> Any:
        with contextlib.suppress(TypeError, ValueError):
            if np.isfinite(values := np.asarray(answer, float)).all():
                return np.resize(bounds.levels(values), self._game.mask_width)
        return Failure(
            f"illegal move {answer!r:.60}, which is not {bounds.low.size} finite numbers"
        )

    def _caught_up(self, seed: int, start: str, history: list[int]) -> Position:
        position = self._position = self._position or Position(self._game, seed, start)
        for action in history[len(position.history) :]:
            position.replay(action)
        return position


def _crash(error: Exception) -> str:
    """The bot forfeits even if the rules raised, since it may have spoilt their state."""
    return "crash: " + "the game failed on its copy: " * is_games(error) + summary(error)


def serve(connection: Connection) -> None:
    load: Load = connection.recv()
    files = FileLog(load.file, load.options)
    try:
        host = Host(load)
    except Exception as error:
        problem = str(error) if is_explained(error) else _crash(error)
        connection.send(Failure(problem, trace(error)))
        return
    connection.send(host.identity)
    while True:
        request, answer = connection.recv(), None
        try:
            if isinstance(request, Sit):
                host.sit(*request)
            else:
                answer = host.move(request)
        except Exception as error:
            answer = Failure(_crash(error), trace(error))
        if news := files.news():
            connection.send(News(news))
        connection.send(answer)
