import numpy as np
import pytest

import arena
from arena.games import conformance
from arena.games.batch import Batch
from harness import load_game

SLOT = np.zeros(1, np.int64)


@pytest.mark.parametrize(
    ("ours", "theirs", "options"),
    [
        ("spread", "simple_spread-v4", {}),
        ("speaker_listener", "simple_speaker_listener-v4", {}),
        ("tag", "simple_tag-v4", {}),
        ("spread:continuous=true", "simple_spread-v4", {}),
        ("tag:predators=2,prey=2,obstacles=3,frames=60", "simple_tag-v4", {"num_good": 2}),
    ],
)
def test_every_step_equals_mpe2s(ours, theirs, options):
    import mpe2  # noqa: F401
    import pettingzoo

    if options:
        options |= {"num_adversaries": 2, "num_obstacles": 3, "max_cycles": 60}
    game = load_game(ours)
    env = pettingzoo.make(
        "parallel", f"mpe/{theirs}", continuous_actions=game.continuous, **options
    )
    batch, rng, rewards = Batch(game, 1), np.random.default_rng(0), []
    for seed in range(25):
        env.reset(seed=seed)
        batch.reset(SLOT, SLOT + seed)
        world, state = env.unwrapped.world, batch.states[0]
        for body, x, y in zip(world.entities, state.x, state.y, strict=True):
            body.state.p_pos = np.array([x, y])
        world.agents[0].goal_b = world.landmarks[state.goal]
        habits = rng.integers(5, size=game.seats)  # They lead to crashes and out of bounds.
        while env.agents:
            actions = {}
            for name, habit in zip(env.agents, habits, strict=True):
                if game.continuous:
                    levels = rng.integers(game.actions, size=(1, 5))
                    actions[name] = game.action_bounds[0].values(levels)
                    assert batch.step(SLOT, levels).all()
                    continue
                assert batch.masks(SLOT).sum() == env.action_space(name).n
                actions[name] = rng.choice([habit, rng.integers(5)]) % env.action_space(name).n
                assert batch.step(SLOT, SLOT + actions[name]).all()
            seen, paid, _, truncated, _ = env.step(actions)
            assert batch.log.rewards[0] == pytest.approx(list(paid.values()), abs=1e-6)
            for seat, view in enumerate(seen.values()):
                mine = batch.observations(SLOT, SLOT + seat)[0]
                assert mine[: len(view)] == pytest.approx(view, abs=1e-6)
                assert not mine[len(view) :].any()
            assert len(batch.ended()) == all(truncated.values())
            rewards.append(list(paid.values()))
        assert batch.cut_short(SLOT)[0].all()
    assert np.ptp(rewards, axis=1).any() == (ours != "speaker_listener")  # Bodies did touch.
    adapted = load_game(f"pettingzoo/mpe/{theirs}")
    assert options or (adapted.team_of, adapted.observation_shape) == (
        game.team_of,
        game.observation_shape,
    )


@pytest.mark.parametrize("name", ["spread", "speaker_listener", "tag", "spread:continuous=true"])
def test_the_contract_holds(name, monkeypatch):
    monkeypatch.setattr(conformance, "_GAMES", 4)
    assert conformance.survey(load_game(name)).games


def test_the_listener_is_shown_the_last_word_but_not_the_goal_or_a_sealed_word():
    def shown(goal, *moves):
        position = arena.Position(load_game("speaker_listener"))
        position.state.goal = goal
        for move in moves:
            position.play(position.parse(move))
        return position.text(1), position.observation(1).tolist()

    assert shown(0, "red", "up", "green") == shown(2, "red", "up", "blue")
    assert "heard red" in shown(2, "red", "up")[0]
