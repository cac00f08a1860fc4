"""The first player's score in each row of a table.

A cell is read in the light of its whole column: 0 is a loss beside 0.5, but a draw beside -1.
"""

import math
import re
from typing import NamedTuple

import numpy as np

from arena.games.batch import Ints
from arena.leagues.imports.layouts import COLOURS, DRAW_FLAGS, WINNER_FIRST, WINNERS, Layout
from arena.leagues.imports.notation import (
    MISSING,
    UNFINISHED,
    UNKNOWN,
    bare,
    chess_score,
    first_score,
    go_score,
    number,
    scoreline,
)
from arena.leagues.ratings.comparisons import Floats

_SCALES = {1.0: 1.0, 0.5: 0.5, 0.0: 0.0}, {1.0: 1.0, 0.0: 0.5, -1.0: 0.0}
_IN_ORDER = ("a", "b"), ("left", "right"), ("first", "second"), ("one", "two")
_ODD_SHARE = 0.05
"""Of rows whose results are not understood. More are no slips, and skipping them would bias."""


class Cells(NamedTuple):
    texts: list[str]
    """Each once."""
    people: Ints
    """For each text: its `identities` as a name."""
    players: Ints
    """[rows, 2]: places in `texts`."""
    results: Ints
    """[rows, the result's columns]"""


class AmbiguityError(Exception):
    """Its arguments are a place in `Cells.texts`, and why that result cannot be read."""


def scores_of(cells: Cells, layout: Layout) -> Floats:
    """Or UNFINISHED, MISSING or UNKNOWN. Raises AmbiguityError."""
    if not layout.result:
        return np.ones(len(cells.players))
    places = np.flatnonzero(np.bincount(cells.results.ravel(), minlength=len(cells.texts)))
    column = {place: cells.texts[place].strip().removeprefix("'") for place in places.tolist()}
    if len(layout.result) == 2:
        scores = _compared(cells, column)
    elif layout.sides == WINNER_FIRST:
        is_flag = layout.head(layout.result[0]) in DRAW_FLAGS
        values = {place: _draw_or_win(text, is_flag) for place, text in column.items()}
        scores = _spread(cells, values)[:, 0]
    else:
        scores = _named_or_written(cells, column, layout)
    if layout.sides == WINNER_FIRST:
        return np.where(np.isin(scores, (0.5, UNFINISHED)), scores, 1.0)
    _verify_understood(cells, scores, layout)
    return scores


def _spread(cells: Cells, values: dict[int, float]) -> Floats:
    """From the distinct cells of the results to all of them."""
    table = np.zeros(len(cells.texts))
    table[list(values)] = list(values.values())
    return table[cells.results]


def _draw_or_win(text: str, is_flag: bool) -> float:
    if is_flag and (bare(text) in ("true", "yes", "y", "x") or number(text) == 1):
        return 0.5
    return 0.5 if number(text) == 0.5 else first_score(text)


def _compared(cells: Cells, column: dict[int, str]) -> Floats:
    marked = {place: text for place, text in column.items() if re.search(r"\d[.,]\d", text)}
    grouped = [re.fullmatch(r"[-+]?[1-9]\d{0,2}([.,]\d{3})+", text) for text in marked.values()]
    if marked and all(grouped) and any(map(str.isdecimal, column.values())):
        raise AmbiguityError(min(marked), "its mark may divide thousands or decimals; leave it out")
    first, second = _spread(cells, {place: number(text) for place, text in column.items()}).T
    is_blank = _spread(cells, {place: not bare(text) for place, text in column.items()}).all(axis=1)
    scores = np.sign(first - second) / 2 + 0.5
    return np.select([is_blank, np.isnan(scores)], [MISSING, UNKNOWN], scores)


def _named_or_written(cells: Cells, column: dict[int, str], layout: Layout) -> Floats:
    """A cell may be both a name and a result, as "White" is. The reading of more cells wins."""
    winners = cells.people[cells.results]
    is_winner = (cells.people[cells.players] == winners) & (winners >= 0)
    is_named, named = is_winner[:, 0] | is_winner[:, 1], is_winner[:, 0].astype(float)
    others = np.unique(cells.results[~is_named]).tolist() if is_named.any() else list(column)
    if all(first_score(column[i]) in (0.5, MISSING, UNFINISHED) for i in others) and (
        _is_winner_column(layout) and not layout.aliases(0) & set(map(bare, column.values()))
    ):
        column = {place: column[place] for place in others}
        return np.where(is_named, named, _spread(cells, _written(column, layout))[:, 0])
    written = _spread(cells, _written(column, layout))[:, 0]
    lead = is_named.sum() - np.isin(written, (0, 1)).sum()
    if not lead and (clashes := is_named & (written >= 0) & (written != named)).any():
        why = "it is both a player's name and a result; rename the player"
        raise AmbiguityError(cells.results[clashes.argmax(), 0], why)
    return np.where(is_named & ((lead > 0) | (written < 0)), named, written)


def _is_winner_column(layout: Layout) -> bool:
    return layout.head(layout.result[0]) in WINNERS


def _written(column: dict[int, str], layout: Layout) -> dict[int, float]:
    """By a side's name, or else from the first player's view."""
    sides = _side_names(column, layout)
    numbers = {value for text in column.values() if not math.isnan(value := number(text))}
    # Where the other cells name the winner's side, as B+R or 2 does, 0 is neither.
    is_by_side = "2" in sides or any(go_score(text) != UNKNOWN for text in column.values())
    scale = {0.0: 0.5} if is_by_side else _SCALES[-1 in numbers]
    is_chess = set(layout.sides or ()) == set(COLOURS) or any(
        chess_score(text) == 0.5 for text in column.values()
    )
    scores = {}
    for place, text in column.items():
        word = re.sub("(wins?|won)$", "", bare(text)) if math.isnan(number(text)) else text
        word = word if (black := go_score(text)) == UNKNOWN else COLOURS[int(black)]
        if word in sides:
            scores[place] = sides[word]
        elif word in COLOURS:
            option = _option(layout, "black=", "white=")
            raise AmbiguityError(
                place,
                f"the players' columns have no colour; if the first is always Black, add {option}",
            )
        elif is_chess and scoreline(text) == (0, 0):
            scores[place] = UNFINISHED  # Neither player came.
        else:
            scores[place] = score = scale.get(number(text), first_score(text))
            is_index = _is_winner_column(layout) and not math.isnan(number(text))
            if score in (0, 1) and (not layout.has_lead or (is_index and not layout.is_stated)):
                raise AmbiguityError(place, _whose(layout))
            if number(text) == 0.5 and -1 in numbers:
                raise AmbiguityError(place, _NO_SCALE)
    return scores


def _side_names(column: dict[int, str], layout: Layout) -> dict[str, float]:
    """The score that each gives the first player."""
    names = {alias: 1.0 - player for player in (0, 1) for alias in layout.aliases(player) if alias}
    words, is_winner = set(map(bare, column.values())), _is_winner_column(layout)
    if not (is_winner and layout.sides == ("1", "2") and ("2" in words or "0" not in words)):
        names = {name: score for name, score in names.items() if not name.isdecimal()}
    if is_winner and "2" in words and "0" not in words and layout.sides in _IN_ORDER:
        names |= {"1": 1.0, "2": 0.0}
    initials = {side[:1]: 1.0 - player for player, side in enumerate(layout.sides or ())}
    # W and L may as well be a win and a loss.
    if all(map(str.isalpha, initials)) and len(initials) == 2:
        names |= initials if is_winner or words & set(initials) - set("wlt") else {}
    return names


_NO_SCALE = (
    "the results are on no one known scale; write them as 1, 0.5 and 0, or as 1, 0 and -1, or name "
    "the column of each player's score with --columns"
)


def _whose(layout: Layout) -> str:
    turned = layout._replace(players=layout.players[::-1])
    ways = sorted([layout, turned], key=lambda way: way.players)
    told = (f"if {way.header[way.players[0]].strip()}'s, add {_option(way)}" for way in ways)
    return f"it may be either player's result: {'; '.join(told)}"


def _option(layout: Layout, first: str = "", second: str = "") -> str:
    columns = [*layout.players, *layout.result]
    heads = [layout.head(i) if not layout.head(i).isdecimal() else "" for i in columns]
    names = [head or str(i + 1) for head, i in zip(heads, columns, strict=True)]
    return f"--columns {first}{names[0]},{second}{','.join(names[1:])}"


def _verify_understood(cells: Cells, scores: Floats, layout: Layout) -> None:
    """A blank for the winner may be a draw."""
    is_odd = (scores == UNKNOWN) | ((scores == MISSING) & _is_winner_column(layout))
    odd, allowed = cells.results[is_odd, 0], _ODD_SHARE * len(scores)
    numbers = [place for place in odd.tolist() if not math.isnan(number(cells.texts[place]))]
    if len(layout.result) == 1 and len(numbers) > allowed:
        raise AmbiguityError(numbers[0], _NO_SCALE)
    if len(odd) > 1 + allowed:
        why = f"{len(odd):,} of {len(scores):,} results are not understood; write them as 1-0, "
        raise AmbiguityError(odd[0], why + "draw and 0-1, or name other columns with --columns")
