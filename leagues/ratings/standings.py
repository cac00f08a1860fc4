"""From the outcomes of games to the table of results."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from arena.leagues.ratings import bradley_terry, equilibria
from arena.leagues.ratings.comparisons import (
    Floats,
    Rounds,
    blocks,
    by_side,
    compare,
    novelty,
    worst_returns,
)
from arena.leagues.ratings.match import match
from arena.leagues.ratings.results import CrossTable, Equilibria, Results, Run, Standing
from arena.leagues.ratings.totals import Totals
from arena.leagues.records import PLY_LIMIT, Outcomes, join

_MOST_IN_CROSS_TABLE = 1000


class Analysis(NamedTuple):
    fit: bradley_terry.Fit
    totals: Totals
    rounds: Rounds
    novelty: Floats
    """By pair."""


def analysed(run: Run, outcomes: Outcomes, anchors: Mapping[str, float]) -> Analysis:
    count, comparisons, all_rounds = len(run.names), [], []
    totals, worst = Totals(count, run.scored), worst_returns(outcomes, run.teams)
    for block in blocks(outcomes):
        sides = by_side(block, run.teams, worst)
        results, rounds = compare(block, sides, count, run.unlike_roles)
        comparisons.append(results)
        all_rounds.append(rounds)
        totals.add(block, sides)
    rounds = join(all_rounds)
    del all_rounds
    # Where there is chance, each round has its own luck, and equal moves are coincidence.
    fresh = novelty(rounds, count) if run.deterministic else np.ones(count**2)
    fixed = {run.names.index(name): elo for name, elo in anchors.items()}
    fit = bradley_terry.fit(comparisons, count, max(run.teams) + 1, fresh, fixed)
    return Analysis(fit, totals, rounds, fresh)


def rate(
    run: Run, outcomes: Outcomes, anchors: Mapping[str, float], with_equilibria: bool = False
) -> Results:
    names, count = run.names, len(run.names)
    fit, totals, rounds, fresh = analysed(run, outcomes, anchors)
    standings = by_entrant(run, fit, totals)
    merits = [
        (-(r.hypervolume or 0), -r.mean_return * run.scored, -round(r.elo, 6)) for r in standings
    ]
    order = sorted(range(count), key=lambda i: (merits[i], names[i]))
    cells, table = np.ix_(order, order), None
    if count <= _MOST_IN_CROSS_TABLE:
        table = CrossTable(fit.points[cells].tolist(), fit.games[cells].astype(int).tolist())
    notices = _apart(names, fit.games) + _repeats(fresh[rounds.pair]) + _incidents(run.incidents)
    if run.scored and len(np.unique(fit.games[~np.eye(count, dtype=bool)])) > 1:
        notices.append("The entrants did not all meet equally often, which sways mean returns.")
    results = Results(
        game=run.game,
        games=len(outcomes.seed),
        standings=[standings[i] for i in order],
        order="hypervolume" if run.fronts else "mean_return" if run.scored else "elo",
        cross_table=table,
        seat_advantage=fit.advantages.tolist(),
        match=match(run, rounds, float(fresh[1])) if count == 2 and len(rounds.score) else None,
        notices=notices,
        reference=run.fronts.reference if run.fronts else None,
    )
    if count < 3 or not with_equilibria:
        return results
    # A round's comparisons hang together, so it counts as no more than its two games.
    weights = fresh[rounds.pair] * rounds.size.clip(max=2)
    distinct = np.bincount(rounds.pair, weights, count**2).reshape(count, count).astype(float)
    return _beyond_elo(results, fit.points[cells], fit.games[cells], (distinct + distinct.T)[cells])


def filled_scores(points: Floats, games: Floats, elo: Floats) -> Floats:
    """Of each against each. For two that never met, their ratings stand in."""
    expected = special.expit((elo[:, None] - elo) / bradley_terry.ELO)
    return np.where(games > 0, points / games.clip(1), expected)


def _beyond_elo(results: Results, points: Floats, games: Floats, distinct: Floats) -> Results:
    """The tables follow the standings."""
    names = [row.name for row in results.standings]
    elo = np.array([row.elo for row in results.standings])
    scores = filled_scores(points, games, elo)
    if chain := equilibria.cycle(scores, distinct, elo):
        links = zip(chain, [*chain[1:], chain[0]], strict=True)
        told = ", ".join(f"{names[i]} beats {names[j]} ({scores[i, j]:.0%})" for i, j in links)
        notice = f"The results are cyclic, so Elo misleads: {told}."
        cycle = [names[i] for i in chain]
        results = replace(results, cycle=cycle, notices=[notice, *results.notices])
    if len(names) > equilibria.MAX_ENTRANTS:
        return results
    leads = (scores - scores.T).round(12)
    nash = equilibria.nash_mixture(leads)
    columns = nash, (0.5 + leads @ nash / 2).round(5), equilibria.alpha_rank(leads)
    return replace(results, equilibria=Equilibria(*(column.tolist() for column in columns)))


def by_entrant(run: Run, fit: bradley_terry.Fit, totals: Totals) -> list[Standing]:
    """By entrants' numbers."""
    shares = fit.points.sum(axis=1) / np.maximum(fit.games.sum(axis=1), 1)
    means, margins = totals.means, totals.margins(run.deterministic)
    columns = (
        *(fit.ratings + sign * fit.margins for sign in (0, -1, 1)),
        totals.games,
        np.round(shares * totals.games, 6),
        totals.forfeits,
        means,
        *(np.where(np.isnan(margins), np.array(None), means + s * margins) for s in (-1, 1)),
    )
    fronts = (run.fronts.volumes, run.fronts.points) if run.fronts else ()
    rows = zip(run.names, *(column.tolist() for column in columns), *fronts, strict=True)
    return [Standing(*row) for row in rows]


def _apart(names: Sequence[str], meetings: Floats) -> list[str]:
    if (meetings + np.eye(len(names))).all():  # Spares importing csgraph, a tenth of a second.
        return []
    count, group = sparse.csgraph.connected_components(meetings, directed=False)
    if count == 1:
        return []
    groups = [[names[i] for i in np.flatnonzero(group == g).tolist()] for g in range(min(count, 6))]
    listed = "; ".join(", ".join(names[:5]) + (", ..." if names[5:] else "") for names in groups)
    return [
        f"The entrants form {count} groups that never met ({listed}). "
        "Ratings from different groups cannot be compared."
    ]


def _repeats(novelties: Floats) -> list[str]:
    """`novelties` has an entry for each round. A few repeats in many rounds are no news."""
    repeats = round(len(novelties) - novelties.sum())
    if repeats <= len(novelties) // 1000:
        return []
    return [
        f"{repeats:,} of {len(novelties):,} rounds repeat an earlier one move for move, and do "
        "not narrow the intervals. Longer or more openings (--openings) give more variety."
    ]


def _incidents(incidents: Counter[tuple[str | None, str]]) -> list[str]:
    """For each entrant that forfeited, its most common reason."""
    notices: dict[str | None, str] = {}
    for (name, reason), count in incidents.most_common():
        games = f"{count:,} game{'s' * (count > 1)}"
        if reason == PLY_LIMIT:
            notices[name] = f"{games} reached the ply limit and ended with the returns so far."
        elif name is not None:
            why = reason.removeprefix("forfeit: ")
            notices.setdefault(name, f"{name} forfeited {games} by {why}")
    return list(notices.values())
