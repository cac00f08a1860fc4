"""Time controls, a game's clocks, and how a player shares out its time."""

import re
from threading import Event
from typing import Annotated, NamedTuple, Self

from arena.games.errors import InputError
from arena.games.specs import Option

LONGEST = 86_400.0
"""Seconds. As a limit, it stands for none."""
Seconds = Annotated[float | None, Option("Thinking time a move", 0.0001, LONGEST)]
_NUMBER = r"\d+\.?\d*|\.\d+"
_CONTROL = re.compile(rf"(?:(\d{{1,4}})/)?(?:(\d+):)?({_NUMBER})(?:\+({_NUMBER}))?")
_RESERVE = 0.03
"""Seconds that a player never plans to use, since the machine may hold it up."""


class TimeControl(NamedTuple):
    seconds: float
    increment: float = 0.0
    moves: int = 0
    """After so many, `seconds` are added again; 0 if they are for the whole game."""

    @classmethod
    def parse(cls, text: str) -> Self:
        if match := _CONTROL.fullmatch(text.replace(" ", "")):
            moves, minutes, seconds, increment = map(float, match.groups("0"))
            if 0.001 <= 60 * minutes + seconds <= LONGEST and increment <= LONGEST:
                return cls(60 * minutes + seconds, increment, int(moves))
        raise InputError(
            f"bad time control {text!r}: write [MOVES/]SECONDS[+INCREMENT], such as 10+0.1 or "
            "40/2:30, from 0.001 seconds to a day"
        )

    def __str__(self) -> str:
        """As PGN has it."""
        period, increment = f"{self.moves}/" * bool(self.moves), f"+{self.increment:.10g}"
        return f"{period}{self.seconds:.10g}{increment * bool(self.increment)}"


class Reading(NamedTuple):
    """The clocks, as the seat to move sees them."""

    own: float
    other: float
    """Of the next seat."""
    increment: float = 0.0
    moves_to_go: int = 0
    """Until time is added; 0 if it never is."""
    moves_made: int = 0

    @property
    def allowance(self) -> float:
        """Seconds for this move. The longer a game has run, the longer it is expected to last."""
        usable = max(0.0, self.own - _RESERVE)
        share = usable / (self.moves_to_go + 1 if self.moves_to_go else 20 + self.moves_made)
        return max(1e-6, min(share + 0.8 * self.increment, usable / 2))


class Clocks:
    """Of one game, by seat."""

    def __init__(self, control: TimeControl, seats: int) -> None:
        self._control, self._made = control, [0] * seats
        self.left = [control.seconds] * seats

    def reading(self, seat: int) -> Reading:
        _, increment, period = self._control
        other, made = self.left[(seat + 1) % len(self.left)], self._made[seat]
        return Reading(self.left[seat], other, increment, period and period - made % period, made)

    def punch(self, seat: int, spent: float) -> None:
        """A move within the margin leaves the clock at 0 before anything is added."""
        seconds, increment, period = self._control
        self._made[seat] += 1
        is_renewed = period and self._made[seat] % period == 0
        self.left[seat] = max(0.0, self.left[seat] - spent) + increment + seconds * is_renewed


class Limits(NamedTuple):
    """What ends a move's thinking, besides the agent's own budget."""

    clock: Reading | None = None
    seconds: float | None = None
    stop: Event | None = None

    def shortened(self, seconds: float | None) -> float | None:
        limits = seconds, self.seconds, self.clock.allowance if self.clock else None
        return min(filter(None, limits), default=None)
