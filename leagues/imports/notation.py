"""How people write a result."""

import functools
import math
import re
import unicodedata

UNFINISHED, MISSING, UNKNOWN = -1.0, -2.0, -3.0
"""In the place of a score."""
_CHESS = {
    1.0: "1-0 1:0 +- +/- +:- +/--",
    0.5: "1/2-1/2 1/2:1/2 0.5-0.5 0,5-0,5 .5-.5 0.5:0.5 1/2 =-= = remis",
    0.0: "0-1 0:1 -+ -/+ -:+ --/+",
    UNFINISHED: "* ? void",
}
_WORDS = {
    1.0: "win won w first",
    0.5: "draw drawn d tie tied t jigo bothbad tiebothbad",
    0.0: "loss lost lose l second",
}
_BY_CHESS, _BY_WORD = (
    {text: score for score, texts in table.items() for text in texts.split()}
    for table in (_CHESS, _WORDS)
)
_PLAIN = str.maketrans({"\u2044": "/"} | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))


def plain(text: str) -> str:
    """A result without typography: ½ becomes 1/2."""
    return "".join(unicodedata.normalize("NFKC", text).translate(_PLAIN).casefold().split())


def bare(text: str) -> str:
    """A word without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", text.casefold())


@functools.lru_cache(1024)
def number(text: str) -> float:
    """Or NaN. A comma may be the decimal mark."""
    try:
        value = float(re.sub("^1/2$", ".5", plain(text.replace("½", ".5")).replace(",", ".")))
    except ValueError:
        return math.nan
    return value if math.isfinite(value) else math.nan


def chess_score(text: str) -> float:
    """Of the first player."""
    return _BY_CHESS.get(plain(text), UNKNOWN) if text.strip() else MISSING


def go_score(text: str) -> float:
    """Of Black, from B+R, W+3.5 and the like."""
    won = re.fullmatch(r"(b|black|w|white)\+[\w.,]*", plain(text))
    return float(won[1][0] == "b") if won else UNKNOWN


def scoreline(text: str) -> tuple[float, float] | None:
    """Such as 3-1."""
    parts = re.fullmatch(r"([\d.,]+)[-:]([\d.,]+)", plain(text.replace("½", ".5")))
    goals = (number(parts[1]), number(parts[2])) if parts else (math.nan, math.nan)
    return None if math.isnan(sum(goals)) else goals


def first_score(text: str) -> float:
    """Of the first player: as in chess, in a word or by a scoreline. A bare number is UNKNOWN."""
    if (score := chess_score(text)) != UNKNOWN:
        return score
    if goals := scoreline(text):
        return 0.5 if goals[0] == goals[1] else float(goals[0] > goals[1])
    return UNKNOWN if "+" in text else _BY_WORD.get(bare(text), UNKNOWN)
