"""Plain pages: lists, analyses and checks. Users' text is never read as markup."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from arena.games.errors import safe

if TYPE_CHECKING:
    from arena.agents.exploitability import Exploitability
    from arena.api.analysis import Analysis
    from arena.api.checks import Check
    from arena.api.listing import Listing


def console(*, stderr: bool = False) -> Console:
    """Where there is no terminal to fit, lines are left whole."""
    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not made.is_terminal:
        made.width = 10_000
    return made


def show(page: RenderableType) -> None:
    console().print(page)


def table(*headers: str, left: tuple[int, ...] = (0,)) -> Table:
    """The columns numbered in `left` hold text, which folds; the others hold numbers."""
    columns = (
        Column(header, overflow="fold")
        if i in left
        else Column(header, justify="right", no_wrap=True)
        for i, header in enumerate(headers)
    )
    return Table(
        *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0)
    )


def catalogue(listings: list["Listing"]) -> Table:
    grid = table("Name", "About", left=(0, 1))
    for listing in listings:
        grid.add_row(listing.name, listing.summary)
    return grid


def details(listing: "Listing") -> Group:
    parts: list[RenderableType] = [Text.assemble((listing.name, "bold"), "  ", listing.summary)]
    for trait, value in listing.traits.items():
        shown = (
            ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value).lower()
        )
        parts.append(f"  {trait.replace('_', ' ')}: {shown}")
    grid = table("Option", "Type", "Default", "Range", "Meaning", left=(0, 1, 2, 3, 4))
    for option in listing.options:
        default = "" if option.default is None else repr(option.default)[:30]
        default = default.lower() if isinstance(option.default, bool) else default
        span = "" if option.low is None else f"{option.low:,} to {option.high:,}"
        grid.add_row(option.name, option.type, default, span, option.help)
    return Group(*parts, "", grid if listing.options else "It has no options.")


def analyses(found: list["Analysis"]) -> Table:
    grid = table("Position", "Seat", "Move", "Value", "Simulations", left=(0, 2))
    for one in found:
        value = "" if one.value is None else f"{'proven ' * one.proven}{one.value:+.3f}"
        simulations = "" if one.simulations is None else f"{one.simulations:,}"
        seat, move = ("", one.note) if one.note else (str(one.seat), one.move)
        grid.add_row(one.position, seat, move, value, simulations)
    return grid


def check(report: "Check") -> Group:
    kinds = ("ok", "green", report.passed), ("warning", "yellow", report.warnings)
    return Group(
        *(
            Text.assemble((f"{label}: ", style), safe(line))
            for label, style, lines in (*kinds, ("problem", "bold red", report.problems))
            for line in lines
        )
    )


def exploitability(found: "Exploitability") -> Group:
    values = {"exploitability": found.exploitability, "values": found.values}
    note = f"Estimated from {found.samples} moves in each situation; sampling noise raises it."
    return Group(*figures(values), *[note] * bool(found.samples))


def figures(values: Mapping[str, object]) -> list[str]:
    def shown(value: object) -> str:
        if isinstance(value, list):
            return ", ".join(map(shown, value))
        if type(value) is int:
            return f"{value:,}"
        if isinstance(value, bool | None):
            return str(value).lower()
        return f"{value:.6g}" if isinstance(value, float) else str(value)

    return [f"{name.replace('_', ' ')}: {shown(value)}" for name, value in values.items()]
