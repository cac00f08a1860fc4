"""The guided search, with evaluators whose answers are known."""

import numpy as np
import pytest
from scipy import stats

import arena
from arena.agents.learners.alphazero.agent import SearchSettings
from arena.agents.search import selection
from arena.agents.search.guided import Searcher
from arena.games.batch import Batch
from arena.games.rng import streams
from harness import GAMES, after, child, every_position, interpreted, load_game, solver, toy

ROOTS = pytest.mark.parametrize("root", ["puct", "gumbel"])


def search(positions, evaluate, sims, noisy=False, game=None, branching=None, **options):
    game, slots = game or positions[0].game, np.arange(len(positions))
    batch = Batch(game, len(slots))
    for slot, position in enumerate(positions):
        batch.load(slot, position)
    guide = SearchSettings(**options).guide(game, branching or game.actions, sims, noisy)
    searcher = Searcher(game, len(slots), guide, evaluate)
    searcher.begin(batch.states, slots, game.max_plies - batch.log.plies, streams(slots))
    searcher.run(sims)
    return searcher.found()


def constant(*answer):
    return lambda questions: np.tile(answer, (len(questions), 1))


def arbitrary(game):
    """Exact arithmetic, so that no answer depends on its batch."""
    shape = game.observation_size + game.seats, game.actions + game.seats
    weights = np.random.default_rng(0).integers(-8, 9, shape) / 64
    return lambda questions: questions @ weights


@ROOTS
@pytest.mark.parametrize("lookahead", [0, 1, 2])
@pytest.mark.parametrize("name", ["tic_tac_toe", "kalah:houses=3,seeds=2"])
def test_proofs_agree_with_minimax(name, lookahead, root):
    game, solve = load_game(name), solver()
    positions = every_position(game)[::7]
    found = search(positions, arbitrary(game), 300, root=root, lookahead=lookahead)
    assert found.proven.mean() > 0.8
    for i in np.flatnonzero(found.proven):
        position = positions[i]
        assert found.best[i] == pytest.approx(solve(position))
        for action in {found.actions[i], *np.flatnonzero(found.policies[i])}:
            assert (
                solve(child(position, int(action)))[position.seat] == found.best[i, position.seat]
            )


@ROOTS
def test_each_seat_gets_its_own_value(root):
    game, solve = load_game(f"{GAMES}:SeenRace:seats=3,goal=30"), solver()
    positions = [p for p in every_position(game) if p.state.total < 10]
    known = {(p.state.total, p.seat): solve(p) for p in every_position(game)}

    def oracle(questions):
        places = zip(questions[:, :-3].argmax(1), questions[:, -3:].argmax(1), strict=True)
        return np.array([[0, 0, *np.roll(known[total, seat], -seat)] for total, seat in places])

    found = search(positions, oracle, 1, root=root)
    for position, action, values in zip(positions, found.actions, found.played, strict=True):
        assert values == pytest.approx(solve(child(position, int(action))))


@ROOTS
@pytest.mark.parametrize(("sure", "action", "value"), [(1.0, 0, 1.0), (0.5, 1, 0.75)])
def test_chance_is_averaged(sure, action, value, root):
    position = arena.Position(load_game(f"{GAMES}:SeenGamble:sure={sure}"))
    found = search([position], constant(0, 0, 0), 4000, root=root, c=5)
    assert (found.actions[0], found.best[0, 0]) == (action, pytest.approx(value, abs=0.08))


@ROOTS
@pytest.mark.parametrize("sims", [0, 3])
def test_mass_on_illegal_moves_is_ignored(sims, root):
    position = after(load_game("tic_tac_toe"), "a1 b2")
    found = search([position], constant(900, 0, 0, 0, 900, 0, 3, 0, 0, 0, 0), sims, root=root)
    assert found.actions[0] == 6 and found.policies[0, [0, 4]].tolist() == [0, 0]
    assert found.policies.sum() == pytest.approx(1)


def test_the_bare_policy_looks_at_no_move():
    position = after(load_game("tic_tac_toe"), "a1 a2 b1 b2")
    evaluate = constant(0, 0, 0, 0, 0, 0, 0, 0, 1, 0.25, -0.25)
    bare, searching = (search([position], evaluate, sims) for sims in (0, 1))
    assert (bare.actions[0], bare.played[0, 0], searching.actions[0]) == (8, 0.25, 2)


def test_halving_follows_the_papers_example():
    """200 simulations over 16 moves: 3 visits each, then 6, 12 and 25 more for the survivors."""
    due = [selection.due(16, 200, done) for done in range(194)]
    widths = [16] * 3 + [8] * 6 + [4] * 12 + [2] * 25
    assert np.bincount(due).tolist() == widths


def test_gumbel_noise_draws_from_the_policy():
    priors, positions = np.arange(1, 10) / 45, [arena.Position(load_game("tic_tac_toe"))] * 8000
    found = search(positions, constant(*np.log(priors), 0, 0), 1, noisy=True, root="gumbel")
    assert stats.chisquare(np.bincount(found.actions), priors * 8000).pvalue > 0.001
    assert found.policies[0] == pytest.approx(priors, abs=1e-6)


@pytest.mark.parametrize("shape", [0.1, 0.6, 1.0])
def test_dirichlet_noise_rests_on_gamma_draws(shape):
    rng = streams(1).data
    draws = [selection.gamma(shape, rng) for _ in range(4000)]
    assert stats.kstest(draws, stats.gamma(shape).cdf).pvalue > 0.001


@ROOTS
def test_remembered_answers_change_nothing_but_the_work(root):
    game, asked = load_game("tic_tac_toe"), []
    positions = [after(game, "b2"), after(game, "a1")] * 10

    def evaluate(questions):
        asked[-1] += len(questions)
        return arbitrary(game)(questions)

    results = []
    for rules in (game, interpreted(game)):
        asked.append(0)
        results.append(search(positions, evaluate, 40, True, rules, root=root, lookahead=2))
    for remembering, plain in zip(*results, strict=True):
        assert np.allclose(remembering, plain, atol=1e-4)
    assert asked[0] < asked[1] / 2


def test_a_full_tree_and_an_endless_game_still_give_moves():
    game = load_game("tic_tac_toe")
    found = search([arena.Position(game)], arbitrary(game), 500, branching=-2)  # No room.
    assert found.simulations[0] == 500
    assert search([arena.Position(toy("Endless"))], constant(9, 0, 0, 0), 200).simulations[0] == 200
