"""The charts of a report, drawn by Matplotlib."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from arena.games.scenes.canvas import shortened
from arena.leagues.training.progress import Rating
from arena.reporting.facts import Facts, History

STYLE: Any = {
    "font.size": 10,
    "text.parse_math": False,  # Names may hold dollar signs.
    "svg.fonttype": "none",
    "svg.hashsalt": "arena",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9aa0ac",
    "axes.axisbelow": True,
    "axes.formatter.use_mathtext": False,
    "grid.color": "#e6e8ec",
    "legend.frameon": False,
}
_INK, _MUTED, _WARNING = "#2b6cb0", "#6b7280", "#c53030"
_MOST_ROWS, _MOST_LABELLED_CELLS = 40, 14


class Chart(NamedTuple):
    name: str
    """For its file."""
    title: str
    caption: str
    figure: Figure


def charts(facts: Facts) -> Iterator[Chart]:
    """Call within `STYLE`."""
    if facts.history:
        yield from _training(facts.history, facts.settings.scored)
    results = facts.results
    count, rivals = len(results.standings), len(results.standings) > 1
    top = f" The best {_MOST_ROWS} of {count:,} are drawn." * (count > _MOST_ROWS)
    what = "Mean returns" if results.order == "mean_return" else "Ratings"
    yield Chart("ratings", what, f"With 95% intervals.{top}", _ratings(facts))
    if rivals and results.cross_table:
        cell = (
            "lead in returns over" if results.cross_table.leads else "share of the points against"
        )
        caption = f"The row's {cell} the column. Grey pairs never met."
        yield Chart("cross_table", "Cross table", caption, _cross_table(facts))
    if max(facts.settings.teams) > 0:
        caption = "In Elo, fitted with the ratings; and the mean return of each seat."
        yield Chart("seats", "Seat advantage", caption, _seats(facts))
    if forfeits := {row.name: float(row.forfeits) for row in results.standings if row.forfeits}:
        figure = _bars(forfeits, "Games forfeited", _WARNING, "{:,.0f}".format)
        yield Chart("forfeits", "Forfeits", "The table below gives the reasons.", figure)
    times = {row.name: facts.seconds[row.name] for row in results.standings}
    caption = (
        f"Thinking time for one seat in one game. Games played in a batch share its time.{top}"
    )
    yield Chart("time", "Time used", caption, _bars(times, "Seconds", _INK, _duration))
    yield Chart("lengths", "Game lengths", "Openings and chance's moves count.", _lengths(facts))


def _axes(
    height: float, left: float = 0.7, columns: int = 1, right: float = 0.25
) -> tuple[Figure, Any]:
    """Margins are fixed, in inches: measuring the text would take longer than drawing it."""
    figure = Figure((8, height))
    margins = {
        "left": left / 8,
        "right": 1 - right / 8,
        "bottom": 0.55 / height,
        "top": 1 - 0.15 / height,
    }
    return figure, figure.subplots(1, columns, gridspec_kw=margins | {"wspace": 0.4})


def _named_rows(names: Sequence[str]) -> tuple[Figure, Axes]:
    labels = [shortened(name, 34) for name in names]
    figure, axes = _axes(0.9 + 0.27 * len(names), 0.3 + 0.085 * max(map(len, labels)))
    axes.set_yticks(range(len(names)), labels)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.grid(axis="x")
    return figure, axes


def _ratings(facts: Facts) -> Figure:
    rows, by_return = facts.results.standings[:_MOST_ROWS], facts.results.order == "mean_return"
    figure, axes = _named_rows([row.name for row in rows])
    middles = np.array([row.mean_return if by_return else row.elo for row in rows])
    highs = np.array([row.return_high if by_return else row.high for row in rows], float)
    axes.errorbar(middles, range(len(rows)), xerr=highs - middles, fmt="o", color=_INK, capsize=3)
    axes.set_xlabel("Mean return" if by_return else "Elo")
    return figure


def _cross_table(facts: Facts) -> Figure:
    names = [shortened(row.name, 28) for row in facts.results.standings]
    table = facts.results.cross_table
    assert table
    games, written = np.array(table.games), "{x:+z.3g}" if table.leads else "{x:.0%}"
    cells = np.where(games > 0, table.leads or np.divide(table.points, games.clip(1)), np.nan)
    level, reach = (0.0, float(np.abs(table.leads).max()) or 1.0) if table.leads else (0.5, 0.5)
    count, is_named = len(names), len(names) <= _MOST_ROWS
    left = 0.7 + 0.085 * max(map(len, names)) * is_named
    figure, axes = _axes(min(7.5, 1 + 0.45 * count), left, right=0.7)
    axes.set_facecolor("#c4c8cf")
    extent = 0.5, count + 0.5, count + 0.5, 0.5
    colours = Normalize(level - reach, level + reach)
    image = axes.imshow(cells, "RdBu", colours, aspect="auto", extent=extent, interpolation="none")
    figure.colorbar(image, format=written, fraction=0.04, pad=0.03, aspect=4 + count // 2)
    ranks = range(1, count + 1)
    if is_named:
        axes.set_yticks(
            ranks, [f"{name} ({rank})" for rank, name in zip(ranks, names, strict=True)]
        )
        axes.set_xticks(ranks[:: 1 + count // 21])
    axes.set_xlabel("Opponent, by rank")
    for row, column in np.argwhere(games > 0) if count <= _MOST_LABELLED_CELLS else ():
        text = written.format(x=cells[row, column])
        ink = "white" if abs(cells[row, column] - level) > 0.6 * reach else "black"
        axes.text(column + 1, row + 1, text, ha="center", va="center", color=ink, size=9)
    return figure


def _seats(facts: Facts) -> Figure:
    figure, (left, right) = _axes(2.4, columns=2)
    is_teams = len(facts.results.seat_advantage) < len(facts.seat_returns)
    for axes, values, label, unit, form in (
        (left, facts.results.seat_advantage, "Team" if is_teams else "Seat", "Elo", "{:+.0f}"),
        (right, facts.seat_returns, "Seat", "Mean return", "{:+.3g}"),
    ):
        bars = axes.bar(range(len(values)), values, 0.6, color=_INK)
        if len(values) <= 8:
            axes.bar_label(bars, fmt=form, padding=2, size=9)
        axes.axhline(0, color=_MUTED, linewidth=0.8)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.margins(y=0.25)
        axes.set(xlabel=label, ylabel=unit)
    return figure


def _bars(values: dict[str, float], unit: str, colour: str, form: Callable[[float], str]) -> Figure:
    names, sizes = list(values)[:_MOST_ROWS], list(values.values())[:_MOST_ROWS]
    figure, axes = _named_rows(names)
    bars = axes.barh(range(len(names)), sizes, 0.6, color=colour)
    axes.bar_label(bars, list(map(form, sizes)), padding=3, size=9)
    axes.margins(x=0.15)
    axes.set_xlabel(unit)
    return figure


def _duration(seconds: float) -> str:
    scale, unit = next((p for p in ((1, "s"), (1e-3, "ms")) if seconds >= p[0]), (1e-6, "µs"))
    return f"{seconds / scale:.3g} {unit}" if seconds < 1000 else f"{seconds:,.0f} s"


def _lengths(facts: Facts) -> Figure:
    figure, axes = _axes(2.4, 0.9)
    plies = np.flatnonzero(facts.lengths)
    step = 1 + (plies[-1] - plies[0]) // 100
    edges = np.arange(plies[0], plies[-1] + step + 1, step) - 0.5
    axes.stairs(*np.histogram(plies, edges, weights=facts.lengths[plies]), fill=True, color=_INK)
    axes.set(xlabel="Plies", ylabel="Games", xlim=(edges[0] - 2, edges[-1] + 2))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, nbins="auto"))
    axes.grid(axis="y")
    return figure


def _training(history: History, scored: bool) -> Iterator[Chart]:
    lines: dict[str, list[Rating]] = {}
    for rating in history.snapshots:
        lines.setdefault(rating.learner, []).append(rating)
    caption = "Snapshots with 95% intervals, as they play in the league. Dashes are anchors."
    name, title = ("returns", "Return") if scored else ("elo", "Elo")
    figure = _curves(lines, history.anchors, scored)
    yield Chart(f"{name}_over_time", f"{title} over time", caption, figure)
    measured = (item for rating in history.snapshots for item in rating.figures.items())
    if losses := sorted({name for name, value in measured if isinstance(value, float)}):
        readers: Any = {
            name.replace("_", " ").capitalize(): lambda r, name=name: r.figures.get(name, np.nan)
            for name in losses
        }
        yield Chart(
            "losses", "Losses and other figures", "At each snapshot.", _figures(lines, readers)
        )
    caption = (
        "Lines join a snapshot to its parent, and arcs to the opponents that it trained against. "
        "A square starts from nothing; a hollow mark is no longer kept."
    )
    yield Chart("family_tree", "Family tree", caption, _family(lines))


def _minutes(ratings: Sequence[Rating]) -> list[float]:
    return [rating.seconds / 60 for rating in ratings]


def _legend(axes: Axes, handles: list[Any], names: Sequence[str]) -> None:
    """Labels are passed apart, or a name that begins with an underscore would be left out."""
    if len(names) > 1:
        axes.legend(handles, [f" {shortened(name, 34)}" for name in names], fontsize=9)


def _curves(lines: dict[str, list[Rating]], anchors: dict[str, float], scored: bool) -> Figure:
    (figure, axes), handles = _axes(4, 0.8), []
    for ratings in lines.values():
        lows, values, highs = zip(*(rating.merit(scored) for rating in ratings), strict=True)
        handles += axes.plot(_minutes(ratings), values, "o-", markersize=3)
        axes.fill_between(_minutes(ratings), lows, highs, alpha=0.15, color=handles[-1].get_color())
    for name, value in anchors.items():
        axes.axhline(value, color=_MUTED, linestyle="--", linewidth=0.8)
        place = {"transform": axes.get_yaxis_transform(), "ha": "right", "va": "bottom"}
        axes.text(0.995, value, shortened(name, 34), color=_MUTED, size=8, **place)
    axes.set(xlabel="Minutes", ylabel="Mean return" if scored else "Elo")
    _legend(axes, handles, list(lines))
    return figure


def _figures(
    lines: dict[str, list[Rating]], readers: dict[str, Callable[[Rating], float]]
) -> Figure:
    figure, panels = _axes(2.6, 0.8, len(readers))
    for axes, (label, read) in zip(np.atleast_1d(panels), readers.items(), strict=True):
        handles = [axes.plot(_minutes(r), list(map(read, r)), ".-")[0] for r in lines.values()]
        axes.set(xlabel="Minutes", ylabel=label)
        axes.grid()
    _legend(axes, handles, list(lines))
    return figure


def _family(lines: dict[str, list[Rating]]) -> Figure:
    figure, axes = _named_rows(list(lines))
    figure.set_figheight(height := 1.2 + 0.6 * len(lines))
    axes.set_position(
        (axes.get_position().x0, 0.55 / height, axes.get_position().width, 1 - 0.7 / height)
    )
    axes.grid(False)
    places = {
        f"{rating.learner}@{rating.snapshot}": (rating.steps, row)
        for row, ratings in enumerate(lines.values())
        for rating in ratings
    }
    along = np.linspace(0, 1, 12)
    for row, ratings in enumerate(lines.values()):
        for rating in ratings:
            colour = f"C{row}"
            if rating.parent is not None:
                start = places[f"{rating.learner}@{rating.parent}"][0]
                axes.plot([start, rating.steps], [row, row], color=colour, linewidth=2)
            for name in rating.opponents.keys() & places.keys():
                (x, y), share = places[name], rating.opponents[name]
                arc = y + (row - y) * along - 0.45 * np.sin(np.pi * along) * (y == row)
                axes.plot(
                    x + (rating.steps - x) * along,
                    arc,
                    color=colour,
                    alpha=0.1 + 0.5 * share,
                    lw=0.7,
                )
            mark = "s" if rating.parent is None else "o"
            face = colour if rating.kept else "white"
            axes.plot(rating.steps, row, mark, color=colour, markerfacecolor=face, ms=6, zorder=3)
    axes.set_xlabel("Steps")
    return figure
