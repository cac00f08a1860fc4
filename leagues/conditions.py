"""The conditions of play that a referee enforces."""

from typing import NamedTuple

from arena.agents.agent import DEFAULT_TIMEOUT
from arena.agents.clock import TimeControl
from arena.leagues.adjudication import Draw, Resign


class Conditions(NamedTuple):
    opening: int = 0
    """Random plies to start from."""
    timeout: float = DEFAULT_TIMEOUT
    control: TimeControl | None = None
    margin: float = 0.0
    """Seconds by which a clock may run over."""
    resign: Resign | None = None
    draw: Draw | None = None
