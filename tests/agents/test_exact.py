import heapq
import itertools

import gymnasium
import numpy as np
import pytest

import arena
from arena.games.puzzles.gridworld import Gridworld
from harness import (
    ROOT,
    child,
    contents,
    decide,
    every_position,
    load_game,
    solver,
    toy,
    trained_agent,
)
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


TOYS = ROOT / "tests/support/toy_secrets.py"


@BOTH
@pytest.mark.parametrize("name", ["Parity", "Parity,stones=13", "Password"])
def test_the_stored_agent_is_exact_where_the_observation_omits_state(kind, name):
    game, solve = load_game(f"{TOYS}:{name}"), solver()
    done = arena.train(f"{TOYS}:{name}", kind, out="run")
    assert done.figures["value"] == solve(arena.Position(game))[0] and done.figures["exhaustive"]
    positions = every_position(game)
    for position, (action, value) in zip(
        positions, decide(trained_agent("run"), positions), strict=True
    ):
        best = solve(position)[position.seat]
        assert value == best == solve(child(position, action))[position.seat]


@pytest.mark.parametrize(("kind", "most"), [("value_iteration", 0), ("cfr", 0.001)])
def test_a_best_response_that_sees_everything_gains_nothing(kind, most):
    arena.train(f"{TOYS}:Parity", kind, out="run")
    found = arena.exploitability(f"{TOYS}:Parity", "run")
    best = solver()(arena.Position(load_game(f"{TOYS}:Parity")))
    assert found.exploitability <= most and found.values == pytest.approx(best, abs=0.01)


@BOTH
@pytest.mark.parametrize("clock", ["limit", "closes"])
@pytest.mark.parametrize("plies", [2, 7, 200])
def test_the_ply_limit_and_an_unseen_clock_are_heeded(kind, clock, plies):
    game, best = load_game(f"{TOYS}:Orchard,{clock}={plies}"), 10 * (plies // 3) + plies % 3
    pupil = solved(game, kind)
    assert pupil.report()["value"] == best and greedy_walk(pupil, 999, game) == (plies, best)


def test_a_limit_that_matters_and_does_not_fit_is_refused():
    with pytest.raises(arena.InputError, match="limit of 10,000 plies changes its values"):
        arena.train(f"{TOYS}:Orchard", "value_iteration:memory=1", out="run")


def test_an_environments_time_limit_is_heeded():
    game = arena.load_game("gym/CliffWalking-v1:deterministic=true,max_episode_steps=9")
    assert solved(game, "value_iteration").report()["value"] == -9


def test_the_waypoint_race_is_solved_as_dijkstra_solves_it():
    game = load_game("waypoint_race")
    queue, seen, order = [(0.0, 0, arena.Position(game))], set(), itertools.count(1)
    while not (position := heapq.heappop(queue)[2]).is_over:
        if (place := (position.state.cell, position.state.visited)) not in seen:
            seen.add(place)
            for after in (child(position, action) for action in position.legal_actions):
                heapq.heappush(queue, (-after.returns[0], next(order), after))
    pupil = solved(game, "value_iteration")
    assert pupil.report()["value"] == position.returns[0] == greedy_walk(pupil, 99, game)[1]
