"""Opening books: lines of moves or FENs, PGN, and Polyglot."""

import functools
import hashlib
import io
import itertools
import logging
import random
import re
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from arena.games.chess.rules import Chess
from arena.games.errors import InputError
from arena.games.game import Game
from arena.games.lines import cause, read_line, require_unfinished
from arena.games.position import Position
from arena.games.rng import mix
from arena.games.textfile import numbered_lines, read_text

_CHECKED = 500
"""Openings that are read before play. A book may hold millions."""
_POLYGLOT_PLIES, _POLYGLOT_WALKS = 16, 1 << 20


class Opening(NamedTuple):
    start: str
    actions: list[int]


class Book:
    """Rounds take the openings in an order that the seed shuffles, and then start again."""

    def __init__(self, path: Path, game: Game[Any], seed: int) -> None:
        if game.secrecy or game.chance:
            raise InputError(f"a game that {game.secrecy or 'has chance'} takes no opening book")
        self._path, self._game = path, game
        self._read: Callable[[int], Position]
        if path.suffix.lower() == ".bin":
            count, self._read = _POLYGLOT_WALKS, self._walk
            content = self._open_polyglot()
        else:
            text = read_text(path)
            is_pgn = path.suffix.lower() == ".pgn" or re.match(r"\s*\[", text)
            self._entries = self._games(text) if is_pgn else numbered_lines(text)
            count, self._read = len(self._entries), self._game_at if is_pgn else self._line_at
            content = (
                "\0".join(entry for _, entry in self._entries).encode().translate(None, b" \n")
            )
        if not count:
            raise InputError(f"{path} holds no openings")
        self.content_hash = hashlib.sha256(content).hexdigest()[:16]
        self._order = mix(seed, np.arange(count)).argsort()
        self._opening = functools.lru_cache(4 * _CHECKED)(self._checked)
        for number in sorted(self._order[: 1 if count == _POLYGLOT_WALKS else _CHECKED].tolist()):
            self._opening(number)

    def openings(self, rounds: Sequence[int]) -> list[Opening]:
        return [self._for_round(round_) for round_ in rounds]

    def _for_round(self, round_: int) -> Opening:
        """One bad line, met hours into a run, must not bring it to a halt for good."""
        for place in itertools.count(round_):
            try:
                return self._opening(int(self._order[place % len(self._order)]))
            except InputError as error:
                logging.getLogger("arena").warning("%s; the next opening is played instead", error)
        raise AssertionError

    def _checked(self, number: int) -> Opening:
        try:
            if (position := self._read(number)).is_over:
                raise InputError(f"the game is over after this opening{cause(position)}")
        except InputError as error:
            where = "" if self._read == self._walk else f", line {self._entries[number][0]}"
            raise InputError(f"{self._path}{where}: {error}") from None
        return Opening(position.start, position.history)

    def _line_at(self, number: int) -> Position:
        position = read_line(self._game, self._entries[number][1])[0]
        if position.start:  # Stored without any operations of EPD.
            position.start = self._bridge().read_fen(position.start).fen()
        return position

    def _games(self, text: str) -> list[tuple[int, str]]:
        from arena.leagues.imports import pgn

        self._bridge()
        return pgn.split(text, self._path)

    def _game_at(self, number: int) -> Position:
        return self._followed(*self._bridge().read_pgn(io.StringIO(self._entries[number][1])))

    def _open_polyglot(self) -> bytes:
        self._bridge()
        import chess.polyglot

        try:
            self._polyglot = chess.polyglot.open_reader(self._path)
        except OSError as error:
            problem = error.strerror or "it is not a Polyglot book"
            raise InputError(f"cannot read {self._path}: {problem}") from None
        return bytes(self._polyglot.mmap)

    def _walk(self, number: int) -> Position:
        """By the book's weights, until it ends."""
        board, rng = self._bridge().board_of(self._game.start()), random.Random(number)
        start, moves = board.copy(), list[Any]()
        while len(moves) < _POLYGLOT_PLIES and self._polyglot.get(board):
            moves.append(self._polyglot.weighted_choice(board, random=rng).move)
            board.push(moves[-1])
        if not moves:
            raise InputError("it has no move for the first position")
        return self._followed(start, moves)

    def _followed(self, board: Any, moves: list[Any]) -> Position:
        assert isinstance(self._game, Chess)
        position = Position(self._game, 0, "" if board.fen() == self._game.fen else board.fen())
        for move in moves:
            require_unfinished(position)
            position.play(self._bridge().action_of(board, move))
            board.push(move)
        return position

    def _bridge(self) -> Any:
        if not isinstance(self._game, Chess):
            raise InputError(f"{self._path} is a book for chess; other games take lines of moves")
        from arena.games.chess import bridge

        return bridge


def is_book(openings: object) -> bool:
    """Whether the setting names a file, and not a number of plies."""
    is_count = re.fullmatch(r"\s*([-+]?[\d.]+|none)\s*", str(openings), re.I)
    return isinstance(openings, PathLike) or (isinstance(openings, str) and not is_count)
