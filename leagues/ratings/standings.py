"""From the outcomes of games to the table of results."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csgraph

from arena.leagues.ratings import bradley_terry
from arena.leagues.ratings.comparisons import (
    Comparisons,
    Floats,
    Rounds,
    Sides,
    by_side,
    compare,
    rounds,
)
from arena.leagues.ratings.match import match
from arena.leagues.ratings.results import Meeting, Results, Run, Standing
from arena.leagues.records import Outcomes


def rate(run: Run, outcomes: Outcomes, anchors: Mapping[str, float]) -> Results:
    names, count = run.names, len(run.names)
    sides = by_side(outcomes, run.teams)
    results = compare(outcomes, sides)
    played = rounds(results, count, run.deterministic)
    fixed = {names.index(name): elo for name, elo in anchors.items()}
    fit = bradley_terry.fit(results, count, max(run.teams) + 1, played.novelty, fixed)

    points, meetings = _cross_table(results, count)
    games, forfeits, mean_returns = _tallies(sides, count)
    shares = points.sum(axis=1) / np.maximum(meetings.sum(axis=1), 1)
    columns = fit.ratings, fit.ratings - fit.margins, fit.ratings + fit.margins
    tallies = games, np.round(shares * games, 6), forfeits, mean_returns
    rows = zip(names, *(column.tolist() for column in (*columns, *tallies)), strict=True)
    standings = [Standing(*row) for row in rows]
    order = sorted(range(count), key=lambda i: (-standings[i].elo, names[i]))

    head_to_head = None
    if count == 2 and len(played.score):
        scores = 1 - played.score if run.lead else played.score
        head_to_head = match(names[run.lead], scores, float(played.novelty[1]))
    cross_table = {
        names[i]: {
            names[j]: Meeting(float(points[i, j]), int(meetings[i, j]))
            for j in order
            if meetings[i, j]
        }
        for i in order
    }
    notices = [*_apart(names, meetings), *_repeats(played), *_incidents(run.incidents)]
    ranked = [standings[i] for i in order]
    advantage = fit.advantages.tolist()
    return Results(
        run.game, len(outcomes.seed), ranked, cross_table, advantage, head_to_head, notices
    )


def _cross_table(results: Comparisons, count: int) -> tuple[Floats, Floats]:
    cells = results.first.astype(np.int64) * count + results.second
    points, games = (
        np.bincount(cells, weights, count * count).reshape(count, count).astype(float)
        for weights in (results.score, None)
    )
    return points + (games - points).T, games + games.T


def _tallies(sides: Sides, count: int) -> tuple[Any, Any, Any]:
    """Each entrant's games, forfeits and mean return."""
    seated = np.sort(sides.entrants, axis=1)
    once = np.diff(seated, axis=1, prepend=-1) != 0
    teams = np.bincount(sides.entrants.ravel(), minlength=count)
    returns = np.bincount(sides.entrants.ravel(), sides.returns.ravel(), count)
    forfeits = np.bincount(sides.entrants[sides.forfeited], minlength=count)
    return np.bincount(seated[once], minlength=count), forfeits, returns / np.maximum(teams, 1)


def _apart(names: Sequence[str], meetings: Floats) -> list[str]:
    count, group = csgraph.connected_components(meetings, directed=False)
    if count == 1:
        return []
    groups = [[names[i] for i in np.flatnonzero(group == g).tolist()] for g in range(min(count, 6))]
    listed = "; ".join(", ".join(names[:5]) + (", ..." if names[5:] else "") for names in groups)
    return [
        f"The entrants form {count} groups that never met ({listed}). "
        "Ratings from different groups cannot be compared."
    ]


def _repeats(played: Rounds) -> list[str]:
    repeats = round(len(played.pair) - played.novelty[played.pair].sum())
    if not repeats:
        return []
    return [
        f"{repeats:,} of {len(played.pair):,} rounds repeat an earlier one move for move, and do "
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
