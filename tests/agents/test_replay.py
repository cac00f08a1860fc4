"""DQN's buffer, against sums done by hand and against the observations themselves."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy import stats

from arena.agents.learners.dqn.trainer import project
from arena.agents.learners.ledger import ENDED, NONE, Outcomes
from arena.agents.learners.priorities import Priorities
from arena.agents.learners.replay import Replay, blank_entries

GAME = SimpleNamespace(observation_size=3, stacked=3, mask_width=2, pixels=True, continuous=False)


def episodes(capacity, *all_rewards, ends=ENDED, prioritized=False, **columns):
    """One after another, a decision at a time. Entry n has the frame n + 1 and the value 10 n."""
    replay = Replay(GAME, capacity, 0, prioritized)
    for rewards in all_rewards:
        for i in range(len(rewards)):
            entry, number = blank_entries(GAME, 1, 0), replay.added
            entry.frames[:], entry.values[:], entry.is_greedy[:] = number + 1, 10 * number, True
            entry.previous[:] = number - 1 if i else NONE
            for name, values in columns.items():
                getattr(entry, name)[:] = values[number]
            closed = [(number - 1, rewards[i - 1], number)] * (i > 0)
            closed += [(number, rewards[i], ends)] * (i == len(rewards) - 1 and ends != NONE)
            entries, earned, links = np.array(closed, int).reshape(-1, 3).T
            replay.add(entry, Outcomes(entries, earned.astype(np.float32), links))
    return replay


def ahead(replay, entry, moves, discount=0.5, trace=1):
    return tuple(x.item() for x in replay.look_ahead(np.array([entry]), moves, discount, trace))


def test_returns_stop_at_the_end_of_a_game_and_bootstrap_where_it_was_cut():
    ended, cut = episodes(16, [1, 2, 4, 8], [16]), episodes(16, [1, 2, 4, 8], ends=NONE)
    assert ahead(ended, 0, 1) == (1, 0.5, 1) and ahead(ended, 0, 3) == (3, 0.125, 3)
    assert ahead(ended, 2, 5)[:2] == (8, 0)
    assert ahead(cut, 1, 5) == (4, 0.25, 3)


def test_a_lambda_return_is_the_weighted_mean_of_the_shorter_ones():
    replay, trace = episodes(16, [1, 2, 4, 8, 16]), 0.7
    plain = [ahead(replay, 0, moves) for moves in (1, 2, 3)]
    returns = [earned + share * 10 * reached for earned, share, reached in plain]
    earned, share, reached = ahead(replay, 0, 3, trace=trace)
    weights = [1 - trace, (1 - trace) * trace, trace**2]
    assert earned + share * 10 * reached == pytest.approx(np.dot(weights, returns))


def test_a_return_stops_before_a_random_move():
    replay = episodes(16, [1, 2, 4, 8], is_greedy=[False, True, False, True])
    assert ahead(replay, 0, 4) == (2, 0.25, 2)


@pytest.mark.parametrize("prioritized", [False, True])
def test_a_full_ring_gives_whole_stacks_and_never_an_open_decision(prioritized):
    replay = episodes(8, [0] * 7, [0] * 5, ends=NONE, prioritized=prioritized)
    (entries,), (weights,) = replay.sample(500, 1, 1.0, np.random.default_rng(0))
    stacks = set(map(tuple, replay.observations(entries[weights > 0]).tolist()))
    assert stacks == {(0, 0, 8), (0, 8, 9), (8, 9, 10), (9, 10, 11)}


def test_runs_follow_one_seat_and_end_with_its_game():
    entries, weights = episodes(16, [1, 2, 3], [4]).sample(50, 3, 1.0, np.random.default_rng(0))
    runs = {tuple(run[used > 0]) for run, used in zip(entries.T, weights.T, strict=True)}
    assert runs == {(0, 1, 2), (1, 2), (2,), (3,)}


def test_priorities_draw_in_proportion_and_their_weights_undo_it():
    rng, tree = np.random.default_rng(0), Priorities(11)
    tree.assign(np.arange(11), rng.uniform(1, 100, 11))
    priorities, numbers = np.append(rng.uniform(0.1, 5, 10), 0), np.arange(10.0) ** 2
    tree.assign(np.arange(11), priorities)
    entries, weights = tree.draw(200_000, 1.0, rng)
    expected = priorities[:10] / priorities.sum() * len(entries)
    assert stats.chisquare(np.bincount(entries), expected).pvalue > 0.001
    assert np.average(numbers[entries], weights=weights) == pytest.approx(numbers.mean(), rel=0.02)
    assert numbers[entries].mean() != pytest.approx(numbers.mean(), rel=0.05)


def test_a_projection_keeps_the_mass_and_within_the_support_the_mean():
    support, chances = torch.linspace(-2, 2, 5), torch.tensor([[0.1, 0.2, 0.3, 0.2, 0.2]])
    halves = project(0.5 + 0.5 * support[None], chances, support)[0]
    assert halves.tolist() == pytest.approx([0, 0.05, 0.4, 0.45, 0.1])
    assert project(9 + support[None], chances, support)[0].tolist() == pytest.approx(
        [0, 0, 0, 0, 1]
    )
