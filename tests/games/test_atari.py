import numpy as np
import pytest

import arena
from arena.agents.learners.dqn.settings import Dqn
from arena.agents.learners.replay import entry_bytes
from arena.games.batch import Batch
from harness import contents, load_game

pytest.importorskip("ale_py")
SHORT = "gym/ALE/SpaceInvaders-v5:max_num_frames_per_episode=1000"


def test_the_vector_plays_the_referees_games_with_unclipped_scores():
    game, slots, rng = load_game(SHORT), np.arange(2), np.random.default_rng(0)
    vector, plain = batches = game.vectorised(2), Batch(game, 2)
    for batch in batches:
        batch.reset(slots, slots + 2**40)
    while len(plain.waiting()) == 2:
        actions = rng.integers(game.actions, size=2)
        for batch in batches:
            batch.step(slots, actions)
        assert (vector.observations(slots, 0 * slots) == plain.observations(slots, 0 * slots)).all()
    assert game.observation_shape == (4, 84, 84) and (vector.log.seat == plain.log.seat).all()
    assert (vector.log.returns == plain.log.returns).all() and plain.log.returns.max() % 5 == 0
    assert plain.log.returns.max() >= 15 and vector.cut_short(plain.ended())[0].all()
    assert plain.cut_short(plain.ended())[0].all() and "@" in plain.position(0).text(0)


def test_actions_stick_by_default():
    def frames(spec):
        position = arena.Position(load_game(spec))
        for move in ["right", "left"] * 20:
            position.play(position.parse(move))
        return position.observation(0)

    pong = "gym/ALE/Pong-v5:repeat_action_probability="
    assert (frames("gym/ALE/Pong-v5") == frames(f"{pong}0.25")).all()
    assert (frames("gym/ALE/Pong-v5") != frames(f"{pong}0")).any()


def test_each_frame_is_stored_once_and_the_stacks_come_back_whole():
    game = load_game(SHORT)
    assert 10**6 * entry_bytes(game, 0) < 7.2e9
    learner = Dqn(games=2, rollout=150, replay=1000).resolved(game, "cpu").learner(game, 0, "cpu")
    seen, evaluate = [], learner._actor.net.evaluate
    learner._actor.net.evaluate = lambda *inputs: seen.append(inputs[0]) or evaluate(*inputs)
    learner.train(600)
    stacks = np.concatenate(seen)
    assert learner.progress()["games"] == 2 and learner.progress()["training_return"] > 10
    assert (learner._replay.observations(np.arange(len(stacks))).ravel() == stacks.ravel()).all()
    assert learner._replay.rewards.max() == 1


def test_a_run_goes_on_exactly():
    game = "gym/ALE/Pong-v5:max_num_frames_per_episode=150"
    learner = "dqn:games=2,rollout=8,replay=100,warmup=32,batch=8,reuse=0.5,width=16"
    arena.train(game, learner, out="whole", steps=128, rating_games=2)
    for steps in (96, 128):
        arena.train(game, learner, out="parts", steps=steps, rating_games=2)
    assert contents("whole") == contents("parts")
