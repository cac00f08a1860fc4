"""From a game's spec to the game."""

import contextlib
import functools
import importlib.metadata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from arena.games import specs
from arena.games.adapters import openspiel
from arena.games.board.breakthrough import Breakthrough
from arena.games.board.hex import Hex
from arena.games.board.in_a_row import ConnectFour, TicTacToe
from arena.games.board.kalah import Kalah
from arena.games.board.othello import Othello
from arena.games.contract import verify_declarations
from arena.games.errors import InputError, RulesError, summary, unknown
from arena.games.game import Game
from arena.games.specs import Parameter, Spec
from arena.games.userfile import UserFile

GAMES: dict[str, type[Game[Any]]] = {
    "tic_tac_toe": TicTacToe,
    "connect_four": ConnectFour,
    "othello": Othello,
    "hex": Hex,
    "breakthrough": Breakthrough,
    "kalah": Kalah,
}


@dataclass(frozen=True)
class GameSource:
    """A checked recipe that any process can build the game from."""

    spec: str
    """With any file's path made absolute."""
    identity: str
    """The same for all spellings of one game with one choice of options."""
    origin: str
    """The library version or content hash that the rules come from, if they are not ours."""
    build: Callable[[], Game[Any]]

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        """Report what goes wrong inside as a fault of the rules, unless they are ours."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            if not self.origin:
                raise
            file = Spec.parse(self.spec).file
            problem = summary(error, Path(file) if file else None)
            raise RulesError(f"{self.identity} failed: {problem}; try `arena check`") from error


def find_game(text: str) -> GameSource:
    spec = Spec.parse(text)
    known = game_options(spec)
    options = specs.resolve(spec.name, known, spec.options)
    build: Callable[[], Game[Any]]
    if spec.file:
        file = UserFile.read(spec.file, spec.name)
        spec, origin = replace(spec, file=str(file.path)), f"file {file.content_hash[:16]}"
        build = functools.partial(_users_game, file, options)
    elif spec.name in GAMES:
        origin, build = "", functools.partial(GAMES[spec.name], **options)
    else:
        name = spec.name.removeprefix("openspiel/")
        openspiel.try_out(name, options)
        origin = "open_spiel " + importlib.metadata.version("open_spiel")
        build = functools.partial(openspiel.load, name, options)
    return GameSource(str(spec), specs.identity(spec.name, known, options), origin, build)


def load_game(spec: str) -> Game[Any]:
    """The game that a spec names, such as `hex:size=7` or `my_game.py:Nim`."""
    return find_game(spec).build()


def game_options(spec: Spec) -> list[Parameter]:
    if spec.file:
        return specs.parameters(UserFile.read(spec.file, spec.name).load())
    if spec.name in GAMES:
        return specs.parameters(GAMES[spec.name])
    if spec.name.startswith("openspiel/"):
        return openspiel.parameters(spec.name.removeprefix("openspiel/"))
    adapted = [f"openspiel/{name}" for name in openspiel.catalogue()]
    exact = f"openspiel/{spec.name}"
    raise unknown("game", spec.name, [*GAMES, *adapted], exact if exact in adapted else None)


def _users_game(file: UserFile, options: dict[str, Any]) -> Game[Any]:
    game = file(**options)
    verify_declarations(game, file.name)
    return game  # type: ignore[no-any-return]
