"""Formats and tests played out among entrants of known strength, with no game behind them."""

import numpy as np
from scipy import optimize

from arena.games.registry import find_game
from arena.leagues.plan import FORMATS, new_settings
from arena.leagues.ratings.results import Run
from arena.leagues.ratings.sprt import NORMALIZED_ELO, RETURNS
from arena.leagues.ratings.standings import rate
from arena.leagues.records import Outcomes, blank_outcomes, join
from arena.leagues.request import Request
from arena.leagues.schedule import Field

ADVANTAGE, DRAWS = 30, 0.3
SOURCE = find_game("tic_tac_toe")
GAME = SOURCE.build()


def points(leads, seeds, rng):
    """The first seat's results, from its lead in Elo."""
    score = 1 / (1 + 10 ** (-leads / 400))
    drawn, luck = DRAWS * np.minimum(score, 1 - score), rng.random(len(score))
    return (luck < score - drawn) * 1.0 - (luck > score + drawn)


def chips(leads, seeds, rng):
    """Each deal favours a seat, and pots are mostly small. 100 Elo are about as hard to see."""
    cards = (seeds % 7 - 3) / 2
    pots = rng.choice([1, 3, 9], len(leads), p=[0.6, 0.3, 0.1]) * rng.choice([-1, 1], len(leads))
    return leads / 100 + cards + pots


def tournament(elos, rng, most=None, game=points, **asked):
    """The format, and its games. It is cut off at `most` games."""
    names = [str(number) for number in range(len(elos))]
    settings = new_settings(SOURCE, GAME, Request(**asked), None, names)
    field = Field([0, 1], dict(enumerate(names)), int(rng.integers(2**62)) * (game is chips))
    run = Run("game", names, [0, 1], False, scored=game is chips)
    format, played = FORMATS[settings.format](field, settings, run), [blank_outcomes(0, 2)]
    for schedule in format.stages(lambda: played[0]):
        rounds = schedule.missing(played[0])[: most and (most - len(played[0].seed)) // 2]
        games = schedule.fixtures(rounds, np.arange(2 * len(rounds)))
        first, second = games.players.T
        returns = game(elos[first] - elos[second] + ADVANTAGE, games.seed, rng)
        facts = np.c_[returns, -returns], np.zeros((len(returns), 2), bool), games.seed
        played[0] = join([played[0], Outcomes(games.pairing, games.seed, games.players, *facts)])
        if len(played[0].seed) == most:
            break
    return format, played[0]


def judged(elos, format, games):
    """The share of pairs that are misordered, and of intervals that hold the truth."""
    rows = sorted(rate(format.run, games, {}).standings, key=lambda row: int(row.name))
    truth, found = elos - elos.mean(), [(row.low, row.elo, row.high) for row in rows]
    if format.run.scored:  # The mean against all others.
        truth = truth / 100 * len(elos) / (len(elos) - 1)
        found = [(row.return_low, row.mean_return, row.return_high) for row in rows]
    low, fitted, high = np.array(found, float).T
    misordered = ((fitted[:, None] - fitted) * (truth[:, None] - truth) < 0).sum()
    return misordered / (len(elos) * (len(elos) - 1)), np.mean((low <= truth) & (truth <= high))


def coverage(entrants, spread, fields, rng, **asked):
    """The share of intervals that hold the truth, over fields whose Elo is normal."""
    drawn = rng.normal(0, spread, (fields, entrants))
    return np.mean([judged(elos, *tournament(elos, rng, **asked))[1] for elos in drawn])


def sprt_errors_on_returns(test, leads, runs):
    """As `sprt_errors`, with rounds drawn from these leads, shifted to each hypothesis."""
    rng, standard, rates = np.random.default_rng(0), (leads - leads.mean()) / leads.std(), []
    for elo, wrong in ((test.elo0, "H1"), (test.elo1, "H0")):
        moments = (standard + 2**0.5 * elo / NORMALIZED_ELO)[:, None] ** np.arange(3)
        ends = (decided(test, RETURNS, lambda m=moments: rng.choice(m, 200)) for _ in range(runs))
        rates.append(sum(end == wrong for end in ends) / runs)
    return rates


def decided(test, model, rounds):
    """Looking after every round. `rounds` gives the statistics of some more."""
    totals, decision = [0], None
    while not decision:
        totals = totals[-1] + rounds().cumsum(axis=0)
        decision = next(filter(None, map(test.decision, test.llr(totals, model, 2))), None)
    return decision


def sprt_errors(test, model, runs):
    """How often each hypothesis is rejected when it is true, looking after every pair."""
    rng, scores, rates = np.random.default_rng(0), np.linspace(0, 1, 5), []
    for elo, wrong in ((test.elo0, "H1"), (test.elo1, "H0")):

        def law(tilt):
            weights = np.array([1, 6, 12, 6, 1]) * np.exp(tilt * scores)
            return weights / weights.sum()

        def excess(tilt, elo=elo):
            mean = law(tilt) @ scores
            spread = (2 * law(tilt) @ (scores - mean) ** 2) ** 0.5
            logistic, normalized = (
                np.log10(mean / (1 - mean)),
                2 / np.log(10) * (mean - 0.5) / spread,
            )
            return 400 * (logistic if model == "logistic" else normalized) - elo

        chances = law(optimize.brentq(excess, -20, 20))
        ends = (
            decided(test, model, lambda p=chances: rng.multinomial(1, p, 200)) for _ in range(runs)
        )
        rates.append(sum(end == wrong for end in ends) / runs)
    return rates
