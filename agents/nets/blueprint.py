"""Sizes a net from what random play shows of a game."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.games.batch import Batch
from arena.games.errors import InputError
from arena.games.game import Game
from arena.games.rng import streams
from arena.games.specs import Option

NetKind = Annotated[
    Literal["marks", "patterns", "mlp", "conv", "nature"],
    Option("How the net reads the observation"),
]
_MOST_PATTERNS = 40_000
_SURVEYED_PLIES, _SURVEYED_NUMBERS, _SURVEYED_PIXELS = 400, 30_000_000, 2_000_000
_LEAST_SCREEN = 36
"""The smallest side that the Nature net can read."""
_SPARSE_SHARE = 0.2


class Survey(NamedTuple):
    observations: NDArray[np.float32]
    """[positions, observation_size]"""
    length: float
    """Seats' moves in a game, on average."""
    branching: int
    """The most legal moves in a position."""
    unit: float
    """The size of a typical reward that is not 0."""
    income: float
    """The mean size of a move's reward."""
    is_timed: bool
    """Whether a time limit ended every game."""

    @property
    def sizes(self) -> NDArray[np.float32]:
        """Of each number in the observation, but at least 1. Nets divide their inputs by these."""
        return np.sqrt(np.square(self.observations).mean(axis=0)).clip(1)  # type: ignore[no-any-return]

    def discount(self, movers: int) -> float:
        """Where only a clock ends the game, there is no sense in looking far past its length."""
        fitting = min(max(round(1 - 2.5 * movers / self.length, 2), 0.9), 0.99)
        return fitting if self.is_timed else 0.99


def survey(game: Game[Any]) -> Survey:
    """The same for every run."""
    slots = np.arange(64 if game.compiled else 2 if game.stacked > 1 else 8)
    batch, rngs = Batch(game, len(slots)), streams(np.arange(len(slots) * game.seats))
    batch.reset(slots, slots)
    seen, branching = [np.zeros((0, game.observation_size), np.float32)], 1
    rewards, moves, room = [np.zeros(0)], 0, _SURVEYED_PIXELS if game.pixels else _SURVEYED_NUMBERS
    while len(waiting := batch.waiting()) and len(rewards) <= _SURVEYED_PLIES:
        if moves * game.observation_size < room:
            observations = batch.observations(waiting, batch.log.seat[waiting])
            seen.append(observations.reshape(len(waiting), -1))
        branching = max(branching, int(batch.masks(waiting).sum(axis=1).max()))
        batch.step(waiting, batch.random_actions(waiting, rngs))
        rewards.append(np.abs(batch.log.rewards[waiting]).max(axis=1))
        moves += len(waiting)
    sizes = np.concatenate(rewards)
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    unit = float(np.sqrt(np.square(sizes).mean())) if len(sizes) else 1.0
    income = float(sizes.sum()) / max(moves, 1)
    is_timed = not len(waiting) and bool(batch.cut_short(slots)[0].all())
    length = max(1.0, moves / len(slots))
    return Survey(np.concatenate(seen), length, branching, unit, income, is_timed)


def unreadable(game: Game[Any]) -> str | None:
    unseen = "does not define `observe`, from which a net reads the position"
    return None if game.observation_size else unseen


def misfit(game: Game[Any], shape: list[int], actions: int, continuous: bool = False) -> str | None:
    """Why a trained net cannot play the game."""

    def described(shape: Sequence[int], actions: int, continuous: bool) -> str:
        return f"{'x'.join(map(str, shape))} and {actions} {'continuous ' * continuous}actions"

    theirs = described(game.observation_shape, game.mask_width, game.continuous)
    own = described(shape, actions, continuous)
    return None if theirs == own else f"has observations of {theirs}; the net was trained on {own}"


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


@dataclass(frozen=True, kw_only=True)
class ActionBlueprint:
    """The same for a net that gives a number for each action."""

    kind: str
    """One of `fitting_nets`."""
    width: int
    shape: list[int]
    actions: int
    seats: int
    pieces: list[int]
    reach: int
    player: int
    """The plane that marks it."""
    brightest: int
    """The value of a white pixel, or 0 if the observation is not of pixels."""
    unit: float
    """The return that a value of 1 stands for."""
    continuous: bool = False
    views: int = 1
    """Observations in a row of its input."""
    controls: int = 0
    """Numbers of continuous actions in its input, if it judges those."""
    norm: bool = False
    dueling: bool = False
    noisy: bool = False
    recurrent: bool = False
    atoms: int = 1
    """Or the points of a distribution, which lie evenly from minus `bound` to `bound`."""
    bound: float = 1.0

    @property
    def memory(self) -> int:
        return self.width * self.recurrent


def for_actions(game: Game[Any], seen: Survey, kind: str, width: int) -> ActionBlueprint:
    pieces = piece_planes(game, seen.observations) if kind == "patterns" else []
    return ActionBlueprint(
        kind=kind,
        width=width,
        shape=[int(side) for side in game.observation_shape],
        actions=game.mask_width,
        seats=game.seats,
        pieces=pieces,
        reach=longest_reach(game, pieces),
        player=player_plane(game, seen.observations) or 0,
        brightest=game.pixels * (255 if seen.observations.max(initial=0) > 1 else 1),
        unit=seen.unit,
        continuous=game.continuous,
    )


def chosen_net(game: Game[Any], seen: Survey, asked: str | None, among: Sequence[str] = ()) -> str:
    """Unless one is asked for, the first that fits, of `among` or else of all."""
    nets = fitting_nets(game, seen)
    if asked and asked not in nets:
        raise InputError(f"net={asked} cannot read this game; try {' or '.join(nets)}")
    return asked or next(net for net in among or nets if net in nets)


def fitting_nets(game: Game[Any], seen: Survey) -> list[str]:
    """The kinds that can read the game, the quickest learner first."""
    places = planes(game.observation_shape, game.pixels)
    side = 0 if places is None else min(places.shape[1:])
    fits = {
        "marks": player_plane(game, seen.observations) is not None,
        "nature": side >= _LEAST_SCREEN,
        "patterns": not game.pixels and longest_reach(game, piece_planes(game, seen.observations)),
        "mlp": True,
        "conv": side >= 3,
    }
    return [kind for kind, holds in fits.items() if holds]


def player_plane(game: Game[Any], observations: NDArray[np.float32]) -> int | None:
    """In a sparse picture of marks, the first plane that always has the same few."""
    places = planes(game.observation_shape, game.pixels)
    is_marked = game.pixels and observations.max(initial=0) == 1
    if places is None or not is_marked or observations.mean() > _SPARSE_SHARE:
        return None
    counts = observations[:, places].sum(axis=(2, 3))
    is_player = (counts == counts[0]).all(axis=0) & (counts[0] > 0) & (counts[0] <= 4)
    return int(is_player.argmax()) if is_player.any() else None


def planes(shape: Sequence[int], pixels: bool = False) -> NDArray[np.int64] | None:
    """[planes, rows, columns]: places in the flat observation, if it is a picture of a board.

    Where all three sides are equal, pixels have their planes last, and boards first.
    """
    if len(shape) != 3:
        return None
    places = np.arange(np.prod(shape)).reshape(shape)
    is_square = shape[0] == shape[1] and (pixels or shape[1] != shape[2])
    return places.transpose(2, 0, 1) if is_square or shape[2] < min(shape[:2]) else places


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
