import copy

import numpy as np
import pytest
import torch

from arena.agents.learners.alphazero.replay import Replay
from arena.agents.learners.alphazero.selfplay import ILLEGAL, Lessons
from arena.agents.learners.alphazero.settings import AlphaZero
from arena.agents.learners.dqn.settings import Dqn
from arena.agents.nets import action_net, blueprint
from arena.agents.nets.devices import threads
from arena.agents.nets.optimiser import Optimiser
from arena.agents.nets.patterns import Patterns
from arena.agents.nets.policy_value import new_net
from harness import after, load_game, toy


def plan_for(name, **options):
    game = load_game(name)
    seen = blueprint.survey(game)
    inputs = np.hstack([seen.observations, np.eye(game.seats)[[0] * len(seen.observations)]])
    return AlphaZero(**options).resolved(game, "cpu").blueprint(game, seen), np.float32(inputs)


@pytest.mark.parametrize(
    ("name", "kind", "pieces", "reach"),
    [
        ("connect_four", "patterns", 2, 4),
        ("tic_tac_toe", "patterns", 2, 3),
        ("openspiel/othello", "patterns", 2, 4),
        ("openspiel/chess", "patterns", 12, 2),
        ("pettingzoo/classic/connect_four-v3", "patterns", 2, 4),
        ("openspiel/backgammon", "mlp", 0, 0),
    ],
)
def test_the_net_follows_from_the_game(name, kind, pieces, reach):
    plan, _ = plan_for(name)
    assert (plan.kind, len(plan.pieces), plan.reach) == (kind, pieces, reach)


def test_connect_four_has_69_lines_and_30_squares():
    assert len(blueprint.patterns(6, 7, 4)) == 69 + 30


def test_patterns_and_their_gradient_equal_plain_indexing():
    plan, inputs = plan_for("connect_four")
    layer, inputs = (
        Patterns(plan.shape, plan.pieces, plan.reach, 8),
        torch.from_numpy(inputs[-200:]),
    )
    cells = (inputs[:, :42] + 2 * inputs[:, 42:84]).long()
    rows = [
        81 * i + cells[:, g] @ 3 ** torch.arange(4)
        for i, g in enumerate(blueprint.patterns(6, 7, 4))
    ]
    plain, ours, slope = sum(layer.table[r] for r in rows), layer(inputs), torch.randn(200, 8)
    assert torch.allclose(plain, ours, atol=1e-5)
    expected, found = (torch.autograd.grad(y, layer.table, slope)[0] for y in (plain, ours))
    assert torch.allclose(expected, found, atol=1e-4)


@pytest.mark.parametrize("net", ["patterns", "conv", "mlp"])
def test_an_answer_does_not_depend_on_its_batch(net):
    plan, inputs = plan_for("connect_four", net=net)
    net = new_net(plan, 0, "cpu")
    net.head.reset_parameters()
    with threads(1):
        whole = net.evaluate(inputs[-512:])
        for count in (1, 2, 7, 9, 33, 101):
            assert (net.evaluate(inputs[-count:]) == whole[-count:]).all()


def numbered(start, count, game):
    values = np.arange(start, start + count, dtype=np.float32)[:, None].repeat(game.seats, 1)
    inputs = np.zeros((count, game.observation_size + game.seats), np.float32)
    return Lessons(inputs, np.zeros((count, game.actions), np.float32), values)


def test_replay_draws_evenly_from_the_newest_and_survives_a_restart():
    game, rng = toy("SeenRace"), np.random.default_rng
    replay, twin = Replay(game, 0, 1, "cpu"), Replay(game, 0, 1, "cpu")
    for count in (10, 50, 30, 200, 1):
        replay.add(numbered(replay.added, count, game))
        drawn = replay.sample(20_000, rng(0)).values[:, 0].long().numpy()
        held = np.arange(max(0, replay.added - replay.capacity), replay.added)
        assert np.bincount(drawn - held[0]) == pytest.approx([20_000 / len(held)] * len(held), 0.3)
        twin.restore(replay.state())
        assert (twin.sample(20_000, rng(0)).values[:, 0].numpy() == drawn).all()


def test_replay_turns_the_policy_with_the_board():
    game = load_game("tic_tac_toe")
    seen = after(game, "a1 b1").observation(0).ravel()
    policy = np.where(seen[:9] + seen[9:18], ILLEGAL, 0)
    policy[2] = 1  # In line with the two stones, beside the opponent's.
    replay = Replay(game, 1, 1, "cpu")
    replay.add(Lessons(np.float32([[*seen, 1, 0]]), np.float32([policy]), np.zeros((1, 2))))
    inputs, policies, _ = replay.sample(400, np.random.default_rng(0))
    assert len(inputs.unique(dim=0)) == 8
    assert ((policies == ILLEGAL) == (inputs[:, :9] + inputs[:, 9:18] == 1)).all()
    own, other = inputs[:, :9].argmax(1), inputs[:, 9:18].argmax(1)
    assert (policies.argmax(1) == 2 * other - own).all()


def test_the_optimiser_is_torchs_adamw():
    """It calls the kernel that torch keeps private, so a change there must show here."""
    ours, inputs = torch.nn.Linear(3, 2), torch.randn(5, 3)
    theirs, optimiser = copy.deepcopy(ours), Optimiser(ours, 0.1)
    peer = torch.optim.AdamW(theirs.parameters(), 0.05, (0.9, 0.99), weight_decay=0.1)
    for _ in range(4):
        optimiser.descend(ours(inputs).square().sum(), 0.05)
        peer.zero_grad()
        theirs(inputs).square().sum().backward()
        peer.step()
    assert torch.allclose(ours.weight, theirs.weight, atol=1e-6)


def test_the_nature_net_learns_alike_in_coarse_numbers():
    pytest.importorskip("ale_py")
    game, rng = load_game("gym/ALE/Pong-v5"), np.random.default_rng(0)
    plan = Dqn().resolved(game, "cpu").blueprint(game, blueprint.survey(game))
    inputs = rng.integers(256, size=(8, game.observation_size), dtype=np.uint8), np.zeros(8, int)
    net, found = action_net.new_net(plan, 0, "cpu"), []
    for precision in (net.precision, lambda: torch.autocast("cpu", torch.bfloat16)):
        net.precision = precision
        outputs = net(*inputs, None)[0]
        slopes = torch.autograd.grad(outputs.square().sum(), list(net.parameters()))
        found.append((outputs, torch.cat([slope.flatten() for slope in slopes])))
    (exact, exact_slope), (coarse, coarse_slope) = found
    assert coarse.dtype == torch.float32 and 0 < (coarse - exact).abs().max() < 0.02
    assert torch.cosine_similarity(exact_slope, coarse_slope, 0) > 0.99
