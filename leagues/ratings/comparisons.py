"""Turns games of any kind into pairwise results, and finds the rounds that repeat."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.games.batch import Ints
from arena.games.rng import mix
from arena.leagues.records import UNSEATED, Outcomes, take

Floats = NDArray[np.float64]
_BLOCK_GAMES = 50_000


class Comparisons(NamedTuple):
    """One row for each two teams that met, or that had one role on one seed."""

    first: NDArray[np.int16]
    """The entrant with the lower number."""
    second: NDArray[np.int16]
    score: NDArray[np.float32]
    """Of the first: 1, 0.5 or 0."""
    first_side: NDArray[np.int8]
    second_side: NDArray[np.int8]
    sample: NDArray[np.int32]
    """Numbers the seeds from 0. Games on one seed share an opening or a deal, so they are one."""

    def pairs(self, entrants: int) -> Ints:
        return self.first.astype(np.int64) * entrants + self.second


class Sides(NamedTuple):
    """Games seen team by team: all are [games, sides]."""

    entrants: NDArray[np.int32]
    returns: Floats
    """Summed over the team's seats."""
    forfeited: NDArray[np.bool_]


class Rounds(NamedTuple):
    """One row for each two entrants and each seed on which they were compared."""

    pair: Ints
    score: Floats
    """The first's mean."""
    fingerprint: Ints
    size: NDArray[np.int16]
    """Its comparisons."""
    draws: NDArray[np.int16]
    lead: Floats
    """The first's mean return, less the second's."""

    def turned(self, lead: int) -> "Rounds":
        """Between two entrants, with the scores of this one."""
        return self._replace(score=1 - self.score, lead=-self.lead) if lead else self

    @property
    def games_each(self) -> float:
        """Two entrants play two games on a seed, unless the games were imported singly."""
        return min(2.0, float(self.size.mean()))


def blocks(outcomes: Outcomes) -> Iterator[Outcomes]:
    """The games in pieces that share no seed. Working piece by piece keeps memory small."""
    count = 1 + len(outcomes.seed) // _BLOCK_GAMES
    piece = (outcomes.seed % count).astype(np.uint16)
    ends = np.bincount(piece, minlength=count).cumsum()
    for rows in np.split(piece.argsort(kind="stable"), ends[:-1]):
        yield take(outcomes, rows)


def worst_returns(outcomes: Outcomes, teams: Sequence[int]) -> Floats:
    """By side. A forfeit counts as no more, so that it cannot pay where returns have no floor."""
    if not outcomes.forfeits.any():
        return np.zeros(max(teams) + 1)
    return (outcomes.returns @ _members(teams)).min(axis=0)  # type: ignore[no-any-return]


def by_side(outcomes: Outcomes, teams: Sequence[int], worst: Floats) -> Sides:
    members = _members(teams)
    entrants, forfeited = outcomes.players[:, members.argmax(axis=0)], outcomes.forfeits @ members
    if len(worst) > 2:  # An entrant may hold several sides, and forfeits them all.
        who = entrants[rows := np.flatnonzero(forfeited.any(axis=1))]
        forfeited[rows] = ((who[:, :, None] == who[:, None]) & forfeited[rows, None]).any(axis=2)
    return Sides(entrants, np.where(forfeited, worst, outcomes.returns @ members), forfeited)


def _members(teams: Sequence[int]) -> NDArray[np.bool_]:
    """[seats, sides]"""
    return np.array(teams)[:, None] == np.arange(max(teams) + 1)  # type: ignore[no-any-return]


def compare(
    outcomes: Outcomes, sides: Sides, entrants: int, unlike_roles: bool
) -> tuple[Comparisons, Rounds]:
    """Teams are compared within a game, or else with whoever had their role on the same seed."""
    count = sides.entrants.shape[1]
    if count == 1:
        one, other = _alike(outcomes.seed)
    elif unlike_roles:
        round_keys = mix(outcomes.seed, outcomes.pairing)
        one, other = _alike(mix(round_keys[:, None], np.arange(count)).ravel())
    else:
        one, other = _in_one_game(len(outcomes.seed), count)
    who = sides.entrants.ravel().astype(np.int16)
    rivals = who[one] != who[other]
    one, other = np.where(who[one] < who[other], [one, other], [other, one])[:, rivals]

    # A forfeit ranks last, and its one opponent first.
    merit = np.where(sides.forfeited[:, ::-1] & (count == 2), np.inf, sides.returns)
    merit = np.where(sides.forfeited, -np.inf, merit).ravel()
    score = np.where(merit[one] == merit[other], 0.5, merit[one] > merit[other])
    (game, side), (other_game, other_side) = np.divmod(one, count), np.divmod(other, count)
    sample = np.unique(outcomes.seed, return_inverse=True)[1].astype(np.int32)[game]
    is_seated = outcomes.pairing[game] != UNSEATED
    places = (side * is_seated).astype(np.int8), (other_side * is_seated).astype(np.int8)
    results = Comparisons(who[one], who[other], score.astype(np.float32), *places, sample)

    pairs = results.pairs(entrants)
    keys, round_ = np.unique(sample.astype(np.int64) * entrants**2 + pairs, return_inverse=True)
    sizes, draws = (
        np.bincount(round_, w, len(keys)).astype(np.int16) for w in (None, score == 0.5)
    )
    means = np.bincount(round_, score, len(keys)) / sizes
    returns = sides.returns.ravel()
    leads = np.bincount(round_, returns[one] - returns[other], len(keys)) / sizes
    prints = np.zeros(len(keys), np.int64)
    games = outcomes.fingerprint[game], outcomes.fingerprint[other_game]
    np.add.at(prints, round_, mix(*games, side, pairs))
    if sides.forfeited.any():  # Neither of two who both forfeited gets half a point for it.
        results = take(results, np.flatnonzero(np.maximum(merit[one], merit[other]) > -np.inf))
    return results, Rounds(keys % entrants**2, means, prints, sizes, draws, leads)


def novelty(rounds: Rounds, entrants: int) -> Floats:
    """By pair, the share of its rounds that do not repeat another move for move."""
    distinct = rounds.pair[np.unique(rounds.fingerprint, return_index=True)[1]]
    fresh, total = (np.bincount(pair, minlength=entrants**2) for pair in (distinct, rounds.pair))
    return np.maximum(fresh, 1) / np.maximum(total, 1)


def _in_one_game(games: int, sides: int) -> Ints:
    """[2, comparisons]: indices into a flattened [games, sides]."""
    places = np.array(list(itertools.combinations(range(sides), 2))).T
    return (places[:, None, :] + np.arange(games)[:, None] * sides).reshape(2, -1)  # type: ignore[no-any-return]


def _alike(keys: Ints) -> Ints:
    """[2, comparisons]: the indices of every two equal keys."""
    order = np.argsort(keys, kind="stable")
    found = [np.zeros((2, 0), np.int64)]
    for gap in itertools.count(1):
        same = keys[order[gap:]] == keys[order[:-gap]]
        if not same.any():
            break
        found.append(np.array([order[:-gap][same], order[gap:][same]]))
    return np.concatenate(found, axis=1)
