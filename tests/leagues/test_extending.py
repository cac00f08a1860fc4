"""What a results file keeps, and refuses, when it is started or extended."""

import shutil
import sqlite3
import sys
from pathlib import Path

import pytest

import arena
from arena.games.registry import find_game
from arena.leagues import game_files
from harness import ROOT, stored

BOTS = """
import json, sqlite3
from pathlib import Path

from safetensors.numpy import load_file

HERE = Path(__file__).parent

class Eager:
    def __init__(self):
        self.place = json.loads((HERE / "weights.json").read_text())

    def act(self, view):
        return view.legal_actions[self.place]

class Lazy:
    def act(self, view):
        with open(HERE / ("weights" + ".json")) as file:
            return view.legal_actions[json.load(file)]

class Diarist(Lazy):
    def act(self, view):
        diary = HERE / "diary.txt"
        diary.write_text((diary.read_text() if diary.exists() else "") + "x")
        return super().act(view)

class Queries:
    def act(self, view):
        with sqlite3.connect(HERE / "book.db") as book:
            return view.legal_actions[book.execute("PRAGMA user_version").fetchone()[0]]

class Native:
    def act(self, view):
        return view.legal_actions[len(load_file(HERE / "net.safetensors")) - 1]
"""


@pytest.fixture
def bots():
    Path("bot").mkdir()
    Path("bot/bots.py").write_text(BOTS)
    Path("bot/weights.json").write_text("0")


def extended(bot, games):
    entrants = [f"{bot},name=bot", "random"]
    return arena.tournament("tic_tac_toe", entrants, games=games, out="r.db", workers=1)


@pytest.mark.parametrize("bot", ["Eager", "Lazy", "Diarist"])
def test_a_bot_with_new_weights_is_another_entrant(bots, bot):
    extended(f"bot/bots.py:{bot}", 2)
    shutil.move("bot", "moved")
    assert not extended(f"moved/bots.py:{bot}", 4).notices
    Path("moved/weights.json").write_text("-1")
    with pytest.raises(arena.InputError, match=r"bot reads weights\.json, which has changed"):
        extended(f"moved/bots.py:{bot}", 6)
    assert len(stored("r.db")) == 4


def test_so_is_one_whose_net_is_read_by_native_code(bots):
    import numpy as np
    from safetensors.numpy import save_file

    save_file({"w": np.zeros(1)}, "bot/net.safetensors")
    extended("bot/bots.py:Native", 2)
    save_file({"w": np.ones(1)}, "bot/net.safetensors")
    with pytest.raises(arena.InputError, match=r"net\.safetensors, which has changed"):
        extended("bot/bots.py:Native", 4)


def test_so_is_one_whose_database_has_changed(bots):
    Path("bot/book.db").touch()
    extended("bot/bots.py:Queries", 2)
    extended("bot/bots.py:Queries", 4)
    with sqlite3.connect("bot/book.db") as book:
        book.execute("PRAGMA user_version = -1")
    book.close()
    with pytest.raises(arena.InputError, match=r"book\.db, which has changed"):
        extended("bot/bots.py:Queries", 6)


@pytest.mark.parametrize(("bot", "notices"), [("Diarist", 1), ("Lazy", 0)])
def test_a_bot_that_could_pass_itself_the_cards_on_disk_is_named(bots, bot, notices):
    results = arena.tournament("kuhn_poker", [f"bot/bots.py:{bot}", "random"], games=4, out="r.db")
    assert sum("reads diary.txt" in notice for notice in results.notices) == notices
    assert arena.ratings("r.db").notices == results.notices
    assert arena.report("r.db").read_text().count("reads diary.txt") == notices


def test_a_stored_knockout_keeps_its_bracket():
    results = arena.tournament("hex:size=3", ["random"] * 5, format="knockout", games=2, out="r.db")
    assert arena.ratings("r.db").bracket == results.bracket and len(results.bracket) == 4
    final = f'Final</td><td class="text">{results.bracket[-1].winner}<'
    assert final in arena.report("r.db").read_text()


def test_anchors_are_kept_until_others_are_given():
    def elos(results):
        return {row.name: row.elo for row in results.standings}

    options = {"game": "tic_tac_toe", "agents": ["random", "mcts"], "out": "r.db"}
    arena.tournament(**options, games=4, anchors={"random": 1000})
    for results in (
        arena.tournament(**options, games=8),
        arena.resume("r.db"),
        arena.ratings("r.db"),
    ):
        assert elos(results)["random"] == 1000
    assert "<b>1000</b>" in arena.report("r.db").read_text()
    assert elos(arena.ratings("r.db", anchors={"mcts": 5}))["mcts"] == 5
    assert arena.tournament(**options, anchors={"mcts": 0}).anchors == {"mcts": 0}
    assert elos(arena.resume("r.db"))["random"] < 0


@pytest.mark.parametrize("name", ["x.pgn", "x.CSV", "x.html"])
def test_results_are_not_stored_under_the_name_of_another_kind_of_file(name):
    with pytest.raises(arena.InputError, match=r"--out x\.db"):
        arena.tournament("tic_tac_toe", ["random"] * 2, out=name)
    assert not list(Path().iterdir())


def test_a_file_of_version_1_is_read_untouched_and_upgraded_when_extended():
    path = Path(shutil.copy(ROOT / "tests/formats/1/results.db", "r.db"))
    before, games = path.read_bytes(), stored(path)
    assert arena.ratings(path).games == 4 and path.read_bytes() == before
    arena.tournament("connect_four", ["random", "alphabeta:depth=1"], games=6, out=path)
    assert stored(path)[:4] == games and len(stored(path)) == 6 and path.read_bytes()[63] == 2


PAID = """
from pathlib import Path
import gymnasium

HERE = Path(__file__).parent

class Paid(gymnasium.Env):
    action_space = observation_space = gymnasium.spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        return 0, {}

    def step(self, action):
        with (HERE / "log.txt").open("a+") as log:
            log.write("step")
        return 0, float((HERE / f"pay{action}.txt").read_text()), True, False, {}
"""


def test_a_file_is_not_extended_once_the_games_data_has_changed(in_scratch_folder):
    def play(folder, games):
        return arena.tournament(
            f"{folder}/g.py:Paid", ["random"], games=games, out="r.db", workers=1
        )

    Path("old").mkdir()
    for name, text in {"g.py": PAID, "pay0.txt": "0", "pay1.txt": "1"}.items():
        Path("old", name).write_text(text)
    play("old", 10)
    Path("old").rename("new")
    assert not play("new", 12).notices
    Path("new/pay1.txt").write_text("2")
    with pytest.raises(arena.InputError, match=r"game Paid reads pay1\.txt, which has changed"):
        play("new", 14)
    assert len(stored("r.db")) == arena.ratings("r.db").games == 12


@pytest.mark.parametrize(("more", "hooks"), [("", 0), ("def maze(): return open('maze')", 1)])
def test_deepcopy_is_slowed_by_an_audit_hook_only_beside_files(more, hooks, monkeypatch):
    rules = (ROOT / "examples/my_game.py").read_text().partition("import arena")[2]
    Path("g.py").write_text(
        f"from copy import deepcopy\nfrom dataclasses import *\nimport arena{rules}{more}"
    )
    source, added = find_game("g.py:Nim"), []
    monkeypatch.setattr(sys, "addaudithook", added.append)
    game_files.listen(source)
    assert len(added) == hooks
