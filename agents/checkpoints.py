"""The files of a training run: JSON and safetensors, so that loading runs no code."""

import contextlib
import json
import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from arena.agents.learner import Arrays
from arena.games.errors import InputError, RunError
from arena.games.specs import Spec

FORMAT_VERSION = 3
"""Version 1 had no closing snapshots nor intervals of returns, and is read as it is. Runs that were
begun in versions 1 and 2 keep their `legacy_views`."""
SETTINGS, CHECKPOINT = "run.json", "checkpoint.safetensors"
RATINGS, RESULTS, SNAPSHOTS, EVENTS = "ratings.json", "results.db", "snapshots", "events"
FAILED = "failed.txt"


@dataclass(frozen=True)
class RunSettings:
    game: str
    game_spec: str
    rules: str
    learners: list[str]
    """As they were asked for, in one spelling."""
    resolved: list[str]
    """The same with every option, so that later defaults do not change the run."""
    seed: int
    league: str
    members: list[str]
    anchors: list[str]
    every: int
    """Steps between snapshots at first, or 0 if the run takes none."""
    rating_games: int
    pool: int
    steps: int | None
    """With `minutes` and `device`, as last asked for."""
    minutes: float | None
    device: str
    legacy_views: bool = False
    """Whether its agents learnt from `Game.with_legacy_views`."""


def placeless(texts: Sequence[str]) -> list[Spec]:
    """Stored specs without the folders of their files, runs and engines, which may move."""
    found = []
    for spec in map(Spec.parse, texts):
        is_engine = not spec.file and "dir" in spec.options
        options = spec.options | ({"dir": ""} if is_engine else {})
        found.append(Spec(Path(spec.name).name, options, spec.file and Path(spec.file).name))
    return found


def is_run(folder: Path) -> bool:
    return os.path.isfile(folder / SETTINGS)  # noqa: PTH113 - It takes any text without raising.


def read_settings(folder: Path) -> RunSettings:
    try:
        fields = json.loads((folder / SETTINGS).read_bytes())
        if (version := fields.pop("arena_format")) > FORMAT_VERSION:
            raise InputError(
                f"{folder} was written by a newer version of Arena; upgrade to open it"
            )
        return RunSettings(**{"legacy_views": version < 3} | fields)
    except (json.JSONDecodeError, UnicodeError):
        raise InputError(f"{folder / SETTINGS} is damaged, or not Arena's") from None
    except (OSError, KeyError, TypeError, AttributeError):
        raise InputError(f"{folder} is not an Arena training run") from None


def write_settings(folder: Path, settings: RunSettings) -> None:
    write_json(folder / SETTINGS, {"arena_format": FORMAT_VERSION} | asdict(settings))


def snapshot_path(folder: Path, number: int) -> Path:
    return folder / SNAPSHOTS / f"{number}.safetensors"


def snapshot_numbers(folder: Path) -> list[int]:
    stems = (path.stem for path in (folder / SNAPSHOTS).glob("*.safetensors"))
    return sorted(int(stem) for stem in stems if stem.isdecimal())


def write_json(path: Path, value: object) -> None:
    with _replacing(path) as partial:
        partial.write_text(json.dumps(value, indent=2))


def write_arrays(path: Path, run: RunSettings, notes: dict[str, Any], arrays: Arrays) -> None:
    """`notes` holds JSON values."""
    texts = {name: json.dumps(value) for name, value in (_stamp(run) | notes).items()}
    whole = {name: np.require(array, requirements="C") for name, array in arrays.items()}
    with _replacing(path) as partial:
        partial.touch()
        mode = partial.stat().st_mode
        safetensors.numpy.save_file(whole, partial, texts)
        partial.chmod(mode)  # It makes a file that only its owner can read.


def read_arrays(path: Path, run: RunSettings, prefix: str | None) -> tuple[dict[str, Any], Arrays]:
    """The notes, and the arrays whose names have the prefix, without it."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            notes = {name: json.loads(text) for name, text in (file.metadata() or {}).items()}
            names = [n for n in file.keys() if prefix is not None and n.startswith(prefix)]  # noqa: SIM118
            arrays = {name.removeprefix(prefix): file.get_tensor(name) for name in names}
    except (OSError, ValueError, safetensors.SafetensorError) as error:
        raise InputError(f"{path} is missing or damaged: {error}") from None
    for name, value in _stamp(run).items():
        has_moved = name == "learners" and placeless(notes.get(name, ())) == placeless(value)
        if notes.get(name) != value and not has_moved:
            raise InputError(f"{path} has {name} {notes.get(name)}, but its run has {value}")
    return notes, arrays


def _stamp(run: RunSettings) -> dict[str, Any]:
    """Tells a file that was copied in from another run."""
    return {"game": run.game, "rules": run.rules, "learners": run.learners, "seed": run.seed}


@contextlib.contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """The file is the old one or the new one, whenever the process is killed."""
    scratch = path.parent / ".partial"  # A folder, as safetensors makes temporary files of its own.
    try:
        scratch.mkdir(parents=True, exist_ok=True)
        yield scratch / path.name
        with (scratch / path.name).open("r+b") as file:
            os.fsync(file.fileno())
        (scratch / path.name).replace(path)
    except (OSError, safetensors.SafetensorError) as error:
        raise RunError(f"cannot write {path}: {getattr(error, 'strerror', error)}") from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
