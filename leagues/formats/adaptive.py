"""Plays the pairings that do most to settle the ranking.

The ratings have a covariance C. Two entrants are likely to be misordered if their ratings are close
for the uncertainty of their difference, so the ranking's doubt is a sum of those differences'
variances, weighted by that closeness: the trace of C L, for the weights' Laplacian L. A round of
information w between i and j lowers it by w x'CLCx / (1 + w x'Cx), with x = e_i - e_j.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from arena.games.batch import Ints
from arena.leagues.formats.format import Format, Played
from arena.leagues.ratings.comparisons import Floats
from arena.leagues.records import take
from arena.leagues.schedule import Schedule

_LEAST_ROUNDS = 16
_GROWTH = 0.08
"""A stage adds this share to the rounds before it, so that refitting stays cheap."""
_PRIOR = 0.15
"""Information, for choosing only. It is that of a spread of 450 Elo."""
_DRAWN = 0.3
"""The share of rounds drawn from all pairs, by their information. Games between neighbours alone
never undo the luck that made them neighbours, which stretches the scale beyond its intervals."""
_FORFEITED = 0.01
"""What a game that will be forfeited tells, beside one that is played."""
_REACH = 0.7
"""Deviations of a gap within which two entrants count as close. Chosen by simulation."""


class Adaptive(Format):
    @property
    def games(self) -> int:
        """Those of a round robin."""
        return math.comb(len(self.field.names), 2) * 2 * self.rounds

    def stages(self, played: Played) -> Iterator[Schedule]:
        """Each round has its own seed, which tells its stage."""
        from arena.leagues.ratings.bradley_terry import ELO
        from arena.leagues.ratings.standings import analysed

        entrants, precision = np.array(list(self.field.names)), self.settings.precision
        seeds, low = np.transpose(self.field.seeds(np.arange(self.games // 2))), 0
        stored = np.any(np.isin(seeds, played().seed), axis=1)
        while low < len(seeds):
            size = max(_LEAST_ROUNDS, len(entrants), int(_GROWTH * low))
            rounds = low + np.flatnonzero(~stored[low : low + size])
            if len(rounds):
                earlier = take(played(), np.flatnonzero(np.isin(played().seed, seeds[:low])))
                fit, returns, totals, *_ = analysis = analysed(self.run, earlier, {})
                ratings, margins = fit.ratings / ELO, fit.margins
                if returns:
                    ratings, margins = returns.log_odds, returns.margins
                finished = (1 - totals.forfeits / totals.games.clip(1))[entrants]
                excess = ~(margins[entrants] <= precision) & (finished > 0) if precision else None
                if low and excess is not None and not excess.any():
                    return
                games = analysis.meetings[np.ix_(entrants, entrants)]
                rng = np.random.default_rng([self.field.seed, low])
                pairs = choose(ratings[entrants], games, finished, excess, size, rng)
                chosen = entrants[pairs[rounds - low]]
                yield Schedule(self.field, chosen.tolist(), 2, rounds)
            low += size


def choose(
    ratings: Floats,
    games: Floats,
    finished: Floats,
    imprecise: np.ndarray | None,
    rounds: int,
    rng: np.random.Generator,
) -> Ints:
    """[rounds, 2]. Ratings are in log-odds, and `finished` is the share of games not forfeited.

    If some entrants are marked as imprecise, the doubt is instead the sum of their variances.
    """
    count, gaps = len(ratings), ratings[:, None] - ratings
    covariance: Any = np.linalg.inv(_laplacian(games * _variance(gaps)) + _PRIOR * np.eye(count))
    spreads = _of_differences(covariance) + np.eye(count)
    if imprecise is None:
        distances = gaps**2 / (2 * _REACH**2 * spreads) + np.diag([np.inf] * count)
        loss = _laplacian(np.exp(distances.min() - distances) / spreads)
    else:
        centring = np.eye(count) - 1 / count
        loss = centring @ (centring * imprecise[:, None])
    damping = 1 / np.sqrt(
        1 + math.pi * spreads / 8
    )  # An uncertain gap is, on average, no close one.
    information = 2 * damping * _variance(damping * gaps)
    gains = (
        information * _of_differences(covariance @ loss @ covariance) / (1 + information * spreads)
    )

    usefulness = np.outer(finished, finished).clip(_FORFEITED)
    gains, information = gains * usefulness, information * usefulness

    first, second = np.triu_indices(count, 1)
    pairs, busy = [], set[int]()
    for best in np.argsort(-(gains[first, second] / gains.max()).round(9), kind="stable"):
        if busy.isdisjoint(pair := (first[best], second[best])):
            pairs.append(pair)
            busy.update(pair)
            if len(pairs) >= (count // 4 if games.any() else count // 2):
                break
    chosen, odds = np.resize(pairs, (rounds, 2)), information[first, second] + 1e-12
    is_drawn = (rng.random(rounds) < _DRAWN) & games.any()
    drawn = rng.choice(len(odds), is_drawn.sum(), p=odds / odds.sum())
    chosen[is_drawn] = np.stack([first[drawn], second[drawn]], axis=1)
    return chosen


def _variance(gaps: Floats) -> Floats:
    """Of a game's result."""
    return (1 - np.tanh(gaps / 2) ** 2) / 4  # type: ignore[no-any-return]


def _laplacian(weights: Floats) -> Floats:
    return np.diag(weights.sum(axis=1)) - weights  # type: ignore[no-any-return]


def _of_differences(matrix: Floats) -> Floats:
    """x'Mx for each x = e_i - e_j."""
    return matrix.diagonal()[:, None] + matrix.diagonal() - 2 * matrix
