"""Two entrants head to head, with no prior and no seat term.

Games that are won, drawn or lost go by fastchess's formulas, and the others by the lead in returns.
"""

import math
from dataclasses import replace
from statistics import NormalDist

from scipy import special

from arena.leagues.ratings import sprt
from arena.leagues.ratings.comparisons import Floats, Rounds
from arena.leagues.ratings.results import Match, Run

_Z = NormalDist().inv_cdf(0.975)


def match(run: Run, rounds: Rounds, novelty: float = 1.0) -> Match:
    """Of the rounds, the share `novelty` are distinct."""
    rounds = rounds.turned(run.lead)
    name, count = run.names[run.lead], len(rounds.score) * novelty
    found = _tempered((_by_returns if run.scored else _by_points)(name, rounds, count), count)
    if not run.sprt:
        return found
    statistics, size = sprt.statistics(rounds, run.test_model)
    llr = float(run.sprt.llr(statistics.sum(axis=0)[None] * novelty, run.test_model, size)[0])
    test = run.sprt._asdict() | {"model": run.test_model, "bounds": list(run.sprt.bounds)}
    return replace(found, sprt=test, llr=llr, decision=run.sprt.decision(llr))


def _by_points(name: str, rounds: Rounds, count: float) -> Match:
    scores = rounds.score
    mean, variance = _moments(scores, rounds)
    if scores.min() == scores.max():  # Allow for one round that lands half a point away.
        mean, variance = float(scores[0]), 0.25 / count
    error = math.sqrt(variance / count)

    def elo(score: float) -> float:
        if not 0 < score < 1:  # Infinite: stop at half the smallest score that these rounds allow.
            edge = min(0.125 / count, mean or 1, 1 - mean or 1)
            score = edge if score <= 0 else 1 - edge
        return 400 * math.log10(score / (1 - score))

    return Match(
        first=name,
        elo=elo(mean),
        error=(elo(mean + _Z * error) - elo(mean - _Z * error)) / 2,
        los=100 * NormalDist().cdf((mean - 0.5) / error),
        nelo=sprt.NORMALIZED_ELO * (mean - 0.5) / math.sqrt(rounds.games_each * variance),
        nelo_error=sprt.NORMALIZED_ELO * _Z / math.sqrt(rounds.games_each * count),
        pentanomial=[int((scores[rounds.size == 2] == k / 4).sum()) for k in range(5)],
    )


def _by_returns(name: str, rounds: Rounds, count: float) -> Match:
    """Student's test. Elo has no meaning here but the normalized one."""
    mean, variance = _moments(rounds.lead, rounds)
    if rounds.lead.min() == rounds.lead.max():  # Allow for one round that ends level.
        mean, variance = float(rounds.lead[0]), mean**2 / count
    freedom = max(1.0, count - 1)
    deviation, quantile = math.sqrt(variance * count / freedom), special.stdtrit(freedom, 0.975)
    effect, unit = mean / (deviation or 1), sprt.NORMALIZED_ELO / math.sqrt(rounds.games_each)
    reach = float(quantile) / math.sqrt(count)
    los = 100 * float(special.stdtr(freedom, effect * math.sqrt(count)))
    elo = unit * effect, unit * reach
    return Match(name, *elo, los, *elo, [0] * 5, lead=mean, lead_error=reach * deviation)


def _moments(values: Floats, rounds: Rounds) -> tuple[float, float]:
    weights = rounds.size / rounds.size.mean()
    mean = float((values * weights).mean())
    return mean, float(((weights * (values - mean)) ** 2).mean())


def _tempered(found: Match, count: float) -> Match:
    """Equals give one of them every round once in 2**count times. No figure may be surer."""
    luck = 100 * 0.5**count
    found = replace(found, los=min(max(found.los, luck), 100 - luck))
    if luck < 2.5:
        return found
    return replace(
        found,
        error=max(found.error, abs(found.elo)),
        nelo_error=max(found.nelo_error, abs(found.nelo)),
        lead_error=found.lead and max(found.lead_error or 0, abs(found.lead)),
    )
