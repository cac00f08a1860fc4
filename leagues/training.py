"""Trains a learner into a folder, going on from whatever the folder already holds."""

import contextlib
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arena.agents import checkpoints
from arena.agents.checkpoints import RunSettings
from arena.agents.learner import Learner
from arena.agents.registry import find_learner
from arena.agents.search.budget import slices
from arena.games.errors import InputError
from arena.games.registry import find_game
from arena.leagues.lock import locked

_SAVE_SECONDS = 30


@dataclass(frozen=True)
class Training:
    steps: int
    seconds: float
    """Of training, over all the times that the run was started."""
    agent: str
    """The spec that enters the result in a tournament."""
    game: str
    figures: Mapping[str, Any]
    """What the learner reports. It is empty until training ends."""

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it."""
        return {"steps": self.steps, "seconds": self.seconds, "agent": self.agent, **self.figures}


def run_training(
    game: str,
    learner_spec: str,
    out: Path,
    steps: int | None,
    minutes: float | None,
    seed: int | None,
    watch: Callable[[Training], None],
) -> Training:
    source = find_game(game)
    rules = source.build()
    identity, recipe = find_learner(learner_spec, source, rules)

    def settle() -> RunSettings:
        old = _stored(out)
        chosen = getattr(old, "seed", 0) if seed is None else seed
        new = RunSettings(
            source.identity, source.spec, source.rules(rules), identity, chosen, steps, minutes
        )
        for name in ("game", "rules", "learner", "seed") if old else ():
            if getattr(old, name) != getattr(new, name):
                was, now = getattr(old, name), getattr(new, name)
                raise InputError(
                    f"{out} has {name} {was}, not {now}; keep that or choose another --out"
                )
        return new

    settings = settle()
    with source.blamed():
        learner = recipe.learner(rules, settings.seed)
        learner.train(0)  # Compiles, so that the clock does not count it.
    with locked(out), source.blamed():
        if settle() != settings:
            raise InputError(f"another run has just written to {out}")
        seconds = checkpoints.restore(out, learner)
        out.mkdir(exist_ok=True)
        checkpoints.write_settings(out, settings)
        for seconds in _train(learner, settings, out, seconds):  # noqa: B020
            watch(Training(learner.steps, seconds, str(out), game, {}))
        return Training(learner.steps, seconds, str(out), game, learner.report())


def _stored(out: Path) -> RunSettings | None:
    is_new = not out.exists() or (out.is_dir() and not any(out.glob("[!.]*")))
    return None if is_new else checkpoints.read_settings(out)


def _train(learner: Learner, settings: RunSettings, out: Path, seconds: float) -> Iterator[float]:
    """Yields the seconds trained after each slice of work, and saves however it ends."""
    goal = settings.steps or (None if settings.minutes else learner.usual_steps)
    steps = max(0, goal - learner.steps) if goal else None
    left = 60 * settings.minutes - seconds if settings.minutes else None
    if steps == 0 or (left is not None and left <= 0):
        return
    start, saved, pause = time.perf_counter() - seconds, seconds, _SAVE_SECONDS
    with _deferred_interrupt() as interrupted:
        for amount in slices(steps, left, first=1):
            learner.train(amount)
            seconds = time.perf_counter() - start
            yield seconds
            if interrupted.is_set():
                break
            if seconds - saved > pause:
                checkpoints.save(out, learner, seconds)
                saved = time.perf_counter() - start
                pause = max(_SAVE_SECONDS, round(20 * (saved - seconds)))
        checkpoints.save(out, learner, seconds)


@contextlib.contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Holds Ctrl-C back until the block ends, so that no half-done step is saved."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return
    previous = signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, previous)
    if interrupted.is_set():
        raise KeyboardInterrupt
