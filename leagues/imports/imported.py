"""What every importer gives, and the reading of names and moves that they share."""

import contextlib
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from arena.games.batch import Ints
from arena.games.errors import InputError
from arena.games.rng import mix
from arena.leagues.imports.exported import Exported
from arena.leagues.ratings.comparisons import Floats
from arena.leagues.ratings.results import Skipped

Flags = NDArray[np.bool_]
_FEWEST_PLIES = 10
"""Fewer are taken for placeholders, unless they are how one player mated one other."""
_NOBODY = "", "?", "bye", "not paired", "unpaired", "spielfrei", "freilos", "exempt"
_TYPOGRAPHY = str.maketrans("\u2019\u2026\xa0", "'. ")
"""After a capital with an accent, these can look like UTF-8 by chance."""


@dataclass(frozen=True)
class Imported:
    """One row for each game of another program that can be rated."""

    names: list[str] = field(default_factory=list)
    players: Ints = field(default_factory=lambda: np.zeros((0, 2), np.int64))
    """[games, 2]: places in `names`."""
    scores: Floats = field(default_factory=lambda: np.zeros(0))
    """Of the first player: 1, 0.5 or 0."""
    samples: Ints | None = None
    """Equal for the two games of a pair."""
    fingerprints: Ints | None = None
    """Equal for games with the same moves, and 0 where those are not known."""
    first_seat: str = ""
    """Its name, such as "white", if the first player had it; or "winner" if that comes first."""
    conditions: dict[str, set[str]] = field(default_factory=dict)
    """The values that each had, such as the clock."""
    skipped: list[Skipped] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    exported: Iterable[Exported | Skipped] = ()
    """The file's other games, which Arena wrote."""


def name_of(text: str) -> str:
    """Or "" if it names nobody. What cannot be seen must not make two players of one."""
    letters = unicodedata.normalize("NFC", text).replace("\u2019", "'")
    seen = (c if c.isprintable() else " " * (unicodedata.category(c) != "Cf") for c in letters)
    words = "".join(seen).split()
    return "" if " ".join(words).casefold().strip("()-*") in _NOBODY else " ".join(words)


def identities(names: Sequence[str]) -> Ints:
    """Equal for names that differ only in case, and -1 for nobody."""
    numbers = {"": -1}
    return np.array([numbers.setdefault(n.casefold(), len(numbers)) for n in names], np.int64)


def name_faults(players: Ints) -> dict[str, Flags]:
    """`players` is [games, 2], of `identities`."""
    return {
        "it does not name both players": (players[:, 0] < 0) | (players[:, 1] < 0),
        "its players have one name": players[:, 0] == players[:, 1],
    }


def screened(faults: Mapping[str, Flags]) -> tuple[Ints, Ints, list[str]]:
    """The games without a fault, the others, and the first fault of each of those."""
    table, reasons = np.array(list(faults.values())), list(faults)
    bad = np.flatnonzero(is_bad := table.any(axis=0))
    return np.flatnonzero(~is_bad), bad, [reasons[i] for i in table[:, bad].argmax(axis=0).tolist()]


def verify_spelling(
    texts: Sequence[str], players: Ints, path: Path, lines: Callable[[Ints], list[int]]
) -> None:
    """Refuse a name in UTF-8 that was taken for Latin-1, which would make two players of one."""
    known = set(texts)
    for place, text in enumerate(texts):
        if text.isascii() or not (meant := _as_utf8(text)):
            continue
        is_sure = meant in known or not _as_utf8(text.translate(_TYPOGRAPHY)).isascii()
        if is_sure and len(games := np.nonzero(players == place)[0]):
            raise InputError(
                f"{path}, line {lines(games[:1])[0]}: {meant!r} reads as {text!r}, because the "
                "file mixes UTF-8 with another encoding; save all of it as UTF-8"
            )


def _as_utf8(text: str) -> str:
    """Or "" if its bytes are none."""
    for encoding in ("cp1252", "latin-1"):
        with contextlib.suppress(UnicodeError):
            return text.encode(encoding).decode()
    return ""


def fingerprints(
    moves: Ints, players: Ints, scores: Floats, plies: Ints, is_mate: Flags | bool = False
) -> Ints:
    """From hashes of the moves. Placeholders get 0: they are too few, or fit several results."""
    _, firsts, lines = np.unique(moves, return_index=True, return_inverse=True)

    def agree(values: Floats | Ints) -> Flags:
        return ~np.isin(lines, lines[values != values[firsts][lines]])

    is_whole = (plies >= _FEWEST_PLIES) | (is_mate & agree(mix(*players.T)))
    return np.where(is_whole & agree(scores), mix(moves), 0)
