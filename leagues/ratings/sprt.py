"""The generalised sequential probability ratio test, after Van den Bergh, as in fastchess.

Each hypothesis stands for the likeliest distribution of scores that has its Elo.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from arena.games.specs import Option
from arena.leagues.ratings.comparisons import Floats, Rounds

NORMALIZED_ELO = 800 / math.log(10)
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

    def llr(self, counts: Floats, model: str, size: float) -> Floats:
        """For each row of counts of evenly spaced scores from 0 to 1, each over `size` games."""
        counts, is_one_sided = (
            np.where(counts > 0, counts, _UNSEEN),
            ~counts[:, [0, -1]].all(axis=1),
        )
        seen = counts / counts.sum(axis=1, keepdims=True)
        null, other = (_likeliest(seen, elo, model, size) for elo in (self.elo0, self.elo1))
        llr: Floats = (counts * np.log(other / null)).sum(axis=1)
        return np.where(is_one_sided, 0.0, llr) if model == "bayesian" else llr


def cells(rounds: Rounds, model: str) -> tuple[Floats, float]:
    """[rounds, scores]: what each round adds to the counts; and the games in one count.

    Pairs of games give five scores. BayesElo's model knows only single games.
    """
    if model == "bayesian":
        wins = rounds.score * rounds.size - rounds.draws / 2
        return np.stack([rounds.size - rounds.draws - wins, rounds.draws, wins], axis=1).round(), 1
    steps = 2 * int(rounds.size.max())
    return np.eye(steps + 1)[np.rint(rounds.score * steps).astype(int)], rounds.games_each


def _likeliest(seen: Floats, elo: float, model: str, size: float) -> Floats:
    scores = np.linspace(0, 1, seen.shape[1])
    if model == "logistic":
        return _balanced(seen, scores - _expected(elo) + 0 * seen)
    if model == "bayesian":
        losses, wins = seen[:, :1], seen[:, 2:]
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
