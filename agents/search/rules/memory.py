"""What the rules are told, and what they keep."""

from typing import NamedTuple

from arena.agents.search.minimax import Frames, Progress, Table
from arena.games.game import Buffer

NO_CUTOFF = 1 << 60


class Tuning(NamedTuple):
    """The options of the same names. Each default leaves plain UCT."""

    rave: float = 0.0
    prior: float = 0.0
    bias: float = 0.0
    implicit: float = 0.0
    widen: float = 0.0
    heavy: int = 1
    cutoff: int = NO_CUTOFF
    difference: float = 0.0
    minimax_playout: int = 0
    minimax_expand: int = 0
    minimax_visits: int = 1
    minimax_backup: int = 0
    subtrees: bool = False
    loops: bool = False
    macros: int = 0
    """How many there are."""
    is_informed: bool = False
    """Whether nodes have `Marks`, and are chosen by them."""
    is_estimated: bool = False
    """Whether the heuristic is asked about each new node."""
    is_stepwise: bool = False
    """Whether playouts go move by move, and not by the game's own short cut."""
    closes: bool = False
    """Whether a subtree with nothing unknown is left alone."""


class Marks(NamedTuple):
    """One entry a node. Values are of the seat that chose it."""

    amaf_mean: Buffer
    """Over the simulations in which that seat made the move, then or later."""
    amaf_visits: Buffer
    guess: Buffer
    """The heuristic's."""
    estimate: Buffer
    """The guesses below, by minimax; or with several objectives, the hypervolume."""
    prior: Buffer
    unknown: Buffer
    """The share of the subtree that is unexplored."""
    opening: Buffer
    """The action, or a macro's first."""


class Trail(NamedTuple):
    """The moves of one simulation."""

    length: Buffer
    """[1]"""
    actions: Buffer
    movers: Buffer
    starts: Buffer
    """By depth, the moves before the choice there. A macro makes several."""
    situations: Buffer
    """By depth, with `earned`."""
    earned: Buffer
    owners: Buffer
    """By action: who made it first, tagged with the simulation's number."""
    count: Buffer
    """[1]: of simulations."""


class Prover(NamedTuple):
    """The memory of shallow searches."""

    frames: Frames
    table: Table
    progress: Progress
    count: Buffer
    """[1]"""


class Front(NamedTuple):
    """For several objectives."""

    slopes: Buffer
    """[directions, objectives]: one over each direction, in the objectives' own units."""
    origin: Buffer
    reaches: Buffer
    """[nodes, directions]"""
    point: Buffer
    """[objectives]: of this simulation, with `lengths` along each direction."""
    lengths: Buffer
    size: Buffer
    """[1]: of the archive."""
    points: Buffer
    """[capacity, objectives]"""
    lines: Buffer
    """[capacity, 1 + max_plies]: the number of plies, and then the actions."""
    arrivals: Buffer
    """A hash table of situations, or 0. One may stand several times, for different `arrived`."""
    arrived: Buffer
    """[arrivals, objectives + 1]: the objectives so far, and the plies left."""


class Rules(NamedTuple):
    tuning: Tuning
    marks: Marks
    trail: Trail
    scripts: Buffer
    """[macros, moves + 1]: a user's macros, each ending in -1. With no columns, the game's."""
    prover: Prover | None
    front: Front | None
