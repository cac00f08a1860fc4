"""Continuous actions under the referee."""

import gymnasium
import numpy as np
import pytest

import arena
from harness import BOTS, WORLDS, run, stored

PENDULUM = "gym/Pendulum-v1:max_episode_steps=20"


def test_a_bots_return_is_gymnasiums_own():
    arena.tournament(PENDULUM, [f"{BOTS}:Steady"], games=2, out="games.db", workers=1)
    for game in stored("games.db"):
        env = gymnasium.make("Pendulum-v1")
        env.reset(seed=game.seed % 2**31)
        total = sum(env.step(np.ones(1, np.float32))[1] for _ in range(20))
        assert game.moves == ["0.50000"] * 20 and game.returns == [pytest.approx(total)]
    assert "No evaluation" in run("replay", "games.db", 1).stdout


def test_seats_differ_in_their_spaces_and_a_bad_answer_forfeits():
    agents = ["random", f"{BOTS}:Steady,share=-1,name=bad"]
    arena.tournament(f"{WORLDS}:dials", agents, games=2, out="bad.db", workers=1)
    assert all("finite numbers" in game.reason for game in stored("bad.db"))
    arena.tournament(f"{WORLDS}:dials,teams=all", ["random"], games=30, out="r.db", workers=1)
    settings = np.array([game.moves for game in stored("r.db")], float)
    assert settings.shape == (30, 2 * 1 + 4 * 2) and settings.min() < -0.9 < 0.9 < settings.max()
    [found] = arena.analyse(f"{WORLDS}:dials", f"{BOTS}:Steady", moves="-0.25")
    assert (found.seat, found.move) == (1, "0.50000 0.50000")


def test_what_needs_discrete_actions_is_refused():
    for use in (
        lambda: arena.tournament(f"{PENDULUM},hidden=false,deterministic=true", ["mcts"]),
        lambda: arena.train(PENDULUM, "dqn", out="run"),
    ):
        with pytest.raises(arena.InputError, match=r"has continuous actions; try (random|sac)"):
            use()
    with pytest.raises(arena.InputError, match="give a number from -1 to 1"):
        arena.analyse(PENDULUM, "random", moves="3")
    assert arena.check(PENDULUM)
