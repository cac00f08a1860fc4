import json
from pathlib import Path

import pytest
import toy_environments

import arena
from arena.agents.learners import global_state
from arena.games.adapters import trials
from harness import contents, load_game

LIFT = f"{toy_environments.__file__}:Lift"
ON_POLICY = "lanes=1,games=16,rollout=8,width=16,epochs=8,rate=0.01"
MADDPG = "maddpg:games=8,rollout=4,warmup=32,batch=32,reuse=8,replay=300,width=16,rate=0.01"
RATED = {"anchors": ["random"], "rating_games": 2}


@pytest.mark.parametrize(
    ("game", "learner", "loss"),
    [
        (LIFT, f"mappo:{ON_POLICY}", "value_loss"),
        (LIFT, f"hatrpo:{ON_POLICY}", "value_loss"),
        (f"{LIFT},continuous=true", MADDPG, "loss"),
    ],
    ids=["mappo", "hatrpo", "maddpg"],
)
def test_a_central_critic_predicts_what_only_the_state_shows(game, learner, loss):
    """The reward is 1 or -1 by the state, so no critic without it has a squared error below 1."""
    seeing = arena.train(game, learner, out="a", steps=512, **RATED)
    blind = arena.train(game, f"{learner},state=false", out="b", steps=512, **RATED)
    assert seeing.figures[loss] < 0.05 and blind.figures[loss] > 0.7


def test_a_run_with_states_in_its_replay_resumes_exactly():
    for out, steps in ("whole", 256), ("broken", 128), ("broken", 256):
        arena.train(f"{LIFT},continuous=true", MADDPG, out=out, steps=steps, every=128, **RATED)
    assert contents("whole") == contents("broken")


@pytest.mark.parametrize(
    ("game", "is_read"),
    [
        ("pettingzoo/mpe/simple_tag-v4", True),
        ("pettingzoo/sisl/pursuit-v6", True),
        ("pettingzoo/mpe/simple_spread-v4", False),
        ("pettingzoo/classic/rps-v2", False),
        ("pettingzoo/classic/tictactoe-v3", False),
        ("spread", False),
    ],
)
def test_the_state_is_read_where_it_adds_to_the_views(game, is_read):
    assert global_state.is_read(load_game(game), None, "mlp") == is_read


def test_a_state_that_is_asked_for_must_exist():
    with pytest.raises(arena.InputError, match=r"defines state\(\)"):
        arena.train("pettingzoo/classic/rps-v2", "mappo:state=true", out="run", steps=1)


def test_a_run_from_before_states_and_inferred_teams_goes_on_as_it_began(monkeypatch):
    def train(out, steps):
        arena.train(LIFT, f"mappo:{ON_POLICY}", out=out, steps=steps, every=128, **RATED)

    with monkeypatch.context() as patch:
        patch.setattr(trials, "is_cooperative", lambda driver: False)
        patch.setattr(global_state, "is_read", lambda *_: False)
        train("whole", 256)
        train("older", 128)
    settings = json.loads((path := Path("older/run.json")).read_text())
    settings["resolved"] = [settings["resolved"][0].replace("state=False,", "")]
    assert "state" not in settings["resolved"][0]
    path.write_text(json.dumps(settings))
    train("older", 256)
    assert contents("whole") == contents("older")
