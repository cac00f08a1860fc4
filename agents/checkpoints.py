"""The folder of a training run: JSON and safetensors, so that loading runs no code."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import safetensors
import safetensors.numpy

from arena.agents.agent import Agent
from arena.agents.learner import Arrays, Learner
from arena.agents.learners.tabular import Tabular
from arena.games.errors import InputError, RunError

FORMAT_VERSION = 1
SETTINGS, CHECKPOINT = "run.json", "checkpoint.safetensors"
_FROZEN: dict[str, type[Agent]] = {"tabular": Tabular}


@dataclass(frozen=True)
class RunSettings:
    game: str
    game_spec: str
    rules: str
    learner: str
    seed: int
    steps: int | None
    """With `minutes`, the length last asked for."""
    minutes: float | None


def is_run(folder: Path) -> bool:
    return os.path.isfile(folder / SETTINGS)  # noqa: PTH113 - It takes any text without raising.


def read_settings(folder: Path) -> RunSettings:
    try:
        fields = json.loads((folder / SETTINGS).read_bytes())
        if fields.pop("arena_format") > FORMAT_VERSION:
            raise InputError(
                f"{folder} was written by a newer version of Arena; upgrade to open it"
            )
        return RunSettings(**fields)
    except (OSError, json.JSONDecodeError, UnicodeError, KeyError, TypeError, AttributeError):
        raise InputError(f"{folder} is not an Arena training run") from None


def write_settings(folder: Path, settings: RunSettings) -> None:
    fields = {"arena_format": FORMAT_VERSION} | asdict(settings)
    _replace(folder / SETTINGS, json.dumps(fields, indent=2).encode())


def save(folder: Path, learner: Learner, seconds: float) -> None:
    """One file holds the learner and its frozen agent, so the two always agree."""
    agent = learner.freeze()
    kind = next(name for name, frozen in _FROZEN.items() if isinstance(agent, frozen))
    arrays = {f"learner.{name}": array for name, array in learner.state().items()}
    arrays |= {f"agent.{name}": array for name, array in vars(agent).items()}
    notes = {"agent": kind, "steps": str(learner.steps), "seconds": repr(seconds)}
    _replace(folder / CHECKPOINT, safetensors.numpy.save(arrays, notes))


def restore(folder: Path, learner: Learner) -> float:
    """Gives the seconds trained so far."""
    if not (folder / CHECKPOINT).exists():
        return 0.0
    notes, arrays = _read(folder, "learner.")
    learner.restore(int(notes["steps"]), arrays)
    return float(notes["seconds"])


def load_agent(folder: Path) -> tuple[Agent, str]:
    """The trained agent, and a hash of its content."""
    notes, arrays = _read(folder, "agent.")
    content = hashlib.sha256()
    for name in sorted(arrays):
        content.update(arrays[name].data)
    return _FROZEN[notes["agent"]](**arrays), content.hexdigest()


def _read(folder: Path, prefix: str) -> tuple[dict[str, Any], Arrays]:
    try:
        with safetensors.safe_open(folder / CHECKPOINT, "numpy") as file:
            names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
            return file.metadata(), {n.removeprefix(prefix): file.get_tensor(n) for n in names}
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(f"cannot read {folder / CHECKPOINT}: {error}") from None


def _replace(path: Path, data: bytes) -> None:
    """The file is the old one or the new one, whenever the process is killed."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise RunError(f"cannot write {path}: {error.strerror}") from None
