"""Settings from a TOML file."""

import tomllib
from collections.abc import Collection, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from arena.agents import checkpoints
from arena.agents.external.engine import ENGINES
from arena.agents.registry import agent_spec
from arena.games.errors import InputError, unknown
from arena.games.puzzles.gridworld import map_file
from arena.games.specs import Spec
from arena.games.textfile import read_text
from arena.leagues.book import is_book

_WORDS: dict[type, str] = {str: "a string", list: "a list", dict: "a table"}


def merged(
    config: str | PathLike[str] | None, given: Mapping[str, Any], shapes: Mapping[str, type]
) -> dict[str, Any]:
    """The arguments that are not None, over the file's settings. `shapes` types some of those."""
    settings = _read(Path(config).expanduser(), given, shapes) if config else {}
    return settings | {name: value for name, value in given.items() if value is not None}


def _read(path: Path, known: Collection[str], shapes: Mapping[str, type]) -> dict[str, Any]:
    """Paths in the file are taken from its own folder."""
    try:
        settings = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    for name, value in settings.items():
        if name not in known:
            raise unknown(f"setting in {path}:", name, known)
        if not isinstance(value, shapes.get(name, object)):
            raise InputError(f"{name} in {path} must be {_WORDS[shapes[name]]}")
        if shapes.get(name) is list:
            settings[name] = [
                _located(text, path.parent, name != "learners") for text in settings[name]
            ]
    if "game" in settings:
        settings["game"] = _located(settings["game"], path.parent)
    if "out" in settings:
        settings["out"] = path.parent / Path(settings["out"]).expanduser()
    if is_book(settings.get("openings")):
        settings["openings"] = path.parent / Path(settings["openings"]).expanduser()
    return settings


def _located(text: str, folder: Path, named: bool = False) -> str:
    spec = (agent_spec if named else Spec.parse)(text, folder)
    options = {"name": text.strip()} | spec.options if named else spec.options
    if spec.name in ENGINES and not spec.file:
        place = folder / Path(options.get("dir", ".")).expanduser()
        return str(Spec(spec.name, options | {"dir": str(place)}))
    if drawing := map_file(spec, folder):
        return str(Spec(spec.name, options | {"map": str(drawing)}))
    if not spec.file:
        is_run = named and checkpoints.is_run(folder / spec.name)
        return str(Spec(str((folder / spec.name).resolve()), options)) if is_run else text
    return str(replace(spec, file=str(folder / Path(spec.file).expanduser()), options=options))
