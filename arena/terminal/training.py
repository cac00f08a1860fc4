"""A training run, while it lasts and when it ends."""

import shlex
from collections.abc import Mapping

from rich.console import Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from arena.leagues.training.progress import Rating, Training
from arena.terminal.pages import figures, table

_CURVE_COLUMNS = 48
_FINAL_ROWS = 16


def live(run: Training, rates: Mapping[str, float], left: float | None, height: int) -> Group:
    """`rates` holds, for each figure that counts work, how much is done in a second."""
    bar = Table.grid(padding=(0, 1))
    remaining = "" if left is None else f", {_clock(left)} left"
    bar.add_row(
        ProgressBar(1, run.done, 30), f"{run.steps:,} steps, {_clock(run.seconds)}{remaining}"
    )
    rows: dict[str, dict[str, str]] = {}
    for name, value in run.figures.items():
        learner, _, figure = name.rpartition("/")
        if name in rates or isinstance(value, float):
            text = f"{rates[name]:,.0f}/s" if name in rates else f"{value:.3f}"
            rows.setdefault(learner, {})[figure.replace("_", " ")] = text
    headers = list(dict.fromkeys(figure for row in rows.values() for figure in row))
    grid = table("", *headers)
    for learner, row in rows.items():
        grid.add_row(learner, *(row.get(figure, "") for figure in headers))
    curve = _curve(run, max(3, height - 11 - len(rows))) if run.snapshots else []
    speeds: list[RenderableType] = [grid, ""] if rows else []
    return Group(*curve, *speeds, bar, f"Storing in {run.agent}")


def line(run: Training) -> str:
    text = f"{run.steps:,} steps after {run.seconds:.0f} s"
    if not run.snapshots:
        return text
    last = run.snapshots[-1]
    worth = f"return {last.mean_return:+.4g}" if run.solo else f"Elo {_elo(last)} {_margin(last)}"
    return f"{text}, snapshot {last.snapshot} at {worth}"


def page(run: Training) -> Group:
    command = shlex.join(["arena", "tournament", run.game, run.agent, "random"])
    playing = shlex.join(["arena", "play", run.game, run.agent])
    done = f"Trained for {run.steps:,} steps in {run.seconds:.1f} s."
    curve = _curve(run, _FINAL_ROWS) if run.snapshots else []
    return Group(
        *curve, done, *figures(run.figures), f"Enter it with: {command}", f"Play it with: {playing}"
    )


def _curve(run: Training, most: int) -> list[RenderableType]:
    """A row for each of up to `most` snapshots, spread over the run, with its interval drawn."""
    learners = len({rating.learner for rating in run.snapshots})
    moments = sorted({rating.steps for rating in run.snapshots})
    count = min(len(moments), max(1, most // learners))
    chosen = {moments[-1 - round(i * (len(moments) - 1) / max(count - 1, 1))] for i in range(count)}
    rows = [rating for rating in run.snapshots if rating.steps in chosen]
    low, high = min(row.low for row in rows), max(row.high for row in rows)

    named = max(len(row.learner) for row in rows) + 2 if learners > 1 else 0
    columns = max(10, _CURVE_COLUMNS - named - 10 * run.solo)

    def column(elo: float) -> int:
        return round((elo - low) / (high - low or 1) * (columns - 1))

    headers = ["Snapshot", *["Learner"] * (learners > 1), "Time", *["Return"] * run.solo]
    grid = table(*headers, "Elo", "95%", "", left=(1,) * (learners > 1) + (len(headers) + 2,))
    for row in rows:
        start, middle, end = map(column, (row.low, row.elo, row.high))
        drawn = Text.assemble(
            " " * start, "-" * (middle - start), ("o", "bold"), "-" * (end - middle)
        )
        drawn.stylize("cyan")
        names = str(row.snapshot), *[row.learner] * (learners > 1)
        returns = [f"{row.mean_return:+.4g}"] * run.solo
        grid.add_row(
            *names, _clock(row.seconds), *returns, Text(_elo(row), "bold"), _margin(row), drawn
        )
    anchors = ", ".join(f"{name} {round(elo):+}" for name, elo in run.anchors.items())
    return [grid, Text(f"Anchors: {anchors}", "dim"), ""]


def _elo(rating: Rating) -> str:
    return f"{round(rating.elo):+}"


def _margin(rating: Rating) -> str:
    return f"±{rating.high - rating.elo:.0f}"


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes}:{seconds:02}"
