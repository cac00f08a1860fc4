"""Finds the games, some tags and the results in PGN, without reading the moves as chess.

python-chess loses games without a word when blank lines are missing or a comment is left open, and
does not tell a game's moves from another's unless it plays them.
"""

from typing import Any, NamedTuple

import numpy as np

from arena.games.game import Buffer
from arena.games.jit.kernel import Routine

TAGS = "event", "round", "white", "black", "result", "fen", "variant", "timecontrol"
EVENT, ROUND, WHITE, BLACK, RESULT, FEN, VARIANT, CLOCK, TERMINATOR = range(9)
"""Fields. The last is the result that ends the moves."""
BAD_TAG, OPEN_COMMENT, OPEN_VARIATION = 1, 2, 3

_NEWLINE, _SPACE, _QUOTE, _DOLLAR, _PERCENT, _DOT, _SEMICOLON, _MATE = b'\n "$%.;#'
_OPEN_TAG, _CLOSE_TAG, _OPEN_BRACE, _CLOSE_BRACE, _OPEN, _CLOSE, _ESCAPE = b"[]{}()\\"
_A, _Z, _ZERO, _NINE, _LOWER_CASE = *b"az09", 32
_ENDINGS = "1-0 0-1 1/2-1/2 * ½-½ ½ 1/2 1:0 0:1 ½:½ 0.5-0.5"
_QUOTED_TAGS = 2
"""More lines of tags than this in a comment are the next game's."""
_CHUNK = 1 << 16
_COMPILED_FROM = 400_000
"""Bytes. Python reads fewer in less time than it takes to load compiled code."""


class Games(NamedTuple):
    """One row a game."""

    begin: Buffer
    end: Buffer
    moves: Buffer
    """A hash of the main line, or 0 if there is none."""
    plies: Buffer
    is_mate: Buffer
    damage: Buffer
    hashes: Buffer
    """[games, fields], or 0 for one that is missing."""
    spans: Buffer
    """[games, fields, 2]"""


def scan(data: bytes) -> Games:
    """`data` is UTF-8 that ends with a newline."""
    endings = [e.replace("-", dash) for e in _ENDINGS.split() for dash in "-\u2013"]
    tags, ends = (np.array([_hashed(word.encode()) for word in words]) for words in (TAGS, endings))
    run = _scan if len(data) > _COMPILED_FROM else _scan.interpreted
    parts, at, fields = list[list[Any]](), 0, TERMINATOR + 1
    while not parts or at < len(data):
        shapes = (), (), (), (), (), (), (fields,), (fields, 2)
        games = Games(*(np.zeros((_CHUNK, *shape), np.int64) for shape in shapes))
        count, at = run(np.frombuffer(data, np.uint8), at, tags, ends, games)
        parts.append([column[:count] for column in games])
    return Games(*map(np.concatenate, zip(*parts, strict=True)))


def _hashed(word: Any) -> int:
    key = 1
    for byte in word:
        key = _fold(key, byte)
    return key


def _fold(key: int, byte: int) -> int:
    return 1_967_773_755 * (key & 0xFFFFFFFF) + (key >> 32) + byte


def _is_letter(byte: int) -> bool:
    return _A <= byte | _LOWER_CASE <= _Z


def _line_end(data: Buffer, at: int) -> int:
    while data[at] != _NEWLINE:
        at += 1
    return at


def _begins_tag(data: Buffer, at: int) -> bool:
    if data[at] != _OPEN_TAG:
        return False
    at += 1
    while data[at] == _SPACE:
        at += 1
    return _is_letter(data[at])


@Routine
def _scan(data: Buffer, at: int, tags: Buffer, endings: Buffer, games: Games) -> tuple[int, int]:
    """Fill the rows, and give their number and where to go on. Other text is passed over."""
    row = 0
    while row < len(games.begin) and at < len(data):
        if data[at] <= _SPACE:
            at += 1
            continue
        games.begin[row], games.damage[row] = at, 0
        after_tags = _read_tags(data, at, tags, games, row)
        games.end[row], is_numbered = _read_moves(data, after_tags, endings, games, row)
        is_game = after_tags > at or is_numbered or games.hashes[row, TERMINATOR] != 0
        at, row = games.end[row], row + is_game
    return row, at


def _read_tags(data: Buffer, at: int, tags: Buffer, games: Games, row: int) -> int:
    """Give where they end. One that the game has already begins the next game."""
    end = at
    while at < len(data):
        if data[at] <= _SPACE:
            at += 1
            continue
        if at > end and (data[at] == _PERCENT or data[at] == _SEMICOLON):
            at = _line_end(data, at)
            continue
        if not _begins_tag(data, at):
            break
        name, at = 1, at + 1
        while data[at] == _SPACE:
            at += 1
        while data[at] > _QUOTE:
            name, at = _fold(name, data[at] | _LOWER_CASE), at + 1
        field = 0
        while field < len(tags) and tags[field] != name:
            field += 1
        if field < len(tags) and games.hashes[row, field]:
            break
        first, last, at = _read_value(data, at)
        if last < 0:
            games.damage[row] = BAD_TAG
        elif field < len(tags):
            games.hashes[row, field] = _hashed(data[first:last])
            games.spans[row, field, 0], games.spans[row, field, 1] = first, last
        end = at
    return end


def _read_value(data: Buffer, at: int) -> tuple[int, int, int]:
    """Where it begins, where it ends or else -1, and where the tag does. Quotes may be bare."""
    while data[at] <= _SPACE and data[at] != _NEWLINE:
        at += 1
    first, quote = at + 1, -1
    if data[at] != _QUOTE:
        return first, -1, _line_end(data, at)
    at, escaped = first, -1
    while data[at] != _NEWLINE:
        if data[at] == _CLOSE_TAG and quote >= 0 and (quote != escaped or data[at + 1] == _NEWLINE):
            return first, quote, at + 1
        if data[at] == _ESCAPE and at != escaped:
            escaped = at + 1
        quote = at if data[at] == _QUOTE else quote if data[at] <= _SPACE else -1
        at += 1
    return first, -1, at


def _read_moves(data: Buffer, at: int, endings: Buffer, games: Games, row: int) -> tuple[int, bool]:
    """Up to the result or the next tag. Give where that is, and whether any move had a number."""
    key, plies, is_mate, depth, is_numbered = 0, 0, False, 0, False
    while at < len(data) and not games.hashes[row, TERMINATOR] and not _begins_tag(data, at):
        byte = data[at]
        if byte <= _SPACE or byte in (_OPEN, _CLOSE, _CLOSE_BRACE):
            depth, at = max(0, depth + (byte == _OPEN) - (byte == _CLOSE)), at + 1
        elif byte == _OPEN_BRACE:
            at, is_closed = _read_comment(data, at + 1)
            games.damage[row] = games.damage[row] if is_closed else OPEN_COMMENT
        elif byte == _SEMICOLON or (byte == _PERCENT and (at == 0 or data[at - 1] == _NEWLINE)):
            at = _line_end(data, at)
        else:
            first, at = at, at + 1
            while not _ends_word(data[at]):
                at += 1
            is_numbered |= _ZERO <= byte <= _NINE and data[first + 1] == _DOT and at - first < 9
            if depth == 0 and not _is_letter(byte) and _is_among(_hashed(data[first:at]), endings):
                games.hashes[row, TERMINATOR] = _hashed(data[first:at])
                games.spans[row, TERMINATOR, 0], games.spans[row, TERMINATOR, 1] = first, at
            elif depth == 0 and byte != _DOLLAR:
                before, key = key, _with_move(key, data, first, at)
                plies, is_mate = plies + (key != before), data[at - 1] == _MATE
    if depth and not games.damage[row]:
        games.damage[row] = OPEN_VARIATION
    games.moves[row], games.plies[row], games.is_mate[row] = key, plies, is_mate
    return at, is_numbered


def _ends_word(byte: int) -> bool:
    return byte <= _SPACE or byte in (_OPEN_TAG, _OPEN_BRACE, _OPEN, _CLOSE, _SEMICOLON, _DOLLAR)


def _is_among(key: int, keys: Buffer) -> bool:
    found = False
    for i in range(len(keys)):
        found |= keys[i] == key
    return found


def _with_move(key: int, data: Buffer, at: int, end: int) -> int:
    """Only its letters and digits count, after any number."""
    while at < end and not _is_letter(data[at]):
        at += 1
    for i in range(at, end):
        if _is_letter(data[i]) or _ZERO <= data[i] <= _NINE:
            key = _fold(key, data[i])
    return key


def _read_comment(data: Buffer, at: int) -> tuple[int, bool]:
    """Where it ends, and whether it was closed. An open one ends at the next game's tags."""
    resume, tags = len(data), 0
    while at < len(data) and tags <= _QUOTED_TAGS and not (tags and data[at] == _OPEN_BRACE):
        if data[at] == _CLOSE_BRACE:
            return at + 1, True
        if (
            data[at - 1] == _NEWLINE
            and _begins_tag(data, at)
            and data[_line_end(data, at) - 2] == _QUOTE
        ):
            resume, tags = min(resume, at), tags + 1
        at += 1
    return resume, False
