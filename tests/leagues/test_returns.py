"""Where the margin matters, everything goes by returns, and a forfeit moves nobody else."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import arena
from arena.leagues.ratings import comparisons
from arena.leagues.ratings.results import Run
from arena.leagues.ratings.sprt import Sprt
from arena.leagues.ratings.standings import rate
from arena.leagues.records import Outcomes, join, take
from harness import invoke, stored
from simulated import chips, coverage, points, sprt_errors_on_returns

BOTS = """
class Raiser:
    def act(self, view):
        return view.legal_actions[-1]

class Crash:
    def act(self, view):
        raise RuntimeError("oops")

class Late:
    def act(self, view):
        assert len(view.history) < 50
        return view.legal_actions[0]
"""


@pytest.fixture(autouse=True)
def bots(in_scratch_folder):
    Path("bots.py").write_text(BOTS)


def games_of(tables, rounds, payoff):
    """Each table plays each round in every rotation. `payoff` gives the returns of seatings."""
    size = len(tables[0])
    seatings = [np.roll(table, shift) for table in tables for shift in range(size)]
    players = np.tile(seatings, (rounds, 1)).astype(np.int32)
    seeds, forfeits = np.arange(rounds).repeat(len(seatings)), np.zeros(players.shape, bool)
    return Outcomes(seeds, seeds, players, payoff(players), forfeits, np.arange(len(seeds)))


def rated(games):
    names, teams = list(map(str, range(games.players.max() + 1))), range(games.players.shape[1])
    results = rate(Run("game", names, list(teams), False, scored=True), games, {}, True)
    return results, sorted(results.standings, key=lambda row: int(row.name))


def noisy(skills, seed=0):
    rng = np.random.default_rng(seed)

    def payoff(players):
        drawn = np.array(skills)[players] + rng.normal(size=players.shape)
        return drawn - drawn.mean(axis=1, keepdims=True)

    return payoff


@pytest.mark.parametrize(("entrants", "sides"), [(2, 2), (5, 2), (4, 4), (6, 3)])
def test_a_round_robin_gives_the_plain_mean_and_students_interval(entrants, sides):
    rng = np.random.default_rng(0)
    tables = list(itertools.combinations(range(entrants), sides))
    games = games_of(tables, 12, lambda who: rng.normal(who**2 - who.sum(axis=1, keepdims=True)))
    for number, row in enumerate(rated(games)[1]):
        by_round = games.returns[games.players == number].reshape(12, -1).mean(axis=1)
        interval = stats.ttest_1samp(by_round, 0).confidence_interval()
        assert row.mean_return == row.observed_return == pytest.approx(by_round.mean())
        assert (row.return_low, row.return_high) == pytest.approx(interval)


def test_an_easy_schedule_is_allowed_for():
    """The third best meets only the worst, and so earns the most."""
    skills = np.array([3.0, 2, 1, -9])
    games = games_of([(0, 1), (2, 3), (1, 3)], 2000, noisy(skills))
    results, rows = rated(games)
    assert max(rows, key=lambda row: row.observed_return).name == "2"
    assert [row.name for row in results.standings] == ["0", "1", "2", "3"]
    truth = (skills - (skills.sum() - skills) / 3) / 2
    assert [row.mean_return for row in rows] == pytest.approx(truth, abs=0.05)


def test_where_both_can_gain_the_order_is_by_own_return_and_not_by_lead():
    """Axelrod's lesson: a defector never loses a match, and comes last."""
    earned = np.array([[1.0, 1.1, 1.1], [0.9, 3, 3], [0.9, 3, 3]])
    games = games_of([(0, 1), (0, 2), (1, 2), (1, 2)], 5, lambda who: earned[who, who[:, ::-1]])
    results, rows = rated(games)
    assert results.standings[-1].name == "0" and rows[0].elo > rows[1].elo
    assert [row.mean_return for row in rows] == pytest.approx([1.1, 1.95, 1.95])


@pytest.mark.parametrize("sides", [2, 4])
def test_games_against_a_crasher_change_no_difference_between_others(sides):
    def tables(pairs):
        return [pair * (sides // 2) for pair in pairs]

    payoff = noisy([2, 1, 0, 0])
    clean = games_of(tables([(0, 1), (1, 2)]), 30, payoff)
    gifts = games_of(tables([(2, 3)]), 50, lambda who: np.where(who == 3, -13.0, 13))
    both = join([clean, gifts._replace(forfeits=gifts.players == 3)])
    before, after = (np.array([r.mean_return for r in rated(g)[1]]) for g in (clean, both))
    assert np.diff(after[:3]) == pytest.approx(np.diff(before)) and after[3] == -13


def test_forfeiting_just_the_lost_games_gains_nothing():
    rng = np.random.default_rng(1)
    tables = list(itertools.combinations(range(3), 2))
    games = games_of(tables, 4000, lambda who: rng.choice([-13.0, 13], (len(who), 1)) * [1, -1])
    quitting = games._replace(forfeits=(games.players == 2) & (games.returns < 0))
    for row in rated(quitting)[1]:
        assert row.return_low < 0 < row.return_high and abs(row.mean_return) < 0.3
    duel = take(quitting, np.flatnonzero((games.players != 0).all(axis=1)))
    for row in rated(duel._replace(players=duel.players - 1))[1]:
        assert row.mean_return == pytest.approx(row.observed_return)


def test_intervals_cover_when_an_entrant_sometimes_forfeits():
    rng, found = np.random.default_rng(2), []
    for seed in range(300):
        games = games_of([(0, 1), (1, 2), (0, 2)], 60, noisy([1, 0, 0], seed))
        lost = (games.players == 0) & (rng.random((len(games.seed), 1)) < 0.15)
        returns = np.where(lost.any(axis=1, keepdims=True), 5 - 10 * lost, games.returns)
        rows = rated(games._replace(returns=returns, forfeits=lost))[1]
        found.append([(row.mean_return, row.return_high - row.mean_return) for row in rows])
    means, margins = np.transpose(found)
    assert 0.92 < np.mean(np.abs(means - means.mean(axis=1, keepdims=True)) < margins) < 0.98


def test_working_in_blocks_changes_no_return(monkeypatch):
    games = games_of([(0, 1, 2), (1, 2, 3)], 40, noisy([0, 1, 2, 3]))
    games.forfeits[::7, 0] = True
    whole = [(row.mean_return, row.return_high) for row in rated(games)[1]]
    monkeypatch.setattr(comparisons, "_BLOCK_GAMES", 50)
    assert np.allclose([(row.mean_return, row.return_high) for row in rated(games)[1]], whole)


def test_a_match_is_students_test_on_the_lead():
    games = games_of([(0, 1)], 15, noisy([0.5, 0]))
    leads = 2 * games.returns[games.players == 0].reshape(-1, 2).mean(axis=1)
    match, test = rated(games)[0].match, stats.ttest_1samp(leads, 0)
    assert match.lead + match.lead_error == pytest.approx(test.confidence_interval().high)
    assert match.los == pytest.approx(100 * stats.t.cdf(test.statistic, 14))


def test_a_cycle_of_returns_is_named_though_each_winner_loses_most_games():
    def payoff(who):
        lead = np.where(np.arange(len(who)) // 6 % 4, -1, 9) * (
            (who[:, 1] - who[:, 0]) % 3 * -2 + 3
        )
        return np.c_[lead, -lead] * 1.0

    results = rated(games_of([(0, 1), (1, 2), (2, 0)], 400, payoff))[0]
    assert "".join(results.cycle) in "01201"
    assert results.equilibria.nash == pytest.approx([1 / 3] * 3, abs=0.01)


@pytest.mark.parametrize("game", [points, chips])
@pytest.mark.parametrize(("format", "games"), [("swiss", 10), ("adaptive", 4)])
def test_intervals_cover_when_results_choose_the_pairings(game, format, games):
    rng = np.random.default_rng(3)
    assert 0.93 <= coverage(32, 100, 30, rng, game=game, format=format, games=games) <= 0.975


def test_sprt_on_lopsided_returns_keeps_to_alpha_and_beta():
    leads = np.repeat([-13.0, -3, 0, 1, 7], [2, 8, 30, 50, 10])
    alarms, misses = sprt_errors_on_returns(Sprt(0, 20, 0.05, 0.15), leads, 1000)
    assert 0.03 < alarms < 0.08 and 0.1 < misses < 0.18


def test_a_bot_that_wins_most_hands_and_loses_chips_is_the_loser_everywhere():
    arena.train("leduc_poker", "cfr", out="cfr")
    entrants = ["bots.py:Raiser", "cfr"]
    results = arena.tournament("leduc_poker", entrants, sprt="0,10", seed=1, out="r.db")
    match, (best, raiser) = results.match, results.standings
    assert best.name == "cfr" and raiser.points > 0.6 * raiser.games
    assert match.decision == "H0" and match.los < 50 and max(match.elo, match.lead) < 0
    assert "+" not in match.lines()[0] and " Elo " not in invoke("ratings", "r.db").stdout[:200]
    knockout = arena.tournament("leduc_poker", entrants, format="knockout", games=3000, seed=1)
    assert knockout.bracket[0].winner == "cfr"
    with pytest.raises(arena.InputError, match="tested on its returns"):
        arena.tournament("leduc_poker", entrants, sprt="0,10", sprt_model="logistic")


@pytest.mark.parametrize("format", ["round-robin", "gauntlet", "swiss", "knockout", "adaptive"])
def test_crashers_come_last_and_lift_nobody(format):
    field = ["ismcts:sims=50,name=s1", "ismcts:sims=50,name=s2", "random"]
    field += ["bots.py:Crash,name=c1", "bots.py:Crash,name=c2"]
    games = {"swiss": 12, "knockout": 16, "adaptive": 10}.get(format, 4)
    results = arena.tournament("hearts", field, format=format, games=games, seed=5)
    assert [row.name[0] for row in results.standings] == list("ssrcc")
    assert all(row.points == row.mean_return == 0 for row in results.standings[3:])


def test_a_stand_in_finishes_the_game_and_each_forfeiter_is_last_in_all_its_seats():
    entrants = ["bots.py:Crash,name=crash", "bots.py:Late,name=late", "random"]
    results = arena.tournament("hearts", entrants, games=3, seed=1, out="r.db")
    assert [(row.forfeits, row.points) for row in results.standings] == [(0, 3), (3, 0), (3, 0)]
    assert arena.ratings("r.db").standings == results.standings
    assert len(results.notices) == 2
    for game in stored("r.db"):
        [later] = game.later_forfeits
        assert (game.players[game.forfeit], game.players[later["seat"]]) == ("crash", "late")
        position = arena.Position(arena.load_game("hearts"))
        for move in game.moves:
            position.play(position.parse(move))
        earned = np.where(np.array(game.players) == "random", position.returns, 0)
        assert position.is_over and game.returns == earned.tolist()
