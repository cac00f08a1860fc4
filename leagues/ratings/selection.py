"""Allows for pairings that were chosen from earlier results, as in a Swiss tournament.

Games between neighbours never undo the luck that made them neighbours, so a fit stretches the
scale by more than its errors say. A posterior does not depend on how games were chosen. So each
interval is widened until it holds 95% of the posterior under a normal prior, whose spread is the
likeliest one (empirical Bayes). The estimates themselves stay as they are.
"""

import numpy as np
from scipy import special

from arena.leagues.ratings.comparisons import Floats

_SPREADS = np.geomspace(1e-3, 1e3, 241)
"""Variances of the prior to try, as multiples of the estimates' own."""


def is_even(meetings: Floats) -> bool:
    """Whether all met equally often, so that nothing was chosen."""
    return len(np.unique(meetings[~np.eye(len(meetings), dtype=bool)].round(6))) < 2


def widened(
    variances: Floats, estimates: Floats, covariance: Floats, shrinkage: Floats | float = 0.0
) -> Floats:
    """`covariance` is the model's, up to a factor. `shrinkage` is what a prior already took off."""
    is_free = covariance.diagonal() > 1e-12 * covariance.max()
    if not (variances[is_free].any() and estimates.var()):
        return variances
    covariance = covariance * variances[is_free].mean() / covariance.diagonal()[is_free].mean()
    across, unshrunk = covariance - covariance.mean(axis=1, keepdims=True), estimates + shrinkage
    noise, modes = np.linalg.eigh(across - across.mean(axis=0))
    sizes = modes.T @ (unshrunk - unshrunk.mean())
    totals = noise.clip(0) + estimates.var() * _SPREADS[:, None]
    # The first mode is the mean, which has neither noise nor size and must not count.
    surprise = (np.log(totals) + sizes**2 / totals)[:, 1:].sum(axis=1)
    total, pulls = totals[surprise.argmin()], across @ modes
    own = np.where(is_free, covariance.diagonal(), np.inf)
    shifts = (pulls @ (sizes / total) - shrinkage) ** 2 / own
    left = (1 - pulls**2 @ (1 / total) / own).clip(1e-3)
    needed = left * special.chndtrix(0.95, 1, shifts / left) / special.chdtri(1, 0.05)
    return variances * needed.clip(1)  # type: ignore[no-any-return]
