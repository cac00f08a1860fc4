"""Every agent and learner on every game: each pair plays, or is refused as bad input.

Games run as plain Python and stop early, as compiling each kernel for each would take an hour.
"""

import contextlib
import faulthandler
import sys
from dataclasses import fields

import numpy as np
import pytest

import arena
from arena.agents import trained
from arena.agents.agent import Views
from arena.agents.registry import AGENTS, LEARNERS, find_entrant, find_learner
from arena.games import census, extensive
from arena.games.batch import Batch
from arena.games.errors import RulesError
from arena.games.registry import GAMES, find_game
from harness import ROOT, interpreted

ODD = "ThreeSeats", "OneAction", "TwoWays", "NoObservation", "ChanceFirst", "Instant"
SMALL = {
    "connect_four": "rows=4,columns=4",
    "othello": "size=4",
    "hex": "size=3",
    "breakthrough": "rows=5,columns=3",
    "chess": "history=1",
    "go": "size=5",
    "goofspiel": "cards=3",
    "phantom_mnk": "rows=3,columns=3,connect=3",
}
SPECS = [
    *(f"{name}:{SMALL[name]}" if name in SMALL else name for name in GAMES),
    "spread:continuous=true",
    "tag:continuous=true",
    *(f"{ROOT}/tests/support/odd_games.py:{name}" for name in ODD),
]
TINY = {
    "sims": 2, "worlds": 2, "depth": 1, "memory": 1, "planning": 1, "net": "mlp", "width": 4,
    "blocks": 0, "games": 2, "lanes": 1, "rollout": 4, "replay": 64, "warmup": 8, "batch": 8,
    "reuse": 1, "epochs": 1, "iterations": 1, "replay_memory": 1,
}  # fmt: skip
PLIES = {
    "hearts": 60,
    "chess:history=1": 4,
    "spread:continuous=true": 60,
    "tag:continuous=true": 60,
}
CONTINUOUS = {"ddpg", "td3", "sac", "maddpg"}
NETS = {name for name, kind in LEARNERS.items() if "net" in kind.__dataclass_fields__}
SECONDS = 300


def tiny(name, kind):
    options = {field.name for field in fields(kind)} - ({"reuse"} if name in AGENTS else set())
    return f"{name}:{','.join(f'{k}={v}' for k, v in TINY.items() if k in options)}".rstrip(":")


def learnt(spec, source, game):
    settings = find_learner(spec, source, game).resolved(game, "cpu").settings
    learner = settings.learner(game, 0, "cpu")
    learner.train(16 if hasattr(settings, "rollout") else 2)
    learner.report()
    learner.train(0)
    trained.pack(agent := learner.freeze())
    assert not agent.refusal(game)
    return agent


def play(agent, game):
    batch, slot = Batch(game, 1), np.arange(1)
    batch.reset(slot, slot)
    with contextlib.closing(agent.player(game)) as player:
        player.reset(slot, slot)
        while len(batch.waiting()):
            assert batch.step(slot, player.act(Views(batch, slot)).actions).all()


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.rpartition(".py:")[2])
def test_each_agent_and_learner_plays_the_game_or_is_refused(spec, monkeypatch):
    monkeypatch.setattr(extensive, "MAX_NODES", 2000)
    monkeypatch.setattr(census, "_PLAIN_MOVES", 200)
    source, refused = find_game(spec), set()
    game, is_odd = interpreted(source.build()), spec.endswith(ODD)
    game.max_plies = game.max_plies if is_odd else min(game.max_plies, PLIES.get(spec, 10))
    for name, kind in (AGENTS | LEARNERS).items():
        faulthandler.dump_traceback_later(SECONDS, exit=True, file=sys.__stderr__)
        try:
            text = tiny(name, kind)
            is_agent = name in AGENTS
            agent = (
                find_entrant(text, source, game).agent if is_agent else learnt(text, source, game)
            )
        except arena.InputError as error:
            assert not isinstance(error, RulesError), name
            assert any(why in str(error) for why in ("cannot play", "cannot learn", "outgrow"))
            refused.add(name)
        else:
            play(agent, game)
        finally:
            faulthandler.cancel_dump_traceback_later()
    assert "random" not in refused
    assert {"mcts", "alphabeta"} & refused == ({"mcts", "alphabeta"} if game.secrecy else set())
    if spec.endswith("Instant"):
        assert refused == {"momcts", *LEARNERS}
    elif spec.endswith("NoObservation"):
        assert refused == {"momcts", "tdleaf", *NETS}
    elif is_odd:
        assert refused == {"momcts", *CONTINUOUS}
    else:
        assert not refused & ({"ppo", *CONTINUOUS} if game.continuous else {"ppo", "dqn", "cfr"})
