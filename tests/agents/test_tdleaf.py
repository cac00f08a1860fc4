import numpy as np
import pytest

import arena
from arena.agents.search.alphabeta import AlphaBeta
from harness import child, contents, decide, load_game, random_turns
from textbook import learner

QUICK = {"anchors": ["random"], "rating_games": 4}


def features(position):
    """In tic-tac-toe, from the mover's view."""
    heuristic = position.game.heuristic(position.state, position.seat)
    return np.array([1, heuristic, *position.observation(position.seat).ravel()])


def last_game(pupil):
    position, turns = arena.Position(pupil.game), []
    for action in pupil.batch.position(pupil.slots[0]).history:
        turns.append(position.copy())
        position.play(action)
    return turns, position.returns


def best_leaves(position, seat, depth, weights):
    """By plain minimax: the value, and the leaf of a best line."""
    if position.is_over:
        return position.returns[seat], None
    if depth == 0:
        return np.tanh(weights @ features(position)) * (
            1 if position.seat == seat else -1
        ), position
    options = [
        best_leaves(child(position, a), seat, depth - 1, weights) for a in position.legal_actions
    ]
    return (max if position.seat == seat else min)(options, key=lambda option: option[0])


@pytest.mark.parametrize("depth", [0, 1, 2])
def test_it_is_td_lambda_on_the_leaves_which_at_depth_0_are_the_positions(depth):
    """Against the backward view, with eligibility traces. Small steps make their order moot."""
    options = {
        "features": "observation",
        "epsilon": 0,
        "trace": 0.6,
        "rate": 1e-6,
        "steady": 10**15,
    }
    pupil = learner(load_game("tic_tac_toe"), "tdleaf", depth=depth, **options)
    actual = pupil.lore.evaluation.weights[:29]
    for seed in range(10):
        actual[:] = weights = np.random.default_rng(seed).normal(0, 0.2, 29)
        pupil.train(1)
        (turns, returns), change = last_game(pupil), 0
        for seat in range(2):
            found = [best_leaves(p, seat, depth, weights) for p in turns if p.seat == seat]
            values, trace = [value for value, _ in found] + [returns[seat]], 0
            for step, (value, leaf) in enumerate(found):
                trace = 0.6 * trace
                if leaf:
                    x = features(leaf) * (1 if leaf.seat == seat else -1)
                    trace = trace + (1 - value**2) * x / (x @ x)
                change = change + (values[step + 1] - value) * trace
        assert np.abs(change).max() > 1e-3
        assert (actual - weights) / 1e-6 == pytest.approx(change, abs=1e-5)


def test_its_starting_weights_play_as_alphabeta_does():
    game = load_game("othello")
    positions, start = list(random_turns(game, 0)), learner(game, "tdleaf").freeze()
    moves = [[found[0] for found in decide(agent, positions)] for agent in (start, AlphaBeta())]
    assert moves[0] == moves[1]


def test_it_learns_othello():
    arena.train("othello", "tdleaf", out="run", steps=4000, **QUICK)
    agents = ["run:snapshot=latest,depth=2", "run:snapshot=0,depth=2"]
    assert arena.tournament("othello", agents, games=400, openings=6, workers=1).match.elo > 50


def test_it_learns_unbounded_returns_under_chance():
    game = "gridworld:slip=0.1"
    arena.train(game, "tdleaf:depth=2", out="run", steps=3000, **QUICK)
    found = arena.tournament(game, ["run:snapshot=latest,depth=2"], games=200, workers=1)
    assert found.standings[0].mean_return > -50  # Random play loses thousands.


def test_n_steps_a_stop_and_m_more_equal_n_plus_m():
    settings = {"league": "history", "every": 100, "seed": 3, **QUICK}
    arena.train("tic_tac_toe", "tdleaf:depth=3", out="whole", steps=300, **settings)
    for steps in (140, 300):
        arena.train("tic_tac_toe", "tdleaf:depth=3", out="parts", steps=steps, **settings)
    assert contents("whole") == contents("parts")


@pytest.mark.parametrize(
    ("game", "spec", "message"),
    [
        ("kuhn_poker", "tdleaf", "hidden information; try cfr"),
        ("kalah", "tdleaf:features=tuples", "try features=observation"),
    ],
)
def test_what_cannot_be_learnt_is_refused(game, spec, message):
    with pytest.raises(arena.InputError, match=message):
        arena.train(game, spec, out="run")
