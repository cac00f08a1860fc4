"""Results from PGN. Only tags and results are read, so any variant will do."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.games.batch import Ints
from arena.games.errors import InputError
from arena.games.rng import digest, mix
from arena.leagues.imports import lexer
from arena.leagues.imports.imported import UNFINISHED, Imported, name_of, score_of
from arena.leagues.imports.lexer import BLACK, EVENT, FEN, RESULT, ROUND, TERMINATOR, VARIANT, WHITE
from arena.leagues.ratings.results import Skipped

_DAMAGE = {
    lexer.BAD_TAG: "a tag is malformed",
    lexer.OPEN_COMMENT: "a comment is never closed",
    lexer.OPEN_VARIATION: "a variation is never closed",
}
_MISSING, _UNKNOWN = -2.0, -3.0


class _File:
    def __init__(self, text: str) -> None:
        self.data = text.replace("\ufeff", "").encode() + b"\n"  # Joined files bring their marks.
        self.games = lexer.scan(self.data)

    def field(self, fields: Any, read: Callable[[str], Any]) -> tuple[list[Any], Ints]:
        """What each distinct value reads as, and for each game the place of its own among them."""
        hashes, spans = self.games.hashes[:, fields], self.games.spans[:, fields].reshape(-1, 2)
        _, firsts, places = np.unique(hashes, return_index=True, return_inverse=True)
        texts = (self.data[first:last].decode() for first, last in spans[firsts].tolist())
        values = [
            read(re.sub(r'\\([\\"])', r"\1", text) if "\\" in text else text) for text in texts
        ]
        return values, places.reshape(hashes.shape)

    def column(self, fields: Any, read: Callable[[str], Any]) -> NDArray[Any]:
        values, places = self.field(fields, read)
        return np.array(values)[places]

    def lines(self, rows: Ints) -> list[int]:
        """On which these games begin."""
        lines, at = [1], 0
        for begin in self.games.begin[rows].tolist():
            lines.append(lines[-1] + self.data.count(b"\n", at, begin))
            at = begin
        return lines[1:]


def split(text: str, path: Path) -> list[tuple[int, str]]:
    """Each game of a book, after the number of its first line."""
    file = _File(text)
    if len(damaged := np.flatnonzero(file.games.damage)[:1]):
        problem = _DAMAGE[file.games.damage[damaged[0]]]
        raise InputError(f"{path}, line {file.lines(damaged)[0]}: {problem}")
    spans = zip(file.games.begin.tolist(), file.games.end.tolist(), strict=True)
    # To python-chess, a blank line among the moves would end the game.
    texts = (re.sub(r"\n\s*\n", "\n", file.data[begin:end].decode()) for begin, end in spans)
    return list(zip(file.lines(np.arange(len(file.games.begin))), texts, strict=True))


def read(text: str, path: Path) -> Imported:
    file = _File(text)
    games = file.games
    if not len(games.begin):
        raise InputError(f"{path} holds no games in PGN")
    names, players = file.field([WHITE, BLACK], name_of)
    folded = np.unique([name.casefold() for name in names], return_inverse=True)[1][players]
    tagged, written = file.column(RESULT, _score), file.column(TERMINATOR, _score)
    scores = np.where(tagged >= 0, tagged, written)
    faults = {
        **{reason: games.damage == damage for damage, reason in _DAMAGE.items()},
        "its Result tag contradicts the result after its moves": (written >= 0)
        & (written != scores),
        "it is unfinished": (scores < 0) & ((tagged == UNFINISHED) | (written == UNFINISHED)),
        "its Result tag is not a result": (scores < 0) & (tagged == _UNKNOWN),
        "it has no result": scores < 0,
        "it does not name both players": (np.array(names) == "")[players].any(axis=1),
        "its players have one name": folded[:, 0] == folded[:, 1],
    }
    table, reasons = np.array(list(faults.values())), list(faults)
    bad, good = np.flatnonzero(table.any(axis=0)), np.flatnonzero(~table.any(axis=0))
    named = zip(bad.tolist(), file.lines(bad), table[:, bad].argmax(axis=0).tolist(), strict=True)
    skipped = [Skipped(str(path), row + 1, line, reasons[fault]) for row, line, fault in named]

    unique = mix(digest(file.data[:4096]), len(file.data), np.arange(len(scores)))
    prints = np.where(games.moves, mix(games.moves, games.hashes[:, FEN], 2 * scores + 8), unique)
    samples, notices = _samples(file, folded, good), _doubts(file, good, written[good] == _MISSING)
    return Imported(
        names, players[good].astype(np.int32), scores[good], samples, prints[good], True, skipped,
        [f"{path}: {notice}" for notice in notices],
    )  # fmt: skip


def _score(text: str) -> float:
    score = score_of(text)
    return _MISSING if not text.strip() else _UNKNOWN if score is None else score


def _samples(file: _File, players: Ints, rows: Ints) -> Ints:
    """A pair is two games, and no more, of one event, round and FEN, with the colours swapped."""
    rounds = file.column(ROUND, _round)[rows]
    hashes, players = file.games.hashes[rows], players[rows]
    keys = mix(hashes[:, EVENT], hashes[:, FEN], rounds, players.min(axis=1), players.max(axis=1))
    _, firsts, groups, sizes = np.unique(keys, True, True, True)
    swapped = np.bincount(groups, players[:, 0] < players[:, 1], len(firsts)) == 1
    is_paired = ((sizes == 2) & swapped)[groups] & (rounds >= 0)
    return np.where(is_paired, firsts[groups], np.arange(len(rows)))


def _round(text: str) -> int:
    """3.1 and 3.2 are games of round 3."""
    number = text.strip().partition(".")[0]
    return int(number) if number.isdecimal() and len(number) < 18 else -1


def _doubts(file: _File, rows: Ints, is_unended: NDArray[np.bool_]) -> list[str]:
    """About games that are rated all the same."""
    notices = []
    if len(cut := rows[is_unended & (file.games.moves[rows] != 0)]):
        listed = ", ".join(map(str, cut[:10] + 1)) + ", ..." * (len(cut) > 10)
        notices.append(
            f"the moves of {len(cut):,} game{'s' * (len(cut) > 1)} ({listed}) end without a "
            "result, as if cut short; the Result tag was used."
        )
    variants = file.column(VARIANT, lambda text: name_of(text).casefold() or "standard")[rows]
    if len(mixed := sorted(set(variants.tolist()) - {"from position"})) > 1:
        notices.append(f"games of several variants are rated together: {', '.join(mixed[:6])}.")
    return notices
