"""A map with an agent's move and value on each cell."""

from rich.color import Color, blend_rgb
from rich.color_triplet import ColorTriplet
from rich.style import Style
from rich.text import Text

from arena.api.value_maps import ValueMap
from arena.games.scenes import maps
from arena.games.scenes.canvas import WHITE

_ARROWS = {"up": "↑", "down": "↓", "left": "←", "right": "→"}
_LOWEST, _HIGHEST = ColorTriplet(23, 38, 78), ColorTriplet(38, 140, 96)


def page(found: ValueMap, room: int) -> Text:
    """Where the columns are too many for numbers, the colours alone show the values."""
    known = [value for row in found.values for value in row if value is not None]
    low, high = min(known, default=0.0), max(known, default=0.0)
    for digits in range(max(0, 3 - len(f"{max(-low, high):.0f}")), -1, -1):
        width = 2 + max(len(f"{value:z.{digits}f}") for value in (low, high))
        if has_numbers := width * len(found.terrain[0]) <= room:
            break
    text = Text(no_wrap=True, overflow="ellipsis")
    for row in zip(found.terrain, found.moves, found.values, strict=True):
        for label, move, value in zip(*row, strict=True):
            paper, shown = Color.parse(maps.paper(label)), _ARROWS.get(move or "", label)
            if value is not None:
                share = (value - low) / (high - low or 1)
                paper = Color.from_triplet(blend_rgb(_LOWEST, _HIGHEST, share))
                shown += f"{value:z.{digits}f}" * has_numbers
            text.append(
                shown.center(width if has_numbers else 2), Style(color=WHITE, bgcolor=paper)
            )
        text.append("\n")
    return text + (
        f"Values run from {low:z.4g} to {high:z.4g}." if known else "It gives no values."
    )
