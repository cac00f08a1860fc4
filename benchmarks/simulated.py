"""Formats and tests played out among entrants of known strength, with no game behind them."""

import numpy as np
from scipy import optimize

from arena.games.registry import find_game
from arena.leagues.plan import FORMATS, new_settings
from arena.leagues.ratings.results import Run
from arena.leagues.ratings.standings import rate
from arena.leagues.records import Outcomes, blank_outcomes, join
from arena.leagues.request import Request
from arena.leagues.schedule import Field

ADVANTAGE, DRAWS = 30, 0.3
SOURCE = find_game("tic_tac_toe")
GAME = SOURCE.build()


def tournament(elos, rng, most=None, **asked):
    """The format, and its games. It is cut off at `most` games."""
    names = [str(number) for number in range(len(elos))]
    settings = new_settings(SOURCE, GAME, Request(**asked), None, names)
    field, run = Field([0, 1], dict(enumerate(names)), 0), Run("game", names, [0, 1], False)
    format, played = FORMATS[settings.format](field, settings, run), [blank_outcomes(0, 2)]
    for schedule in format.stages(lambda: played[0]):
        rounds = schedule.missing(played[0])[: most and (most - len(played[0].seed)) // 2]
        games = schedule.fixtures(rounds, np.arange(2 * len(rounds)))
        first, second = games.players.T
        score = 1 / (1 + 10 ** ((elos[second] - elos[first] - ADVANTAGE) / 400))
        drawn, luck = DRAWS * np.minimum(score, 1 - score), rng.random(len(score))
        returns = (luck < score - drawn) * 1.0 - (luck > score + drawn)
        facts = np.c_[returns, -returns], np.zeros((len(luck), 2), bool), games.seed
        played[0] = join([played[0], Outcomes(games.pairing, games.seed, games.players, *facts)])
        if len(played[0].seed) == most:
            break
    return format, played[0]


def judged(elos, format, games):
    """The share of pairs that are misordered, and of intervals that hold the truth."""
    rows = sorted(rate(format.run, games, {}).standings, key=lambda row: int(row.name))
    fitted, truth = np.array([row.elo for row in rows]), elos - elos.mean()
    misordered = ((fitted[:, None] - fitted) * (truth[:, None] - truth) < 0).sum()
    covered = np.mean([row.low <= elo <= row.high for row, elo in zip(rows, truth, strict=True)])
    return misordered / (len(elos) * (len(elos) - 1)), covered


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

        chances, errors = law(optimize.brentq(excess, -20, 20)), 0
        for _ in range(runs):
            counts, decision = np.zeros((1, 5)), None
            while not decision:
                counts = counts[-1] + rng.multinomial(1, chances, 200).cumsum(axis=0)
                decision = next(filter(None, map(test.decision, test.llr(counts, model, 2))), None)
            errors += decision == wrong
        rates.append(errors / runs)
    return rates
