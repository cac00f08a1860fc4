"""Rankings that allow for cycles, and the search for a cycle that chance does not explain."""

from statistics import NormalDist

import numpy as np

from arena.leagues.ratings.comparisons import Floats

MAX_ENTRANTS = 200
_POPULATION, _INTENSITY = 50, 10.0
"""Alpha-rank's m and alpha, for payoffs from -1 to 1."""
_PLAIN_LEAD = 0.55
_STRAY_WINS = 0.15
"""Plain wins that luck gives each entrant among equals. So few seldom close a cycle."""


def nash_mixture(leads: Floats) -> Floats:
    """The equilibrium of most entropy (Balduzzi et al., 2018), for antisymmetric leads.

    It is a softmax of how each entrant fares against some weights, and the dual finds those.
    """
    is_unbeaten = (leads + np.eye(len(leads)) > 0).all(axis=1)
    if is_unbeaten.any():  # Spares importing SciPy's optimisers.
        return is_unbeaten.astype(float)
    from scipy import optimize, special

    scaled = leads / (np.abs(leads).max() or 1)

    def dual(weights: Floats) -> tuple[float, Floats]:
        fares = scaled @ weights
        return float(special.logsumexp(fares)), special.softmax(fares) @ scaled

    count = len(leads)
    precise = {"ftol": 0, "gtol": 1e-8, "maxiter": 5000, "maxcor": 30}
    found = optimize.minimize(  # type: ignore[call-overload]
        dual,
        np.zeros(count),
        jac=True,
        method="L-BFGS-B",
        bounds=[(0, None)] * count,
        options=precise,
    )
    return special.softmax(scaled @ found.x).round(6)  # type: ignore[no-any-return]


def alpha_rank(leads: Floats) -> Floats:
    """The time that one population spends with each entrant (Omidshafiei et al., 2019)."""
    gains = _INTENSITY * 2 * leads.T  # Of the column, as a mutant among the row.
    gains = np.where(np.abs(gains) < 1e-12, 1e-12, gains).clip(-600 / _POPULATION)
    takeovers = np.expm1(-gains) / np.expm1(-_POPULATION * gains)
    # Grassmann, Taksar and Heyman's elimination never subtracts, so tiny chances stay exact.
    for last in range(len(leads) - 1, 0, -1):
        takeovers[:last, last] /= takeovers[last, :last].sum()
        takeovers[:last, :last] += np.outer(takeovers[:last, last], takeovers[last, :last])
    masses = np.ones(len(leads))
    for i in range(1, len(leads)):
        masses[i] = masses[:i] @ takeovers[:i, i]
        masses[: i + 1] /= masses[: i + 1].sum()
    return masses


def cycle(scores: Floats, games: Floats, ratings: Floats) -> list[int]:
    """Entrants of whom each plainly beats the next, and the last the first; or none."""
    surety = (2 * scores - 1) * np.sqrt(games)
    needed = max(2.0, NormalDist().inv_cdf(1 - _STRAY_WINS / max(1, len(scores))))
    beats = (surety > needed) & (scores >= _PLAIN_LEAD)
    upsets = beats & (ratings[:, None] <= ratings)  # Every cycle has one.
    if not upsets.any():
        return []
    from scipy.sparse import csgraph

    group = csgraph.connected_components(beats, connection="strong")[1]
    upsets &= group[:, None] == group
    if not upsets.any():
        return []
    winner, loser = np.unravel_index(np.where(upsets, surety, 0).argmax(), upsets.shape)
    before, chain = csgraph.breadth_first_order(beats, int(loser))[1], [int(winner)]
    while chain[0] != loser:
        chain.insert(0, int(before[chain[0]]))
    return chain
