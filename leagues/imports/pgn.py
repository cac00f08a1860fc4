"""Results from PGN. Only tags and results are read, so any variant will do."""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.agents.clock import TimeControl
from arena.games.batch import Ints
from arena.games.errors import InputError
from arena.games.rng import mix
from arena.leagues.exports.pgn import OWN_TAG
from arena.leagues.exports.settings import from_tag
from arena.leagues.imports import exported, lexer
from arena.leagues.imports.imported import (
    Flags,
    Imported,
    fingerprints,
    identities,
    name_faults,
    name_of,
    screened,
    verify_spelling,
)
from arena.leagues.imports.lexer import (
    BLACK,
    CLOCK,
    EVENT,
    FEN,
    RESULT,
    ROUND,
    TERMINATOR,
    VARIANT,
    WHITE,
)
from arena.leagues.imports.notation import MISSING, UNFINISHED, UNKNOWN, chess_score
from arena.leagues.ratings.results import Skipped

_DAMAGE = {
    lexer.BAD_TAG: "a tag is malformed",
    lexer.OPEN_COMMENT: "a comment is never closed",
    lexer.OPEN_VARIATION: "a variation is never closed",
}
_TAG = re.compile(r'^[ \t]*\[(\w+) +"(.*)"\][ \t]*$', re.M)


class _File:
    def __init__(self, text: str) -> None:
        self.data = text.replace("\ufeff", "").encode() + b"\n"  # Joined files bring their marks.
        self.games = lexer.scan(self.data)

    def field(self, fields: Any, read: Callable[[str], Any]) -> tuple[list[Any], Ints]:
        """What each distinct value reads as, and for each game the place of its own among them."""
        hashes, spans = self.games.hashes[:, fields], self.games.spans[:, fields].reshape(-1, 2)
        _, firsts, places = np.unique(hashes, return_index=True, return_inverse=True)
        texts = (self.data[first:last].decode() for first, last in spans[firsts].tolist())
        return [read(_unescaped(text)) for text in texts], places.reshape(hashes.shape)

    def column(self, fields: Any, read: Callable[[str], Any]) -> NDArray[Any]:
        values, places = self.field(fields, read)
        return np.array(values)[places]

    def text(self, row: int) -> str:
        return self.data[self.games.begin[row] : self.games.end[row]].decode()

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
    rows = np.arange(len(file.games.begin))
    # To python-chess, a blank line among the moves would end the game.
    texts = (re.sub(r"\n\s*\n", "\n", file.text(row)) for row in rows.tolist())
    return list(zip(file.lines(rows), texts, strict=True))


def read(text: str, path: Path) -> Imported:
    file = _File(text)
    games = file.games
    if not len(games.begin):
        raise InputError(f"{path} holds no games in PGN")
    texts, players = file.field([WHITE, BLACK], str)
    names = list(map(name_of, texts))
    people, is_own = identities(names)[players], _are_exported(file)
    verify_spelling(texts, np.where(is_own[:, None], -1, players), path, file.lines)
    tagged, written = file.column(RESULT, chess_score), file.column(TERMINATOR, chess_score)
    scores = np.where(tagged >= 0, tagged, written)
    faults = {
        **{reason: games.damage == damage for damage, reason in _DAMAGE.items()},
        "its Result tag contradicts the result after its moves": (written >= 0)
        & (written != scores),
        "it is unfinished": (scores < 0) & ((tagged == UNFINISHED) | (written == UNFINISHED)),
        "its Result tag is not a result": (scores < 0) & (tagged == UNKNOWN),
        "it has no result": scores < 0,
        **{reason: flags & ~is_own for reason, flags in name_faults(people).items()},
    }
    good, bad, reasons = screened(faults)
    named = zip(bad.tolist(), file.lines(bad), reasons, strict=True)
    skipped = [Skipped(str(path), row + 1, line, reason) for row, line, reason in named]
    own, good = good[is_own[good]], good[~is_own[good]]
    read_back = (
        exported.checked(
            functools.partial(_exported, file.text(row), scores[row]), path, row + 1, line
        )
        for row, line in zip(own.tolist(), file.lines(own), strict=True)
    )
    moves = mix(games.moves[good], games.hashes[good, FEN])[: len(good)]
    return Imported(
        names,
        players[good],
        scores[good],
        _samples(file, people, good),
        fingerprints(moves, people[good], scores[good], games.plies[good], games.is_mate[good] > 0),
        "white",
        _conditions(file, good),
        skipped,
        _cut_short(good[(written[good] == MISSING) & (games.moves[good] != 0)], path),
        read_back,
    )


def _are_exported(file: _File) -> Flags:
    """Other programs have events called Arena too, but they know the date."""
    is_own: Flags = file.column(EVENT, lambda text: text == "Arena")
    for row in np.flatnonzero(is_own).tolist():
        tags = _tags(file.text(row))
        is_own[row] = OWN_TAG in tags or (tags.get("Date") == "????.??.??" and "PlyCount" in tags)
    return is_own


def _tags(game: str) -> dict[str, str]:
    return {name: _unescaped(value) for name, value in _TAG.findall(game)}


def _unescaped(text: str) -> str:
    return re.sub(r'\\([\\"])', r"\1", text) if "\\" in text else text


def _exported(game: str, score: float) -> dict[str, Any]:
    tags, moves = _tags(game), re.sub(r"\{[^}]*\}", " ", _TAG.sub("", game))
    forfeit = re.search(r"wins by (forfeit: .*)\}", " ".join(game.split()))
    return {
        **({"reason": forfeit[1], "forfeit": int(score > 0.5)} if forfeit else {}),
        "players": [tags["White"], tags["Black"]],
        "returns": [2 * score - 1, 1 - 2 * score],
        "round": int(tags["Round"]) - 1,
        "start": tags.get("FEN"),
        "moves": re.findall(r"[A-Za-z][\w=+#-]*", moves),
    } | from_tag(tags.get(OWN_TAG, ""))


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


def _cut_short(rows: Ints, path: Path) -> list[str]:
    """A notice about games that are rated all the same."""
    listed = ", ".join(map(str, rows[:10] + 1)) + ", ..." * (len(rows) > 10)
    notice = (
        f"{path}: the moves of {len(rows):,} game{'s' * (len(rows) > 1)} ({listed}) end without a "
        "result, as if cut short; the Result tag was used."
    )
    return [notice] if len(rows) else []


def _conditions(file: _File, rows: Ints) -> dict[str, set[str]]:
    found = {}
    for name, field, read in (("variant", VARIANT, _variant), ("clock", CLOCK, _clock)):
        values, places = file.field(field, read)
        found[name] = {values[i] for i in np.flatnonzero(np.bincount(places[rows]))} - {""}
    return found


def _variant(text: str) -> str:
    name = name_of(text).casefold()
    return "standard" if name in ("", "from position", "normal", "chess") else name


def _clock(text: str) -> str:
    """As Arena writes it, or "" if it is not known."""
    try:
        return str(TimeControl.parse(text))
    except InputError:
        return "none" if text.strip() == "-" else name_of(text)
