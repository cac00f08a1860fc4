import gymnasium
import numpy as np
import pytest

import arena
from arena.games.puzzles.gridworld import Gridworld
from harness import contents, decide, every_position, load_game, solver, toy, trained_agent
from textbook import greedy_walk, learner

BOTH = pytest.mark.parametrize("kind", ["value_iteration", "policy_iteration"])


def solved(game, kind, **options):
    pupil = learner(game, kind, **options)
    pupil.train(10_000)
    assert pupil.report()["converged"]
    return pupil


@BOTH
def test_tic_tac_toes_positions_get_their_minimax_values(kind):
    done = arena.train("tic_tac_toe", kind, out="run", minutes=10)
    assert done.figures["positions"] == 5478 and done.steps < 20
    positions, solve = every_position(load_game("tic_tac_toe")), solver()
    values = [value for _, value in decide(trained_agent("run"), positions)]
    assert len(positions) == 4520 and values == [solve(p)[p.seat] for p in positions]
    assert arena.exploitability("tic_tac_toe", "run").exploitability == 0


@BOTH
@pytest.mark.parametrize("name", ["Race", "Gamble"])
def test_more_seats_and_chance_agree_with_expectimax(kind, name):
    game, solve = toy(name), solver()
    positions = every_position(game)
    values = [value for _, value in decide(solved(game, kind).freeze(), positions)]
    assert values == pytest.approx([solve(p)[p.seat] for p in positions])


@BOTH
def test_a_slippery_lake_agrees_with_gymnasiums_table(kind):
    """There a move goes ahead, and ours slips by drawing on its other moves."""
    table = gymnasium.make("FrozenLake-v1", is_slippery=False).unwrapped.P
    odds, values = 0.7 * np.eye(4) + 0.1 * (1 - np.eye(4)), np.zeros(16)
    _, following, rewards, ends = np.array([[table[s][a][0] for a in range(4)] for s in table]).T
    for _ in range(500):
        values = (odds @ (rewards + 0.9 * (1 - ends) * values[following.astype(int)])).max(0)
    game = Gridworld(map="SFFF\nFHFH\nFFFH\nHFFG", step=0, goal=1, hole=0, slip=0.3)
    assert solved(game, kind, discount=0.9).report()["value"] == pytest.approx(values[0])


@BOTH
def test_by_default_it_does_not_wander_where_that_is_free(kind):
    maze = load_game("gridworld:map=dyna_maze")
    assert greedy_walk(solved(maze, kind), 99, maze) == (14, 1)
    assert solved(load_game("gridworld"), kind, discount=1).report()["value"] == -13


def test_it_resumes():
    arena.train("gridworld", "policy_iteration", out="whole", steps=3)
    for steps in (1, 3):
        arena.train("gridworld", "policy_iteration", out="parts", steps=steps)
    assert contents("whole", rated=False) == contents("parts", rated=False)
