import json
import signal
from pathlib import Path

import numpy as np
import pytest
import torch

import arena
from arena.agents.checkpoints import CHECKPOINT, snapshot_numbers
from arena.agents.learner import Opponent
from arena.agents.learners.dqn.settings import Dqn
from arena.agents.learners.ledger import ENDED, NONE
from arena.agents.nets.marks import Marks
from arena.agents.sparring import Sparring
from arena.games.batch import Batch
from harness import GAMES, WORLDS, contents, launch, load_game, run, stored, trained_agent, wait_for

QUICK = {"anchors": ["random"], "rating_games": 4}
TINY = "dqn:width=16,games=8,rollout=4,batch=32,replay=300,warmup=50,reuse=2"
EXPLORING = {"epsilon": 1.0, "width": 32, "discount": 0.8, "replay": 8192, "steady": 300}
EXPLORING |= {"reuse": 16.0, "rate": 0.003, "rollout": 8}


def trained(spec, steps, seed=0, **options):
    game = load_game(spec)
    learner = Dqn(**options).resolved(game, "cpu").learner(game, seed, "cpu")
    learner.train(steps)
    return learner


def values(learner, places, which="mean"):
    net, none = getattr(learner._trainer, which), np.zeros((places, 0), np.float32)
    return net.evaluate(np.eye(places, dtype=np.float32), np.zeros(places), none)[0] * net.plan.unit


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"recall": True, "replay": 4096},
        {"target": 0, "nstep": 1, "norm": False},
        {"double": True, "dueling": True, "prioritized": True},
        {"distributional": True, "bound": 8.0, "noisy": True, "target": 20},
    ],
    ids=str,
)
def test_values_are_those_of_value_iteration_although_play_is_random(options):
    """Most values are negative, so an illegal action's untrained 0 would win any maximum."""
    game = load_game(f"{WORLDS}:Process")
    found = values(trained(f"{WORLDS}:Process", 16_000, **EXPLORING | options), 4)[:, :3]
    assert found[game.allowed] == pytest.approx(game.value_iteration(0.8)[game.allowed], abs=0.12)


def test_a_ply_limit_is_not_taken_for_the_end():
    spec = f"{WORLDS}:Process:can_end=false,max_plies=6"
    game, found = load_game(spec), values(trained(spec, 16_000, target=20, **EXPLORING), 4)[:, :3]
    assert found[game.allowed] == pytest.approx(game.value_iteration(0.8)[game.allowed], abs=0.15)


def test_an_environments_time_limit_bootstraps_from_its_last_observation_and_mask():
    replay = trained("gym/Taxi-v4:max_episode_steps=3", 3, games=1, rollout=3)._replay
    env, replayed = load_game("gym/Taxi-v4"), trained("gym/Taxi-v4", 4, games=1, rollout=4)._replay
    assert replay.next[:4].tolist() == [1, 2, 3, NONE] and replay.ring.masks[3].sum() < env.actions
    for name in ("frames", "masks"):
        assert (getattr(replay.ring, name)[:4] == getattr(replayed.ring, name)[:4]).all()
    fallen = trained("gym/CartPole-v1", 100, games=1, rollout=100)._replay
    assert (fallen.next == ENDED).sum() >= 2 and (fallen.next[:100] == NONE).sum() <= 1


def test_double_q_removes_the_overestimate():
    """Going on is worth -0.1. It is read before each copy, when the nets' errors differ most."""
    options = {"norm": False, "width": 8, "games": 16, "rollout": 1, "replay": 32, "warmup": 0}
    options |= {"epsilon": 1.0, "nstep": 1, "batch": 32, "reuse": 8.0, "target": 160, "rate": 0.06}

    def estimate(double):
        learner, found = trained(f"{WORLDS}:MaximisationBias", 1, double=double, **options), []
        for period in range(1, 31):
            while learner.progress()["updates"] < 160 * period - 8:
                learner.train(16)
            found.append(values(learner, 2, "net")[0, 1])
        return np.mean(found)

    plain, double = estimate(False), estimate(True)
    print(plain, double)
    assert plain > 0.25 and abs(double + 0.1) < 0.2


def test_memory_solves_the_t_maze_and_stays_with_an_opponent():
    maze = f"{WORLDS}:TMaze"
    for name, preset in (("memory", "drqn"), ("none", "fast")):
        arena.train(maze, f"dqn:preset={preset},width=32", out=name, steps=12_000, **QUICK)
    results = arena.tournament(maze, ["memory", "none"], games=200, workers=1)
    returns = {row.name: row.mean_return for row in results.standings}
    assert returns["memory"] == 1 and 0.4 < returns["none"] < 0.6

    batch, slots = Batch(load_game(maze), 20), np.arange(20)
    sparring = Sparring(batch.game, 20)
    sparring.meet([Opponent(trained_agent("memory"), 1)])
    batch.reset(slots, slots)
    while len(batch.waiting()):
        batch.step(slots, sparring.actions(batch, slots, 0 * slots, slots))
    assert batch.log.returns.all()


def test_marks_equal_a_dense_layer_over_the_picture_and_its_centred_copy():
    pictures = (np.random.default_rng(0).random((9, 4, 5, 3)) < 0.2).astype(np.uint8)
    pictures[..., 1], centred = 0, np.zeros((9, 7, 9, 3), np.uint8)
    for i, picture in enumerate(pictures):
        picture[i % 4, i % 5, 1] = 1
        centred[i, 3 - i % 4 : 7 - i % 4, 4 - i % 5 : 9 - i % 5] = picture
    layer, slopes = Marks([4, 5, 3], 1, 8), torch.randn(9, 8)
    dense = torch.from_numpy(np.hstack([pictures.reshape(9, -1), centred.reshape(9, -1)])).float()
    (outputs := layer(pictures.reshape(9, -1))).backward(slopes)
    assert torch.allclose(outputs, dense @ layer.table, atol=1e-6)
    assert torch.allclose(layer.table.grad, dense.T @ slopes, atol=1e-5)


@pytest.mark.parametrize("spec", ["arcade/seaquest", "othello"])
def test_the_small_convolution_is_torchs(spec):
    game, body = load_game(spec), trained(spec, 0, net="conv")._trainer.net.body
    pictures = torch.rand(5, *game.observation_shape)
    planes, filters = pictures.permute(0, 3, 1, 2) if game.pixels else pictures, body.filters
    expected = torch.conv2d(planes, filters.weight.view(16, -1, 3, 3), filters.bias)
    found = body(pictures.flatten(1).numpy())
    assert torch.allclose(found, expected.permute(0, 2, 3, 1).flatten(1), atol=1e-5)


def test_it_learns_breakout_and_plays_whatever_fits(caplog):
    arena.train("arcade/breakout", "dqn", out="run", steps=1_200_000, every=10**9, **QUICK)
    for game in ("arcade/breakout", "gym/MinAtar/Breakout-v0"):
        [row] = arena.tournament(game, ["run"], games=30, workers=1).standings
        assert row.mean_return > 8
    assert caplog.messages == [
        "run was trained on arcade/breakout, not gym/MinAtar/Breakout-v0; "
        "its observations and actions fit"
    ]
    with pytest.raises(arena.InputError, match=r"observations of 10x10x7.*was trained on 10x10x4"):
        arena.tournament("arcade/freeway", ["run"])
    result = run("analyse", "arcade/pong", "run", "--json")
    assert len(result.stderr.splitlines()) == 1 and json.loads(result.stdout)["move"]


def test_elo_rises_in_a_league_on_pong():
    options = {"steps": 800_000, "every": 400_000, "rating_games": 32, "league": "history"}
    done = arena.train("arcade/pong", "dqn", out="run", anchors=["random"], **options)
    first, middle, last = done.snapshots
    assert first.high < middle.low and middle.elo < last.elo and last.low > 300


def test_it_learns_a_board_game_and_a_card_game_without_an_illegal_move():
    arena.train(
        "tic_tac_toe", "dqn:explore=100000,epsilon=0.1", out="board", steps=300_000, **QUICK
    )
    best, _ = arena.tournament("tic_tac_toe", ["board", "random"], games=400, workers=1).standings
    assert best.name == "board" and best.points > 0.85 * 400 and not best.forfeits
    arena.train("kuhn_poker", "dqn", out="cards", steps=100_000, league="self", **QUICK)
    best, _ = arena.tournament("kuhn_poker", ["cards", "random"], games=2000, workers=1).standings
    assert best.name == "cards" and best.mean_return > 0.15 and not best.forfeits
    assert arena.exploitability("kuhn_poker", "cards").exploitability > 0


@pytest.mark.parametrize(
    ("game", "options", "league"),
    [
        ("arcade/pong:frames=30", ",recurrent=true", "pfsp"),
        ("arcade/breakout", ",preset=rainbow", "self"),
        ("gym/CartPole-v1", ",target=3", "self"),
    ],
)
def test_n_steps_a_stop_and_m_more_equal_n_plus_m(game, options, league):
    settings = {"league": league, "every": 200, "seed": 3, **QUICK}
    arena.train(game, TINY + options, out="whole", steps=700, **settings)
    for steps in (170, 400, 700):
        arena.train(game, TINY + options, out="parts", steps=steps, **settings)
    assert contents("whole") == contents("parts")


def test_kills_and_ctrl_c_change_nothing():
    command = (
        "train",
        "arcade/breakout",
        TINY,
        "--steps",
        12_000,
        "--every",
        1500,
        "--out",
        "broken",
    )
    for snapshots, how in ((2, signal.SIGKILL), (5, signal.SIGINT)):
        process = launch(*command, "--rating-games", 4)
        wait_for(lambda least=snapshots: len(snapshot_numbers(Path("broken"))) >= least)
        process.send_signal(how)
        process.communicate()
    arena.resume("broken")
    arena.train("arcade/breakout", TINY, out="whole", steps=12_000, every=1500, **QUICK)
    assert contents("whole") == contents("broken")


def test_a_tournament_does_not_depend_on_its_batches():
    arena.train("arcade/breakout", f"{TINY},net=conv", out="run", steps=500, **QUICK)
    arena.tournament("arcade/breakout", ["run:epsilon=0.2"], games=60, out="whole.db", workers=1)
    for games in (1, 4, 60):
        arena.tournament(
            "arcade/breakout", ["run:epsilon=0.2"], games=games, out="parts.db", workers=1
        )
    assert stored("whole.db") == stored("parts.db")


def test_a_diverged_loss_leaves_the_last_good_checkpoint():
    with pytest.raises(arena.InputError, match=r"diverged at step \d.*last good checkpoint"):
        arena.train("gym/CartPole-v1", f"{TINY},rate=1e5", out="run", steps=5000, every=32, **QUICK)
    assert np.isfinite(arena.analyse("gym/CartPole-v1", "run:snapshot=latest")[0].value)


@pytest.mark.parametrize("what", ["reward", "observation"])
def test_a_nan_from_the_game_is_named(what):
    game = f"{WORLDS}:poisoned,what={what}"
    with pytest.raises(arena.InputError, match=rf"NaN or infinite {what} soon after step \d"):
        arena.train(game, TINY, out="run", steps=9000, **QUICK)
    assert Path("run", CHECKPOINT).exists()


@pytest.mark.parametrize(
    ("game", "learner", "message"),
    [
        (f"{GAMES}:Race", "dqn", "does not define `observe`"),
        ("kuhn_poker", "rainbow", "did you mean 'dqn:preset=rainbow'"),
        ("kuhn_poker", "dqn:duelling=true", "did you mean 'dueling'"),
        ("kuhn_poker", "dqn:net=nature", "cannot read this game; try mlp"),
        ("kuhn_poker", "dqn:double=true,target=0", "double needs a target net"),
        ("kuhn_poker", "dqn:recall=true,target=5", "excludes target"),
        ("kuhn_poker", "dqn:replay=100", "replay must hold at least"),
        ("arcade/breakout", "dqn:replay=9000000000", r"needs [\d,.]+ GB of memory"),
    ],
)
def test_what_cannot_be_learnt_is_refused(game, learner, message):
    with pytest.raises(arena.InputError, match=message):
        arena.train(game, learner, out="run")
    assert not Path("run").exists()
