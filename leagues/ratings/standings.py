"""From the outcomes of games to the table of results."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.sparse import csgraph

from arena.leagues.ratings import bradley_terry
from arena.leagues.ratings.comparisons import Floats, Sides, blocks, by_side, compare, novelty
from arena.leagues.ratings.match import match
from arena.leagues.ratings.results import CrossTable, Results, Run, Standing
from arena.leagues.records import Outcomes, join


def rate(run: Run, outcomes: Outcomes, anchors: Mapping[str, float]) -> Results:
    names, count = run.names, len(run.names)
    comparisons, all_rounds, tallies = [], [], np.zeros((4, count))
    for block in blocks(outcomes):
        sides = by_side(block, run.teams)
        results, rounds = compare(block, sides, count)
        comparisons.append(results)
        all_rounds.append(rounds)
        tallies += _tallies(sides, count)
    rounds = join(all_rounds)
    del all_rounds
    # Where there is chance, each round has its own luck, and equal moves are coincidence.
    fresh = novelty(rounds, count) if run.deterministic else np.ones(count**2)
    fixed = {names.index(name): elo for name, elo in anchors.items()}
    fit = bradley_terry.fit(comparisons, count, max(run.teams) + 1, fresh, fixed)

    order = sorted(range(count), key=lambda i: (-round(float(fit.ratings[i]), 6), names[i]))
    standings = [_standing(names[i], fit, i, *tallies[:, i].tolist()) for i in order]
    head_to_head = None
    if count == 2 and len(rounds.score):
        scores = 1 - rounds.score if run.lead else rounds.score
        head_to_head = match(names[run.lead], scores, float(fresh[1]))
    cells = np.ix_(order, order)
    notices = _apart(names, fit.games) + _repeats(fresh[rounds.pair]) + _incidents(run.incidents)
    return Results(
        game=run.game,
        games=len(outcomes.seed),
        standings=standings,
        cross_table=CrossTable(fit.points[cells].tolist(), fit.games[cells].astype(int).tolist()),
        seat_advantage=fit.advantages.tolist(),
        match=head_to_head,
        notices=notices,
    )


def _tallies(sides: Sides, count: int) -> Floats:
    """[4, entrants]: games, forfeits, teams fielded and their returns."""
    seated = np.sort(sides.entrants, axis=1)
    once = np.diff(seated, axis=1, prepend=-1) != 0
    counted = seated[once], sides.entrants[sides.forfeited], sides.entrants.ravel()
    returns = np.bincount(sides.entrants.ravel(), sides.returns.ravel(), count)
    return np.array([*(np.bincount(who, minlength=count) for who in counted), returns])


def _standing(
    name: str,
    fit: bradley_terry.Fit,
    i: int,
    games: float,
    forfeits: float,
    teams: float,
    returns: float,
) -> Standing:
    elo, margin = float(fit.ratings[i]), float(fit.margins[i])
    points = round(float(games * fit.points[i].sum() / max(fit.games[i].sum(), 1)), 6)
    mean_return = returns / max(teams, 1)
    return Standing(
        name, elo, elo - margin, elo + margin, int(games), points, int(forfeits), mean_return
    )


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
