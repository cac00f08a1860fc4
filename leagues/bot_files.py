"""Keeps a hash of each file that a bot or engine reads, so new weights cannot pass for old."""

import hashlib
from collections.abc import Collection, Mapping
from pathlib import Path

from arena.agents.agent import Opened
from arena.agents.external.bot import UserBot
from arena.agents.external.engine import Engine
from arena.agents.registry import Entrant
from arena.games.errors import InputError
from arena.games.specs import Spec
from arena.leagues.store import GAME, Store, UsedFile


def note(
    store: Store, entrants: Mapping[int, Entrant], opened: Collection[tuple[int, Opened]]
) -> None:
    """A file that the bot writes to is its log or its memory, and may change."""

    def hashed(number: int, path: str) -> str:
        if number == GAME:
            return game_hash(store.settings().game_spec, path)
        return _hash(entrants[number], path)

    if rows := [
        UsedFile(number, path, None if is_written else hashed(number, path), is_written)
        for number, (path, is_written) in opened
    ]:
        store.add_files(rows)


def verify(store: Store, entrants: Mapping[int, Entrant]) -> None:
    files = store.files()
    written = {file.path for file in files if file.is_written}
    for number, path, was, _ in files:
        if number in entrants and path not in written and was != _hash(entrants[number], path):
            raise InputError(
                f"entrant {entrants[number].name} reads {path}, which has changed since its games "
                "were stored; give it a new name= or choose another --out"
            )


def notices(store: Store) -> list[str]:
    """Files reach across the processes that keep a bot from meeting a deal twice."""
    if store.settings().secret_seed is None:
        return []
    files, entrants = store.files(), store.entrants()
    written = {file.path for file in files if file.is_written}
    shared = {
        file.entrant: file.path for file in files if file.hash is not None and file.path in written
    }
    return [
        f"{entrants[number].name} reads {path}, which is written during play. "
        "Such a file can tell a bot a deal that it has played from another seat."
        for number, path in shared.items()
        if number != GAME
    ]


def game_hash(game_spec: str, path: str) -> str:
    return _content(Path(Spec.parse(game_spec).file or "").parent / path)


def _hash(entrant: Entrant, path: str) -> str:
    agent = entrant.agent
    assert isinstance(agent, UserBot | Engine)
    folder = agent.launch.folder if isinstance(agent, Engine) else agent.load.file.path.parent
    return _content(Path(folder, path))


def _content(file: Path) -> str:
    """Empty for what is no file, which a bot may well have looked for."""
    if not file.is_file():
        return ""
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return ""
