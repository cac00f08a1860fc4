"""A game in progress, and all that each seat may be shown of it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from arena.games.board import counting
from arena.games.board.go import Go
from arena.games.game import OVER, Game
from arena.games.position import Position, witnesses


class Move(NamedTuple):
    mover: int
    """A seat or CHANCE."""
    action: int
    text: str


@dataclass(frozen=True)
class Outlook:
    """One moment from one seat. Later moves leave it as it is."""

    seat: int
    mover: int
    """The seat to move, CHANCE or OVER."""
    state: Any
    """A copy, for a compiled game. It has secrets, which only the game's own scene may sift."""
    text: str
    legal: dict[int, str]
    """With their notation, if the seat is to move."""
    moves: list[Move]
    """Those that the seat has seen. Not even the number of the others is told."""
    returns: list[float]
    """At the end everyone's; before it, in a game with secrets, zeros."""
    dead: frozenset[int] = frozenset()
    """The points of the stones that are taken off at the end of a game of Go."""


class Chronicle:
    def __init__(self, game: Game[Any], seed: int, start: str = "") -> None:
        self.game, self.position = game, Position(game, seed, start)
        self.moves: list[Move] = []
        self.dead: frozenset[int] = frozenset()
        self._witnessed: list[list[int]] = [[] for _ in range(game.seats)]
        """By seat, the plies."""

    def add(self, action: int) -> None:
        """The action must be legal."""
        game, position = self.game, self.position
        move = Move(position.seat, action, position.move_text(action))
        self.moves.append(move)
        for seat, seen in enumerate(self._witnessed if game.secret else ()):
            if witnesses(game, position.state, action, move.mover, seat):
                seen.append(len(position.history))
        position.replay(action)

    def seen_by(self, seat: int) -> list[Move]:
        public = self.position.public_plies
        return self.moves[:public] + [self.moves[i] for i in self._witnessed[seat] if i >= public]

    @property
    def returns(self) -> list[float]:
        if self.dead and isinstance(self.game, Go):
            return counting.returns(self.game, self.position.state, self.dead)
        return self.position.returns

    def text(self, seat: int) -> str:
        if self.dead and isinstance(self.game, Go):
            return counting.text(self.game, self.position.state, self.dead)
        return self.position.text(seat)

    def outlook(self, seat: int) -> Outlook:
        game, position = self.game, self.position
        legal = position.legal_actions if position.seat == seat and not game.continuous else []
        is_public = position.seat == OVER or not game.secret or game.seats == 1
        return Outlook(
            seat,
            position.seat,
            game.copy(position.state) if game.compiled else None,
            self.text(seat),
            {action: position.move_text(action) for action in legal},
            self.seen_by(seat),
            self.returns if is_public else [0.0] * game.seats,
            self.dead,
        )
