"""One joint Bradley-Terry fit, with intervals that take each seed as one sample.

The expected score is logistic in the difference of ratings plus the difference of seat
advantages, and a draw is half a win. docs/ratings.md gives the reasons.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from arena.leagues.ratings.comparisons import Comparisons, Floats

ELO = 400 / math.log(10)
"""Points for one unit of log-odds."""
PRIOR_DRAWS = 0.5
"""Each entrant is given this many draws against an average one; so is each seat."""


class Fit(NamedTuple):
    """In Elo points."""

    ratings: Floats
    margins: Floats
    """Half the width of each 95% interval."""
    advantages: Floats
    """Of each side, over the mean of all sides."""


def fit(
    results: Comparisons,
    entrants: int,
    sides: int,
    novelty: Floats,
    anchors: Mapping[int, float],
) -> Fit:
    """Ratings average 0 unless anchored. `novelty` scales down pairs whose rounds repeat."""
    model = _Model(results, entrants, sides, novelty)
    offset = float(np.mean(list(anchors.values()))) if anchors else 0.0
    fixed = {number: (elo - offset) / ELO for number, elo in anchors.items()} or {model.average: 0}
    free = np.setdiff1d(np.arange(model.size), list(fixed))
    strengths = np.zeros(model.size)
    strengths[list(fixed)] = list(fixed.values())
    _maximise(model, strengths, free)

    bread = np.zeros((model.size, model.size))
    information = model.information(model.curvature(strengths))
    bread[np.ix_(free, free)] = np.linalg.inv(information[np.ix_(free, free)])
    bread, ratings = bread[:entrants], strengths[:entrants]
    if not anchors:
        bread, ratings = bread - bread.mean(axis=0), ratings - ratings.mean()
    meat, samples = model.scatter(strengths)
    errors = np.sqrt(((bread @ meat) * bread).sum(axis=1).clip(0))
    elo = ratings * ELO + offset
    elo[list(anchors)] = list(anchors.values())
    advantages = strengths[model.average + 1 :] * ELO
    return Fit(
        elo, special.stdtrit(samples + 4, 0.975) * errors * ELO, advantages - advantages.mean()
    )


class _Model:
    """Parameters: the entrants, the prior's average entrant, then the sides.

    Rows: each kind of meeting that took place, then the prior's draws.
    """

    def __init__(self, results: Comparisons, entrants: int, sides: int, novelty: Floats) -> None:
        self.average, self.size, self._results = entrants, entrants + 1 + sides, results
        shape = entrants, entrants, sides, sides
        meeting = results.first, results.second, results.first_side, results.second_side
        kinds, self._row = np.unique(np.ravel_multi_index(meeting, shape), return_inverse=True)
        first, second, first_side, second_side = np.unravel_index(kinds, shape)
        self._pairs, self._novelty = (first, second), novelty[first * entrants + second]

        unit = sparse.eye_array(self.size, format="csr")
        seats = unit[entrants + 1 :]
        self._played = unit[first] - unit[second] + seats[first_side] - seats[second_side]
        prior = unit[:entrants] - unit[np.full(entrants, self.average)]
        self.design: Any = sparse.vstack([self._played, prior, seats], format="csr")
        draws = np.full(entrants + sides, PRIOR_DRAWS)
        games, points = (np.bincount(self._row, w, len(kinds)) for w in (None, results.score))
        self.games = np.concatenate([games * self._novelty, draws])
        self.points = np.concatenate([points * self._novelty, draws / 2])

    def expected(self, strengths: Floats) -> Floats:
        return special.expit(self.design @ strengths)  # type: ignore[no-any-return]

    def likelihood(self, strengths: Floats) -> float:
        odds = self.design @ strengths
        return float(self.points @ odds - self.games @ np.logaddexp(0, odds))

    def curvature(self, strengths: Floats) -> Floats:
        odds = self.design @ strengths
        variance: Floats = special.expit(odds) * special.expit(-odds)
        return self.games * variance.clip(1e-12)

    def information(self, curvature: Floats) -> Floats:
        return (self.design.T @ sparse.diags_array(curvature) @ self.design).toarray()  # type: ignore[no-any-return]

    def scatter(self, strengths: Floats) -> tuple[Floats, Floats]:
        """The covariance of the likelihood's slope, and each entrant's number of samples."""
        results, played = self._results, len(self._novelty)
        seeds, sample = np.unique(results.seed, return_inverse=True)
        # The square root makes a pair's repeated rounds weigh as much as its distinct ones.
        surprise = results.score - self.expected(strengths)[self._row]
        surprise *= np.sqrt(self._novelty)[self._row]
        slopes = sparse.csr_array((surprise, (sample, self._row)), (len(seeds), played))
        slopes = slopes @ self._played

        games = self.games[:played]
        first, second = self._pairs
        totals = np.bincount(self._row, minlength=played)
        present = sparse.csr_array(
            (np.ones(len(sample), bool), (sample, self._row)), (len(seeds), played)
        )
        counts = ((present @ abs(self._played[:, : self.average])) > 0).sum(axis=0)
        distinct = sum(np.bincount(who, games, self.average) for who in (first, second))
        everything = sum(np.bincount(who, totals, self.average) for who in (first, second))
        samples = np.maximum(1, counts * distinct / np.maximum(everything, 1))

        # Fitting hides about one sample's scatter, so the model's own estimate of it is added.
        assumed = self.curvature(strengths)
        assumed[:played] /= np.minimum(samples[first], samples[second])
        return (slopes.T @ slopes).toarray() + self.information(assumed), samples


def _maximise(model: _Model, strengths: Floats, free: np.ndarray) -> None:
    """Newton's method, halving any step that does not help. The likelihood is concave."""
    for _ in range(200):
        slope = model.design.T @ (model.points - model.games * model.expected(strengths))
        information = model.information(model.curvature(strengths))
        step = np.zeros(model.size)
        step[free] = np.linalg.solve(information[np.ix_(free, free)], slope[free])
        step /= max(1.0, np.abs(step).max() / 4)
        before = model.likelihood(strengths)
        while np.abs(step).max() > 1e-8 and model.likelihood(strengths + step) < before:
            step /= 2
        strengths += step
        if np.abs(step).max() <= 1e-8:
            return
