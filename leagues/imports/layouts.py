"""Which columns of a table hold the players and the result."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from arena.games.errors import InputError
from arena.leagues.imports.notation import UNKNOWN, bare, first_score, go_score, number

COLOURS, WINNER_FIRST, _OPPONENTS = ("white", "black"), ("winner", "loser"), ("", "opponent")
SEAT_NUMBERS = "0", "1"
_SIDES = (
    COLOURS, SEAT_NUMBERS, ("1", "2"), ("a", "b"), ("home", "away"), ("home", "visitor"),
    ("left", "right"), ("first", "second"), ("one", "two"), _OPPONENTS, WINNER_FIRST,
)  # fmt: skip
_PLAYERS = (
    "name", "playername", "username", "player", "", "model", "engine", "agent", "bot", "p",
    "teamname", "team", "id", "playerid", "teamid",
)  # fmt: skip
"""These join a side in a header, as in home_team or player1."""
_SCORES = "score", "goals", "points", "pts", "runs", "return", "result", "winner"
WINNERS = "winner", "choice", "vote"
_RESULTS, _LONE_SCORES = ("result", "outcome", *WINNERS, "ftr"), ("score", "points", "return0")
DRAW_FLAGS = "draw", "tie", "isdraw", "istie"
_ALSO = {"": {"for", "my", "own"}, "opponent": {"opp", "against"}}
_NEXT_SIDE = {"1": "2", "2": "3", "b": "c"}


class Layout(NamedTuple):
    players: tuple[int, int]
    result: tuple[int, ...]
    """Its column, or that of each player's score. With WINNER_FIRST there may be none."""
    header: Sequence[str] = ()
    sides: tuple[str, str] | None = None
    """What the header calls the players, such as "home" and "away"."""
    is_stated: bool = False
    """By the user."""

    def head(self, column: int) -> str:
        return bare(self.header[column]) if column < len(self.header) else ""

    def aliases(self, player: int) -> set[str]:
        """By which a result or a score may refer to the first or the second player."""
        own = {self.head(self.players[player])} - {""}
        if not self.sides:
            return own
        side = self.sides[player]
        return own | _ALSO.get(side, set()) | set(_heads(side, _PLAYERS))

    @property
    def has_lead(self) -> bool:
        """Whether it is plain whose result 1-0 or "win" is."""
        if self.is_stated or not self.header or self.sides == _OPPONENTS:
            return True
        return bool(self.sides) and self.players[0] < self.players[1]


def by_header(header: Sequence[str]) -> list[Layout]:
    """Those that it allows, the likeliest first."""
    heads = [bare(cell) for cell in header]
    pairs = [Layout(players, (), header, sides) for players, sides in _pairs(heads)]
    others = [i for i, head in enumerate(heads) if head and head not in _RESULTS + _LONE_SCORES]
    if not pairs and len(others) == 2:
        pairs = [Layout((others[0], others[1]), (), header, _sides(*(heads[i] for i in others)))]
    return [pair._replace(result=result) for pair in pairs for result in _results(pair, heads)]


def _heads(side: str, stems: Sequence[str]) -> list[str]:
    return [head for stem in stems for head in (side + stem, stem + side)]


def _pairs(heads: list[str]) -> Iterator[tuple[tuple[int, int], tuple[str, str]]]:
    for sides in _SIDES:
        for stem in _PLAYERS:
            first, second = (_heads(side, [stem]) for side in sides)
            second += ["opponent"] * (sides == _OPPONENTS)
            one, other = (
                [heads.index(h) for h in own if h and h in heads] for own in (first, second)
            )
            if one and other and (stem or not sides[1].isdigit()):
                if set(_heads(_NEXT_SIDE.get(sides[1], "?"), [stem])) & set(heads):
                    return  # Of three players, two would be rated.
                yield (one[0], other[0]), sides
                break


def _sides(one: str, other: str) -> tuple[str, str] | None:
    """Of two heads that differ in nothing else."""
    for first, second in _SIDES:
        if any(
            head == one and twin == other
            for stem in (one.removeprefix(first), one.removesuffix(first))
            for head, twin in zip(_heads(first, [stem]), _heads(second, [stem]), strict=True)
        ):
            return first, second
    return None


def _results(pair: Layout, heads: list[str]) -> Iterator[tuple[int, ...]]:
    def among(wanted: Sequence[str]) -> list[tuple[int]]:
        return [
            (i,)
            for head in wanted
            for i, own in enumerate(heads)
            if own == head and i not in pair.players
        ]

    yield from among(DRAW_FLAGS * (pair.sides == WINNER_FIRST) + _RESULTS)
    for stem in _SCORES:
        one, other = (
            among(
                [head for alias in sorted(pair.aliases(player)) for head in _heads(alias, [stem])]
            )
            for player in (0, 1)
        )
        if one and other:
            yield one[0] + other[0]
            return  # One of the two must not pass for the result.
    yield from among(_LONE_SCORES)
    yield from [()] * (pair.sides == WINNER_FIRST)


def by_content(row: Sequence[str]) -> Layout | None:
    """If the row is a game: two players and a result."""
    filled = [i for i, cell in enumerate(row) if cell.strip()]
    if len(filled) < 3:
        return None
    *players, result = (row[i].strip().removeprefix("'") for i in filled[:3])
    is_score = first_score(result) != UNKNOWN or go_score(result) != UNKNOWN
    is_game = (
        is_score or not math.isnan(number(result)) or result in players or bare(result) in COLOURS
    )
    return Layout((filled[0], filled[1]), (filled[2],)) if is_game else None


class Columns:
    """As the user names them: each by its head or its number, after any "black=" or "white="."""

    def __init__(self, given: str | Sequence[str | int]) -> None:
        items = given.split(",") if isinstance(given, str) else list(map(str, given))
        parts = [item.strip().rpartition("=") for item in items]
        self.names = [name.strip() for _, _, name in parts]
        self._colours = tuple(colour.strip().casefold() for colour, _, _ in parts)
        is_coloured = sorted(self._colours[:2]) == sorted(COLOURS) and not any(self._colours[2:])
        is_sized = 2 <= len(set(self.names) - {"", "0"}) == len(items) <= 4
        if not is_sized or (any(self._colours) and not is_coloured):
            raise InputError(
                "columns is written WINNER,LOSER or PLAYER,OPPONENT,RESULT or "
                f"PLAYER,OPPONENT,SCORE,SCORE, by name or by number from 1, not {given!r}"
            )

    def layout(self, row: Sequence[str]) -> Layout | None:
        """If the row has these columns. Numbers take it for a header unless it reads as a game."""
        heads, places = [bare(cell) for cell in row], []
        for name in self.names:
            if name.isdecimal() and int(name) <= len(row) and row[int(name) - 1].strip():
                places.append(int(name) - 1)
            elif not name.isdecimal() and heads.count(bare(name)) == 1:
                places.append(heads.index(bare(name)))
            else:
                return None
        first, second, *result = places
        sides = _sides(heads[first], heads[second])
        turned = _sides(heads[second], heads[first])
        is_game = bool(by_content([row[i] for i in places])) if result else not (sides or turned)
        header = () if is_game and all(map(str.isdecimal, self.names)) else row
        if not result:
            sides = WINNER_FIRST
        elif any(self._colours):
            sides = self._colours[0], self._colours[1]
        elif not header or WINNER_FIRST in (sides, turned):
            sides = None
        elif turned:
            sides = turned[1], turned[0]
        return Layout((first, second), tuple(result), header, sides, is_stated=True)
