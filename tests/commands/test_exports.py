import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test

import arena
from arena.games.registry import GAMES as COMPILED
from harness import GAMES

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("name", COMPILED)
def test_passes_pettingzoos_checks(name):
    api_test(arena.to_pettingzoo(name), num_cycles=200)
    seed_test(lambda: arena.to_pettingzoo(name), num_cycles=50)


@pytest.mark.parametrize("name", COMPILED)
def test_passes_gymnasiums_checks(name):
    seat = min(1, arena.load_game(name).seats - 1)
    check_env(arena.to_gymnasium(name, "random" if seat else None, seat=seat, render_mode="ansi"))


def test_a_solo_game_needs_no_opponent():
    check_env(arena.to_gymnasium(f"{GAMES}:CompiledFusion"))
    with pytest.raises(arena.InputError, match="name an opponent"):
        arena.to_gymnasium("hex")


def test_the_given_agent_is_the_opponent_and_an_illegal_move_loses():
    env, rewards = arena.to_gymnasium("tic_tac_toe", "alphabeta:depth=9"), []
    for seed in range(30):
        (_, info), done = env.reset(seed=seed), False
        while not done:
            _, reward, done, _, info = env.step(np.flatnonzero(info["action_mask"])[0])
        rewards.append(reward)
    assert max(rewards) <= 0 and min(rewards) == -1
    env.reset()
    env.step(0)
    _, reward, done, _, info = env.step(0)
    assert (reward, done, info["illegal"]) == (-1, True, True)


def test_a_games_own_time_limit_is_a_truncation():
    env = arena.to_gymnasium("spread", "random")
    env.reset(seed=0)
    assert [env.step(0)[2:4] for _ in range(25)][-2:] == [(False, False), (False, True)]
