"""Finished games as columns, from the referee to the store and the ratings."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from arena.games.batch import Ints

NOBODY = -1
FINISHED, PLY_LIMIT, ADJUDICATION = "finished", "ply limit", "adjudication"
"""Reasons for a game to end. Besides "resignation", the others begin with "forfeit: "."""
OUT_OF_TIME = "timeout: out of time"
UNSEATED = -1
"""The pairing of an imported game that does not say who had which seat."""


class Fixtures(NamedTuple):
    """Games to be played, one row each."""

    id: Ints
    pairing: Ints
    """A hash of the names of the entrants who meet."""
    round: Ints
    seed: Ints
    """Of the opening and of chance. All games of a round share it, in every pairing."""
    players: NDArray[np.int32]
    """[games, seats]: entrants' numbers."""


class Outcomes(NamedTuple):
    """What ratings need to know of each game."""

    pairing: Ints
    seed: Ints
    players: NDArray[np.int32]
    returns: NDArray[np.float64]
    """[games, seats]"""
    forfeits: NDArray[np.bool_]
    """[games, seats]: where an entrant forfeited."""
    fingerprint: Ints
    """A hash of the actions."""


class Records(NamedTuple):
    """All that the referee learnt of each game."""

    returns: NDArray[np.float64]
    forfeit: NDArray[np.int8]
    """The first seat that forfeited, or NOBODY."""
    fingerprint: Ints
    seconds: NDArray[np.float32]
    """[games, seats]: thinking time. Games decided in one call share its time equally."""
    opening: Ints
    """How many plies were played before the entrants took over."""
    reason: NDArray[np.object_]
    actions: NDArray[np.object_]
    """Bytes: little-endian integers of the run's action type."""
    moves: NDArray[np.object_]
    """Notation, with a space between moves."""
    start: NDArray[np.object_]
    """What the game was set up from, or ""."""
    ending: NDArray[np.object_]
    notes: NDArray[np.object_]
    """Bytes, from a `Scoresheet`."""
    objectives: NDArray[np.object_]
    """Bytes: the first seat's vector return, in a game of one side that has several."""
    later_forfeits: NDArray[np.object_]
    """None, or a list of the seat and reason of each forfeit while a stand-in played on."""


Table = TypeVar("Table", bound=tuple[NDArray[Any], ...])


def take(table: Table, rows: Ints | slice) -> Table:
    if isinstance(rows, slice):
        return type(table)(*(column[rows] for column in table))
    return type(table)(*(column.take(rows, 0) for column in table))  # Quicker than indexing.


def put(table: Table, start: int, rows: Table) -> None:
    for column, values in zip(table, rows, strict=True):
        column[start : start + len(values)] = values


def join(tables: Sequence[Table]) -> Table:
    return type(tables[0])(*map(np.concatenate, zip(*tables, strict=True)))


def outcomes_of(fixtures: Fixtures, records: Records) -> Outcomes:
    forfeits = records.forfeit[:, None] == np.arange(fixtures.players.shape[1])
    for row, seat, _ in later_forfeits(records):
        forfeits[row, seat] = True
    results = records.returns, forfeits, records.fingerprint
    return Outcomes(fixtures.pairing, fixtures.seed, fixtures.players, *results)


def later_forfeits(records: Records) -> list[tuple[int, int, str]]:
    """The row, seat and reason of each."""
    rows = np.flatnonzero(records.forfeit != NOBODY).tolist()
    return [(row, seat, why) for row in rows for seat, why in records.later_forfeits[row] or ()]


def blank_outcomes(games: int, seats: int) -> Outcomes:
    pairing, seed, fingerprint = np.zeros((3, games), np.int64)
    players, returns = np.zeros((games, seats), np.int32), np.zeros((games, seats))
    return Outcomes(pairing, seed, players, returns, np.zeros(players.shape, bool), fingerprint)


def action_type(actions: int) -> np.dtype[np.unsignedinteger]:
    return np.min_scalar_type(actions - 1).newbyteorder("<")
