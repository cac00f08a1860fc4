import random

import numpy as np
import pyspiel
import pytest
from sgfmill import boards

import arena
from arena.games.batch import Batch
from arena.games.conformance import survey
from arena.games.errors import IllegalMoveError
from arena.games.rng import streams
from harness import after, interpreted, load_game


def agree_with_openspiel(game, games):
    """There a repeated position draws, and games are cut off sooner. Counts those that were not."""
    size, slots = game.rows, np.arange(games)
    peer = pyspiel.load_game("go", {"board_size": size, "komi": game.white_gets})
    theirs = [*np.arange(size * size).reshape(size, size)[::-1].ravel().tolist(), size * size]
    batch, rngs, whole = Batch(game, games), streams(np.arange(2 * games)), 0
    states = [peer.new_initial_state() for _ in slots]
    batch.reset(slots, slots)
    while len(waiting := batch.waiting()):
        actions = batch.random_actions(waiting, rngs)
        for slot, mask, action in zip(waiting, batch.masks(waiting), actions, strict=True):
            state, ours = states[slot], {theirs[each] for each in mask.nonzero()[0]}
            if not state.is_terminal():
                assert ours <= set(state.legal_actions())
                assert all(state.child(a).is_terminal() for a in set(state.legal_actions()) - ours)
                state.apply_action(theirs[action])
        assert batch.step(waiting, actions).all()
    for slot, state in enumerate(states):
        if len(state.history()) == batch.log.plies[slot]:
            assert state.returns() == batch.log.returns[slot].tolist()
            whole += 1
    return whole


def test_random_games_agree_with_openspiel():
    assert agree_with_openspiel(load_game("go:size=9"), 1000) > 800


@pytest.mark.parametrize(("size", "games"), [(5, 100), (13, 3), (19, 1)])
def test_other_sizes_agree_too(size, games):
    assert agree_with_openspiel(interpreted(load_game(f"go:size={size},komi=0.5")), games)


def test_it_keeps_the_contract_and_plays_alike_compiled_and_interpreted():
    assert survey(load_game("go:size=9")).truncated == 0


def test_legality_and_score_are_those_of_a_plain_board_with_superko():
    game, rng, refused = load_game("go:size=5,komi=2"), random.Random(0), 0
    for _ in range(60):
        position, board, seen = arena.Position(game), boards.Board(5), set()
        while not position.is_over:
            boards_after = {}
            for action in range(25):
                point, twin = (4 - action // 5, action % 5), board.copy()
                if not board.get(*point):
                    twin.play(*point, "bw"[position.seat])
                    is_repeat = str(twin.board) in seen
                    refused += is_repeat and bool(twin.get(*point))
                    if twin.get(*point) and not is_repeat:
                        boards_after[action] = twin
            assert sorted(position.legal_actions) == [*boards_after, 25]
            position.play(action := rng.choice([*boards_after] or [25]))
            seen.add(str((board := boards_after.get(action, board)).board))
        assert position.returns[0] == np.sign(board.area_score() - 2)
        assert game.lead(position.state, 99) == board.area_score() - 2
    assert refused > 50


def test_a_ko_may_be_retaken_only_after_a_threat():
    line = "B1 C1 A2 D2 B3 C3 E5 B2 C2"
    with pytest.raises(IllegalMoveError):
        after(load_game("go:size=5"), f"{line} B2")
    assert after(load_game("go:size=5"), f"{line} A5 B5 b2").seat == 0


def test_playouts_leave_nothing_but_eyes():
    game = load_game("go:size=9")
    for seed in range(20):
        state = game.start()
        game.playout(state, streams(seed).data, game.max_plies)
        empty = game.targets(state)
        assert state.passes == 2 and empty.bit_count() >= 2 and not game.beside(empty) & empty


def test_columns_skip_i():
    position = after(load_game("go"), "j10 T19 a1")
    assert position.history == [9 * 19 + 8, 18, 18 * 19]


def test_searches_beat_random_play():
    agents = ["mcts:sims=300", "alphabeta:depth=2", "random"]
    results = arena.tournament("go:size=9", agents, games=6, out="r.db", workers=1)
    assert results.standings[-1].name == "random" and results.standings[-1].points <= 2
