"""Makes the README's pictures from the product itself: `./run python docs/pictures.py`."""

import asyncio
import io
import re
import tempfile
from pathlib import Path

from rich.console import Console

import arena
from arena.api.tables import open_table
from arena.terminal import standings
from arena.terminal.client.playing import PlayApp

HERE = Path(__file__).parent
ENTRANTS = ["random", "mcts:sims=100", "mcts:sims=2000", "alphabeta:depth=6"]
BLOCKS = re.compile(r'<text class="([^"]+)" x="([\d.]+)" y="([\d.]+)"[^>]*>([▁-█]+)</text>')
CELL_WIDTH, CELL_HEIGHT, DESCENT = 12.2, 24.4, 6.15


def as_rectangles(match):
    """A terminal fills a cell with a block, but a font leaves seams."""
    style, left, bottom = match[1], float(match[2]), float(match[3]) + DESCENT
    heights = (CELL_HEIGHT * (ord(block) - ord("▀")) / 8 + 0.3 for block in match[4])
    return "".join(
        f'<rect class="{style}" x="{left + i * CELL_WIDTH:.1f}" y="{bottom - height:.1f}" '
        f'width="{CELL_WIDTH}" height="{height:.1f}" shape-rendering="crispEdges"/>'
        for i, height in enumerate(heights)
    )


async def picture_of_play(folder):
    with open_table("othello", out=folder / "play.db", seed=1) as table:
        for _ in range(9):
            table.play(table.hint().action)
            table.step()
        app = PlayApp(table)
        async with app.run_test(size=(80, 24)) as pilot:
            await pilot.press("ctrl+t")
            while app.is_busy:
                await pilot.pause(0.1)
            await pilot.pause(0.3)
            picture = app.export_screenshot(title="arena play othello")
            (HERE / "play.svg").write_text(BLOCKS.sub(as_rectangles, picture), "utf-8")


def picture_of_standings(folder):
    results = arena.tournament("connect_four", ENTRANTS, games=200, out=folder / "results.db")
    console = Console(record=True, width=80, file=io.StringIO(), force_terminal=True)
    console.print(standings.ranking(results), "", standings.cross_table(results))
    console.save_svg(HERE / "standings.svg", title="arena tournament connect_four ...")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(picture_of_play(Path(scratch)))
        picture_of_standings(Path(scratch))
