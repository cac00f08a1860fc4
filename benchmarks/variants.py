"""Each variant of `mcts` against plain UCT at equal time, as a Markdown table: [GAMES] [MS].

A variant has the same settings in every game, and so is tuned for none; the last row's are.
"""

import sys
import tempfile
from pathlib import Path

import arena

GAMES = "connect_four", "breakthrough", "hex", "kalah", "go:size=9"
VARIANTS = (
    "rave=1000,c=0.1",
    "prior=5",
    "bias=2",
    "widen=0.4",
    "heavy=2",
    "cutoff=4,c=0.4",
    "implicit=0.4,c=0.7",
    "minimax_playout=1",
    "minimax_expand=2",
    "minimax_backup=2",
    "preset=strong",
)
ADAPTED, SLOWER = "openspiel/lines_of_action", 10
"""Python runs that game, so it gets more time for a move, and fewer games."""


def cell(game, variant, games, seconds):
    agents = [f"mcts:seconds={seconds:g},{variant}", f"mcts:seconds={seconds:g}"]
    with tempfile.TemporaryDirectory() as folder:
        match = arena.tournament(
            game, agents, games=games, seed=2027, out=Path(folder, "r.db")
        ).match
    return f"{match.elo:+.0f} ± {match.error:.0f}"


if __name__ == "__main__":
    games, seconds = int((sys.argv[1:] or [80])[0]), float((sys.argv[2:] or [4])[0]) / 1000
    print("| Options |", *(f"`{game}` |" for game in (*GAMES, ADAPTED)))
    print("|---|" + "--:|" * (len(GAMES) + 1))
    for variant in VARIANTS:
        cells = [cell(game, variant, games, seconds) for game in GAMES]
        is_hybrid = variant.startswith("minimax")
        cells.append(cell(ADAPTED, variant, games // 4, SLOWER * seconds) if is_hybrid else "")
        print(f"| `{variant}` |", *(f"{text} |" for text in cells), flush=True)
