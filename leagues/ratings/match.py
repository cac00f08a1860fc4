"""Two entrants head to head, by fastchess's formulas: no prior and no seat term."""

import math
from dataclasses import replace
from statistics import NormalDist

from arena.leagues.ratings import sprt
from arena.leagues.ratings.comparisons import Rounds
from arena.leagues.ratings.results import Match, Run

_Z = NormalDist().inv_cdf(0.975)


def match(run: Run, rounds: Rounds, novelty: float = 1.0) -> Match:
    """Of the rounds, the share `novelty` are distinct."""
    rounds = rounds.turned(run.lead)
    scores, weights = rounds.score, rounds.size / rounds.size.mean()
    count, mean = len(scores) * novelty, float((scores * weights).mean())
    variance = float(((weights * (scores - mean)) ** 2).mean())
    if (
        scores.min() == scores.max()
    ):  # Allow for one round that might have landed half a point away.
        mean, variance = float(scores[0]), 0.25 / count
    error = math.sqrt(variance / count)

    def elo(score: float) -> float:
        if not 0 < score < 1:  # Infinite: stop at half the smallest score that these rounds allow.
            edge = min(0.125 / count, mean or 1, 1 - mean or 1)
            score = edge if score <= 0 else 1 - edge
        return 400 * math.log10(score / (1 - score))

    found = Match(
        first=run.names[run.lead],
        elo=elo(mean),
        error=(elo(mean + _Z * error) - elo(mean - _Z * error)) / 2,
        los=100 * NormalDist().cdf((mean - 0.5) / error),
        nelo=sprt.NORMALIZED_ELO * (mean - 0.5) / math.sqrt(rounds.games_each * variance),
        nelo_error=sprt.NORMALIZED_ELO * _Z / math.sqrt(rounds.games_each * count),
        pentanomial=[int((scores[rounds.size == 2] == k / 4).sum()) for k in range(5)],
    )
    if not run.sprt:
        return found
    cells, size = sprt.cells(rounds, run.sprt_model)
    llr = float(run.sprt.llr(cells.sum(axis=0)[None] * novelty, run.sprt_model, size)[0])
    test = run.sprt._asdict() | {"model": run.sprt_model, "bounds": list(run.sprt.bounds)}
    return replace(found, sprt=test, llr=llr, decision=run.sprt.decision(llr))
