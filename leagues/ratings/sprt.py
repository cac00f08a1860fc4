"""The generalised sequential probability ratio test, after Van den Bergh, as in fastchess.

Each hypothesis stands for the likeliest distribution of scores that has its Elo. Returns have
no fixed cells to count in, so for them it is the likeliest normal distribution.
"""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from arena.games.specs import Option
from arena.leagues.ratings.comparisons import Floats, Rounds

NORMALIZED_ELO = 800 / math.log(10)
RETURNS = "returns"
"""The model for games in which the margin matters."""
_UNSEEN = 1e-3
"""The count of a score that has not come up."""


class Sprt(NamedTuple):
    elo0: Annotated[float, Option("", -1000, 1000)]
    elo1: Annotated[float, Option("", -1000, 1000)]
    alpha: Annotated[float, Option("", 1e-9, 0.49)] = 0.05
    beta: Annotated[float, Option("", 1e-9, 0.49)] = 0.05

    @property
    def bounds(self) -> tuple[float, float]:
        return math.log(self.beta / (1 - self.alpha)), math.log((1 - self.beta) / self.alpha)

    def decision(self, llr: float) -> str | None:
        low, high = self.bounds
        return "H0" if llr <= low else "H1" if llr >= high else None

    def llr(self, totals: Floats, model: str, size: float) -> Floats:
        """For each row of summed `statistics`, of samples that each have `size` games."""
        if model == RETURNS:
            return _normal(totals, self.elo1, size) - _normal(totals, self.elo0, size)
        counts = np.where(totals > 0, totals, _UNSEEN)
        seen = counts / counts.sum(axis=1, keepdims=True)
        is_mixed = (totals[:, :1] > 0) & (totals[:, -1:] > 0)
        null, other = (
            _likeliest(seen, elo, model, size, is_mixed) for elo in (self.elo0, self.elo1)
        )
        return (counts * np.log(other / null)).sum(axis=1)  # type: ignore[no-any-return]


def statistics(rounds: Rounds, model: str) -> tuple[Floats, float]:
    """What each round adds to the test's totals; and the games in one sample.

    The totals are counts of evenly spaced scores from 0 to 1: five for pairs of games, and three
    for BayesElo's model, which knows only single games. Of returns, they are the leads' moments.
    """
    if model == RETURNS:
        return rounds.lead[:, None] ** np.arange(3), rounds.games_each
    if model == "bayesian":
        wins = rounds.score * rounds.size - rounds.draws / 2
        return np.stack([rounds.size - rounds.draws - wins, rounds.draws, wins], axis=1).round(), 1
    steps = 2 * int(rounds.size.max())
    return np.eye(steps + 1)[np.rint(rounds.score * steps).astype(int)], rounds.games_each


def _normal(moments: Floats, elo: float, size: float) -> Floats:
    """The log-likelihood, at the deviation that is likeliest with this normalized Elo."""
    (count, total, squares), effect = moments.T, math.sqrt(size) * elo / NORMALIZED_ELO
    score = effect * total / np.sqrt(np.where(squares > 0, squares, 1))
    precision = (score + np.sqrt(score**2 + 4 * count)) / 2  # In units that make `squares` 1.
    return count * (np.log(precision) - effect**2 / 2) + precision * (score - precision / 2)  # type: ignore[no-any-return]


def _likeliest(seen: Floats, elo: float, model: str, size: float, is_mixed: Any) -> Floats:
    scores = np.linspace(0, 1, seen.shape[1])
    if model == "logistic":
        return _balanced(seen, scores - _expected(elo) + 0 * seen)
    if model == "bayesian":
        # Without both wins and losses, the draws' Elo would be infinite; take a level match's.
        losses, wins = np.where(is_mixed, [seen[:, :1], seen[:, 2:]], (1 - seen[:, 1:2]) / 2)
        draw_elo = 200 * np.log10((1 - wins) * (1 - losses) / (wins * losses))
        return _balanced(
            seen, scores - (1 + _expected(elo - draw_elo) - _expected(-elo - draw_elo)) / 2
        )
    # The mean lies `lead` deviations above a half. That is linearised about each last answer.
    lead = math.sqrt(size) * elo / NORMALIZED_ELO
    mean = np.full((len(seen), 1), 0.5 + 0.5 * lead / math.hypot(1, lead))
    deviation = np.sqrt(mean * (1 - mean))
    for _ in range(100):
        bend = (1 + ((scores - mean) / deviation) ** 2) / 2
        fitted, before = _balanced(seen, scores - 0.5 - lead * deviation * bend), deviation
        mean = fitted @ scores[:, None]
        deviation = np.sqrt((fitted * (scores - mean) ** 2).sum(axis=1, keepdims=True))
        if np.abs(deviation / before - 1).max() < 1e-7:
            break
    return fitted


def _expected(elo: Floats | float) -> Floats:
    return 1 / (1 + 10 ** (-np.asarray(elo) / 400))  # type: ignore[no-any-return]


def _balanced(seen: Floats, offsets: Floats) -> Floats:
    """The likeliest distribution under which the offsets average 0: seen / (1 + x offsets).

    Newton's method finds x, and halves its bracket whenever a step would leave that.
    """
    low, high = -1 / offsets.max(axis=1, keepdims=True), -1 / offsets.min(axis=1, keepdims=True)
    x = np.zeros_like(low)
    for _ in range(200):
        ratios = offsets / (1 + x * offsets)
        excess = (seen * ratios).sum(axis=1, keepdims=True)
        step = excess / (seen * ratios**2).sum(axis=1, keepdims=True)
        is_found = np.abs(step * ratios).max(axis=1, keepdims=True) < 1e-7
        low, high = np.where(excess > 0, x, low), np.where(excess > 0, high, x)
        x = np.where(is_found | ((low < x + step) & (x + step < high)), x + step, (low + high) / 2)
        if is_found.all():
            break
    fitted = seen / (1 + x * offsets)
    return fitted / fitted.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]
