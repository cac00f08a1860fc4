"""What a person may type at the table."""

import re

from arena.games.errors import InputError, UnknownMoveError
from arena.leagues.table.table import Table
from arena.terminal.client.words import COMMANDS

_ALIASES = {"?": "hint", "exit": "quit", "new": "rematch"}
_WORDS = "hint", "undo", "resign", "rematch", "moves", "help", "quit"


def read(table: Table, line: str) -> tuple[str, int | None]:
    """A command and its number. A move is "play" and its action, and goes before any command."""
    word = _ALIASES.get(line.strip().lower(), line.strip().lower())
    try:
        return "play", table.parse(line)
    except InputError as error:
        if word in _WORDS:
            return word, None
        if seat := re.fullmatch(r"seat\s*([0-9]{1,3})", word):
            return "rematch", int(seat[1])
        if isinstance(error, UnknownMoveError) and len(word) > 3 and word.isalpha():
            raise UnknownMoveError(f"{error}; commands: {COMMANDS}") from None
        raise


def carry_out(table: Table, command: str, number: int | None) -> None:
    """For the commands that change the game."""
    if command == "undo":
        table.undo()
    elif command == "rematch":
        table.rematch(number)
    else:
        table.play(number if command == "play" else None)
