"""From the outcomes of games to the table of results."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from arena.leagues.ratings import bradley_terry, equilibria, returns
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
from arena.leagues.ratings.results import (
    MODEL,
    RETURNS_MODEL,
    CrossTable,
    Equilibria,
    Results,
    Run,
    Standing,
)
from arena.leagues.ratings.totals import Totals
from arena.leagues.records import PLY_LIMIT, Outcomes, join

_MOST_IN_CROSS_TABLE = 1000


class Analysis(NamedTuple):
    fit: bradley_terry.Fit
    returns: returns.Fit | None
    """Where the margin matters."""
    totals: Totals
    rounds: Rounds
    novelty: Floats
    """By pair."""

    @property
    def leads(self) -> Floats:
        """The row's mean return less the column's. For two that never met, the fit stands in."""
        assert self.returns
        strengths, met = self.returns.strengths, self.meetings
        totals = self._by_pair(self.rounds.lead * self.rounds.size)
        return np.where(met > 0, (totals - totals.T) / met.clip(1), strengths[:, None] - strengths)

    @property
    def meetings(self) -> Floats:
        """Comparisons of each with each, those in which both forfeited included."""
        counts = self._by_pair(self.rounds.size.astype(float))
        return counts + counts.T

    def evidence(self) -> tuple[Floats, Floats]:
        """Of each against each: a score from 0 to 1, and how many independent games it is worth."""
        rounds, weights = self.rounds, self.novelty[self.rounds.pair]
        if self.returns:  # The mean lead, as a share of a typical round's, is like a won one's.
            counts, sums, squares = (self._by_pair(weights * rounds.lead**k) for k in range(3))
            shares = sums / np.sqrt(counts * squares).clip(1e-300)
            return (1 + shares - shares.T) / 2, counts + counts.T
        # A round's comparisons hang together, so it counts as no more than its two games.
        counts = self._by_pair(weights * rounds.size.clip(max=2))
        return filled_scores(self.fit.points, self.fit.games, self.fit.ratings), counts + counts.T

    def _by_pair(self, values: Floats) -> Floats:
        count = len(self.fit.ratings)
        return np.bincount(self.rounds.pair, values, count**2).reshape(count, count).astype(float)


def analysed(run: Run, outcomes: Outcomes, anchors: Mapping[str, float]) -> Analysis:
    count, comparisons, all_rounds, tables = len(run.names), [], [], []
    totals, worst = Totals(count, run.scored), worst_returns(outcomes, run.teams)
    for block in blocks(outcomes):
        sides = by_side(block, run.teams, worst)
        results, rounds = compare(block, sides, count, run.unlike_roles)
        comparisons.append(results)
        all_rounds.append(rounds)
        totals.add(block, sides)
        tables += [(block.seed, sides)] * run.scored
    rounds = join(all_rounds)
    del all_rounds
    # Where there is chance, each round has its own luck, and equal moves are coincidence.
    fresh = novelty(rounds, count) if run.deterministic else np.ones(count**2)
    fixed = {run.names.index(name): elo for name, elo in anchors.items()}
    fit = bradley_terry.fit(comparisons, count, max(run.teams) + 1, fresh, fixed)
    fitted = None
    if run.scored:
        fitted = returns.fit(tables, totals.rounds(), totals.rounds(distinct=run.deterministic))
    return Analysis(fit, fitted, totals, rounds, fresh)


def rate(
    run: Run, outcomes: Outcomes, anchors: Mapping[str, float], with_equilibria: bool = False
) -> Results:
    names, count = run.names, len(run.names)
    fit, _, _, rounds, fresh = analysis = analysed(run, outcomes, anchors)
    standings = by_entrant(run, analysis)
    merits = [
        (-(r.hypervolume or 0), -round(r.mean_return, 9) * run.scored, -round(r.elo, 6))
        for r in standings
    ]
    order = sorted(range(count), key=lambda i: (merits[i], names[i]))
    cells, table = np.ix_(order, order), None
    if count <= _MOST_IN_CROSS_TABLE:
        leads = (analysis.leads * (fit.games > 0))[cells].tolist() if run.scored else None
        table = CrossTable(fit.points[cells].tolist(), fit.games[cells].astype(int).tolist(), leads)
    notices = (
        _apart(names, analysis.meetings) + _repeats(fresh[rounds.pair]) + _incidents(run.incidents)
    )
    results = Results(
        game=run.game,
        games=len(outcomes.seed),
        standings=[standings[i] for i in order],
        order="hypervolume" if run.fronts else "mean_return" if run.scored else "elo",
        cross_table=table,
        seat_advantage=fit.advantages.tolist(),
        match=match(run, rounds, float(fresh[1])) if count == 2 and len(rounds.score) else None,
        notices=[*run.notices, *notices],
        model=RETURNS_MODEL if run.scored else MODEL,
        reference=run.fronts.reference if run.fronts else None,
        anchors=dict(anchors) or None,
    )
    return _with_equilibria(results, analysis, order) if count > 2 and with_equilibria else results


def filled_scores(points: Floats, games: Floats, elo: Floats) -> Floats:
    """Of each against each. For two that never met, their ratings stand in."""
    expected = special.expit((elo[:, None] - elo) / bradley_terry.ELO)
    return np.where(games > 0, points / games.clip(1), expected)


def _with_equilibria(results: Results, analysis: Analysis, order: list[int]) -> Results:
    names, cells = [row.name for row in results.standings], np.ix_(order, order)
    scores, games = (table[cells] for table in analysis.evidence())
    leads = analysis.leads[cells] if analysis.returns else scores - scores.T
    if chain := equilibria.cycle(scores, games, -np.arange(len(names), dtype=float)):
        links = zip(chain, [*chain[1:], chain[0]], strict=True)
        told = ", ".join(
            f"{names[i]} beats {names[j]} "
            + (f"(by {leads[i, j]:.3g})" if analysis.returns else f"({scores[i, j]:.0%})")
            for i, j in links
        )
        measure = "the order" if analysis.returns else "Elo"
        notice = f"The results are cyclic, so {measure} misleads: {told}."
        cycle = [names[i] for i in chain]
        results = replace(results, cycle=cycle, notices=[notice, *results.notices])
    if len(names) > equilibria.MAX_ENTRANTS:
        return results
    leads = (leads / (np.abs(leads).max() or 1) if analysis.returns else leads).round(12)
    nash = equilibria.nash_mixture(leads)
    columns = nash, (0.5 + leads @ nash / 2).round(5), equilibria.alpha_rank(leads)
    return replace(results, equilibria=Equilibria(*(column.tolist() for column in columns)))


def by_entrant(run: Run, analysis: Analysis) -> list[Standing]:
    """By entrants' numbers."""
    fit, fitted, totals, *_ = analysis
    shares = fit.points.sum(axis=1) / np.maximum(fit.games.sum(axis=1), 1)
    means, margins = fitted[:2] if fitted else (totals.means, np.full(len(shares), np.nan))
    columns = (
        *(fit.ratings + sign * fit.margins for sign in (0, -1, 1)),
        totals.games,
        np.round(shares * totals.games, 6),
        totals.forfeits,
        np.where(np.isclose(means, totals.means, 1e-9, 1e-12), totals.means, means),
        *(np.where(np.isnan(margins), np.array(None), means + s * margins) for s in (-1, 1)),
        totals.means,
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
