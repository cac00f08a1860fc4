import collections

import numpy as np
import pyspiel
import pytest
from scipy.stats import chisquare

import arena
from arena.games.batch import Batch
from arena.games.belief import Belief
from arena.games.cards import hearts
from arena.games.conformance import survey
from arena.games.rng import streams
from harness import after, load_game, random_turns

PEERS = {  # With what we add to the number of an outcome of chance.
    "kuhn_poker": ("kuhn_poker", 2),
    "leduc_poker": ("leduc_poker", 3),
    "liars_dice": ("liars_dice", 13),
    "liars_dice:dice=3,sides=4": ("liars_dice(numdice=3,dice_sides=4)", 25),
    "hearts": ("hearts", 0),
    "goofspiel": ("turn_based_simultaneous_game(game=goofspiel())", 0),
    "phantom_mnk:rows=3,columns=3,connect=3": ("phantom_ttt", 0),
}


@pytest.mark.parametrize("name", PEERS)
def test_agrees_with_openspiel_on_legal_moves_and_returns(name):
    game, (peer, offset), count = load_game(name), PEERS[name], 2000
    batch, slots = Batch(game, count), np.arange(count)
    batch.reset(slots, slots)
    rngs, masks = streams(np.arange(game.seats * count)), collections.defaultdict(list)
    while len(waiting := batch.waiting()):
        for slot, mask in zip(waiting, batch.masks(waiting), strict=True):
            masks[slot].append(mask.nonzero()[0].tolist())
        assert batch.step(waiting, batch.random_actions(waiting, rngs)).all()
    peer = pyspiel.load_game(peer)
    for slot in slots:
        state, position = peer.new_initial_state(), batch.position(slot)
        for action, mover in zip(position.history, position.movers, strict=True):
            if mover == arena.CHANCE:
                assert state.is_chance_node()
                action = (action - offset) % 52
            else:
                assert (mover, masks[slot].pop(0)) == (
                    state.current_player(),
                    state.legal_actions(),
                )
            state.apply_action_with_legality_check(action)
        assert state.is_terminal() and state.returns() == batch.log.returns[slot].tolist()
    if name == "hearts":
        assert (batch.log.returns.sum(axis=1) == 26).any(), "nobody shot the moon"


@pytest.mark.parametrize("name", [*PEERS, "phantom_mnk"])
def test_keeps_the_contract_and_samples_worlds_that_look_alike(name):
    assert survey(load_game(name)).truncated == 0


def worlds(position, count):
    known, rng = Belief.of_state(position.game, position.state), streams(0).data
    return [known.world(position.game, rng) for _ in range(count)]


def test_a_world_of_hearts_could_have_come_from_the_same_play():
    """Give the cards back, and play them again under the rules."""
    game = load_game("hearts")
    for seed in range(30):
        turns = [t for t in random_turns(game, seed) if t.state.phase == hearts.PLAYING]
        for turn in turns[3::6]:
            seat, plays = turn.seat, turn.history[len(turns[0].history) :]
            for world in worlds(turn, 3):
                held = [h | p for h, p in zip(world.hands, world.played, strict=True)]
                assert sum(held) == hearts.DECK and {h.bit_count() for h in held} == {13}
                passed = turn.state.passed[seat]
                assert held[(seat + world.direction) % 4] & passed == passed
                again = turns[0].copy()
                again.state.hands = held
                for card in plays:
                    again.play(card)


def test_unseen_cards_are_spread_evenly():
    [turn, *_] = random_turns(load_game("hearts"), 0)
    card = next(1 << c for c in range(52) if not turn.state.hands[turn.seat] >> c & 1)
    owners = [[bool(hand & card) for hand in w.hands].index(True) for w in worlds(turn, 1500)]
    assert chisquare(list(collections.Counter(owners).values())).pvalue > 0.001
    leduc = worlds(after(load_game("leduc_poker"), "Ks Qh call call Js"), 2000)
    assert {world.cards[1] for world in leduc} == {1, 2, 3, 5}


def test_a_phantom_world_keeps_refused_squares_and_has_no_line():
    game = load_game("phantom_mnk:rows=3,columns=3,connect=3")
    turn = after(game, "a1 a2 a2 b1 b2 b2 a3 c3")
    assert turn.text(0) == "   a b c\n 1 x x .\n 2 o o .\n 3 x . ."
    others = {world.theirs for world in worlds(turn, 100)}
    assert others == {turn.state.theirs ^ game.bit_of(8) | game.bit_of(cell) for cell in (2, 7, 8)}
