import random

import numpy as np
import pyspiel
import pytest

import arena
from harness import after, child, load_game, stored


@pytest.mark.parametrize("name", ["backgammon", "chess", "goofspiel", "pig(players=3)", "2048"])
def test_stored_games_replay_in_openspiel_itself(name):
    spec = "openspiel/" + name.replace("(", ":").rstrip(")")
    arena.tournament(spec, ["random", "random"], games=4, out="r.db", workers=1)
    game, peer = load_game(spec), pyspiel.load_game(name)
    for record in stored("r.db"):
        position, state, joint = arena.Position(game), peer.new_initial_state(), []
        for move in record.moves:
            joint.append(position.parse(move))
            position.play(joint[-1])
            if not state.is_simultaneous_node():
                state.apply_action_with_legality_check(joint.pop())
            elif len(joint) == game.seats:
                state.apply_actions(joint)
                joint = []
        assert state.is_terminal() and state.returns() == record.returns


def test_a_game_with_its_own_generator_follows_the_seed():
    game = load_game("openspiel/negotiation")

    def deal(seed):
        position = arena.Position(game, seed)
        position.play(position.legal_actions[0])
        return position.text(0)

    assert deal(1) == deal(1) != deal(2)


def test_options_take_openspiels_types():
    game = load_game("openspiel/go:board_size=5,komi=7")
    assert game.actions == 26
    assert np.shape(arena.Position(game).observation(0)) == (4, 5, 5)


def twins(game, plies, seed):
    """Positions of a random game, each after two different moves."""
    position, rng = arena.Position(game), random.Random(seed)
    while len(position.history) < plies and len(actions := position.legal_actions):
        pair = [child(position, rng.choice(actions)) for _ in range(2)]
        yield pair
        position = pair[0]


@pytest.mark.parametrize(
    "name",
    ["kriegspiel", "zerosum:game=kriegspiel", "dark_chess", "phantom_go:board_size=3", "rbc"],
)
def test_a_tensor_tells_no_more_of_the_others_move_than_the_text(name):
    game, compared = load_game(f"openspiel/{name}"), 0
    for one, other in (pair for seed in range(5) for pair in twins(game, 60, seed)):
        seat = 1 - one.movers[-1]
        if one.seat == other.seat != arena.OVER and one.text(seat) == other.text(seat):
            assert (one.observation(seat) == other.observation(seat)).all()
            compared += one.history != other.history
    assert compared > 20


@pytest.mark.parametrize(("name", "moves"), [("kriegspiel", "a2a3 b1a3"), ("dark_chess", "a3 Na3")])
def test_an_unseen_pawn_move_looks_like_an_unseen_knights(name, moves):
    game = load_game(f"openspiel/{name}")
    pawn, knight = (after(game, move) for move in moves.split())
    assert pawn.text(0) == knight.text(0) and (pawn.observation(0) == knight.observation(0)).all()


def test_a_card_that_is_fished_or_folded_stays_hidden():
    game, draws = load_game("openspiel/go_fish"), 0
    for one, other in twins(game, 60, 0):
        if len(one.history) > 14 and one.movers[-1] == arena.CHANCE:
            seat = 1 - one.movers[-2]
            if (one.observation(seat) == other.observation(seat)).all():
                assert one.text(seat) == other.text(seat)
                draws += one.history != other.history
    assert draws > 5
    game = load_game("openspiel/repeated_leduc_poker")
    assert len({after(game, f"#0 #{card} Raise Fold").text(0) for card in (1, 5)}) == 1


def test_nets_recall_leducs_betting():
    game, peer = load_game("openspiel/leduc_poker"), pyspiel.load_game("leduc_poker")
    one, other = (after(game, f"#0 #2 {bets} Call #4") for bets in ("Raise", "Call Raise"))
    assert one.state.native.observation_tensor(0) == other.state.native.observation_tensor(0)
    assert (one.observation(0) != other.observation(0)).any()
    assert game.observation_shape == tuple(peer.information_state_tensor_shape())


@pytest.mark.parametrize("name", ["go_fish:ranks=4,initial_cards=3", "phantom_go:board_size=2"])
def test_different_tensors_get_different_keys(name):
    game, tensors = load_game(f"openspiel/{name}"), {}
    for position, _ in (pair for seed in range(200) for pair in twins(game, 30, seed)):
        if (seat := position.seat) >= 0:
            tensor = position.observation(seat).tobytes()
            assert tensors.setdefault(game.view_key(position.state, seat), tensor) == tensor
