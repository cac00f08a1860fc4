"""Training learners."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

from arena.leagues.plan import Request
from arena.leagues.training import Training, run_training


def train(
    game: str,
    learner: str,
    *,
    out: str | PathLike[str],
    steps: int | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    progress: Callable[[Training], None] | None = None,
) -> Training:
    """Train into the folder `out` until its total `steps` or `minutes`, whichever comes first."""
    asked = Request.checked(steps=steps, minutes=minutes, seed=seed)
    limits = asked.steps, asked.minutes, asked.seed
    return run_training(
        game, learner, Path(out).expanduser(), *limits, progress or (lambda _: None)
    )
