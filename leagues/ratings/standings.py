"""From the outcomes of games to the table of results."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse

from arena.leagues.ratings import bradley_terry
from arena.leagues.ratings.comparisons import (
    Floats,
    blocks,
    by_side,
    compare,
    novelty,
    worst_returns,
)
from arena.leagues.ratings.match import match
from arena.leagues.ratings.results import CrossTable, Results, Run, Standing
from arena.leagues.ratings.totals import Totals
from arena.leagues.records import Outcomes, join


def rate(run: Run, outcomes: Outcomes, anchors: Mapping[str, float]) -> Results:
    names, count = run.names, len(run.names)
    comparisons, all_rounds = [], []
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
    fixed = {names.index(name): elo for name, elo in anchors.items()}
    fit = bradley_terry.fit(comparisons, count, max(run.teams) + 1, fresh, fixed)

    standings = _standings(run, fit, totals)
    merits = [(row.mean_return * run.scored, round(row.elo, 6)) for row in standings]
    order = sorted(range(count), key=lambda i: (-merits[i][0], -merits[i][1], names[i]))
    head_to_head = None
    if count == 2 and len(rounds.score):
        scores = 1 - rounds.score if run.lead else rounds.score
        head_to_head = match(names[run.lead], scores, float(fresh[1]))
    cells = np.ix_(order, order)
    notices = _apart(names, fit.games) + _repeats(fresh[rounds.pair]) + _incidents(run.incidents)
    if run.scored and len(np.unique(fit.games[~np.eye(count, dtype=bool)])) > 1:
        notices.append("The entrants did not all meet equally often, which sways mean returns.")
    return Results(
        game=run.game,
        games=len(outcomes.seed),
        standings=[standings[i] for i in order],
        order="mean_return" if run.scored else "elo",
        cross_table=CrossTable(fit.points[cells].tolist(), fit.games[cells].astype(int).tolist()),
        seat_advantage=fit.advantages.tolist(),
        match=head_to_head,
        notices=notices,
    )


def _standings(run: Run, fit: bradley_terry.Fit, totals: Totals) -> list[Standing]:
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
    return [Standing(*row) for row in zip(run.names, *(c.tolist() for c in columns), strict=True)]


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
        "not narrow the intervals. Longer random openings (--openings) give more variety."
    ]


def _incidents(incidents: Counter[tuple[str | None, str]]) -> list[str]:
    """For each entrant that forfeited, its most common reason."""
    notices: dict[str | None, str] = {}
    for (name, reason), count in incidents.most_common():
        games = f"{count:,} game{'s' * (count > 1)}"
        if name is None:
            notices[name] = f"{games} reached the ply limit and ended with the returns so far."
        else:
            why = reason.removeprefix("forfeit: ")
            notices.setdefault(name, f"{name} forfeited {games} by {why}")
    return list(notices.values())
