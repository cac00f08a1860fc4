"""Settings from a TOML file."""

import tomllib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from arena.agents import checkpoints
from arena.api.textfile import read_text
from arena.games.errors import InputError, unknown
from arena.games.specs import Spec

_SHAPES = {
    "game": (str, "a string"),
    "out": (str, "a string"),
    "agents": (list, "a list"),
    "anchors": (dict, "a table"),
}


def read_config(path: Path, known: Collection[str]) -> dict[str, Any]:
    """Paths in the file are taken from its own folder."""
    try:
        settings = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    for name, value in settings.items():
        if name not in known:
            raise unknown(f"setting in {path}:", name, known)
        kind, wanted = _SHAPES.get(name, (object, ""))
        if not isinstance(value, kind):
            raise InputError(f"{name} in {path} must be {wanted}")
    if "game" in settings:
        settings["game"] = _located(settings["game"], path.parent)
    if "out" in settings:
        settings["out"] = path.parent / Path(settings["out"]).expanduser()
    if "agents" in settings:
        settings["agents"] = [
            _located(text, path.parent, named=True) for text in settings["agents"]
        ]
    return settings


def _located(text: str, folder: Path, named: bool = False) -> str:
    spec = Spec.parse(text)
    options = {"name": text.strip()} | spec.options if named else spec.options
    if not spec.file:
        is_run = named and checkpoints.is_run(folder / spec.name)
        return str(Spec(str((folder / spec.name).resolve()), options)) if is_run else text
    return str(replace(spec, file=str(folder / Path(spec.file).expanduser()), options=options))
