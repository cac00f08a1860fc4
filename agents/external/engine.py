"""The `uci` and `gtp` agents: other people's programs, seen from the referee's side.

A host process speaks the protocol. Whatever an engine does can then stall only its host, and
killing the host's process group ends both.
"""

import contextlib
import hashlib
import importlib
import os
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np

from arena.agents.agent import (
    Agent,
    Decisions,
    ForfeitError,
    Opened,
    Player,
    ResignationError,
    Views,
)
from arena.agents.clock import LONGEST
from arena.agents.external.messages import Answer, Count, Launch, NewGame, Think
from arena.agents.external.remote import RemotePlayer
from arena.games import centipawns
from arena.games.batch import Ints
from arena.games.board import counting
from arena.games.board.go import Go
from arena.games.chess.rules import Chess
from arena.games.errors import InputError
from arena.games.game import Game
from arena.games.specs import Option

OPTION_PREFIX = "option."
_DEBIAN_GAMES = "/usr/games"
_PARTS = ".py", ".sh", ".js", ".jar", ".nnue", ".onnx", ".pb", ".gz", ".cfg"
_GRACE = 0.1
"""Seconds that the watchdog waits for the host, whose own work no clock counts."""
_DEFAULT_SECONDS = 0.1
_RULES = {"gnugo": ["--chinese-rules", "--positional-superko"]}
"""Arguments for the programs that cannot be told our rules in their protocol."""


@dataclass(frozen=True, kw_only=True)
class Program:
    cmd: Annotated[str, Option("The program and its arguments; no shell reads them")]
    dir: Annotated[str, Option("The folder to run it in")] = "."
    seconds: Annotated[float | None, Option("Thinking time a move", 0.001, LONGEST)] = None
    startup: Annotated[float, Option("Seconds to get ready, at most", 0.1, LONGEST)] = 20.0

    rules: ClassVar[type]
    host: ClassVar[str]

    def start(self, game: Any, fen: str) -> str:
        raise NotImplementedError

    def think(self, history: list[int], views: Views) -> Think:
        return Think(history, views.limits.clock, views.limits.seconds or self.seconds, None, None)


@dataclass(frozen=True, kw_only=True)
class Uci(Program):
    """A chess engine that speaks UCI. Its own options are given as option.Hash=16."""

    depth: Annotated[int | None, Option("Plies to search", 1, 1000)] = None
    nodes: Annotated[int | None, Option("Positions to visit a move", 1, 10**15)] = None

    rules, host = Chess, "uci"

    def start(self, game: Chess, fen: str) -> str:
        return fen or game.fen

    def think(self, history: list[int], views: Views) -> Think:
        asked = super().think(history, views)._replace(depth=self.depth, nodes=self.nodes)
        return asked if any(asked[1:]) else asked._replace(seconds=_DEFAULT_SECONDS)


@dataclass(frozen=True, kw_only=True)
class Gtp(Program):
    """A Go engine that speaks GTP. option.level=1 first sends it the command "level 1"."""

    rules, host = Go, "gtp"

    def start(self, game: Go, fen: str) -> str:
        return f"{game.rows} {game.white_gets:g}"


ENGINES: dict[str, type[Program]] = {"uci": Uci, "gtp": Gtp}


class Engine(Agent):
    def __init__(self, program: Program, options: dict[str, str]) -> None:
        folder = Path(program.dir).expanduser().absolute()
        if not folder.is_dir():
            raise InputError(f"there is no folder {program.dir} to run {program.cmd} in")
        if not all(text.isprintable() for text in (program.cmd, *options, *options.values())):
            raise InputError("an engine's command and options must be printable text on one line")
        self.program, self.counts_dead_stones = program, program.rules is Go
        self.launch = Launch(_command(program.cmd, folder), str(folder), options)

    def refusal(self, game: Game[Any]) -> str | None:
        rules = self.program.rules
        return None if type(game) is rules else f"is not Arena's own {rules.__name__.lower()}"

    def width(self, game: Game[Any]) -> int:
        return 1

    def player(self, game: Game[Any]) -> Player:
        return _EnginePlayer(self, game)

    def content_hash(self) -> str:
        """Of the program, and of the scripts and nets that its arguments and options name."""
        program, *words = *self.launch.command, *self.launch.options.values()
        total = hashlib.sha256()
        for word in (program, *(word for word in words if word.endswith(_PARTS))):
            with contextlib.suppress(OSError), Path(self.launch.folder, word).open("rb") as file:
                total.update(hashlib.file_digest(file, "sha256").digest())
        return total.hexdigest()

    def named_files(self) -> dict[str, int]:
        """All that its arguments and options name, as in --net=net.pt, and when each changed."""
        _, *words = *self.launch.command, *self.launch.options.values()
        found = {}
        for name in (part for word in words for part in (word, *re.split("[=,]", word))):
            if os.path.isfile(path := Path(self.launch.folder, name)):  # noqa: PTH113 - It never raises.
                found[name] = path.stat().st_mtime_ns
        return found

    def try_out(self, game: Game[Any]) -> None:
        with contextlib.closing(_EnginePlayer(self, game)) as player:
            try:
                player.begin(NewGame(self.program.start(game, ""), None, self.program.seconds))
            except ForfeitError as error:
                kind, _, problem = str(error).partition(": ")
                if kind == "unfit":
                    raise InputError(f"{self.program.cmd} {problem}") from None
                protocol = self.program.host.upper()
                raise InputError(
                    f"{self.program.cmd} did not start as a {protocol} engine: {problem}"
                ) from None


def _command(text: str, folder: Path) -> list[str]:
    try:
        is_path = os.sep in text and os.path.isfile(folder / text)  # noqa: PTH113 - It never raises.
        program, *arguments = [text] if is_path else shlex.split(text)
    except ValueError:
        raise InputError(f"cmd={text!r} is not a program with its arguments") from None
    local = str(folder / os.path.expanduser(program))  # noqa: PTH111 - Likewise.
    places = os.pathsep.join([*os.get_exec_path(), _DEBIAN_GAMES])
    if found := shutil.which(local if os.sep in program else program, path=places):
        return [str(Path(found).absolute()), *_RULES.get(Path(found).stem, ()), *arguments]
    hint = f"; for the one in this folder write ./{program}" if shutil.which(local) else ""
    raise InputError(f"there is no program {program} that can be run{hint}")


class _EnginePlayer(RemotePlayer):
    def __init__(self, engine: Engine, game: Game[Any]) -> None:
        super().__init__(game)
        self._engine, self._is_begun = engine, False
        self._files = engine.named_files()

    def opened(self) -> list[Opened]:
        """What has changed while the engine ran is its log."""
        return [
            Opened(name, changed != self._files.get(name) or name.endswith(".log"))
            for name, changed in self._engine.named_files().items()
        ]

    def reset(self, slots: Ints, seeds: Ints) -> None:
        self._is_begun = False

    def prepare(self, views: Views) -> None:
        if len(views.slots) and not self._is_begun:
            program = self._engine.program
            start = program.start(self.game, views.start(views.slots[0]))
            self.begin(NewGame(start, views.limits.clock, program.seconds))

    def begin(self, game: NewGame) -> None:
        program = self._engine.program
        host = importlib.import_module(f"{__package__}.{program.host}")
        self.start(host.serve, self._engine.launch, program.startup)
        self.ask(game, program.startup)
        self._is_begun = True

    def dead_stones(self, views: Views) -> frozenset[int] | None:
        assert isinstance(self.game, Go)
        try:
            self.prepare(views)
            named = self.ask(Count(views.history(views.slots[0])), self._engine.program.startup)
        except ForfeitError:  # It has made all its moves, so it loses only its say.
            return None
        return None if named is None else counting.points_of(self.game, named)

    def act(self, views: Views) -> Decisions:
        if not len(views.slots):
            return Decisions(views.slots)
        think = self._engine.program.think(views.history(views.slots[0]), views)
        patience = views.timeout + (0 if think.clock else think.seconds or 0)
        answer: Answer = self.ask(think, patience, _GRACE)
        if answer.action is None:
            raise ResignationError
        is_scored, is_mate = not np.isnan(answer.score), abs(answer.score) > centipawns.LIMIT
        return Decisions(
            np.array([answer.action]),
            np.array([centipawns.value_of(answer.score)]) if is_scored else None,
            np.array([is_mate]),
            np.array([answer.nodes]) if answer.nodes else None,
            np.array([answer.score]),
            np.array([answer.depth]),
            answer.seconds,
        )
