"""The on-policy update rules, against formulas and other libraries."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import distributions

from arena.agents.learners.ledger import ENDED, NONE
from arena.agents.learners.on_policy import clipped, trust_region
from arena.agents.learners.on_policy.lane import advantages
from arena.agents.learners.on_policy.lessons import Categorical, Gaussian, Lessons
from arena.agents.learners.on_policy.sequential import improve_in_turn
from arena.agents.learners.on_policy.settings import LEARNERS
from arena.games import servants
from harness import WORLDS, load_game


def learner(kind, spec, seed=0, **options):
    game = load_game(spec)
    return LEARNERS[kind](lanes=1, **options).resolved(game, "cpu").learner(game, seed, "cpu")


def courses(trained):
    """A round's lessons, by actor."""
    [crop] = servants.call(trained._lanes, "play", None, 0, np.random.default_rng(0))
    actors, (choices, verdicts) = trained._trainer.actors, crop[:2]
    whole = Lessons.of(choices, verdicts.advantages, torch.device("cpu"))
    roles = np.where(verdicts.gaps != NONE, actors.role_of(choices.seats), NONE)
    unroll = trained._trainer._settings.unroll
    return {a: whole.own(roles == role, verdicts.gaps, unroll) for role, a in enumerate(actors)}


def test_advantages_by_hand_for_an_ended_game_and_a_cut_one_in_turn():
    rewards, values = np.float32([1, 10, 2, 20, 0]), np.float32([4, 40, 8, 80, 16])
    found = advantages(rewards, values, np.array([2, 2, 2, ENDED, NONE]), 0.5, 0.25)
    errors = [1 + 4 - 4, 10 + 40 - 40, 2 + 8 - 8, 20 - 80]
    expected = [errors[0] + errors[2] / 8, errors[1] + errors[3] / 8, *errors[2:], 0]
    assert found.tolist() == expected


def test_the_distributions_are_torchs():
    old, new = torch.randn(2, 5, 4)
    masks, actions = torch.tensor([[True, False, True, True]] * 5), torch.tensor([0, 2, 3, 0, 2])
    old[:, 1] = new[:, 1] = 50  # All the raw mass is on an illegal action.

    def categorical(logits):
        return distributions.Categorical(logits=logits.masked_fill(~masks, -np.inf))

    def normal(outputs):
        return distributions.Normal(outputs[:, 0], outputs[:, 2].exp())

    settings, first = torch.randn(5, 2), torch.tensor([[True, False]] * 5)
    for kind, mask, peer, ours, theirs in (
        (Categorical, masks, categorical, actions, actions),
        (Gaussian, first, normal, settings, settings[:, 0]),
    ):
        one, other = kind(old, mask), kind(new, mask)
        assert torch.allclose(one.log_chances(ours), peer(old).log_prob(theirs), atol=1e-5)
        assert torch.allclose(one.entropies(), peer(old).entropy(), atol=1e-5)
        divergences = distributions.kl_divergence(peer(old), peer(new))
        assert torch.allclose(one.divergences(other), divergences, atol=1e-5)


def test_the_clips_by_hand():
    ratios, worths = torch.tensor([0.5, 2, 0.5, 2, 9]), torch.tensor([1.0, 1, -1, -1, -1])
    assert clipped.gains(ratios, worths, 0.25, None).tolist() == [0.5, 1.25, -0.75, -2, -9]
    assert clipped.gains(ratios, worths, 0.25, 3).tolist() == [0.5, 1.25, -0.75, -2, -3]


def test_conjugate_gradient_matches_a_dense_solve():
    torch.manual_seed(0)
    root, goal = torch.randn(12, 12).double(), torch.randn(12).double()
    matrix = root @ root.T + torch.eye(12)
    found = trust_region.conjugate_gradient(lambda vector: matrix @ vector, goal, 30)
    assert torch.allclose(found, torch.linalg.solve(matrix, goal), atol=1e-5)


@pytest.mark.parametrize(("alone", "team"), [("ppo", "happo"), ("trpo", "hatrpo")])
@pytest.mark.parametrize("spec", ["gym/CartPole-v1", "gym/Pendulum-v1"])
def test_with_one_agent_the_team_learners_are_the_plain_ones(alone, team, spec):
    first, second, fresh = (learner(kind, spec, games=4) for kind in (alone, team, team))
    first.train(600)
    second.train(600)
    for name, weights in first.freeze().weights.items():
        assert (weights == second.freeze().weights[name]).all()
        assert (weights != fresh.freeze().weights[name]).any() or "scale" in name


@pytest.mark.parametrize(
    ("spec", "options"),
    [
        ("spread", {"kl": 0.3}),
        ("spread", {"recurrent": True, "unroll": 5}),
        ("arcade/breakout", {}),
        (f"{WORLDS}:dials,teams=all", {"kl": 0.001}),
    ],
)
def test_every_accepted_step_keeps_its_bound(spec, options, monkeypatch):
    improve, divergences = trust_region.improve, []

    def checked(actor, lessons, settings, rng):
        whole = lessons.portion()
        old = whole.policy(actor)
        assert torch.allclose(whole.ratios(old) @ whole.weights, torch.ones(()), atol=1e-4)
        improve(actor, lessons, settings, rng)
        divergence = old.divergences(whole.policy(actor)) @ whole.weights
        divergences.append(divergence.item() / settings.kl)

    monkeypatch.setattr(trust_region, "improve", checked)
    learner("hatrpo", spec, games=8, rollout=20, width=16, **options).train(1600)
    assert len(divergences) >= 10 and max(divergences) <= 1 and np.median(divergences) > 0.2


@pytest.mark.parametrize("spec", ["gym/CartPole-v1", "gym/Pendulum-v1"])
def test_the_curvature_is_the_divergences_second_derivative(spec):
    [(actor, lessons)] = courses(learner("trpo", spec, games=2, width=4)).items()
    portion, weights = lessons.portion(), list(actor.parameters())
    with torch.no_grad():
        old = portion.policy(actor)
    divergence = old.divergences(portion.policy(actor)) @ portion.weights
    slopes = torch.autograd.grad(divergence, weights, create_graph=True)
    vector = torch.randn(len(slope := torch.cat([part.ravel() for part in slopes])))
    expected = torch.cat([part.ravel() for part in torch.autograd.grad(slope @ vector, weights)])
    assert torch.allclose(trust_region._curvature(actor, portion, 0)(vector), expected, atol=1e-4)


@pytest.mark.parametrize("factor", [np.nan, 0])
def test_a_step_that_is_not_finite_leaves_the_weights(factor):
    trained = learner("trpo", "gym/CartPole-v1", games=4, entropy=0.0)
    [(actor, lessons)] = courses(trained).items()
    before, broken = actor.weights(), replace(lessons, advantages=lessons.advantages * factor)
    trust_region.improve(actor, broken, trained._trainer._settings, np.random.default_rng(0))
    assert all((weights == before[name]).all() for name, weights in actor.weights().items())


def test_advantages_are_weighted_by_the_ratios_of_those_already_updated():
    """Each update here moves an actor from even chances to 0.8 for action 1."""
    found, given = courses(learner("happo", f"{WORLDS}:TwoHalves", games=6, rollout=2)), []

    def improve(actor, lessons):
        given.append((list(found).index(actor), lessons.portion().advantages))
        with torch.no_grad():
            actor.head.weight.zero_()
            actor.head.bias.copy_(torch.tensor([0.2, 0.8]).log())

    for actor, lessons in found.items():
        found[actor] = replace(lessons, advantages=np.ones(48, "f4"), played=np.log([0.5] * 48))
    improve_in_turn(found, improve, np.random.default_rng(3))
    joint = np.array([lessons.portion().actions for lessons in found.values()])
    order, ratios = [seat for seat, _ in given], np.where(joint == 1, 1.6, 0.4)
    assert sorted(order) == [0, 1, 2, 3] != order
    for done, (_, weights) in enumerate(given):
        assert weights.tolist() == pytest.approx(ratios[order[:done]].prod(axis=0), rel=1e-5)
