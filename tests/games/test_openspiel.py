import numpy as np
import pyspiel
import pytest

import arena
from harness import load_game, stored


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
