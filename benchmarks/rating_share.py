"""The share of a default training run that goes to rating: SECONDS [GAME=LEARNER...].

A run that would last longer than SECONDS is stopped there. The rest of it is then projected, from
the speed of its training and the mean cost of its later ratings. A run of one step comes first, so
that nothing is compiled in the one that is measured.
"""

import sys
import tempfile
from pathlib import Path

import arena
from arena.agents import checkpoints
from arena.agents.registry import find_learner
from arena.games.registry import find_game
from arena.leagues.training.matchmaking import STRATEGIES

GAMES = {
    "alphazero": "tic_tac_toe connect_four othello hex breakthrough kalah chess go",
    "ppo": "kuhn_poker leduc_poker liars_dice hearts goofspiel phantom_mnk gridworld "
    "deep_sea_treasure waypoint_race",
    "mappo": "spread speaker_listener tag",
    "dqn": "arcade/breakout arcade/asterix arcade/freeway arcade/seaquest arcade/space_invaders "
    "arcade/pong",
}


def measure(game, learner, seconds, folder):
    arena.train(game, learner, out=folder / "first", steps=1, rating_games=2)
    rules, settings = (
        (source := find_game(game)).build(),
        checkpoints.read_settings(folder / "first"),
    )
    recipe = find_learner(learner, source, rules).resolved(rules, "cpu")
    usual, costs = recipe.settings.learner(rules, 0, "cpu").pace.usual, {}

    def note(run):
        costs[len(run.snapshots)] = run.rating_seconds

    length = {"steps": usual, "minutes": seconds / 60}
    run = arena.train(game, learner, out=folder / "run", progress=note, **length)
    steps, later = 0, 0
    while steps < usual:
        steps += max(settings.every, steps // STRATEGIES[settings.league].spacing)
        later += 1
    taken = len(run.snapshots) - 1
    rating = run.rating_seconds + (costs[taken + 1] - costs[1]) / taken * (later - taken)
    training = (run.seconds - run.rating_seconds) * usual / run.steps
    return run.steps / usual, run.rating_seconds / run.seconds, rating / (rating + training)


if __name__ == "__main__":
    every = [f"{game}={learner}" for learner, games in GAMES.items() for game in games.split()]
    print("Game, learner, the part that was run, rating in that, and in the whole")
    for pair in sys.argv[2:] or every:
        game, learner = pair.rsplit("=", 1)
        with tempfile.TemporaryDirectory() as scratch:
            part, seen, whole = measure(game, learner, float(sys.argv[1]), Path(scratch))
        print(f"| `{game}` | `{learner}` | {part:.0%} | {seen:.1%} | {whole:.1%} |", flush=True)
