"""A run's figures as TensorBoard events, where the `train` extra has installed it."""

import importlib.util
from pathlib import Path

from arena.leagues.training.progress import Training

_EVERY_SECONDS = 1.0


class Events:
    def __init__(self, folder: Path, last: Training) -> None:
        self._last, self._writer = last, None
        if importlib.util.find_spec("tensorboard"):
            from tensorboard.summary import Writer

            self._writer = Writer(str(folder))

    def add(self, now: Training) -> None:
        last = self._last
        rated, elapsed = now.snapshots[len(last.snapshots) :], now.seconds - last.seconds
        if not self._writer or (elapsed < _EVERY_SECONDS and not rated):
            return
        for name, value in now.figures.items():
            self._writer.add_scalar(name, value, now.steps)
            if isinstance(value, int) and elapsed > 0:
                rate = max(0, value - last.figures.get(name, 0)) / elapsed
                self._writer.add_scalar(f"{name}_per_second", rate, now.steps)
        for rating in rated:
            for name in ("elo", "low", "high", "mean_return"):
                self._writer.add_scalar(
                    f"{rating.learner}/{name}", getattr(rating, name), rating.steps
                )
        self._writer.flush()
        self._last = now

    def close(self) -> None:
        if self._writer:
            self._writer.close()
