"""Writes the files of a new format version into tests/formats: VERSION."""

import contextlib
import json
import shutil
import sqlite3
import sys
from pathlib import Path

import arena

ROUND = "width=4,games=2,rollout=4"
REPLAYED = f"{ROUND},replay=64,warmup=8,batch=8,reuse=1"
LEAGUE = [
    "sarsa",
    "tdleaf:features=observation",
    "alphazero:net=mlp,width=4,blocks=0,games=1,lanes=1,sims=2",
    f"dqn:net=mlp,{REPLAYED}",
    f"ppo:net=mlp,{ROUND}",
]
RUNS = {
    "league": ("tic_tac_toe", LEAGUE, 8),
    "solver": ("kuhn_poker", ["cfr"], 8),
    "steering": ("spread:continuous=true", [f"maddpg:{ROUND},replay=64,warmup=8,batch=8"], 16),
}

folder, moves = Path(__file__).parents[1] / "formats" / sys.argv[1], {}
folder.mkdir(parents=True)
with contextlib.chdir(folder):
    agents = ["random", "alphabeta:depth=1"]
    arena.tournament("connect_four", agents, games=4, tc="10+0.1", sprt="0,5", out="results.db")
    arena.export("results.db", out="games.jsonl")
    for name, (game, learners, steps) in RUNS.items():
        rated = {"anchors": ["random"], "rating_games": 2, "every": steps, "league": "self"}
        arena.train(game, learners, out=name, steps=steps, **rated)
        specs = [f"{name}:snapshot=latest,learner={each.partition(':')[0]}" for each in learners]
        found = {spec: arena.analyse(game, spec)[0] for spec in specs}
        moves[name] = {spec: [one.move, one.value] for spec, one in found.items()}
        shutil.rmtree(Path(name, "events"))
        with contextlib.closing(sqlite3.connect(f"{name}/results.db", isolation_level=None)) as db:
            db.execute("UPDATE entrants SET spec = replace(spec, ?, '')", (f"{folder}/",))
            db.execute("VACUUM")
    Path("moves.json").write_text(json.dumps(moves, indent=2))
    for lock in Path().glob(".*.lock"):
        lock.unlink()
