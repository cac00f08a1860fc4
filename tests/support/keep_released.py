"""Fills tests/released with runs whose keys or observations have changed since version 0.1.0.

Run it with that version first on PYTHONPATH.
"""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import arena
from harness import decide, random_turns, trained_agent

FOLDER = Path(__file__).parents[1] / "released"
NET = "net=mlp,width=4,games=2,rollout=4"
RUNS = {
    "solved": ("stones.py:Stones,scale=14", "value_iteration", 50),
    "tabled": ("stones.py:Stones", "q_learning", 200),
    "regretful": ("goofspiel:cards=3", "cfr", 20),
    "forgetful": ("openspiel/leduc_poker", f"dqn:{NET},replay=64,warmup=8,batch=8,reuse=1", 64),
    "peeking": ("openspiel/phantom_go:board_size=3", f"ppo:{NET}", 64),
}


def answers(game, folder):
    """The run's move, and any value, in each position of some random games."""
    rules, agent = arena.load_game(game), trained_agent(folder, snapshot="latest")
    return [decide(agent, list(random_turns(rules, seed)), seed) for seed in range(8)]


def train(name, out, times):
    game, learner, steps = RUNS[name]
    rated = {"anchors": ["random"], "rating_games": 2, "every": steps, "league": "self"}
    is_solver = learner in ("cfr", "value_iteration")
    arena.train(game, learner, out=out, steps=times * steps, **{} if is_solver else rated)


if __name__ == "__main__":
    with contextlib.chdir(FOLDER):
        for name, (game, _, _) in RUNS.items():
            train(name, name, 1)
            shutil.copytree(name, "longer")
            train(name, "longer", 2)
            found = {"stored": answers(game, name), "resumed": answers(game, "longer")}
            Path(f"{name}.json").write_text(json.dumps(found))
            shutil.rmtree("longer")
            shutil.rmtree(Path(name, "events"), ignore_errors=True)
            settings = Path(name, "run.json")
            settings.write_text(settings.read_text().replace(f"{FOLDER}/", ""))
            for results in Path(name).glob("results.db"):
                with contextlib.closing(sqlite3.connect(results, isolation_level=None)) as db:
                    for table, column in ("entrants", "spec"), ("settings", "value"):
                        db.execute(
                            f"UPDATE {table} SET {column} = replace({column}, ?, '') "
                            f"WHERE instr({column}, ?)",
                            (f"{FOLDER}/",) * 2,
                        )
                    db.execute("VACUUM")
        for lock in Path().glob(".*.lock"):
            lock.unlink()
