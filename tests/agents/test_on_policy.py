import signal
from pathlib import Path

import numpy as np
import psutil
import pytest

import arena
from arena.agents.checkpoints import CHECKPOINT, read_settings, snapshot_numbers
from arena.agents.learners.on_policy.settings import LEARNERS
from harness import BOTS, GAMES, WORLDS, alive, contents, invoke, launch, stored, wait_for

QUICK = {"anchors": ["random"], "rating_games": 4}
TINY = "width=8,games=4,rollout=10,epochs=2,batch=32"


def score(game, learner, steps, games=100, agent="run", on=None):
    arena.train(game, learner, out="run", steps=steps, **QUICK)
    return arena.tournament(on or game, [agent], games=games, workers=1).standings[0].mean_return


@pytest.mark.parametrize("kind", LEARNERS)
def test_each_learns_to_speak_and_listen(kind):
    """Going to the middle of the landmarks, unguided, gives about -40."""
    sizes = {"reinforce": "games=64,rollout=25", "a2c": "games=64", "a3c": "games=64"}.get(
        kind, "games=128"
    )
    assert score("speaker_listener", f"{kind}:{sizes}", 250_000, 300) > -30


def test_a_team_learns_spread_and_keeps_its_score_on_mpe2():
    assert score("spread", "mappo", 350_000, on="pettingzoo/mpe/simple_spread-v4") > -50


@pytest.mark.parametrize(
    ("learner", "is_solved"),
    [("mappo:identity=false", False), ("happo:identity=false", True), ("hatrpo:kl=0.03", True)],
)
def test_two_halves_need_actors_that_differ(learner, is_solved):
    """One policy for all can win at most 2 of 16 games."""
    spec = f"{learner},lanes=1,games=32,rollout=4,width=8"
    found = score(f"{WORLDS}:TwoHalves", spec, 5000, 400, "run:greedy=false") / 4
    assert found > 0.9 if is_solved else found < 0.18


@pytest.mark.parametrize(("spirit", "total"), [(0, -8), (1, 0)])
def test_team_spirit_decides_whose_reward_counts(spirit, total):
    spec = f"ippo:team_spirit={spirit},lanes=1,games=32,rollout=4,width=8"
    assert score(f"{WORLDS}:Commons", spec, 1500, 1, "run:snapshot=latest") == total


@pytest.mark.parametrize("kind", ["happo", "hatrpo"])
def test_continuous_actions_unlike_spaces_and_a_seat_that_leaves(kind):
    """The middle of each range scores -15."""
    spec = f"{kind}:lanes=1,rollout=16,rate=0.003,discount=0.5"
    assert score(f"{WORLDS}:dials,teams=all", spec, 12_000) > -4


def test_workers_learn_cart_pole_and_do_not_outlive_the_run():
    before = set(psutil.Process().children())
    arena.train("gym/CartPole-v1", "ppo:lanes=2,dual_clip=3", out="run", steps=30_000, **QUICK)
    left = set(psutil.Process().children()) - before
    assert not [child for child in left if alive(child) and "child_main" in str(child.cmdline())]
    assert arena.tournament("gym/CartPole-v1", ["run"], games=10).standings[0].mean_return > 300


def test_memory_solves_the_t_maze():
    spec = "ppo:recurrent=true,lanes=1,width=32,rollout=28,unroll=8,rate=0.003"
    assert score(f"{WORLDS}:TMaze", spec, 12_000) == 1


def test_it_learns_from_pictures():
    assert score("arcade/breakout", "ppo", 400_000, 50) > 4


def test_it_learns_poker_and_states_its_chances():
    arena.train("kuhn_poker", "ppo", out="run", steps=300_000, anchors=["random"])
    assert read_settings(Path("run")).league == "psro"
    found = arena.exploitability("kuhn_poker", "run")
    assert found.samples is None and found.exploitability < 0.2  # Uniform play has 0.458.


def test_predators_learn_to_catch_in_self_play():
    arena.train("tag", "mappo:games=128", out="run", steps=250_000, **QUICK)
    arena.tournament("tag", ["run", "random"], games=200, out="games.db", workers=1)
    hunts = [game.returns[0] for game in stored("games.db") if game.players[0] == "run"]
    assert np.mean(hunts) > 20  # At random, a predator earns about 4.


@pytest.mark.parametrize(
    ("game", "learner", "league"),
    [
        ("tag:frames=7", "hatrpo:recurrent=true", "pfsp"),
        ("spread", "mappo:shared=false", "self"),
        ("kuhn_poker", "a3c:lanes=2", "history"),
        ("openspiel/kuhn_poker", "ppo:lanes=2", "history"),
    ],
)
def test_n_steps_a_stop_and_m_more_equal_n_plus_m(game, learner, league):
    settings = {"league": league, "every": 200, "seed": 3, **QUICK}
    arena.train(game, f"{learner},{TINY}", out="whole", steps=600, **settings)
    for steps in (290, 600):
        arena.train(game, f"{learner},{TINY}", out="parts", steps=steps, **settings)
    assert contents("whole") == contents("parts")


def test_kills_and_ctrl_c_change_nothing():
    command = "train", "spread", f"happo:{TINY}", "--steps", 4000, "--every", 500, "--out", "broken"
    for snapshots, how in ((2, signal.SIGKILL), (5, signal.SIGINT)):
        process = launch(*command, "--rating-games", 4)
        wait_for(lambda least=snapshots: len(snapshot_numbers(Path("broken"))) >= least)
        process.send_signal(how)
        process.communicate()
    arena.resume("broken")
    arena.train("spread", f"happo:{TINY}", out="whole", steps=4000, every=500, **QUICK)
    assert contents("whole") == contents("broken")


@pytest.mark.parametrize(("what", "lanes"), [("reward", 2), ("observation", 1)])
def test_a_nan_from_the_game_names_the_step_and_leaves_the_checkpoint(what, lanes):
    game, options = f"{WORLDS}:poisoned,what={what}", ["--steps", 9000, "--every", 400]
    result = invoke(
        "train", game, f"ppo:lanes={lanes},{TINY}", *options, "--rating-games", 2, "--out", "run"
    )
    assert result.returncode == 2 and f"NaN or infinite {what} soon after step " in result.stderr
    arrays, _ = contents("run")
    weights = [np.frombuffer(data, "f4") for name, data in arrays.items() if "weight" in name]
    assert Path("run", CHECKPOINT).exists() and np.isfinite(np.concatenate(weights)).all()


def test_it_trains_against_a_bot_with_continuous_actions():
    options = {"members": [f"{BOTS}:Steady"], "steps": 80, "league": "pfsp", **QUICK}
    done = arena.train(f"{WORLDS}:dials", f"ppo:lanes=1,{TINY}", out="run", **options)
    assert done.figures["games"] > 10


@pytest.mark.parametrize(
    ("game", "learner", "message"),
    [
        (f"{GAMES}:Race", "ppo", "does not define `observe`"),
        ("spread", "mapo", "did you mean 'mappo'"),
        ("spread", "hatrpo:clip=0.1", "unknown hatrpo option 'clip'"),
        ("spread", "ppo:unroll=4", "needs recurrent=true"),
        ("spread", "ppo:games=16000,rollout=100000", "GB of memory"),
        ("spread", f"ppo:{TINY},rate=1e6", "diverged at step"),
    ],
)
def test_what_cannot_be_learnt_is_refused(game, learner, message):
    with pytest.raises(arena.InputError, match=message):
        arena.train(game, learner, out="run", steps=4000, **QUICK)
