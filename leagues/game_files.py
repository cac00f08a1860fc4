"""Finds the files that a user's game reads, as its maps and tables are a part of its rules."""

import re
import sys
import traceback
from typing import Any

from arena.agents.external.files import FileLog
from arena.games.errors import InputError
from arena.games.registry import GameSource
from arena.games.specs import Spec
from arena.games.tracebacks import is_users, module_of
from arena.leagues import bot_files
from arena.leagues.store import GAME, Store

_FILES = re.compile(rb"""open|\bread|load|path|file|connect\(|\.[a-z]\w*["']""", re.I)


class GameFileLog(FileLog):
    """In a worker, where Arena opens files of its own too."""

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        for frame, _ in traceback.walk_stack(sys._getframe(2)):  # From the hook's caller.
            if is_users(frame):
                super()._hear(event, arguments)
            if is_users(frame) or module_of(frame).startswith("arena."):
                return


def listen(source: GameSource) -> FileLog | None:
    """An audit hook halves the speed of `deepcopy`, so rules that only copy are spared it."""
    if not (file := source.file):
        return None
    options = Spec.parse(source.spec).options
    sources = file.source, *(neighbour.source for neighbour in file.neighbours.values())
    text = b"\n".join([*sources, repr(options).encode()])
    return GameFileLog(file, options) if b"deepcopy" not in text or _FILES.search(text) else None


def verify(store: Store, game_spec: str) -> None:
    """Files are sought beside the game's file as `game_spec` names it, which may have moved."""
    files = store.files()
    written = {file.path for file in files if file.is_written}
    for number, path, was, _ in files:
        if number == GAME and path not in written and was != bot_files.game_hash(game_spec, path):
            raise InputError(
                f"the game {store.settings().game} reads {path}, which has changed since its "
                "games were stored; undo the change or choose another --out"
            )
