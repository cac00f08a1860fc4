"""What every search on the tree keeps beside it."""

import math
from typing import NamedTuple

import numpy as np

from arena.games.game import Buffer
from arena.games.jit.kernel import columns

_URGES = np.sqrt(np.log(np.arange(1, 4097)))


class Policy(NamedTuple):
    exploration: float
    solver: bool
    reuse: bool
    room: int
    """Nodes that a slot's tree may have. To reuse a tree, a slot moves between two such areas."""
    spare: int = 0
    """The states before those of the slots, in which shallow searches keep their stack."""


class Roots(NamedTuple):
    """One entry a slot."""

    node: Buffer
    ply: Buffer
    """The ply that the root stands for, or -1 if the slot has no tree."""
    free: Buffer
    low: Buffer
    """The lowest return seen. Exploration is scaled to the span up to `high`."""
    high: Buffer
    simulations: Buffer
    """Run from this root."""
    action: Buffer
    """The best move so far, and its value and certainty."""
    value: Buffer
    proven: Buffer


def new_roots(count: int) -> Roots:
    return columns(Roots, count, {"low": float, "high": float, "value": float, "proven": bool})


class Path(NamedTuple):
    """Scratch for one simulation."""

    nodes: Buffer
    """[max_plies + 1]"""
    movers: Buffer
    """[max_plies + 1]: who chose each node."""
    returns: Buffer
    """[seats]"""


def urge(visits: int) -> float:
    """sqrt(log(visits + 1)). A logarithm would hold up every step of the descent."""
    return float(_URGES[visits]) if visits < len(_URGES) else math.sqrt(math.log(visits + 1))
