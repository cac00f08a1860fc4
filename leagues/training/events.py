"""A run's figures as TensorBoard events, where the `train` extra has installed it."""

import importlib.util
from pathlib import Path

from arena.leagues.training.progress import Training

_EVERY_SECONDS = 1.0
_ELO, _RETURNS = ("low", "elo", "high"), ("return_low", "mean_return", "return_high")


class Events:
    def __init__(self, folder: Path, last: Training) -> None:
        self._last, self._writer = last, None
        if importlib.util.find_spec("tensorboard"):
            from tensorboard.summary import Writer

            self._writer = Writer(str(folder))

    def add(self, now: Training) -> None:
        last = self._last
        known = max((rating.steps for rating in last.snapshots), default=-1)
        rated, elapsed = [r for r in now.snapshots if r.steps > known], now.seconds - last.seconds
        if not self._writer or (elapsed < _EVERY_SECONDS and not rated):
            return
        for name, value in now.figures.items():
            if isinstance(value, int | float):
                self._writer.add_scalar(name, value, now.steps)
            if isinstance(value, int) and elapsed > 0:
                rate = max(0, value - last.figures.get(name, 0)) / elapsed
                self._writer.add_scalar(f"{name}_per_second", rate, now.steps)
        for rating in rated:
            names = _RETURNS if now.scored else _ELO
            for name, value in zip(names, rating.merit(now.scored), strict=True):
                self._writer.add_scalar(f"{rating.learner}/{name}", value, rating.steps)
        self._writer.flush()
        self._last = now

    def close(self) -> None:
        if self._writer:
            self._writer.close()
