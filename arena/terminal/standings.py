"""The table of results."""

import itertools
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from arena.leagues.ratings.results import Equilibria, Results, Standing, Tie
from arena.terminal.pages import table

if TYPE_CHECKING:
    from arena.api.tuning import Tuned

_CROSS_TABLE_ENTRANTS = 12
"""A larger cross table fits no screen; --json has it."""
_LISTED = 63


def page(results: Results) -> Group:
    parts: list[RenderableType] = [Text(f"{results.game}: {results.games:,} games", "bold"), ""]
    parts.append(ranking(results))
    if 2 < len(results.standings) <= _CROSS_TABLE_ENTRANTS:
        parts += ["", cross_table(results)]
    if results.bracket:
        parts += ["", bracket(results.bracket, results.order != "elo")]
    if results.equilibria and results.cycle:
        parts += ["", equilibria(results, results.equilibria)]
    parts += ["", *match_lines(results)]
    if results.reference:
        origin = ", ".join(f"{value:g}" for value in results.reference)
        parts.append(f"Hypervolumes are of the returns of all an entrant's games, from ({origin}).")
    advantage = results.seat_advantage if results.order == "elo" else []
    advantage = advantage if any(advantage) else []
    if len(advantage) == 2:
        parts.append(f"The first seat is worth {round(advantage[0] - advantage[1]):+} Elo.")
    elif len(advantage) > 2:
        parts.append(
            "The seats are worth " + ", ".join(f"{round(a):+}" for a in advantage) + " Elo."
        )
    if len(results.standings) > 1:
        parts.append(Text(f"Model: {results.model}.", "dim"))
    parts += [Text(notice, "yellow") for notice in results.notices]
    if results.out:
        parts.append(f"Stored in {results.out}")
    return Group(*parts)


def ranking(results: Results, most: int | None = None) -> Table:
    """What the order rests on comes first."""
    by_return, alone = results.order != "elo", len(results.standings) == 1
    with_elo = not alone and (not by_return or bool(results.anchors))
    is_adjusted = any(row.mean_return != row.observed_return for row in results.standings)
    headers = ["Return", "95%"] * by_return + ["Observed"] * is_adjusted
    headers += ["Elo", "95%"] * with_elo + ["Games"]
    headers += ["Score"] * (not alone) + ["Points", "Return"] * (not by_return)
    headers = ["Hypervolume", "Front"] * bool(results.reference) + headers
    grid = table("#", "Entrant", *headers, "Forfeits", left=(1,))
    for rank, row in enumerate(results.standings[:most], 1):
        cells: list[RenderableType] = []
        if results.reference:
            cells += Text(f"{row.hypervolume:,.6g}", "bold"), str(len(row.front or ()))
        if by_return:
            cells += _mean_return(row)
        if is_adjusted:
            cells.append(_number(row.observed_return))
        if with_elo:
            cells += (
                Text(str(round(row.elo)), "" if by_return else "bold"),
                f"±{row.high - row.elo:.0f}",
            )
        cells.append(f"{row.games:,}")
        if not alone:
            cells.append(f"{row.points / row.games:.1%}" if row.games else "")
        if not by_return:
            cells += f"{row.points:,.1f}", f"{row.mean_return:+z.2f}"
        grid.add_row(
            str(rank), row.name, *cells, Text(f"{row.forfeits:,}", "red" * bool(row.forfeits))
        )
    return grid


def _mean_return(row: Standing) -> tuple[Text, str]:
    high, digits = row.return_high, _digits(row.mean_return)
    margin = "" if high is None else f"±{high - row.mean_return:.{digits}f}"
    return Text(_number(row.mean_return), "bold"), margin


def _number(value: float) -> str:
    return f"{value:+z,.{_digits(value)}f}"


def _digits(value: float) -> int:
    return 3 if abs(value) < 10 else 2 if abs(value) < 100 else 1


def tuned(found: "Tuned") -> Group:
    grid = table("Trial", "Result", left=(0,))
    for spec, result in itertools.islice(found.trials.items(), 10):
        grid.add_row(spec, f"{result:,.4g}")
    verdict = "It is ahead" if found.confirmed else "It is not shown to be ahead"
    last = f"Best: {found.best}\n{verdict} of {found.against} on these fresh games."
    return Group(grid, "", page(found.confirmation), "", Text(last, "bold"))


def match_lines(results: Results) -> list[Text]:
    return [Text(line) for line in results.match.lines()] if results.match else []


def bracket(ties: list[Tie], by_return: bool) -> Table:
    grid = table("Stage", "Winner", "Score", "Against", left=(1, 3))
    for tie in ties[-_LISTED:]:
        score = (
            "tie-break" if tie.score <= 0.5 else "by return" if by_return else f"{tie.score:.1%}"
        )
        grid.add_row("Final" if tie is ties[-1] else str(tie.stage), tie.winner, score, tie.loser)
    return grid


def equilibria(results: Results, found: Equilibria) -> Table:
    grid = table(
        "#", "Allowing for cycles", "Nash mixture", "Score against it", "Alpha-rank", left=(1,)
    )
    rows = zip(results.standings, found.nash, found.nash_average, found.alpha_rank, strict=True)
    for rank, (row, *shares) in itertools.islice(enumerate(rows, 1), _LISTED):
        grid.add_row(str(rank), row.name, *(f"{share:.1%}" for share in shares))
    return grid


def cross_table(results: Results) -> Table:
    names, cells = [row.name for row in results.standings], results.cross_table
    assert cells
    title = "Lead over" if cells.leads else "Score against"
    grid = table("#", title, *map(str, range(1, len(names) + 1)), left=(1,))
    rows = zip(names, cells.leads or cells.points, cells.games, strict=True)
    for rank, (name, values, games) in enumerate(rows, 1):
        scores = (
            "-" if not count else f"{value:+z.3g}" if cells.leads else f"{value / count:.0%}"
            for value, count in zip(values, games, strict=True)
        )
        grid.add_row(str(rank), name, *scores)
    return grid
