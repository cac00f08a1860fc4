"""Turns games of any kind into pairwise results, and finds the rounds that repeat."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.games.batch import Ints
from arena.games.rng import mix
from arena.leagues.records import NOBODY, Outcomes, take

Floats = NDArray[np.float64]
_BLOCK_GAMES = 50_000


class Comparisons(NamedTuple):
    """One row for each two teams that met, or that played one seed of a solo game."""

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


def blocks(outcomes: Outcomes) -> Iterator[Outcomes]:
    """The games in pieces that share no seed. Working piece by piece keeps memory small."""
    count = 1 + len(outcomes.seed) // _BLOCK_GAMES
    piece = (outcomes.seed % count).astype(np.uint16)
    ends = np.bincount(piece, minlength=count).cumsum()
    for rows in np.split(piece.argsort(kind="stable"), ends[:-1]):
        yield take(outcomes, rows)


def by_side(outcomes: Outcomes, teams: Sequence[int]) -> Sides:
    team_of, sides = np.array(teams), np.arange(max(teams) + 1)
    members = team_of[:, None] == sides
    guilty = np.where(outcomes.forfeit == NOBODY, NOBODY, team_of[outcomes.forfeit])
    entrants = outcomes.players[:, members.argmax(axis=0)]
    return Sides(entrants, outcomes.returns @ members, guilty[:, None] == sides)


def compare(outcomes: Outcomes, sides: Sides, entrants: int) -> tuple[Comparisons, Rounds]:
    """Teams are compared within a game. With one team, games on one seed are compared."""
    count = sides.entrants.shape[1]
    one, other = (
        _in_one_game(len(outcomes.seed), count) if count > 1 else _on_one_seed(outcomes.seed)
    )
    who = sides.entrants.ravel().astype(np.int16)
    rivals = who[one] != who[other]
    one, other = np.where(who[one] < who[other], [one, other], [other, one])[:, rivals]

    merit = np.where(sides.forfeited, -np.inf, sides.returns).ravel()  # A forfeit ranks last.
    score = np.where(merit[one] == merit[other], 0.5, merit[one] > merit[other])
    (game, side), (other_game, other_side) = np.divmod(one, count), np.divmod(other, count)
    sample = np.unique(outcomes.seed, return_inverse=True)[1].astype(np.int32)[game]
    places = side.astype(np.int8), other_side.astype(np.int8)
    results = Comparisons(who[one], who[other], score.astype(np.float32), *places, sample)

    pairs = results.pairs(entrants)
    keys, round_ = np.unique(sample.astype(np.int64) * entrants**2 + pairs, return_inverse=True)
    means = np.bincount(round_, score, len(keys)) / np.bincount(round_, None, len(keys))
    prints = np.zeros(len(keys), np.int64)
    games = outcomes.fingerprint[game], outcomes.fingerprint[other_game]
    np.add.at(prints, round_, mix(*games, side, pairs))
    return results, Rounds(keys % entrants**2, means, prints)


def novelty(rounds: Rounds, entrants: int) -> Floats:
    """By pair, the share of its rounds that do not repeat another move for move."""
    distinct = rounds.pair[np.unique(rounds.fingerprint, return_index=True)[1]]
    fresh, total = (np.bincount(pair, minlength=entrants**2) for pair in (distinct, rounds.pair))
    return np.maximum(fresh, 1) / np.maximum(total, 1)


def _in_one_game(games: int, sides: int) -> Ints:
    """[2, comparisons]: indices into a flattened [games, sides]."""
    places = np.array(list(itertools.combinations(range(sides), 2))).T
    return (places[:, None, :] + np.arange(games)[:, None] * sides).reshape(2, -1)  # type: ignore[no-any-return]


def _on_one_seed(seeds: Ints) -> Ints:
    order = np.argsort(seeds, kind="stable")
    found = [np.zeros((2, 0), np.int64)]
    for gap in itertools.count(1):
        same = seeds[order[gap:]] == seeds[order[:-gap]]
        if not same.any():
            break
        found.append(np.array([order[:-gap][same], order[gap:][same]]))
    return np.concatenate(found, axis=1)
