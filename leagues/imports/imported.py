"""What every importer gives, and the reading of names and results that they share."""

import unicodedata
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.games.batch import Ints
from arena.leagues.ratings.results import Skipped

UNFINISHED = -1.0
_RESULTS = {
    1.0: "1-0 1:0 +- +/- +:- +/--",
    0.5: "1/2-1/2 1/2:1/2 0.5-0.5 0,5-0,5 .5-.5 0.5:0.5 1/2 =-= = remis",
    0.0: "0-1 0:1 -+ -/+ -:+ --/+",
    UNFINISHED: "* ?",
}
_SCORES = {text: score for score, texts in _RESULTS.items() for text in texts.split()}
_PLAIN = str.maketrans({"\u2044": "/"} | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))


class Imported(NamedTuple):
    """One row for each game that can be rated."""

    names: list[str]
    players: NDArray[np.int32]
    """[games, 2]: places in `names`."""
    scores: NDArray[np.float64]
    """Of the first player: 1, 0.5 or 0."""
    samples: Ints
    """Equal for the two games of a pair."""
    fingerprints: Ints | None
    """Equal for games with the same moves."""
    is_seated: bool
    """Whether the first player had the first seat."""
    skipped: list[Skipped]
    notices: list[str]


def plain(text: str) -> str:
    """A result without typography: ½ becomes 1/2."""
    return "".join(unicodedata.normalize("NFKC", text).translate(_PLAIN).casefold().split())


def score_of(text: str) -> float | None:
    """Of the first player, or UNFINISHED, in the notation of chess."""
    return _SCORES.get(plain(text))


def name_of(text: str) -> str:
    """Or "" if it names nobody. What cannot be seen must not make two players of one."""
    letters = unicodedata.normalize("NFC", text).replace("\u2019", "'")
    seen = (c if c.isprintable() else " " * (unicodedata.category(c) != "Cf") for c in letters)
    words = "".join(seen).split()
    return "" if words in (["?"], ["-"]) else " ".join(words)
