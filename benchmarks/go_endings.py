"""Whether games of Go against an engine end as GNU Go scores them: COMMAND [GAMES] [SIZE].

The engine meets four of our agents. A game that it resigns is not scored, so turn that off.
"""

import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import arena

SEARCHES = "mcts:sims=30", "mcts:sims=300", "mcts:sims=3000,preset=strong", "alphabeta:depth=2"
JUDGE = "--mode gtp --chinese-rules --positional-superko"


def final_score(moves: list[str], size: int) -> str:
    plays = [f"play {'bw'[ply % 2]} {move}" for ply, move in enumerate(moves)]
    script = "\n".join([f"boardsize {size}", "komi 7.5", *plays, "final_score", ""])
    command = [shutil.which("gnugo") or "/usr/games/gnugo", *JUDGE.split()]
    replies = subprocess.run(command, input=script, capture_output=True, text=True, check=True)
    return replies.stdout.split()[-1]


def main(command: str, games: str = "200", size: str = "7") -> None:
    spec, tally = f"go:size={size}", Counter[str]()
    rules, engine = arena.load_game(spec), f"gtp:cmd={command},name=engine,startup=120"
    with tempfile.TemporaryDirectory() as folder:
        for seed, search in enumerate(SEARCHES):
            share = len(range(seed, int(games) // 2, len(SEARCHES)))
            out = Path(folder, f"{seed}.db")
            arena.tournament(
                spec, [engine, search], games=2 * share, seed=seed, workers=1, timeout=120, out=out
            )
            for game in arena.read_games(out):
                tally[game.reason] += 1
                tally["won by the engine"] += game.returns[game.players.index("engine")] > 0
                if game.reason != "finished":
                    continue
                position, theirs = arena.Position(rules), final_score(game.moves, int(size))
                for move in game.moves:
                    position.play(position.parse(move))
                tally["with dead stones"] += "dead" in game.ending
                tally["decided by them"] += position.returns != game.returns
                tally["same winner"] += theirs[0] == game.ending[0]
                tally["same score"] += theirs == game.ending.partition(";")[0]
                if theirs[0] != game.ending[0]:
                    print(f"{search}, game {game.id}: {game.ending}, but GNU Go gives {theirs}")
                    print(position.text(0), " ".join(game.moves), sep="\n", flush=True)
    print(dict(tally))


if __name__ == "__main__":
    main(*sys.argv[1:])
