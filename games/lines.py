"""Positions as people write them: a line of moves, from the start or from a FEN."""

import re
from typing import Any

from arena.games.errors import IllegalMoveError, InputError
from arena.games.game import Game
from arena.games.position import Position

_SET_UP = re.compile(
    r"(?:position\s+)?(?:startpos|(?:fen\s+)?(?P<start>\S+/\S+/.*?))(?:\s+moves\b(?P<moves>[^;]*))?",
    re.S,
)
_NUMBERING = re.compile(r"(?<!\S)\d+\.+|(?:1-0|0-1|1/2-1/2|\*)\s*$")


def read_line(game: Game[Any], line: str, seed: int = 0) -> tuple[Position, list[str]]:
    """The position, and its moves in the game's own notation."""
    start, line = "", line.strip()
    if game.defines("set_up"):
        if match := _SET_UP.fullmatch(line):
            start, line = match["start"] or "", match["moves"] or ""
        line = _NUMBERING.sub(" ", line)
    position, played = Position(game, seed, start), list[str]()
    for word in [] if line.lower() == "start" else line.split():
        require_unfinished(position)
        try:
            action = position.parse(word)
        except InputError as error:
            raise type(error)(f"move {len(played) + 1}: {error}") from None
        played.append(position.move_text(action))
        position.replay(action)
    return position, played


def require_unfinished(position: Position) -> None:
    """Before another move of a line."""
    if position.is_over:
        number = len(position.history) + 1
        raise IllegalMoveError(f"move {number} comes after the end of the game{cause(position)}")


def cause(position: Position) -> str:
    """How the game has ended, in brackets, if the rules say."""
    ending = position.game.ending(position.state)
    return f" ({ending})" * bool(ending)
