"""Dead stones, in positions whose answer every player of Go knows."""

from dataclasses import replace

import pytest

from arena.games.board import counting
from harness import load_game


def goban(diagram):
    """Capitals are dead. Gives the game, the state and those stones."""
    marks = "".join(rows := diagram.split())
    game = load_game(f"go:size={len(rows)}")
    black, white = (
        sum(game.bit_of(point) for point, mark in enumerate(marks) if mark.lower() == colour)
        for colour in "xo"
    )
    state = replace(game.start(), mine=black, theirs=white)
    return game, state, frozenset(point for point, mark in enumerate(marks) if mark.isupper())


STRAYS = "...xo.. .O.xo.. ...xo.. ...xo.X ...xo.. ...xo.. ...xo.."


@pytest.mark.parametrize(
    ("diagram", "score"),
    [
        (STRAYS, "W+0.5"),
        (".o.ox.. oooox.. xxxxx.. ....... ....... ....... .......", "B+25.5"),
        (".O.Ox.. OOOxx.. xxxx... ....... ....... ....... .......", "B+41.5"),
        (".x.Ox.. OOOOx.. xxxxx.. ....... ....... ....... .......", "B+41.5"),
        (".xxx.ox oooooox xxxxxxx ....... ....... ....... .......", "B+25.5"),
    ],
    ids=["strays", "two eyes", "false eye", "vital point", "seki"],
)
def test_playouts_tell_the_dead_from_the_living(diagram, score):
    game, state, dead = goban(diagram)
    assert counting.settled(game, state) == dead
    assert game.score(counting.counted(game, state, dead)) == score
    assert counting.dead_in(game, counting.ending(game, state, dead)) == dead


def test_agreement_stands_and_a_false_claim_does_not():
    game, state, dead = goban(STRAYS)
    wall = counting.points_of(game, "e1 e2 e3 e4 e5 e6 e7")
    assert counting.settled(game, state, [frozenset(), frozenset()]) == frozenset()
    assert counting.settled(game, state, [dead | wall, dead]) == dead
    assert counting.settled(game, state, [dead | wall, None]) == dead


def test_an_engine_has_the_benefit_of_the_doubt():
    game, state, dead = goban("......xo. " * 3 + "..OO..xo. ..O...xo. " + "......xo. " * 4)
    assert counting.settled(game, state, [dead, None]) == dead != counting.settled(game, state)
