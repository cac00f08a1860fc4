"""Standings while a tournament runs: redrawn on a terminal, and otherwise a line now and then."""

import shlex
import time
from typing import TYPE_CHECKING, Self

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from arena.terminal.pages import console
from arena.terminal.standings import ranking

if TYPE_CHECKING:
    import arena

_RATING_SHARE = 0.05
"""Of the run's time, at most, goes to ratings that are only shown."""


class Watcher:
    def __init__(self) -> None:
        self._console = console(stderr=True)
        columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
        self._bar = Progress(*columns, console=self._console)
        self._task = self._bar.add_task("Starting (a new game is compiled first)", total=None)
        self._live = Live(self._bar, console=self._console, transient=True, refresh_per_second=4)
        self._last: arena.Progress | None = None
        self._due = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._live.stop()
        if kind is KeyboardInterrupt and self._last and self._last.out.exists():
            command = f"arena resume {shlex.quote(str(self._last.out))}"
            self._console.print(f"Stopped after {self._last.done:,} games. Go on with: {command}")

    def update(self, progress: "arena.Progress") -> None:
        first, self._last, now = not self._last, progress, time.monotonic()
        if not self._console.is_terminal:
            if not first and now >= self._due:
                self._console.print(
                    f"{progress.done:,} of {progress.total:,} games in {progress.out}"
                )
                self._due = now + 10
        elif first:
            self._live.start()
        else:
            self._bar.update(
                self._task, description="Games", completed=progress.done, total=progress.total
            )
            if now >= self._due:
                self._live.update(self._page(progress))
                # The first rating also waits for imports, and says nothing about the next.
                spent = time.monotonic() - now if self._due else 0
                self._due = now + max(0.5, spent / _RATING_SHARE)

    def _page(self, progress: "arena.Progress") -> RenderableType:
        rows = max(1, self._console.height - 6)
        return Group(ranking(progress.results(), rows), "", self._bar, f"Storing in {progress.out}")
