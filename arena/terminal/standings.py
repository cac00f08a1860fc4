"""The table of results."""

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from arena.leagues.ratings.results import Results
from arena.terminal.pages import table

_CROSS_TABLE_ENTRANTS = 12
"""A larger cross table fits no screen; --json has it."""


def page(results: Results) -> Group:
    parts: list[RenderableType] = [Text(f"{results.game}: {results.games:,} games", "bold"), ""]
    parts.append(ranking(results))
    if 2 < len(results.standings) <= _CROSS_TABLE_ENTRANTS:
        parts += ["", cross_table(results)]
    parts.append("")
    if match := results.match:
        parts.append(
            f"{match.first} against the other: {match.elo:+.1f} ± {match.error:.1f} Elo, "
            f"likelihood of superiority {match.los:.1f}%"
        )
    advantage = results.seat_advantage
    if len(advantage) == 2:
        parts.append(f"The first seat is worth {round(advantage[0] - advantage[1]):+} Elo.")
    elif len(advantage) > 2:
        parts.append(
            "The seats are worth " + ", ".join(f"{round(a):+}" for a in advantage) + " Elo."
        )
    parts.append(Text(f"Model: {results.model}.", "dim"))
    parts += [Text(notice, "yellow") for notice in results.notices]
    if results.out:
        parts.append(f"Stored in {results.out}")
    return Group(*parts)


def ranking(results: Results, most: int | None = None) -> Table:
    headers = "#", "Entrant", "Elo", "95%", "Games", "Points", "Score", "Return", "Forfeits"
    grid = table(*headers, left=(1,))
    for rank, row in enumerate(results.standings[:most], 1):
        grid.add_row(
            str(rank),
            row.name,
            Text(f"{round(row.elo)}", "bold"),
            f"±{(row.high - row.low) / 2:.0f}",
            f"{row.games:,}",
            f"{row.points:,.1f}",
            f"{row.points / row.games:.1%}" if row.games else "",
            f"{row.mean_return:+z.2f}",
            Text(f"{row.forfeits:,}", "red" if row.forfeits else ""),
        )
    return grid


def cross_table(results: Results) -> Table:
    names = [row.name for row in results.standings]
    grid = table("#", "Score against", *map(str, range(1, len(names) + 1)), left=(1,))
    rows = zip(names, results.cross_table.points, results.cross_table.games, strict=True)
    for rank, (name, points, games) in enumerate(rows, 1):
        scores = (f"{p / n:.0%}" if n else "-" for p, n in zip(points, games, strict=True))
        grid.add_row(str(rank), name, *scores)
    return grid
