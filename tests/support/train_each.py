"""Trains, extends and enters each learner that has a net, briefly, in the current folder."""

from pathlib import Path

import numpy as np
import torch

import arena
from arena.agents import checkpoints, trained
from arena.agents.registry import LEARNERS

REPLAYED = "games=4,batch=16,warmup=64,replay=2000,reuse=4"
FRESH = "games=4,rollout=16"
RUNS = [
    *(
        ("tic_tac_toe", f"alphazero:net={net},games=8,sims=4,batch=32", 2)
        for net in ("patterns", "mlp", "conv")
    ),
    *(
        ("arcade/breakout", f"dqn:preset={preset},{REPLAYED}", 512)
        for preset in ("fast", "nature", "rainbow", "drqn")
    ),
    ("arcade/breakout", "dqn:games=4,batch=16,warmup=64", 512),
    ("gym/ALE/Pong-v5", f"dqn:{REPLAYED}", 128),
    *(("gridworld", f"{name}:{FRESH}", 4096) for name in ("reinforce", "a2c", "a3c", "trpo")),
    ("arcade/breakout", f"ppo:{FRESH}", 512),
    ("arcade/breakout", f"ppo:recurrent=true,{FRESH}", 512),
    ("spread:continuous=true", f"ppo:{FRESH}", 512),
    *(("spread", f"{name}:{FRESH}", 512) for name in ("ippo", "mappo", "happo", "hatrpo")),
    *(
        ("spread:continuous=true", f"{name}:{REPLAYED}", 512)
        for name in ("ddpg", "td3", "sac", "maddpg")
    ),
]


def weights(folder):
    agent = trained.load(folder, checkpoints.read_settings(folder), {"snapshot": "latest"}).agent
    return np.concatenate([each.ravel() for each in trained.pack(agent)[1].values()])


def main():
    netted = {name for name, kind in LEARNERS.items() if "net" in kind.__dataclass_fields__}
    assert netted == {learner.partition(":")[0] for _, learner, _ in RUNS}
    for number, (game, learner, steps) in enumerate(RUNS):
        out, found = Path(f"run{number}"), []
        for total in (steps, 2 * steps):
            arena.train(game, learner, out=out, steps=total, anchors=["random"], rating_games=2)
            found.append(weights(out))
        assert np.isfinite(found).all() and not np.array_equal(*found), learner
        results = arena.tournament(game, [str(out), "random"], games=2, workers=1)
        assert not any(row.forfeits for row in results.standings), learner
        print(f"torch {torch.__version__}: {learner} learns and plays {game}", flush=True)


if __name__ == "__main__":
    main()
