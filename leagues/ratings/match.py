"""Two entrants head to head, by fastchess's formulas: no prior and no seat term."""

import math
from statistics import NormalDist

from arena.leagues.ratings.comparisons import Floats
from arena.leagues.ratings.results import Match

_Z = NormalDist().inv_cdf(0.975)


def match(first: str, scores: Floats, novelty: float = 1.0) -> Match:
    """`scores` holds the mean score of each round, of which the share `novelty` are distinct."""
    rounds = len(scores) * novelty
    mean = float(scores.mean())
    # If all rounds ended alike, allow for one that might have landed half a point away.
    variance = float(scores.var()) if scores.min() < scores.max() else 0.25 / rounds
    error = math.sqrt(variance / rounds)

    def elo(score: float) -> float:
        if not 0 < score < 1:  # Infinite: stop at half the smallest score that these rounds allow.
            edge = min(0.125 / rounds, mean or 1, 1 - mean or 1)
            score = edge if score <= 0 else 1 - edge
        return 400 * math.log10(score / (1 - score))

    margin = (elo(mean + _Z * error) - elo(mean - _Z * error)) / 2
    return Match(first, elo(mean), margin, 100 * NormalDist().cdf((mean - 0.5) / error))
