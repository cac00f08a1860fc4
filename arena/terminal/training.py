"""A training run, while it lasts and when it ends."""

import shlex
from collections.abc import Mapping

from rich.console import Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from arena.leagues.training.merit import Merit
from arena.leagues.training.progress import Training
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
    merit, unit = last.merit(run.scored), "return" if run.scored else "Elo"
    worth = f"{unit} {_value(merit.value, run.scored)} {_margin(merit, run.scored)}"
    return f"{text}, snapshot {last.snapshot} at {worth.rstrip()}"


def page(run: Training) -> Group:
    command = shlex.join(["arena", "tournament", run.game, run.agent, "random"])
    playing = shlex.join(["arena", "play", run.game, run.agent])
    done = f"Trained for {run.steps:,} steps in {run.seconds:.1f} s."
    for learner, snapshot in list(run.best.items())[:1]:
        done += f" The folder plays snapshot={snapshot} of {learner}."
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
    merits = [row.merit(run.scored) for row in rows]
    low, high = min(merit.low for merit in merits), max(merit.high for merit in merits)

    named = max(len(row.learner) for row in rows) + 2 if learners > 1 else 0
    columns = max(10, _CURVE_COLUMNS - named - 8 * run.scored)

    def column(value: float) -> int:
        return round((value - low) / (high - low or 1) * (columns - 1))

    headers = ["Snapshot", *["Learner"] * (learners > 1), "Time", "Return" if run.scored else "Elo"]
    grid = table(*headers, "95%", "", left=(1,) * (learners > 1) + (len(headers) + 1,))
    for row, merit in zip(rows, merits, strict=True):
        start, middle, end = map(column, merit)
        drawn = Text.assemble(
            " " * start, "-" * (middle - start), ("o", "bold"), "-" * (end - middle)
        )
        drawn.stylize("cyan")
        names = str(row.snapshot), *[row.learner] * (learners > 1)
        value = Text(_value(merit.value, run.scored), "bold")
        grid.add_row(*names, _clock(row.seconds), value, _margin(merit, run.scored), drawn)
    fixed = run.anchor_returns if run.scored else run.anchors
    anchors = ", ".join(f"{name} {_value(value, run.scored)}" for name, value in fixed.items())
    return [grid, Text(f"Anchors: {anchors}", "dim"), ""]


def _value(value: float, scored: bool) -> str:
    return f"{value:+z.4g}" if scored else f"{round(value):+}"


def _margin(merit: Merit, scored: bool) -> str:
    margin = merit.high - merit.value
    return f"±{margin:{'.3g' if scored else '.0f'}}" if margin else ""


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes}:{seconds:02}"
