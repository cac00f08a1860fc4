import numpy as np
import pyspiel
import pytest

import arena
from arena.games import conformance
from arena.games.batch import Batch
from arena.games.conformance import survey
from arena.games.rng import streams
from harness import after, child, interpreted, load_game

PEERS = {
    "tic_tac_toe": ("tic_tac_toe", 2000),
    "connect_four": ("connect_four", 2000),
    "othello": ("othello", 2000),
    "hex": ("hex", 2000),
    "breakthrough": ("breakthrough", 2000),
    "kalah": ("mancala", 2000),
    "tic_tac_toe:rows=15,columns=15,connect=5": ("mnk(m=15,n=15,k=5)", 100),
    "connect_four:rows=9,columns=10,connect=5": ("connect_four(rows=9,columns=10,x_in_row=5)", 300),
    "hex:size=5": ("hex(board_size=5)", 300),
    "breakthrough:rows=5,columns=14": ("breakthrough(rows=5,columns=14)", 300),
}


def peer_moves(name, game, state):
    """Our action for each of OpenSpiel's, by notation where the numbers differ."""
    actions = state.legal_actions()
    if name.startswith("kalah"):
        return {(action - 1) % 7: action for action in actions}
    if name.startswith("breakthrough"):
        seat = state.current_player()
        return {game[seat][state.action_to_string(a).rstrip("*")]: a for a in actions}
    return dict(zip(actions, actions, strict=True))


@pytest.mark.parametrize("name", PEERS)
def test_agrees_with_openspiel_on_legal_moves_and_returns(name):
    game, (peer, count) = load_game(name), PEERS[name]
    halves = np.array_split(range(game.actions), 2)
    by_name = [{game.action_name(int(a)): int(a) for a in half} for half in halves]
    batch, slots, rngs = Batch(game, count), np.arange(count), streams(np.arange(2 * count))
    batch.reset(slots, slots)
    states = [pyspiel.load_game(peer).new_initial_state() for _ in slots]
    while len(slots := batch.waiting()):
        actions = batch.random_actions(slots, rngs)
        for slot, mask, action in zip(slots, batch.masks(slots), actions.tolist(), strict=True):
            moves = peer_moves(name, by_name, states[slot])
            assert states[slot].current_player() == batch.log.seat[slot]
            assert sorted(moves) == mask.nonzero()[0].tolist()
            states[slot].apply_action(moves[action])
        assert batch.step(slots, actions).all()
    assert all(state.is_terminal() for state in states)
    assert [state.returns() for state in states] == batch.log.returns.tolist()
    assert not batch.log.truncated.any()


@pytest.mark.parametrize("name", [*list(PEERS)[:6], "othello:size=10", "kalah:houses=9,seeds=12"])
def test_keeps_the_contract_and_plays_alike_compiled_and_interpreted(name):
    assert survey(load_game(name)).truncated == 0


def layers(game, depth):
    """The packed states after each number of plies, with how many lines lead to each."""
    batch = Batch(game, 1)
    batch.reset(np.arange(1), np.arange(1))
    states, lines, seats = batch.states.slots, np.ones(1), batch.log.seat
    for _ in range(depth):
        batch = Batch(game, len(states))
        batch.states.slots[:], batch.log.seat[:] = states, seats
        parents, actions = map(np.ascontiguousarray, batch.masks(np.arange(len(states))).nonzero())
        batch = Batch(game, len(parents))
        batch.states.slots[:], batch.log.seat[:] = states[parents], seats[parents]
        batch.step(np.arange(len(parents)), actions)
        states, first, merged = np.unique(batch.states.slots, True, True, axis=0)
        lines, seats = np.bincount(merged, lines[parents]), batch.log.seat[first]
        yield len(states), int(lines.sum())


def test_othello_has_biks_move_counts():
    counts = [lines for _, lines in layers(load_game("othello"), 8)]
    assert counts == [4, 12, 56, 244, 1396, 8200, 55092, 390216]


def test_connect_four_has_tromps_position_counts():
    counts = [positions for positions, _ in layers(load_game("connect_four"), 9)]
    assert counts == [7, 49, 238, 1120, 4263, 16422, 54859, 184275, 558186]


def test_a_win_with_the_last_stone_is_a_win():
    game, count = load_game("connect_four"), 4000
    batch, slots, rngs = Batch(game, count), np.arange(count), streams(np.arange(2 * count))
    batch.reset(slots, slots)
    while len(slots := batch.waiting()):
        batch.step(slots, batch.random_actions(slots, rngs))
    full = batch.log.plies == 42
    assert set(batch.log.returns[full, 1]) == {0, 1}
    for actions, returns in zip(batch.log.actions[full], batch.log.returns[full], strict=True):
        state = pyspiel.load_game("connect_four").new_initial_state()
        for action in actions:
            state.apply_action(action)
        assert state.returns() == returns.tolist()


def test_hex_playouts_win_as_often_as_games_played_out():
    game, rng = load_game("hex:size=4"), streams(1).data
    position = after(game, "b2")

    def mean(playout):
        states = [game.copy(position.state) for _ in range(4000)]
        for state in states:
            playout(game, state, rng, 100)
        return np.mean([game.returns(state, 0) for state in states])

    assert mean(type(game).playout) == pytest.approx(mean(arena.Game.playout), abs=0.07)


@pytest.mark.parametrize("name", list(PEERS)[:6])
def test_each_seat_sees_its_own_side_first_and_estimates_are_opposed(name):
    position = arena.Position(load_game(name))
    for _ in range(3):
        position = child(position, position.legal_actions[0])
    first, second = position.observation(0), position.observation(1)
    assert (first[0] == second[1]).all() and (first[1] == second[0]).all()
    assert (first[0] != first[1]).any()
    estimates = [position.game.heuristic(position.state, seat) for seat in (0, 1)]
    assert estimates[0] == -estimates[1]


@pytest.mark.parametrize(
    ("name", "moves", "text"),
    [
        ("tic_tac_toe", "b2 C1", "   a b c\n 1 . . o\n 2 . x .\n 3 . . ."),
        ("connect_four:rows=2,columns=4", "1 1 4", "o . . .\nx . . x\n1 2 3 4"),
        ("hex:size=2", "b1", "   a b\n 1 . x\n  2 . ."),
        ("breakthrough:rows=3,columns=2", "a3b2", "   a b\n 3 . x\n 2 . x\n 1 o o"),
        ("othello:size=4", "b1", "   a b c d\n 1 . x . .\n 2 . x x .\n 3 . x o .\n 4 . . . ."),
        (
            "kalah:houses=2,seeds=2",
            "2",
            "       2   3\n   0           1\n       2   0\n      (1) (2)",
        ),
    ],
)
def test_notation_and_text(name, moves, text):
    assert after(load_game(name), moves).text(0) == text


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("tic_tac_toe", 7),
        ("tic_tac_toe:columns=5", 3),
        ("connect_four:columns=6", 1),
        ("othello:size=4", 3),
        ("hex:size=4", 1),
        ("breakthrough:rows=5,columns=4", 1),
    ],
)
def test_symmetries_hold_from_every_seat(name, count):
    game = interpreted(load_game(name))
    assert len({tuple(places) for places, _ in game.symmetries()}) == count
    assert conformance.survey(game).games > 0
