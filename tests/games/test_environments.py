import sys

import gymnasium
import numpy as np
import pettingzoo
import pytest

import arena
from arena.games.adapters import libraries, openspiel
from arena.leagues.plan import Planner, Request
from arena.leagues.referee import Referee
from arena.leagues.schedule import Schedule
from arena.leagues.store import Store
from harness import BOTS, GAMES, load_game, stored

ZOO = [name for name in libraries.catalogue() if name.split("/")[1] in ("classic", "mpe")]
# Importing OpenSpiel's Python algorithms, as other tests do, registers its Python games too.
NATIVE = [name for name in openspiel.catalogue() if not name.startswith(("python_", "chat_"))]
SPIEL = [name for name in NATIVE if not openspiel.needs_options(name)]
GYM = ["gym/CartPole-v1", "gym/Taxi-v4", "gym/Blackjack-v1", "gym/FrozenLake-v1:map_name=8x8"]
EVERY = [*(f"openspiel/{name}" for name in [*SPIEL, "coop_to_1p"]), *ZOO, *GYM]


def test_the_catalogue_is_whole():
    assert (len(SPIEL) + 1, len(ZOO)) == (109, 21)


@pytest.mark.parametrize("name", EVERY)
def test_random_play_finishes_is_stored_and_replays(name, tmp_path):
    plan = Planner(name, ["random"] * 2, Request(games=1)).plan(None, [])
    schedule = Schedule.gauntlet(plan.format.field, 1)
    fixtures = schedule.fixtures(np.arange(1), np.arange(1, schedule.size + 1))
    referee = Referee(load_game(name), plan.brief.entrants, plan.brief.conditions)
    with Store(tmp_path / "r.db", create=True) as store:
        store.begin(plan.settings, plan.entrants)
        store.add(fixtures, referee.play(fixtures))
    assert arena.ratings("r.db").games == len(fixtures.id)
    for record in stored("r.db"):
        position = arena.Position(arena.load_game(name), record.seed)
        for move in record.moves:
            position.play(position.parse(move))
        assert record.reason == "finished" and position.is_over
        assert position.returns == record.returns


def test_a_stored_episode_replays_in_gymnasium_itself():
    arena.tournament("gym/Taxi-v4", ["random"], games=3, out="r.db", workers=1)
    for record in stored("r.db"):
        env = gymnasium.make("Taxi-v4")
        env.reset(seed=record.seed % 2**31)
        assert sum(env.step(int(move))[1] for move in record.moves) == record.returns[0]


def test_a_team_is_one_entrant_and_replays_in_pettingzoo_itself():
    name = "mpe/simple_tag-v4"
    results = arena.tournament(
        f"pettingzoo/{name}:max_cycles=5", ["random"] * 2, games=4, out="r.db"
    )
    assert results.order == "mean_return"
    for record in stored("r.db"):
        assert len(set(record.players[:3])) == 1 and record.players[3] != record.players[0]
        env, totals = pettingzoo.make("parallel", name, max_cycles=5), np.zeros(4)
        env.reset(seed=record.seed % 2**31)
        for joint in np.array(record.moves, int).reshape(5, 4):
            rewards = env.step(dict(zip(env.possible_agents, joint, strict=True)))[1]
            totals += [rewards[agent] for agent in env.possible_agents]
        assert totals.tolist() == record.returns


@pytest.mark.parametrize(
    "name",
    [
        "pettingzoo/classic/tictactoe-v3",
        f"{GAMES}:zoo_tic_tac_toe,hidden=false,deterministic=true,low=-1,high=1",
    ],
)
def test_an_open_deterministic_game_is_searched_by_replay(name):
    for agent in ("mcts:sims=200", "alphabeta:depth=2"):
        [found] = arena.analyse(name, agent, moves="0 3 1 4")
        assert (found.move, found.value, found.proven) == ("2", 1, True)


def test_undeclared_games_are_taken_as_hidden_and_random():
    with pytest.raises(arena.InputError, match="hidden information"):
        arena.tournament(f"{GAMES}:frozen_lake", ["alphabeta"])
    with pytest.raises(arena.InputError, match="future luck"):
        arena.tournament("gym/Taxi-v4:is_rainy=true", ["mcts"])
    declared = f"{GAMES}:frozen_lake,hidden=false,deterministic=true,high=1"
    assert arena.tournament(declared, ["alphabeta:depth=6"], games=1).standings[0].mean_return == 1


def test_a_function_may_give_a_game_of_openspiel():
    results = arena.tournament(f"{GAMES}:spiel_nim", ["alphabeta:depth=8", "random"], games=20)
    assert results.standings[0].name == "alphabeta:depth=8"


@pytest.mark.parametrize("name", ["gym/Taxi-v4", "pettingzoo/classic/texas_holdem-v4"])
def test_bots_play_environments(name):
    results = arena.tournament(name, [f"{BOTS}:First", "random"], games=4, workers=1)
    assert not any(row.forfeits for row in results.standings)


def test_a_forfeit_cannot_pay_where_returns_have_no_floor():
    results = arena.tournament("gym/Taxi-v4", [f"{BOTS}:Faulty,fault=crash", "random"], games=6)
    assert [row.forfeits for row in results.standings] == [0, 6]


@pytest.mark.parametrize(
    ("name", "module", "command"),
    [
        ("gym/ALE/Pong-v5", "ale_py", "pip install 'ale-py'"),
        ("pettingzoo/mpe/simple-v3", "mpe2", "pip install 'mpe2'"),
        ("pettingzoo/sisl/multiwalker-v10", "Box2D", r"pip install 'pettingzoo\[sisl\]'"),
    ],
)
def test_a_missing_package_gives_the_command_that_installs_it(name, module, command, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(arena.InputError, match=command):
        arena.load_game(name)
