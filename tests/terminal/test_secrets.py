"""Two games that look alike to a seat give it the same screen, move list and hint."""

import random

import pytest

from arena.agents.advice import Adviser
from arena.agents.search.ismcts import Ismcts
from arena.games.chronicle import Chronicle
from arena.games.game import CHANCE, UNSEEN
from arena.games.scenes.scene import draw
from harness import load_game


def chronicle_of(game, actions):
    chronicle = Chronicle(game, 0)
    for action in actions:
        if action not in chronicle.position.legal_actions:
            return None
        chronicle.add(action)
    return chronicle


def knowledge(game, actions, seat):
    """All that the rules have told the seat. This does not use the code under test."""
    state, told = game.start(), []
    for action in actions:
        if game.defines("perceive") and (signal := game.perceive(state, action, seat)) != UNSEEN:
            told.append(signal)
        elif game.player(state) == seat:
            told.append((game.view_key(state, seat), action))
        game.apply(state, action)
    return (*told, game.view_key(state, seat), game.player(state) == seat)


def look_alikes(game, rng):
    """Random games are compared with each other, and with two of their actions exchanged."""
    known = {}
    for _ in range(20_000):
        chronicle, seat = Chronicle(game, 0), rng.randrange(game.seats)
        for _ in range(rng.randrange(1, min(game.max_plies, 110))):
            if not chronicle.position.is_over:
                chronicle.add(rng.choice(chronicle.position.legal_actions))
        actions = chronicle.position.history
        for attempt in range(20):
            a, b = rng.choice(actions), rng.randrange(game.actions)
            line = [{a: b, b: a}.get(action, action) for action in actions] if attempt else actions
            twin = chronicle_of(game, line)
            if twin and not twin.position.is_over and twin.position.seat != CHANCE:
                first = known.setdefault((seat, knowledge(game, line, seat)), twin)
                if first.position.history != line:
                    yield seat, first, twin
                    break


def shown(chronicle, seat):
    outlook, game = chronicle.outlook(seat), chronicle.game
    pictures = [
        list(draw(game, outlook, "ABCD", (53, 19), colour=colour, playable=True).canvas.rows())
        for colour in (True, False)
    ]
    return pictures, outlook.text, outlook.legal, outlook.moves, outlook.returns


@pytest.mark.parametrize(
    "name",
    [
        "kuhn_poker",
        "leduc_poker",
        "liars_dice",
        "hearts",
        "goofspiel",
        "phantom_mnk",
        "openspiel/leduc_poker",
        "openspiel/matrix_rps",
    ],
)
def test_nothing_shown_depends_on_secrets(name):
    game = load_game(name)
    adviser, pairs, hints = Adviser(game, Ismcts(sims=50)), look_alikes(game, random.Random(0)), 0
    for _ in range(60):
        seat, one, other = next(pairs)
        assert shown(one, seat) == shown(other, seat)
        if one.position.seat == seat:
            hints += 1
            assert adviser.consider(one.position) == adviser.consider(other.position)
    assert hints > 5


def test_a_fold_hides_the_cards_and_a_showdown_shows_them():
    game = load_game("kuhn_poker")
    jack, queen, king, fold, bet = 2, 3, 4, 0, 1
    for ending, alike in (([bet, fold], True), ([bet, bet], False)):
        one, other = (chronicle_of(game, [king, card, *ending]) for card in (jack, queen))
        assert (shown(one, 0) == shown(other, 0)) == alike


def test_a_sealed_bid_is_listed_once_both_are_made():
    chronicle = chronicle_of(load_game("goofspiel"), [4, 1])
    assert [[move.text for move in chronicle.seen_by(seat)] for seat in (0, 1)] == [
        ["5", "2"],
        ["5"],
    ]
    chronicle.add(2)
    assert [move.text for move in chronicle.seen_by(1)] == ["5", "2", "3"]
