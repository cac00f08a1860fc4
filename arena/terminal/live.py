"""Progress while a run lasts: redrawn on a terminal, and otherwise a line now and then."""

import shlex
import time
from collections import deque
from pathlib import Path
from typing import Self

from rich.console import Group
from rich.live import Live
from rich.progress import BarColumn, MofNCompleteColumn, TimeRemainingColumn
from rich.progress import Progress as Bar

from arena.leagues.tournament import Progress
from arena.leagues.training.progress import Training
from arena.terminal import training
from arena.terminal.pages import console
from arena.terminal.standings import match_lines, ranking

_RATING_SHARE = 0.05
"""Of the run's time, at most, goes to ratings that are only shown."""


class Watcher:
    def __init__(self, is_part: bool = False) -> None:
        """`is_part` if the run is one of several in a folder."""
        self._is_part, self._console = is_part, console(stderr=True)
        columns = "Games", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
        self._bar = Bar(*columns, console=self._console)
        self._task = self._bar.add_task("")
        starting = "Starting; on first use a game is compiled, which takes some seconds."
        self._live = Live(starting, console=self._console, transient=True, refresh_per_second=4)
        self._last: Progress | Training | None = None
        self._recent: deque[Training] = deque(maxlen=50)
        self._due = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is KeyboardInterrupt:
            self.break_off()
        self._live.stop()

    def break_off(self) -> None:
        """Say where the run stopped, and how it goes on."""
        self._live.stop()
        if self._last and Path(_place(self._last)).exists():
            command = shlex.join(["arena", "resume", _place(self._last)])
            if self._is_part:
                command = f"the same command and --out {Path(_place(self._last)).parent}"
            self._console.print(f"Stopped at {_line(self._last)}. Go on with: {command}")
        self._last = None

    def update(self, progress: Progress | Training) -> None:
        first, self._last, now = not self._last, progress, time.monotonic()
        if not self._console.is_terminal:
            if not first and now >= self._due:
                self._console.print(f"{_line(progress)}, in {_place(progress)}")
                self._due = now + 10
        elif first:
            self._live.start()
        elif isinstance(progress, Training):
            self._show_training(progress)
        else:
            self._bar.update(self._task, completed=progress.done, total=progress.total)
            if now >= self._due:
                results = progress.results()
                table = ranking(results, most=max(1, self._console.height - 6))
                place = f"Storing in {progress.out}"
                self._live.update(Group(table, "", *match_lines(results), self._bar, place))
                # The first rating also waits for imports, and says nothing about the next.
                spent = time.monotonic() - now if self._due else 0
                self._due = now + max(0.5, spent / _RATING_SHARE)

    def _show_training(self, now: Training) -> None:
        self._recent.append(now)
        then = self._recent[0]
        elapsed, rates, left = now.seconds - then.seconds, {}, None
        if elapsed > 0 and now.done > then.done:
            left = (1 - now.done) * elapsed / (now.done - then.done)
            counts = {name: n for name, n in now.figures.items() if isinstance(n, int)}
            rates = {
                name: max(0, n - then.figures.get(name, 0)) / elapsed for name, n in counts.items()
            }
        self._live.update(training.live(now, rates, left, self._console.height))


def _place(progress: Progress | Training) -> str:
    return progress.agent if isinstance(progress, Training) else str(progress.out)


def _line(progress: Progress | Training) -> str:
    if isinstance(progress, Training):
        return training.line(progress)
    llr = "" if progress.llr is None else f", LLR {progress.llr:.2f}"
    return f"{progress.done:,} of {progress.total:,} games{llr}"
