import numpy as np
import pytest
import torch
from torch import distributions

import arena
from arena.agents.learners.ledger import NONE
from arena.agents.learners.off_policy.trainer import quantile_loss
from arena.agents.nets.controllers import squashed_draw
from harness import WORLDS, contents, load_game
from textbook import learner

QUICK = {"anchors": ["random"], "rating_games": 4}
TINY = "width=8,games=4,rollout=5,warmup=40,batch=32,reuse=4,replay=500"
SPREAD = "spread:continuous=true"


def score(game, spec, steps, games, on=None):
    arena.train(game, spec, out="run", steps=steps, **QUICK)
    found = arena.tournament(on or game, ["run:snapshot=latest"], games=games, workers=1)
    return found.standings[0].mean_return


@pytest.mark.parametrize("spec", ["ddpg", "td3", "sac", "sac:distributional=true"])
def test_each_swings_the_pendulum_up(spec):
    assert score("gym/Pendulum-v1", spec, 7000, 30) > -230  # At random it is about -1,200.


def test_maddpg_learns_spread_and_keeps_its_score_on_mpe2():
    theirs = "pettingzoo/mpe/simple_spread-v4:continuous_actions=true"
    assert (
        score(SPREAD, "maddpg:reuse=4,width=64,batch=256", 60_000, 100, theirs) > -58
    )  # At random it is about -77.


def test_unlike_spaces_and_a_seat_that_leaves():
    """The middle of each range scores -15."""
    spec = "maddpg:shared=false,discount=0.5,reuse=24"
    assert score(f"{WORLDS}:dials,teams=all", spec, 4000, 50) > -4


def test_a_central_critic_is_shown_one_frame():
    """Each seat sees where the others are, so the places must agree."""
    pupil = learner(load_game(SPREAD), "maddpg", games=3, rollout=7, warmup=1000)
    pupil.train(300)
    ring, count = pupil._replay.ring, pupil._replay.added
    assert count > 900 and (ring.mates[:count] != NONE).all()
    for entry in range(count):
        own, mates = ring.frames[entry], ring.mates[entry]
        assert ring.seats[mates].tolist() == [(ring.seats[entry] + i) % 3 for i in (1, 2)]
        places = ring.frames[mates[ring.seats[mates].argsort()], 2:4]
        assert places == pytest.approx(own[2:4] + own[10:14].reshape(2, 2), abs=1e-5)


@pytest.mark.parametrize("kind", ["ddpg", "td3"])
def test_goals_are_the_papers(kind):
    options = {"smoothing": 0} if kind == "td3" else {}
    game = load_game("gym/Pendulum-v1")
    pupil = learner(game, kind, nstep=1, discount=0.9, warmup=100, **options)
    pupil.train(400)
    replay, targets, entries = pupil._replay, pupil._trainer.targets, np.arange(50)
    inputs = replay.observations(replay.next[entries]), 0 * entries, None
    actions = targets.actors.members[0](*inputs)[0][..., 0].tanh()
    values = [critic(*inputs, actions)[0].ravel().numpy() for critic in targets.judges(0)]
    goals = pupil._trainer.goals(0, entries, np.random.default_rng(0)).ravel().numpy()
    assert len(values) == 1 + (kind == "td3")
    assert goals == pytest.approx(replay.rewards[entries] + 0.9 * np.min(values, 0), abs=1e-5)


def test_squashed_densities_are_torchs():
    outputs, noise = torch.randn(20, 3, 2).double() / 2, torch.randn(20, 3).double()
    actions, logs = squashed_draw(outputs, torch.tensor([1.0, 1, 0]).expand(20, 3), noise)
    normal = distributions.Normal(outputs[:, :2, 0], outputs[:, :2, 1].exp())
    squashed = distributions.TransformedDistribution(normal, distributions.TanhTransform())
    assert torch.allclose(logs, squashed.log_prob(actions[:, :2]).sum(1), atol=1e-4)
    assert not actions[:, 2].any()


def test_the_quantile_loss_is_least_at_the_quantiles():
    samples = torch.linspace(0, 800, 8001)[None]
    quantiles = torch.tensor([[[100.0, 300, 500, 700]]])
    moved = quantiles + 3 * torch.cat([torch.eye(4), -torch.eye(4)])[:, None, None]
    assert all(quantile_loss(other, samples) > quantile_loss(quantiles, samples) for other in moved)


@pytest.mark.parametrize(
    ("game", "spec", "league"),
    [
        ("gym/Pendulum-v1", "sac:distributional=true", "self"),
        (SPREAD, "maddpg:shared=false", "self"),
        (f"{WORLDS}:dials", "td3:delay=3", "pfsp"),
    ],
)
def test_n_steps_a_stop_and_m_more_equal_n_plus_m(game, spec, league):
    settings = {"league": league, "every": 200, "seed": 3, **QUICK}
    arena.train(game, f"{spec},{TINY}", out="whole", steps=600, **settings)
    for steps in (290, 600):
        arena.train(game, f"{spec},{TINY}", out="parts", steps=steps, **settings)
    assert contents("whole") == contents("parts")


@pytest.mark.parametrize(
    ("game", "spec", "message"),
    [
        ("spread", "maddpg", "has discrete actions; try dqn, ppo"),
        (SPREAD, "dqn", "has continuous actions; try sac, ppo"),
        (SPREAD, "sac:replay=100", "at least two rounds"),
        (SPREAD, "td3:replay=9000000000", "GB of memory"),
        (SPREAD, f"ddpg:{TINY},rate=1e6", "diverged at step"),
    ],
)
def test_what_cannot_be_learnt_is_refused(game, spec, message):
    with pytest.raises(arena.InputError, match=message):
        arena.train(game, spec, out="run", steps=4000, **QUICK)
