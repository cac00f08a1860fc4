"""One joint least-squares fit of returns, which gives what a full round robin would average.

A side's return is its table's mean plus its lead over that. Leads are fitted as differences of
strengths, and tables' means, which vary unless the sum is constant, as means of levels.
docs/ratings.md gives the reasons, and how forfeits count.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from arena.games.batch import Ints
from arena.leagues.ratings.comparisons import Floats, Sides
from arena.leagues.ratings.selection import is_even, widened


class Fit(NamedTuple):
    means: Floats
    margins: Floats
    """Half the width of each 95% interval; NaN where the rounds cannot tell."""
    strengths: Floats
    """The difference of two is the lead that one expects over the other at one table."""
    log_odds: Floats
    """The means, scaled so that a game tells as much of them as a won one does of log-odds."""


class _Tables:
    """A block of games. Matrices are [games, entrants], and "active" sides did not forfeit."""

    def __init__(self, seeds: Ints, sides: Sides, entrants: int) -> None:
        self.sides, self._entrants, self._seeds = sides, entrants, seeds
        self.is_active = ~sides.forfeited
        self.count, self.is_clean = self.is_active.sum(axis=1), np.all(self.is_active, axis=1)
        self.means = (sides.returns * self.is_active).sum(axis=1) / self.count.clip(1)
        self.leads = (sides.returns - self.means[:, None]) * self.is_active
        self.shares = self.is_active / self.count.clip(1)[:, None]
        self.blame = sides.forfeited / sides.forfeited.sum(axis=1, keepdims=True).clip(1)

    def total(self, values: Any) -> Floats:
        """By entrant, of [games, sides] values."""
        spread = np.broadcast_to(values, self.shares.shape).ravel()
        return np.bincount(self.sides.entrants.ravel(), spread, self._entrants).astype(float)

    def matrix(self, values: NDArray[Any], rows: Ints | None = None) -> Any:
        """Of [games, sides] values, with a row for each game unless `rows` gathers them."""
        rows = np.arange(len(values)) if rows is None else rows
        games, sides = values.nonzero()
        places = rows[games], self.sides.entrants[games, sides]
        return sparse.csr_array((values[games, sides], places), (len(values), self._entrants))

    def by_seed(self, parts: Sequence[Floats]) -> Any:
        rows = np.unique(self._seeds, return_inverse=True)[1]
        return sparse.hstack([self.matrix(values, rows) for values in parts], format="csr")

    @property
    def others(self) -> Floats:
        """[games, sides]: the active sides of other entrants, shared among an entrant's own."""
        who = self.sides.entrants
        is_own = who[:, :, None] == who[:, None]
        return (~is_own & self.is_active[:, None]).sum(axis=2) / is_own.sum(axis=2)  # type: ignore[no-any-return]


def fit(blocks: Sequence[tuple[Ints, Sides]], rounds: Ints, distinct: Ints) -> Fit:
    """`rounds` counts each entrant's seeds, and `distinct` those whose games repeat no other's."""
    count, sides = len(rounds), blocks[0][1].returns.shape[1]
    tables = [_Tables(*block, count) for block in blocks]
    seated, active, penalties, leads, levels, gifts = np.zeros((6, count))
    together, clean, benefited = np.zeros((3, count, count))
    games = sum(t.is_clean.sum() for t in tables)
    centre = sum(t.means[t.is_clean].sum() for t in tables) / max(1, games)
    for t in tables:
        shares, counts = t.matrix(t.shares), t.matrix(t.is_active * 1.0)
        seated += t.total(1)
        active += t.total(t.is_active)
        penalties += t.total(t.sides.returns * t.sides.forfeited)
        leads += t.total(t.leads)
        levels += t.total(t.shares * ((t.means - centre) * t.is_clean)[:, None])
        gifts += t.total(t.blame * (t.means * t.count)[:, None])
        together += (shares.T @ counts).toarray()
        clean += (shares.T @ t.matrix(t.shares * t.is_clean[:, None])).toarray()
        benefited += (t.matrix(t.blame).T @ counts).toarray()

    information = np.diag(active) - together
    inverses = [np.linalg.pinv(each, 1e-11, hermitian=True) for each in (information, clean)]
    strengths, levels = inverses[0] @ leads, inverses[1] @ levels
    reliability, unit = active / seated.clip(1), np.eye(count)
    field, own = _field(reliability), _own_share(int(np.count_nonzero(active)), sides)
    designs = (1 - own) * (unit - field), own * unit + (1 - own) * field
    earned = designs[0] @ strengths + designs[1] @ levels + centre
    # What opponents gain by a forfeit is shared among all others, whether they met it or not.
    sharing = (1 - unit) / (active.sum() - active).clip(1)
    gains = gifts - benefited @ earned
    unfailing = earned + sharing @ gains
    means = reliability * unfailing + penalties / seated.clip(1)

    through = reliability[:, None] * (unit - sharing @ benefited)
    slopes = [through @ design @ inverse for design, inverse in zip(designs, inverses, strict=True)]
    if has_forfeits := (active < seated).any():
        slopes += [unit / seated.clip(1), reliability[:, None] * sharing]
        gains = gains / np.sum([t.total(t.others) for t in tables], axis=0).clip(1)
    scatter: Any = 0
    for t in tables:
        who, returns = t.sides.entrants, t.sides.returns
        expected = (strengths[who] * t.shares).sum(axis=1, keepdims=True)
        surprise = (t.means - centre - levels[who].mean(axis=1)) * t.is_clean
        parts = [t.leads - (strengths[who] - expected) * t.is_active, t.shares * surprise[:, None]]
        if has_forfeits:
            gained = ((returns - earned[who]) * t.is_active).sum(axis=1, keepdims=True)
            parts.append(np.where(t.is_active, unfailing[who], returns) - means[who])
            parts.append(t.blame * gained - t.others * gains[who])
        residuals = t.by_seed(parts)
        scatter += residuals.T @ residuals
    slope = np.hstack(slopes)
    variances = ((slope @ scatter) * slope).sum(axis=1)

    # Fitting hides some of the scatter: an entrant's own mean does, and so do its opponents'.
    comparisons = games * information.trace() / max(1, active.sum())
    hidden = (count - 1) / comparisons if comparisons else 0
    kept = np.minimum((distinct - 1) / rounds.clip(1), 1 - hidden)
    variances = variances.clip(0) / np.where(kept > 0, kept, np.inf)
    judged = np.flatnonzero(active)
    if not is_even(together[cells := np.ix_(judged, judged)]):
        covariance = (designs[0] @ inverses[0] @ designs[0].T)[cells]
        variances[judged] = widened(variances[judged], earned[judged], covariance)
    errors = np.sqrt(variances)
    is_linked = (information.diagonal() > 1e-9) | (not information.any()) | (sides == 1)
    is_known = is_linked & (kept > 0) & (errors > 1e-9 * np.abs(means).max(initial=1))
    margins = np.where(is_known, special.stdtrit(distinct - 1, 0.975) * errors, np.nan)
    if sides > 1 and count == 2:  # As in `match`: five rounds cannot show that one is ahead.
        margins = np.maximum(margins, np.abs(means - means.mean()) * (distinct <= 5))
    noise = scatter.diagonal()[:count].sum() / max(information.trace(), 1)
    log_odds = (means - means.mean()) / max(1 - own, 0.5) * np.sqrt(2 / max(noise, 1e-12))
    return Fit(means, margins, strengths, log_odds.clip(-15, 15))


def _field(weights: Floats) -> Floats:
    """[entrants, entrants]: how often the row's opponent is the column."""
    field = weights * (1 - np.eye(len(weights)))
    field += np.diag(~field.any(axis=1))
    return field / field.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]


def _own_share(entrants: int, sides: int) -> float:
    """Of its table in a round robin, as seen from one of an entrant's sides."""
    return float((np.bincount(np.arange(sides) % max(1, entrants)) ** 2).sum() / sides**2)
