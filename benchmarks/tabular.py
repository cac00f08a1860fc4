"""Self-play Q-learning on tic-tac-toe beside OpenSpiel's, and TDLeaf on Othello: [MINUTES]."""

import sys
import tempfile
from pathlib import Path

import arena
from timing import apart, learner, rate

SECONDS = 5


def theirs():
    from open_spiel.python import rl_environment
    from open_spiel.python.algorithms.tabular_qlearner import QLearner

    env = rl_environment.Environment("tic_tac_toe")
    agents = [QLearner(seat, 9) for seat in range(2)]

    def train(episodes):
        for _ in range(episodes):
            step = env.reset()
            while not step.last():
                step = env.step([agents[step.observations["current_player"]].step(step).action])
            for agent in agents:
                agent.step(step)

    return rate(train, 200, SECONDS)


def ours(spec):
    from arena.agents.registry import LEARNERS

    pupil = learner(spec, LEARNERS["q_learning"]())
    return rate(pupil.train, 20_000 if pupil.game.compiled else 200, SECONDS)


def unbeatable(folder, seed):
    """The seconds of `arena train`, its rating games included, until no line beats the agent."""
    for steps in range(100_000, 10**7, 100_000):
        run = arena.train("tic_tac_toe", "q_learning", out=folder, steps=steps, seed=seed)
        if arena.exploitability("tic_tac_toe", f"{folder}:snapshot=latest").exploitability == 0:
            return f"{steps:,} games, {run.seconds:.1f} s"
    return "never"


def tdleaf(folder, minutes):
    print(arena.train("othello", "tdleaf", out=folder, minutes=minutes).steps, "games")
    for depth in (1, 2, 4):
        agents = [f"{folder}:snapshot={snapshot},depth={depth}" for snapshot in ("latest", 0)]
        match = arena.tournament(
            "othello", agents, games=1000, openings=6, out=f"{folder}{depth}.db"
        ).match
        print(
            f"tdleaf over its starting weights, depth {depth}: {match.elo:+.0f} ± {match.error:.0f}"
        )


if __name__ == "__main__":
    print(f"OpenSpiel's Q-learner: {(peer := apart(theirs)):,.0f} episodes a second")
    for spec in ("tic_tac_toe", "openspiel/tic_tac_toe"):
        print(f"q_learning on {spec}: {(mine := apart(ours, spec)):,.0f}, {mine / peer:.1f}x")
    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(5):
            print("Unbeatable after", unbeatable(Path(scratch, str(seed)), seed), flush=True)
        tdleaf(Path(scratch, "othello"), float((sys.argv[1:] or [5])[0]))
