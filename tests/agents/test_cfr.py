import json
import signal
from pathlib import Path

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy as policies
from open_spiel.python.algorithms import exploitability as peer
from safetensors.numpy import load_file

import arena
from arena.agents import checkpoints
from arena.agents.agent import Views
from arena.games.batch import Batch
from harness import BOTS, launch, load_game, run, trained_agent, wait_for


@pytest.mark.parametrize(("name", "value"), [("kuhn_poker", -1 / 18), ("leduc_poker", -0.085606)])
@pytest.mark.parametrize("library", ["", "openspiel/"])
def test_cfr_plus_solves_the_small_pokers(library, name, value):
    trained = arena.train(library + name, "cfr", out="run")
    found = arena.exploitability(library + name, trained.agent)
    assert found.exploitability == pytest.approx(trained.figures["exploitability"])
    assert found.exploitability < 0.001 and found.values[0] == pytest.approx(value, abs=1e-4)


def test_cfr_plus_takes_the_same_steps_as_openspiels():
    game = pyspiel.load_game("leduc_poker")
    solver = pyspiel.CFRPlusSolver(game)
    for _ in range(10):
        solver.evaluate_and_update_policy()
    ours = arena.train("leduc_poker", "cfr", out="run", steps=10).figures["exploitability"]
    assert ours == pytest.approx(pyspiel.exploitability(game, solver.average_policy()), rel=1e-6)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("kuhn_poker", 0.458333), ("leduc_poker", 2.373611), ("openspiel/leduc_poker", 2.373611)],
)
def test_the_exploitability_of_uniform_play(name, expected):
    assert arena.exploitability(name, "random").exploitability == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "theirs"),
    [
        ("liars_dice:sides=3", "liars_dice(dice_sides=3)"),
        ("openspiel/kuhn_poker:players=3", "kuhn_poker(players=3)"),
        ("goofspiel:cards=4", "turn_based_simultaneous_game(game=goofspiel(num_cards=4))"),
    ],
)
def test_nash_conv_agrees_with_openspiel(name, theirs):
    game = pyspiel.load_game(theirs)
    expected = peer.nash_conv(game, policies.UniformRandomPolicy(game))
    assert arena.exploitability(name, "random").nash_conv == pytest.approx(expected)


def test_an_agent_that_gives_only_moves_is_sampled():
    game = pyspiel.load_game("kuhn_poker")
    expected = peer.exploitability(game, policies.FirstActionPolicy(game))
    found = arena.exploitability("kuhn_poker", f"{BOTS}:First", samples=2)
    assert (found.exploitability, found.samples) == (pytest.approx(expected), 2)
    assert 0 < arena.exploitability("kuhn_poker", "ismcts:sims=200").exploitability < 0.458


def test_perfect_play_of_an_open_game_cannot_be_exploited():
    found = arena.exploitability("tic_tac_toe", "alphabeta:depth=9", samples=1)
    assert (found.exploitability, found.values) == (0, [0, 0])


def test_outcome_sampling_converges():
    errors = []
    for steps in (10_000, 3_000_000):
        agent = arena.train("leduc_poker", "cfr:method=sampling", out="run", steps=steps).agent
        errors.append(arena.exploitability("leduc_poker", agent).exploitability)
    assert errors[0] > 0.5 and errors[1] < 0.12


@pytest.mark.parametrize(
    ("name", "steps"),
    [("liars_dice:dice=2", 300_000), ("pettingzoo/classic/leduc_holdem-v4", 3000)],
)
def test_a_game_that_cannot_be_enumerated_is_sampled_and_learnt(name, steps):
    trained = arena.train(name, "cfr", out="run", steps=steps)
    assert "choices" in trained.figures
    results = arena.tournament(name, ["run", "random"], games=2000)
    best = results.standings[0]
    assert best.name == "run" and (best.low > 0 if results.order == "elo" else best.return_low > 0)


def test_moves_are_drawn_by_the_policy():
    arena.train("openspiel/matrix_brps", "cfr", out="run")
    game, agent = load_game("openspiel/matrix_brps"), trained_agent("run")
    player = agent.player(game)
    batch, slots = Batch(game, player.width), np.arange(player.width)
    batch.reset(slots, slots)
    player.reset(slots, slots)
    drawn = np.concatenate([player.act(Views(batch, slots)).actions for _ in range(100)])
    assert np.bincount(drawn) / len(drawn) == pytest.approx([1 / 16, 10 / 16, 5 / 16], abs=0.025)


@pytest.mark.parametrize(("learner", "steps"), [("cfr", 50), ("cfr:method=sampling", 20_000)])
def test_a_resumed_run_equals_an_unbroken_one(learner, steps):
    game = "leduc_poker" if learner == "cfr" else "liars_dice:dice=2"
    arena.train(game, learner, out="whole", steps=2 * steps, seed=4)
    arena.train(game, learner, out="parts", steps=steps, seed=4)
    assert arena.train(game, learner, out="parts", steps=2 * steps).steps == 2 * steps
    whole, parts = (load_file(Path(name, checkpoints.CHECKPOINT)) for name in ("whole", "parts"))
    assert all((whole[name] == parts[name]).all() for name in ("agent0.keys", "agent0.weights"))


def test_ctrl_c_saves_and_resume_finishes():
    process = launch("train", "leduc_poker", "cfr", "--out", "run", "--minutes", 0.05)
    assert "steps after" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    assert "arena resume run" in process.communicate()[1] and process.returncode == 130
    wait_for(Path("run", checkpoints.CHECKPOINT).exists)
    answer = json.loads(run("resume", "run", "--json").stdout)
    assert answer["agent"] == "run" and answer["seconds"] >= 3 and answer["steps"] > 100


def test_a_run_keeps_to_its_game_and_its_settings():
    arena.train("kuhn_poker", "cfr", out="run", steps=5)
    arena.tournament("kuhn_poker", ["run", "random"], games=2, out="r.db")
    with pytest.raises(arena.InputError, match="trained on kuhn_poker, not leduc_poker"):
        arena.tournament("leduc_poker", ["run", "random"])
    with pytest.raises(arena.InputError, match="has learners cfr, not cfr:method=sampling"):
        arena.train("kuhn_poker", "cfr:method=sampling", out="run")
    arena.train("kuhn_poker", "cfr", out="run", steps=9)
    with pytest.raises(arena.InputError, match="trained since"):
        arena.resume("r.db")
    checkpoint = Path("run", checkpoints.CHECKPOINT)
    checkpoint.write_bytes(damaged := checkpoint.read_bytes()[:-9])
    with pytest.raises(arena.InputError, match="damaged"):
        arena.train("kuhn_poker", "cfr", out="run", steps=20)
    assert checkpoint.read_bytes() == damaged
