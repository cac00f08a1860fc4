"""Sizes a net from what random play shows of a game."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.games.batch import Batch
from arena.games.game import Game
from arena.games.rng import streams

_MOST_PATTERNS = 40_000
_SURVEYED_PLIES = 400


class Survey(NamedTuple):
    observations: NDArray[np.float32]
    """[positions, observation_size]"""
    length: float
    """Seats' moves in a game, on average."""
    branching: int
    """The most legal moves in a position."""


def survey(game: Game[Any]) -> Survey:
    """The same for every run."""
    slots = np.arange(64 if game.compiled else 8)
    batch, rngs = Batch(game, len(slots)), streams(np.arange(len(slots) * game.seats))
    batch.reset(slots, slots)
    seen, branching = [np.zeros((0, game.observation_size), np.float32)], 1
    while len(waiting := batch.waiting()) and len(seen) <= _SURVEYED_PLIES:
        seen.append(batch.observations(waiting, batch.log.seat[waiting]).reshape(len(waiting), -1))
        branching = max(branching, int(batch.masks(waiting).sum(axis=1).max()))
        batch.step(waiting, batch.random_actions(waiting, rngs))
    observations = np.concatenate(seen)
    return Survey(observations, max(1.0, len(observations) / len(slots)), branching)


@dataclass(frozen=True)
class Blueprint:
    """All that decides a net's shape, as JSON values."""

    kind: str
    """How it reads the observation: "patterns", "conv" or "mlp"."""
    width: int
    blocks: int
    shape: list[int]
    """Of the observation."""
    actions: int
    seats: int
    squashed: bool
    """Whether values lie in [-1, 1]."""
    pieces: list[int]
    """The planes that each mark one kind of piece. No cell is marked in two."""
    reach: int
    """The cells in a pattern."""


def planes(shape: list[int] | tuple[int, ...]) -> NDArray[np.int64] | None:
    """[planes, rows, columns]: places in the flat observation, if it is a picture of a board."""
    if len(shape) != 3:
        return None
    places = np.arange(np.prod(shape)).reshape(shape)
    planes_last = shape[0] == shape[1] != shape[2] or shape[2] < min(shape[:2])
    return places.transpose(2, 0, 1) if planes_last else places


def piece_planes(game: Game[Any], observations: NDArray[np.float32]) -> list[int]:
    if (places := planes(game.observation_shape)) is None:
        return []
    pieces: list[int] = []
    taken = np.zeros((len(observations), places[0].size), bool)
    for plane in sorted(range(len(places)), key=lambda plane: observations[:, places[plane]].sum()):
        cells = observations[:, places[plane].ravel()]
        marked = cells == 1
        is_uniform = (cells == cells[:, :1]).all()
        is_rest = (taken | marked).all()  # Some games mark the empty cells too.
        if (marked | (cells == 0)).all() and not (is_uniform or is_rest or (taken & marked).any()):
            pieces.append(plane)
            taken |= marked
    return sorted(pieces)


def patterns(rows: int, columns: int, reach: int) -> list[list[int]]:
    """The cells of each straight run of `reach` cells, and of each square of four."""
    shapes = [
        [(down * i, across * i) for i in range(reach)]
        for down, across in ((0, 1), (1, 0), (1, 1), (1, -1))
    ]
    shapes += [[(0, 0), (0, 1), (1, 0), (1, 1)]] * (reach == 4)
    return [
        [(row + down) * columns + column + across for down, across in shape]
        for shape in shapes
        for row, column in np.ndindex(rows, columns)
        if all(row + down < rows and 0 <= column + across < columns for down, across in shape)
    ]


def longest_reach(game: Game[Any], pieces: list[int]) -> int:
    """The longest patterns whose table is small enough to learn, or 0."""
    places = planes(game.observation_shape)
    for reach in (4, 3, 2) if pieces and places is not None else ():
        assert places is not None
        rows, columns = places.shape[1:]
        table = len(patterns(rows, columns, reach)) * (len(pieces) + 1) ** reach
        if reach <= max(rows, columns) and table <= _MOST_PATTERNS:
            return reach
    return 0
