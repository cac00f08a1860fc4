import itertools

import numpy as np
import pytest
from scipy.optimize import minimize

from arena.leagues.ratings import comparisons
from arena.leagues.ratings.results import Run
from arena.leagues.ratings.standings import rate
from arena.leagues.records import Outcomes, join


def outcomes(players, first_returns, seeds, fingerprints=None):
    seeds, returns = np.array(seeds), np.array(first_returns, float)
    prints = np.arange(len(seeds)) if fingerprints is None else np.array(fingerprints)
    no_forfeits = np.zeros((len(seeds), 2), bool)
    return Outcomes(
        seeds, seeds, np.array(players, np.int32), np.c_[returns, -returns], no_forfeits, prints
    )


def rated(games, anchors=None, deterministic=True):
    names = [str(number) for number in range(games.players.max() + 1)]
    results = rate(Run("game", names, [0, 1], deterministic), games, anchors or {})
    return results, sorted(results.standings, key=lambda row: int(row.name))


def simulate(rng, elos, rounds, opening=0.0, taste=0.0, draws=0.2, advantage=40):
    """Each round's opening favours a seat, and suits some entrants, leaving expected scores be."""
    seatings = np.array(list(itertools.permutations(range(len(elos)), 2)))
    players, seeds = np.tile(seatings, (rounds, 1)), np.arange(rounds).repeat(len(seatings))
    first, second = players.T
    score = 1 / (1 + 10 ** ((elos[second] - elos[first] - advantage) / 400))
    tastes = taste * rng.choice([-0.5, 0.5], (rounds, len(elos)))
    tilt = (
        opening * rng.choice([-1, 1], rounds)[seeds] + tastes[seeds, first] - tastes[seeds, second]
    )
    score += tilt * np.minimum(score, 1 - score)
    drawn, luck = draws * np.minimum(score, 1 - score), rng.random(len(score))
    return outcomes(players, (luck < score - drawn) * 1 - (luck > score + drawn), seeds)


@pytest.mark.parametrize(
    ("entrants", "spread", "rounds", "options"),
    [
        (2, 100, 50, {"draws": 0}),
        (4, 300, 20, {}),
        (4, 300, 20, {"opening": 0.9}),
        (8, 400, 30, {"opening": 0.4, "taste": 0.5, "draws": 0.6}),
        (6, 1500, 50, {"opening": 0.5}),
    ],
)
def test_intervals_cover_planted_ratings(entrants, spread, rounds, options):
    rng, elos, covered = np.random.default_rng(1), np.linspace(-0.5, 0.5, entrants) * spread, []
    for _ in range(2000 // entrants):
        _, rows = rated(simulate(rng, elos, rounds, **options))
        covered += [row.low <= elo <= row.high for row, elo in zip(rows, elos, strict=True)]
    print(f"coverage {np.mean(covered):.1%}")
    assert 0.93 <= np.mean(covered) <= 0.97


def test_pairing_narrows_intervals_when_openings_are_lopsided():
    paired = simulate(np.random.default_rng(2), np.array([0, 50]), 500, opening=0.9)
    unpaired = paired._replace(seed=np.arange(1000))
    narrow, wide = (rated(games)[1][0] for games in (paired, unpaired))
    assert narrow.high - narrow.low < 0.8 * (wide.high - wide.low)


def test_the_fit_is_the_maximum_that_a_general_optimiser_finds():
    games = simulate(np.random.default_rng(3), np.array([0, 100, 350]), 2000, advantage=60)
    score, (first, second) = (games.returns[:, 0] + 1) / 2, games.players.T

    def surprise(x):
        elos = np.array([0, x[0], x[1]])
        expected = 1 / (1 + 10 ** ((elos[second] - elos[first] - x[2]) / 400))
        return -(score * np.log(expected) + (1 - score) * np.log(1 - expected)).sum()

    best = minimize(surprise, [50, 200, 30], method="Nelder-Mead").x
    results, rows = rated(games, {"0": 0})
    found = [rows[1].elo, rows[2].elo, results.seat_advantage[0] - results.seat_advantage[1]]
    assert found == pytest.approx(best, abs=0.3)


def test_working_in_blocks_changes_nothing(monkeypatch):
    games = simulate(np.random.default_rng(4), np.array([0, 100, 350]), 100, opening=0.5)
    whole = [(row.elo, row.high) for row in rated(games)[1]]
    monkeypatch.setattr(comparisons, "_BLOCK_GAMES", 50)
    assert np.allclose([(row.elo, row.high) for row in rated(games)[1]], whole)


def test_anchors_come_out_exactly():
    games = simulate(np.random.default_rng(5), np.array([0, 100, 350]), 100)
    _, rows = rated(games, {"0": 1500.1, "2": 1800})
    assert [(row.low, row.elo, row.high) for row in rows[::2]] == [(1500.1,) * 3, (1800,) * 3]
    assert 1500 < rows[1].low < rows[1].high < 1700


@pytest.mark.parametrize("returns", [[1], [0], [1, -1], [1, -1] * 500, [0, 0] * 500, [1, 1] * 50])
def test_extreme_results_give_finite_figures(returns):
    count = len(returns)
    results, rows = rated(
        outcomes(([[0, 1], [1, 0]] * 500)[:count], returns, np.arange(count) // 2)
    )
    figures = [row.low for row in rows] + [
        results.match.elo,
        results.match.error,
        results.match.los,
    ]
    assert np.isfinite(figures).all() and rows[0].low < rows[0].high and results.match.error > 0
    if count == 1:
        assert rows[0].elo - rows[1].elo < 400 and results.match.elo < 400
        assert rows[0].low < rows[1].elo


def test_repeats_never_narrow_an_interval():
    once = simulate(np.random.default_rng(6), np.array([0, 100]), 10)
    again = join([once._replace(seed=once.seed + 10 * i) for i in range(50)])
    (few, rows), (many, repeated) = rated(once), rated(again)
    assert (repeated[0].low, repeated[0].high) == pytest.approx((rows[0].low, rows[0].high))
    assert many.match.error == pytest.approx(few.match.error)
    assert not few.notices and "490 of 500 rounds repeat" in many.notices[0]
    assert not rated(again, deterministic=False)[0].notices


def test_groups_that_never_met_are_named():
    results, _ = rated(outcomes([[0, 1], [1, 0], [2, 3], [3, 2]], [1, 0, 1, 1], [0, 0, 0, 0]))
    assert "2 groups that never met (0, 1; 2, 3)" in results.notices[0]


def test_intervals_cover_a_planted_mean_return():
    """Each deal is worth much to one seat, and the first entrant earns 0.2 more than the cards."""
    rng, covered = np.random.default_rng(7), []
    for _ in range(1000):
        returns = 3 * rng.normal(size=30).repeat(2) + rng.normal(size=60) + [0.2, -0.2] * 30
        games = outcomes([[0, 1], [1, 0]] * 30, returns, np.arange(60) // 2)
        results = rate(Run("game", ["a", "b"], [0, 1], False, scored=True), games, {})
        [row] = (row for row in results.standings if row.name == "a")
        covered.append(row.return_low <= 0.2 <= row.return_high)
        assert row.return_high - row.return_low < 1
    assert 0.93 <= np.mean(covered) <= 0.97


def test_where_the_margin_matters_it_orders_the_table():
    """Many small wins and a few large losses."""
    games = outcomes([[0, 1]] * 10, [1] * 8 + [-10] * 2, np.arange(10))
    for scored, first in ((True, "b"), (False, "a")):
        results = rate(Run("game", ["a", "b"], [0, 1], False, scored), games, {})
        assert results.standings[0].name == first
