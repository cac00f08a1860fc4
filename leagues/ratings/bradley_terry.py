"""One joint Bradley-Terry fit, with intervals that take each seed as one sample.

The expected score is logistic in the difference of ratings plus the difference of seat
advantages, and a draw is half a win. docs/ratings.md gives the reasons.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from arena.leagues.ratings.comparisons import Comparisons, Floats
from arena.leagues.ratings.selection import is_even, widened

ELO = 400 / math.log(10)
"""Points for one unit of log-odds."""
PRIOR_DRAWS = 0.5
"""Each entrant is given this many draws against an average one; so is each seat."""
_SETTLED = 1e-5
"""After a step of Newton's so small, about its square is left."""


class Fit(NamedTuple):
    ratings: Floats
    """In Elo points, like the next two."""
    margins: Floats
    """Half the width of each 95% interval."""
    advantages: Floats
    """Of each side, over the mean of all sides."""
    points: Floats
    """[entrants, entrants]: what the fit rests on, with `games`."""
    games: Floats


def fit(
    blocks: Sequence[Comparisons],
    entrants: int,
    sides: int,
    novelty: Floats,
    anchors: Mapping[int, float],
) -> Fit:
    """Ratings average 0 unless anchored. `novelty` scales down pairs whose rounds repeat."""
    model = _Model(blocks, entrants, sides, novelty)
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
    pull = PRIOR_DRAWS * (special.expit(ratings - strengths[model.average]) - 0.5)
    covariance = bread[:, :entrants]
    if not anchors:
        bread, ratings = bread - bread.mean(axis=0), ratings - ratings.mean()
        covariance = bread[:, :entrants] - bread[:, :entrants].mean(axis=1, keepdims=True)
    (meat, samples), table = model.scatter(strengths), model.cross_table()
    variances = ((bread @ meat) * bread).sum(axis=1).clip(0)
    if not is_even(table[1]):
        variances = widened(variances, ratings, covariance, covariance @ pull)
    elo = ratings * ELO + offset
    elo[list(anchors)] = list(anchors.values())
    advantages = strengths[model.average + 1 :] * ELO
    margins = special.stdtrit(samples + 4, 0.975) * np.sqrt(variances) * ELO
    return Fit(elo, margins, advantages - advantages.mean(), *table)


class _Model:
    """Parameters: the entrants, the prior's average entrant, then the sides.

    Rows: each kind of meeting that took place, by entrants and sides, then the prior's draws.
    """

    def __init__(
        self, blocks: Sequence[Comparisons], entrants: int, sides: int, novelty: Floats
    ) -> None:
        self.average, self.size = entrants, entrants + 1 + sides
        self._blocks, self._shape = blocks, (entrants, entrants, sides, sides)
        # With an inverse, NumPy sorts, which is several times as fast as its hashing.
        kinds, places = zip(
            *(np.unique(self._kind(b), return_inverse=True) for b in blocks), strict=True
        )
        self._kinds, rows = np.unique(np.concatenate(kinds), return_inverse=True)
        pieces = np.split(rows.astype(np.int32), np.cumsum([len(some) for some in kinds])[:-1])
        self._rows = [piece[own] for piece, own in zip(pieces, places, strict=True)]
        self._met, self._scored = np.zeros((2, len(self._kinds)))
        for block, rows in zip(blocks, self._rows, strict=True):
            np.add.at(self._met, rows, 1.0)
            np.add.at(self._scored, rows, block.score.astype(float))
        first, second, first_side, second_side = np.unravel_index(self._kinds, self._shape)
        self._pairs, self._novelty = (first, second), novelty[first * entrants + second]

        unit = sparse.eye_array(self.size, format="csr")
        seats = unit[entrants + 1 :]
        self._meetings = unit[first] - unit[second] + seats[first_side] - seats[second_side]
        prior = unit[:entrants] - unit[np.full(entrants, self.average)]
        self.design: Any = sparse.vstack([self._meetings, prior, seats], format="csr")
        self.transposed: Any = self.design.T.tocsr()
        draws = np.full(entrants + sides, PRIOR_DRAWS)
        self.games = np.concatenate([self._met * self._novelty, draws])
        self.points = np.concatenate([self._scored * self._novelty, draws / 2])

    def _kind(self, block: Comparisons) -> Any:
        meeting = block.first, block.second, block.first_side, block.second_side
        return np.ravel_multi_index(meeting, self._shape)

    def cross_table(self) -> tuple[Floats, Floats]:
        points, games = np.zeros((2, self.average, self.average))
        np.add.at(points, self._pairs, self._scored)
        np.add.at(games, self._pairs, self._met)
        return points + (games - points).T, games + games.T

    def expected(self, strengths: Floats) -> Floats:
        return special.expit(self.design @ strengths)  # type: ignore[no-any-return]

    def likelihood(self, strengths: Floats) -> float:
        odds = self.design @ strengths
        return float(self.points @ odds - self.games @ np.logaddexp(0, odds))

    def curvature(self, strengths: Floats) -> Floats:
        odds = self.design @ strengths
        tails = np.exp(-np.abs(odds))
        return np.maximum(self.games * tails / (1 + tails) ** 2, 1e-12)  # type: ignore[no-any-return]

    def information(self, curvature: Floats) -> Floats:
        weighted = self.transposed.copy()
        weighted.data *= curvature[weighted.indices]
        return (weighted @ self.design).toarray()  # type: ignore[no-any-return]

    def scatter(self, strengths: Floats) -> tuple[Floats, Floats]:
        """The covariance of the likelihood's slope, and each entrant's number of samples."""
        expected, entrants = self.expected(strengths), self.average
        seen, counts = np.zeros((self.size, self.size)), np.zeros(entrants)
        for block, rows in zip(self._blocks, self._rows, strict=True):
            # The square root makes a pair's repeated rounds weigh as much as its distinct ones.
            surprise = (block.score - expected[rows]) * np.sqrt(self._novelty[rows])
            shape = block.sample.max(initial=0) + 1, len(self._kinds)
            slopes = sparse.csr_array((surprise, (block.sample, rows)), shape) @ self._meetings
            squares = (slopes.T @ slopes).tocoo()
            seen[squares.coords] += squares.data
            present = np.array([block.first, block.second]) + block.sample * np.int64(entrants)
            present = np.sort(present, axis=None)
            is_new = np.diff(present, prepend=-1) > 0
            counts += np.bincount(present[is_new] % entrants, minlength=entrants)

        first, second = self._pairs
        distinct, met = (
            np.bincount(first, games, entrants) + np.bincount(second, games, entrants)
            for games in (self._met * self._novelty, self._met)
        )
        samples = np.maximum(1, counts * distinct / np.maximum(met, 1))
        # Fitting hides about one sample's scatter, so the model's own estimate of it is added.
        assumed = self.curvature(strengths)
        assumed[: len(first)] /= np.minimum(samples[first], samples[second])
        return seen + self.information(assumed), samples


def _maximise(model: _Model, strengths: Floats, free: np.ndarray) -> None:
    """Newton's method, halving any step that does not help. The likelihood is concave."""
    likelihood = model.likelihood(strengths)
    for _ in range(200):
        slope = model.transposed @ (model.points - model.games * model.expected(strengths))
        information = model.information(model.curvature(strengths))
        step = np.zeros(model.size)
        step[free] = np.linalg.solve(information[np.ix_(free, free)], slope[free])
        step /= max(1.0, np.abs(step).max() / 4)
        before = likelihood
        while (
            np.abs(step).max() > _SETTLED
            and (likelihood := model.likelihood(strengths + step)) < before
        ):
            step /= 2
        strengths += step
        if np.abs(step).max() <= _SETTLED:
            return
