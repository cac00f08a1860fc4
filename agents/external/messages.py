"""What the referee and an engine's host say to each other."""

from typing import NamedTuple

from arena.agents.clock import Reading


class Launch(NamedTuple):
    """The first message."""

    command: list[str]
    folder: str
    options: dict[str, str]


class NewGame(NamedTuple):
    start: str
    """A FEN; or for Go, the size and the komi."""
    clock: Reading | None
    seconds: float | None


class Think(NamedTuple):
    history: list[int]
    clock: Reading | None
    seconds: float | None
    depth: int | None
    nodes: int | None


class Count(NamedTuple):
    """Asks for the dead stones at the end of a game of Go. The answer is their names, or None."""

    history: list[int]


class Answer(NamedTuple):
    action: int | None
    """None resigns."""
    seconds: float
    """From the command to the reply, without the host's own work."""
    score: float = float("nan")
    depth: int = 0
    nodes: int = 0
