"""Whom each learner trains against. All here is a pure function of the table of results."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
MAIN, MAIN_EXPLOITER, LEAGUE_EXPLOITER, FIXED = (
    "main",
    "main-exploiter",
    "league-exploiter",
    "fixed",
)
_DECISIVE_SCORE = 0.7
_PATIENCE = 8
"""Snapshots after which an exploiter that has not succeeded may start again."""


class Field(NamedTuple):
    """The kept snapshots and the fixed members."""

    roles: NDArray[np.str_]
    newest: NDArray[np.bool_]
    """Whether each is its learner's latest snapshot."""
    scores: Floats
    """[members, members]: the row's share of the points, measured or else predicted.

    Where the margin matters, its mean lead as a share of a typical lead takes their place.
    """
    payoffs: Floats
    """[members, members]: the row's mean lead, in returns where the margin matters."""


def _alone(field: Field, own: int, role: str) -> Floats:
    return np.zeros(len(field.roles))


def _history(field: Field, own: int, role: str) -> Floats:
    """A fifth of the games, mostly against those that still score."""
    return 0.2 * _normalised(1.01 - field.scores[own])


def _prioritised(field: Field, own: int, role: str = MAIN) -> Floats:
    return _normalised((1.01 - field.scores[own]) ** 2)


def _alphastar(field: Field, own: int, role: str) -> Floats:
    hard, scores, mains = _prioritised(field, own), field.scores[own], field.roles == MAIN
    if role == MAIN:
        return 0.5 * hard + 0.15 * _normalised(hard * (field.roles == MAIN_EXPLOITER))
    if role == LEAGUE_EXPLOITER:
        return hard
    if scores[mains & field.newest].mean() >= 0.2:
        return _normalised(mains & field.newest)
    return _normalised(mains * (0.01 + scores * (1 - scores)))  # Its equals among their pasts.


def _psro(field: Field, own: int, role: str) -> Floats:
    return nash(field.payoffs)


def nash(payoffs: Floats) -> Floats:
    """The mixture of rows whose worst payoff against a column is highest."""
    from scipy import optimize

    count = len(payoffs)
    solution = optimize.linprog(
        np.append(np.zeros(count), -1),
        np.hstack([-payoffs.T, np.ones((count, 1))]),
        np.zeros(count),
        np.append(np.ones(count), 0)[None],
        np.ones(1),
        [(0, None)] * count + [(None, None)],
    )
    assert solution.x is not None  # Every game has a value.
    return _normalised(np.where(solution.x[:count] > 1e-9, solution.x[:count], 0))


def _average(payoffs: Floats) -> Floats:
    """As in fictitious play, but without the first quarter, which had yet to learn."""
    return _normalised(np.arange(len(payoffs)) >= len(payoffs) // 4 + (len(payoffs) > 1))


class Strategy(NamedTuple):
    shares: Callable[[Field, int, str], Floats]
    """Of the games of a learner with this newest snapshot and role. The rest are self-play."""
    thorough: bool
    """Whether a new snapshot is measured against all the field, as Elo cannot show cycles."""
    roles: Sequence[str] = (MAIN,)
    at_once: int = 4
    """The most opponents between two snapshots. Each one more makes the batches smaller."""
    mixture: Callable[[Floats], Floats] | None = None
    """From the payoffs among a learner's snapshots, their shares in its result."""

    @property
    def spacing(self) -> int:
        """Snapshots lie at least this fraction of the run apart, so a long run takes few more."""
        return 10 if self.thorough else 20


STRATEGIES = {
    "self": Strategy(_alone, False),
    "history": Strategy(_history, False),
    "pfsp": Strategy(_prioritised, True, mixture=_average),
    "alphastar": Strategy(_alphastar, True, (MAIN, MAIN_EXPLOITER, LEAGUE_EXPLOITER), mixture=nash),
    "psro": Strategy(_psro, True, at_once=32, mixture=nash),
}


def thinned(shares: Floats, most: int, draw: float) -> Floats:
    """At most `most` shares, which on average over draws from [0, 1) equal those given."""
    if np.count_nonzero(shares) <= most:
        return shares
    each = shares.sum() / most
    picks = np.searchsorted(shares.cumsum(), (np.arange(most) + draw) * each, "right")
    return np.bincount(picks.clip(max=len(shares) - 1), np.full(most, each), len(shares)).astype(
        float
    )


def starts_again(field: Field, own: int, role: str, age: int, draw: float) -> bool:
    """Whether an exploiter has done its job, or failed to, after `age` snapshots."""
    others = np.arange(len(field.roles)) != own
    targets = (field.roles == MAIN) & field.newest if role == MAIN_EXPLOITER else others
    is_done = age >= _PATIENCE or bool((field.scores[own, targets] > _DECISIVE_SCORE).all())
    return is_done and (role == MAIN_EXPLOITER or (role == LEAGUE_EXPLOITER and draw < 0.25))


def _normalised(weights: Floats | NDArray[np.bool_]) -> Floats:
    return weights / (float(weights.sum()) or 1.0)
