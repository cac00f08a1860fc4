"""Whatever was loaded before, a spec runs its files as they now are."""

import os
import sys
from pathlib import Path

import pytest

import arena
from arena.games.userfile import UserFile
from harness import ROOT, stored

PARTS = """
import dataclasses, enum
class Side(enum.Enum):
    HEADS, TAILS = 0, 1
@dataclasses.dataclass
class State:
    coin: Side = Side.TAILS
    guess: int = -1
PRIZE = {prize}
"""
GAME = """
import arena
from parts import PRIZE, Side, State
class Guess(arena.Game):
    seats, actions, return_range, opening_plies, hidden = 1, 2, (0, 9), 0, {hidden}
    def start(self): return State()
    def player(self, state): return 0 if state.guess < 0 else arena.OVER
    def allows(self, state, action): return True
    def apply(self, state, action): state.guess = action
    def returns(self, state, seat):
        import parts
        return parts.PRIZE * (state.guess == state.coin.value)
    def conceal(self, state, seat): pass
    def determinize(self, state, seat, rng): pass
"""


def write(files, folder="."):
    """With one time of change, so that only the content tells of an edit."""
    for name, source in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source)
        os.utime(path, (1e9, 1e9))


def write_game(folder=".", prize=1, hidden=False):
    write({"g.py": GAME.format(hidden=hidden), "parts.py": PARTS.format(prize=prize)}, folder)
    return f"{folder}/g.py:Guess"


def prize_of(game):
    position = arena.Position(game).copy()
    position.play(1)
    return position.returns[0]


def returns(game, bot):
    out = arena.tournament(game, [bot], games=2, workers=1).out
    return [(one.reason, *one.returns) for one in stored(out)]


@pytest.fixture(autouse=True)
def own_path(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])


def test_a_bot_shares_the_classes_of_its_games_folder():
    game = write_game(prize=3)
    bot = """
import g, parts
class Bot:
    def act(self, view):
        world = view.sample()
        return int(world.state.coin is parts.Side.TAILS and isinstance(world.game, g.Guess))
"""
    write({"b.py": bot})
    assert returns(game, "b.py:Bot") == [("finished", 3)] * 2


@pytest.mark.parametrize("hidden", [False, True])
def test_a_bot_and_a_game_each_have_their_own_neighbour_of_one_name(hidden):
    game = write_game("rules", prize=3, hidden=hidden)
    bot = """
import pickle, parts
class Bot:
    def act(self, view):
        from parts import PRIZE
        world = view.sample()
        world.play(1)
        own = pickle.loads(pickle.dumps(parts.State()))
        return int((PRIZE, *world.returns, type(own)) == (7, 3, parts.State))
"""
    write({"b.py": bot, "parts.py": PARTS.format(prize=7)}, "mine")
    assert returns(game, "mine/b.py:Bot") == [("finished", 3)] * 2


def test_a_file_named_like_one_of_pythons_modules_hides_nothing_from_arena():
    game = write_game(prize=3)
    bot = "class Bot:\n    def act(self, view): return 1"
    write({"random.py": bot, "numbers.py": "1 / 0", "numpy.py": "1 / 0"})
    assert returns(game, "random.py:Bot") == [("finished", 3)] * 2


def test_an_option_may_be_an_enum_of_the_games_own():
    choice = """
class Rigged(Guess):
    def __init__(self, coin: Side = Side.TAILS): self.coin = coin
    def start(self): return State(self.coin)
"""
    write_game(prize=3)
    bot = "class Bot:\n    def act(self, view): return 0"
    write({"g.py": GAME.format(hidden=False) + choice, "b.py": bot})
    assert returns("g.py:Rigged,coin=HEADS", "b.py:Bot") == [("finished", 3)] * 2


def test_games_of_two_folders_and_of_two_versions_live_side_by_side():
    games = [arena.load_game(write_game(folder, n)) for n, folder in enumerate("abaab")]
    assert [prize_of(game) for game in games] == [0, 1, 2, 3, 4]


def test_a_learners_neighbours_leave_the_games_keys_alone():
    game = arena.load_game(write_game("rules"))
    before = game.view_key(game.start(), 0)
    write({"l.py": "import parts\ndef prize(): return parts.PRIZE", "parts.py": "PRIZE = 7"})
    assert UserFile.read("l.py", "prize", "learner")() == 7
    assert game.view_key(game.start(), 0) == before and prize_of(game) == 1


@pytest.mark.parametrize(
    ("main", "files"),
    [
        ("value = lambda: {n}", {}),
        ("from a import value", {"a.py": "from b import value", "b.py": "value = lambda: {n}"}),
        ("def value():\n import a\n return a.N", {"a.py": "N = {n}"}),
        (
            "from p import value",
            {"p/__init__.py": "from .os import *", "p/os.py": "value = lambda: {n}"},
        ),
        ("from p.q import value", {"p/q.py": "value = lambda: {n}"}),
        ("import a\na.N += {n}\nvalue = lambda: a.N", {"a.py": "N = 0"}),
        ("import importlib\nvalue = importlib.import_module('a').f", {"a.py": "f = lambda: {n}"}),
        (
            "import sys\nsys.path.append('far')\nfrom c import value",
            {"../far/c.py": "value = lambda: {n}"},
        ),
        ("n = len(open('n.txt').read())\nvalue = lambda: n", {"../n.txt": "{dots}"}),
    ],
)
def test_an_edit_runs_in_the_process_that_ran_the_old_code(main, files, monkeypatch):
    monkeypatch.setattr(sys, "path_importer_cache", {})
    for n in (1, 2, 1):
        sources = {"m.py": main} | files
        write({name: text.format(n=n, dots="." * n) for name, text in sources.items()}, "mine")
        assert UserFile.read("mine/m.py", "value")() == n


def test_a_computed_name_is_sought_in_the_files_own_folder():
    main = "import importlib\nvalue = importlib.import_module('a').f"
    for folder in ("one", "two"):
        write({"m.py": main, "a.py": f"f = lambda: {folder!r}"}, folder)
        assert UserFile.read(f"{folder}/m.py", "value")() == folder


def test_a_neighbour_that_was_deleted_or_added_is_noticed():
    write({"m.py": "from a import f", "a.py": "try: from b import f\nexcept ImportError: f = int"})
    found = [UserFile.read("m.py", "f")()]
    write({"b.py": "f = str"})
    found.append(UserFile.read("m.py", "f")())
    Path("b.py").unlink()
    assert [*found, UserFile.read("m.py", "f")()] == [0, "", 0]


def test_a_learner_is_edited_between_two_runs():
    source = (ROOT / "examples/my_learner.py").read_text()
    source = source.replace("len(self.counts)}", "parts.PRIZE}").replace(
        "import arena", "import arena, parts"
    )
    source = source.replace("usual=4000, snapshot=1000, rating_games=100", "usual=5")
    for prize in (2, 5):
        game = write_game(prize=prize)
        write({"l.py": source})
        assert arena.train(game, "l.py:Tally", out=f"run{prize}").figures == {"choices": prize}
