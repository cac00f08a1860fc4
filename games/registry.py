"""From a game's spec to the game."""

import contextlib
import functools
import importlib.metadata
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from arena.games import blame, specs
from arena.games.adapters import openspiel
from arena.games.adapters.generators import Generators
from arena.games.adapters.traits import Traits
from arena.games.arcade.asterix import Asterix
from arena.games.arcade.breakout import Breakout
from arena.games.arcade.freeway import Freeway
from arena.games.arcade.pong import Pong
from arena.games.arcade.seaquest import Seaquest
from arena.games.arcade.space_invaders import SpaceInvaders
from arena.games.board.breakthrough import Breakthrough
from arena.games.board.go import Go
from arena.games.board.hex import Hex
from arena.games.board.in_a_row import ConnectFour, TicTacToe
from arena.games.board.kalah import Kalah
from arena.games.board.othello import Othello
from arena.games.board.phantom import PhantomMnk
from arena.games.cards.goofspiel import Goofspiel
from arena.games.cards.hearts import Hearts
from arena.games.cards.liars_dice import LiarsDice
from arena.games.cards.poker import KuhnPoker, LeducPoker
from arena.games.chess.rules import Chess
from arena.games.contract import verify_declarations
from arena.games.errors import InputError, unknown
from arena.games.first_use import verify_once
from arena.games.game import Game
from arena.games.jit.reach import is_users
from arena.games.puzzles.deep_sea_treasure import DeepSeaTreasure
from arena.games.puzzles.gridworld import Gridworld, map_file, rows
from arena.games.puzzles.waypoint_race import WaypointRace
from arena.games.rng import digest
from arena.games.specs import Parameter, Spec
from arena.games.teams.speaker_listener import SpeakerListener
from arena.games.teams.spread import Spread
from arena.games.teams.tag import Tag
from arena.games.textfile import read_text
from arena.games.userfile import Options, UserFile

GAMES: dict[str, type[Game[Any]]] = {
    "tic_tac_toe": TicTacToe,
    "connect_four": ConnectFour,
    "othello": Othello,
    "hex": Hex,
    "breakthrough": Breakthrough,
    "kalah": Kalah,
    "chess": Chess,
    "go": Go,
    "kuhn_poker": KuhnPoker,
    "leduc_poker": LeducPoker,
    "liars_dice": LiarsDice,
    "hearts": Hearts,
    "goofspiel": Goofspiel,
    "phantom_mnk": PhantomMnk,
    "gridworld": Gridworld,
    "deep_sea_treasure": DeepSeaTreasure,
    "waypoint_race": WaypointRace,
    "spread": Spread,
    "speaker_listener": SpeakerListener,
    "tag": Tag,
    "arcade/breakout": Breakout,
    "arcade/asterix": Asterix,
    "arcade/freeway": Freeway,
    "arcade/seaquest": Seaquest,
    "arcade/space_invaders": SpaceInvaders,
    "arcade/pong": Pong,
}
ENVIRONMENTS = ("gym/", "pettingzoo/")


@dataclass(frozen=True)
class GameSource:
    """A checked recipe that any process can build the game from."""

    spec: str
    """With any file's path made absolute."""
    identity: str
    """The same for all spellings of one game with one choice of options."""
    origin: str
    """The library version or content hash that the rules come from, if they are not ours."""
    unverified: Callable[[], Game[Any]]
    """Builds the game without what is checked on its first use."""
    file: UserFile | None = None
    """The user's, if the rules are in one."""

    def build(self, verify: bool = True) -> Game[Any]:
        game = self.unverified()
        game.memo["rebuild"] = self.build
        if verify:
            self.verify(game)
        return game

    def verify(self, game: Game[Any]) -> None:
        """Refuses a user's game that cannot be played faithfully."""
        if is_users(type(game)):
            with self.blamed():
                verify_once(game, (self.identity, self.origin))

    def rules(self, game: Game[Any]) -> str:
        """Changes whenever results with the game's older rules should not be mixed in."""
        return f"version {game.version}" + (f" of {self.origin}" if self.origin else "")

    @property
    def foreign(self) -> str | None:
        """The identity, unless the rules are ours."""
        return self.identity if self.origin else None

    def blamed(self, learner: bool = False) -> contextlib.AbstractContextManager[None]:
        """Say whose code it was that goes wrong inside, where a user's `learner` may run too."""
        return blame.blamed(self.foreign, learner)


def find_game(text: str) -> GameSource:
    spec = Spec.parse(text)
    file = UserFile.read(spec.file, spec.name) if spec.file else None
    known, declarable = _options(spec, file), _declarable(spec, file)
    options = specs.resolve(spec.name, known, spec.options)
    identity = specs.identity(spec.name, known, options)
    declared = {p.name: options.pop(p.name) for p in declarable if p.name in options}
    build: Callable[[], Game[Any]]
    if file:
        spec, origin = replace(spec, file=str(file.path)), f"file {file.content_hash[:16]}"
        build = functools.partial(_users_game, file, Options(file, options), declared)
    elif path := map_file(spec):
        drawing = "\n".join(rows(read_text(path))) + "\n"
        spec = replace(spec, options=spec.options | {"map": str(path.resolve())})
        identity = specs.identity(spec.name, known, options | {"map": path.name})
        origin = f"map {digest(drawing.encode()):016x}"
        options["map"] = drawing
        build = functools.partial(Gridworld, **options)
    elif spec.name in GAMES:
        origin, build = "", functools.partial(GAMES[spec.name], **options)
    elif spec.name.startswith(ENVIRONMENTS):
        origin = _libraries().origin(spec.name)
        build = functools.partial(_libraries().load, spec.name, options, declared)
    else:
        name = spec.name.removeprefix("openspiel/")
        openspiel.try_out(name, options)
        origin = "open_spiel " + importlib.metadata.version("open_spiel")
        build = functools.partial(openspiel.load, name, options)
    return GameSource(str(spec), identity, origin, build, file)


def load_game(spec: str) -> Game[Any]:
    """The game that a spec names, such as `hex:size=7` or `my_game.py:Nim`."""
    return find_game(spec).build()


def game_options(spec: Spec) -> list[Parameter]:
    return _options(spec, UserFile.read(spec.file, spec.name) if spec.file else None)


def _options(spec: Spec, file: UserFile | None) -> list[Parameter]:
    declarable = _declarable(spec, file)
    others = spec.options.keys() - {parameter.name for parameter in declarable}
    if file:
        return specs.parameters(file.load(), others) + declarable
    if spec.name in GAMES:
        return specs.parameters(GAMES[spec.name])
    if spec.name.startswith(ENVIRONMENTS):  # They list no options, and check their own.
        return specs.untyped(others) + declarable
    if spec.name.startswith("openspiel/"):
        return openspiel.parameters(spec.name.removeprefix("openspiel/"))
    known = [*GAMES, *adapted_games()]
    exact = next((name for name in known if name.partition("/")[2] == spec.name), None)
    raise unknown("game", spec.name, known, exact)


def adapted_games() -> dict[str, str]:
    """Other libraries' games, with their titles."""
    titles = {f"openspiel/{name}": kind.long_name for name, kind in openspiel.catalogue().items()}
    return titles | dict.fromkeys(_libraries().catalogue(), "")


def _declarable(spec: Spec, file: UserFile | None) -> list[Parameter]:
    """Traits that the spec may declare, because the game's library does not."""
    if file:
        with Generators():  # What a file draws as it loads is then the same in every process.
            factory = file.load()
        if isinstance(factory, type) and issubclass(factory, Game):
            return []
        taken = {parameter.name for parameter in specs.parameters(factory)}
    elif spec.name.startswith(ENVIRONMENTS):
        taken = set()
    else:
        return []
    return [replace(p, default=None) for p in specs.parameters(Traits) if p.name not in taken]


def _users_game(file: UserFile, options: dict[str, Any], declared: dict[str, Any]) -> Game[Any]:
    with Generators():
        made = file(**options)
    if not isinstance(made, Game | openspiel.NATIVE):
        return _libraries().adapt(made, functools.partial(file, **options), declared, file.name)  # type: ignore[no-any-return]
    if declared:
        raise InputError(f"{file.name} declares its own traits, so it takes no {min(declared)}")
    game = made if isinstance(made, Game) else openspiel.adapt(made)
    verify_declarations(game, file.name)
    return game


def _libraries() -> Any:
    """Gymnasium and PettingZoo are slow to import, and most runs need neither."""
    from arena.games.adapters import libraries

    return libraries
