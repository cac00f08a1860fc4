import numpy as np
import pytest

from arena import OVER
from arena.games.batch import Batch
from arena.games.errors import IllegalMoveError, UnknownMoveError
from arena.games.rng import below, streams
from harness import after, load_game, toy


def started(game, count, opening=0):
    batch, slots = Batch(game, count), np.arange(count)
    batch.reset(slots, slots, opening)
    return batch, slots


def test_an_illegal_action_is_refused_and_changes_nothing():
    batch, slots = started(load_game("connect_four"), 4)
    before = batch.states.slots.copy()
    assert batch.step(slots, np.array([-1, 7, 2**40, 3])).tolist() == [False, False, False, True]
    assert (batch.states.slots[:3] == before[:3]).all()
    assert batch.log.plies.tolist() == [0, 0, 0, 1]


def test_rewards_come_at_each_step_and_as_vectors():
    batch, slots = started(toy("Harvest"), 1)
    rewards = []
    for action in (2, 0, 1, 2):
        batch.step(slots, np.array([action]))
        rewards.append(batch.log.rewards[0, 0])
    assert rewards == [3, 1, 2, 3]
    assert batch.objectives(slots).tolist() == [[[9, -4], [9, -4]]]
    assert batch.log.seat[0] == OVER and not batch.log.truncated[0]


@pytest.mark.parametrize("name", ["Gamble", "CompiledGamble"])
def test_chance_keeps_to_its_odds(name):
    batch, slots = started(toy(name), 4000)
    batch.step(slots, np.ones_like(slots))
    assert (batch.log.rewards == 3).mean() == pytest.approx(0.25, abs=0.025)


def test_the_ply_limit_truncates():
    batch, slots = started(toy("Endless"), 1)
    while len(batch.waiting()):
        batch.step(slots, slots)
    assert batch.log.plies[0] == 30 and batch.log.truncated[0]


def test_an_opening_never_ends_the_game():
    batch, _ = started(load_game("tic_tac_toe"), 500, opening=9)
    assert len(batch.waiting()) == 500 and batch.log.plies.min() >= 6


def test_illegal_and_unknown_moves_are_told_apart():
    position = after(load_game("tic_tac_toe"), "b2")
    with pytest.raises(IllegalMoveError, match="legal moves: a1 b1"):
        position.parse("B2")
    with pytest.raises(UnknownMoveError):
        position.parse("d4")
    with pytest.raises(IllegalMoveError):
        position.play(4)


def test_the_generator_is_uniform_within_and_across_streams():
    from scipy.stats import chisquare

    one, many = streams(7).data, streams(np.arange(20_000)).data
    pairs = [7 * below(one, 7) + below(one, 7) for _ in range(20_000)]
    firsts = [below(many[i : i + 1], 49) for i in range(20_000)]
    assert min(chisquare(np.bincount(draws)).pvalue for draws in (pairs, firsts)) > 0.001
