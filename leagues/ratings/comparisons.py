"""Turns games of any kind into pairwise results, and finds the rounds that repeat."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.games.batch import Ints
from arena.games.rng import mix
from arena.leagues.records import NOBODY, Outcomes

Floats = NDArray[np.float64]


class Comparisons(NamedTuple):
    """One row for each two teams that met, or that played one seed of a solo game."""

    first: NDArray[np.int32]
    """The entrant with the lower number."""
    second: NDArray[np.int32]
    score: NDArray[np.float32]
    """Of the first: 1, 0.5 or 0."""
    first_side: NDArray[np.int8]
    second_side: NDArray[np.int8]
    seed: Ints
    """Comparisons on one seed are one sample, since they share an opening or a deal."""
    fingerprint: Ints


class Sides(NamedTuple):
    """Games seen team by team: all are [games, sides]."""

    entrants: NDArray[np.int32]
    returns: Floats
    """Summed over the team's seats."""
    forfeited: NDArray[np.bool_]

    @property
    def merit(self) -> Floats:
        """What decides who did better: a forfeit ranks below any return."""
        return np.where(self.forfeited, -np.inf, self.returns)


def by_side(outcomes: Outcomes, teams: Sequence[int]) -> Sides:
    team_of, sides = np.array(teams), np.arange(max(teams) + 1)
    members = team_of[:, None] == sides
    guilty = np.where(outcomes.forfeit == NOBODY, NOBODY, team_of[outcomes.forfeit])
    entrants = outcomes.players[:, members.argmax(axis=0)]
    return Sides(entrants, outcomes.returns @ members, guilty[:, None] == sides)


def compare(outcomes: Outcomes, sides: Sides) -> Comparisons:
    """Teams are compared within a game. With one team, games on one seed are compared."""
    merit, count = sides.merit, sides.entrants.shape[1]
    meetings: list[tuple[Ints | slice, int, Ints | slice, int]]
    if count > 1:
        meetings = [
            (slice(None), a, slice(None), b) for a, b in itertools.combinations(range(count), 2)
        ]
    else:
        meetings = [(one, 0, other, 0) for one, other in _sharing(outcomes.seed)]
    parts = []
    for games, side, other_games, other_side in meetings:
        one, other = sides.entrants[games, side], sides.entrants[other_games, other_side]
        ahead = merit[games, side] > merit[other_games, other_side]
        behind = merit[games, side] < merit[other_games, other_side]
        swap = one > other
        score = np.where(ahead == behind, 0.5, ahead != swap).astype(np.float32)
        places = np.array([side, other_side], np.int8)
        part = Comparisons(
            np.minimum(one, other),
            np.maximum(one, other),
            score,
            places[swap.astype(np.int8)],
            places[(~swap).astype(np.int8)],
            outcomes.seed[games],
            outcomes.fingerprint[games] + outcomes.fingerprint[other_games],
        )
        rivals = one != other
        parts.append(part if rivals.all() else Comparisons(*(column[rivals] for column in part)))
    return (
        parts[0] if len(parts) == 1 else Comparisons(*map(np.concatenate, zip(*parts, strict=True)))
    )


def _sharing(seeds: Ints) -> list[tuple[Ints, Ints]]:
    """Index arrays that together name every two games with one seed."""
    order = np.argsort(seeds, kind="stable")
    pairs = [(order[:0], order[:0])]
    for gap in itertools.count(1):
        same = seeds[order[gap:]] == seeds[order[:-gap]]
        if not same.any():
            break
        pairs.append((order[:-gap][same], order[gap:][same]))
    return pairs


class Rounds(NamedTuple):
    """One row for each two entrants and each seed on which they were compared."""

    pair: Ints
    """first * entrants + second"""
    score: Floats
    """The first's mean."""
    novelty: Floats
    """[entrants * entrants]: the share of a pair's rounds that are distinct, or 1."""


def rounds(results: Comparisons, entrants: int, deterministic: bool) -> Rounds:
    """Where there is chance, two rounds on different seeds are never taken for repeats."""
    pairs = results.first.astype(np.int64) * entrants + results.second
    _, index, inverse = np.unique(mix(pairs, results.seed), return_index=True, return_inverse=True)
    pair, size = pairs[index], entrants * entrants
    score = np.bincount(inverse, results.score, len(pair)) / np.bincount(inverse, None, len(pair))
    novelty = np.ones(size)
    if deterministic:
        prints = np.zeros(len(pair), np.int64)
        np.add.at(prints, inverse, mix(results.fingerprint, results.first_side, pairs))
        distinct = np.bincount(pair[np.unique(prints, return_index=True)[1]], minlength=size)
        total = np.bincount(pair, minlength=size)
        np.divide(distinct, total, out=novelty, where=total > 0)
    return Rounds(pair, score, novelty)
