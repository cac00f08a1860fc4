"""After two passes in Go, people see the dead stones, and accept them, change them or play on."""

from collections.abc import Sequence

from arena.games.board import counting
from arena.games.board.counting import Points
from arena.games.board.go import Go, Goban
from arena.games.errors import IllegalMoveError


class Scoring:
    """Its choices are numbered like actions: the stones, and after all actions the two answers."""

    def __init__(self, game: Go, state: Goban, claims: Sequence[Points | None]) -> None:
        self._game, self._state, self._claims = game, state, claims
        self._chains = counting.chains(game, state)
        self.dead = counting.settled(game, state, claims)
        self.accept, self.resume = game.actions, game.actions + 1
        stones = sorted(point for chain in self._chains for point in chain)
        self.choices = {self.accept: "accept", self.resume: "resume"}
        self.choices |= {stone: game.action_name(stone) for stone in stones}

    @property
    def ending(self) -> str:
        return counting.ending(self._game, self._state, self.dead)

    def parse(self, text: str) -> int:
        for choice, name in self.choices.items():
            if name.lower() == "".join(text.lower().split()):
                return choice
        raise IllegalMoveError(f"both have passed, and {text!r} is not accept, resume or a stone")

    def mark(self, stone: int) -> None:
        """Its chain is dead if it was alive, and alive if it was dead."""
        self.dead ^= next(chain for chain in self._chains if stone in chain)

    def disputed(self, people: Sequence[int]) -> str:
        """The stones whose marks an agent does not grant to these seats, who may resume."""
        claims = [self.dead if seat in people else c for seat, c in enumerate(self._claims)]
        granted = counting.settled(self._game, self._state, claims, benefit=0)
        return counting.names(self._game, granted ^ self.dead)
