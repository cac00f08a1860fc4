"""The end of a game of Go as people and engines know it: dead stones are taken off, not captured.

The rules themselves count every stone, which is all that searches and learners need.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from arena.games.board import diagram
from arena.games.board.go import COLUMNS, Go, Goban
from arena.games.board.life_and_death import forecast
from arena.games.game import Game

Points: TypeAlias = frozenset[int]
"""Of the board, numbered as the actions that play on them."""

_DEAD = "; dead: "
_BENEFIT = 0.3
"""Of the doubt: by this share of the playouts, one side's word moves the bar for a dead chain."""


def chains(game: Go, state: Goban) -> dict[Points, int]:
    """Each chain of stones, and its seat."""
    found, points = {}, range(game.pass_action)
    for seat, colour in ((state.turn, state.mine), (1 - state.turn, state.theirs)):
        while colour:
            chain = game.reach(colour & -colour, colour, game.max_plies)
            found[frozenset(point for point in points if chain & game.bit_of(point))] = seat
            colour &= ~chain
    return found


def settled(
    game: Go,
    state: Goban,
    claims: Sequence[Points | None] = (None, None),
    benefit: float = _BENEFIT,
) -> Points:
    """The dead stones, given those that each seat calls dead, if it says.

    A chain's fate stands if a side concedes it and none objects. Any other is played out.
    """
    deaths, dead = forecast(game, state).deaths, set[int]()
    for chain, owner in chains(game, state).items():
        says = {seat: bool(chain & c) for seat, c in enumerate(claims) if c is not None}
        is_conceded = any(is_dead == (seat == owner) for seat, is_dead in says.items())
        weight = 1 if is_conceded else benefit
        if deaths[min(chain)] + weight * sum(2 * said - 1 for said in says.values()) > 0.5:
            dead |= chain
    return frozenset(dead)


def counted(game: Go, state: Goban, dead: Points) -> Goban:
    """The game's end, without those stones."""
    taken = sum(map(game.bit_of, dead))
    final = replace(state, mine=state.mine & ~taken, theirs=state.theirs & ~taken, over=True)
    lead = game.lead(final, game.max_plies)
    return replace(final, result=(lead > 0) - (lead < 0))


def returns(game: Go, state: Goban, dead: Points) -> list[float]:
    return [game.returns(counted(game, state, dead), seat) for seat in range(game.seats)]


def names(game: Go, points: Points) -> str:
    return " ".join(map(game.action_name, sorted(points)))


def points_of(game: Go, text: str) -> Points:
    """Those that are named in the text."""
    words = set(text.upper().split())
    return frozenset(p for p in range(game.pass_action) if game.action_name(p) in words)


def ending(game: Go, state: Goban, dead: Points) -> str:
    """As it is stored: "B+19.5; dead: B5"."""
    return game.score(counted(game, state, dead)) + (_DEAD + names(game, dead)) * bool(dead)


def score_in(ending: str) -> str:
    return ending.partition(_DEAD)[0]


def dead_in(game: Game[Any], ending: str) -> Points:
    """The stones that a stored ending names."""
    return points_of(game, ending.partition(_DEAD)[2]) if type(game) is Go else frozenset()


def text(game: Go, state: Goban, dead: Points) -> str:
    """The board, with # for each dead stone."""
    rows = [
        "".join("#" if row * game.columns + i in dead else mark for i, mark in enumerate(marks))
        for row, marks in enumerate(game.marks(state, 0))
    ]
    return diagram.lettered(rows, upward=True, letters=COLUMNS)
