"""The disk cache must follow every edit, and its absence must not matter."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import arena
from arena.games.batch import Batch
from harness import ROOT, stored

GAME = """
from pathlib import Path
from types import SimpleNamespace
import arena, helper
from helper import length

PRIZE = float(Path(__file__).with_name("prize.txt").read_text())

@arena.compiled
class Count(arena.Game):
    seats, actions, return_range = 1, 1, (0, 1000)
    def start(self):
        return SimpleNamespace(n=0)
    def player(self, position):
        return 0 if position.n < length() else arena.OVER
    def allows(self, position, move):
        return True
    def apply(self, position, move):
        position.n += sum([1 for _ in range(1)])
    def returns(self, position, who):
        return position.n * helper.RATE + PRIZE + 0
"""


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def test_an_edit_to_a_file_that_the_game_reads_runs_no_stale_code():
    Path("count.py").write_text(GAME)
    Path("helper.py").write_text("RATE = 1\ndef length():\n    return 3\n")
    for prize in (0, 7):
        Path("prize.txt").write_text(str(prize))
        result = arena.tournament("count.py:Count", ["random"], games=1)
        assert result.standings[0].mean_return == 3 + prize


def test_stored_code_that_uses_numbas_runtime_loads_in_a_new_process():
    uses = "np.sort(np.ones(3)).sum() + len({1.5: 2, position.n: 3}) + (hash('a') == hash('a'))"
    uses += " + (print('at', position.n) is not None)"
    Path("count.py").write_text("import numpy as np" + GAME.replace("PRIZE + 0", uses))
    Path("helper.py").write_text("RATE = 1\ndef length():\n    return 3\n")
    Path("prize.txt").write_text("0")
    for _ in ("compiles", "loads"):
        assert arena.tournament("count.py:Count", ["random"], games=1).standings[0].mean_return == 9


@pytest.fixture
def install(tmp_path):
    """A copy of the package, and a way to play one fixed game with it."""
    home = tmp_path / "site" / "arena"
    shutil.copytree(ROOT / "arena", home, ignore=shutil.ignore_patterns("__pycache__"))

    def play(out, **variables):
        environment = os.environ | {"PYTHONPATH": str(home.parent)} | variables
        environment.pop("NUMBA_CACHE_DIR", None)
        script = (
            f"import arena.games.game as g; assert g.__file__.startswith({str(home)!r})\n"
            "import arena\n"
            f"arena.tournament('tic_tac_toe', ['random'] * 2, games=20, out={out!r}, workers=1)"
        )
        subprocess.run([sys.executable, "-c", script], env=environment, check=True)
        return [game.returns[0] for game in stored(out)]

    return home, play


def test_our_games_are_cached_until_a_file_they_use_is_edited(install):
    home, play = install
    before = play("a.db")
    cached = {path: path.stat().st_ino for path in home.rglob("__pycache__/arena/*[!k]")}
    assert cached and play("b.db") == before
    assert cached == {path: path.stat().st_ino for path in home.rglob("__pycache__/arena/*[!k]")}
    edit(home / "games/board/grid.py", "won * (1 - 2 * state.turn)", "won * (2 * state.turn - 1)")
    assert play("c.db") == [-value for value in before] != before


@pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's cache folder")
def test_an_install_that_cannot_be_written_works(install, tmp_path):
    home, play = install
    (home / "games/jit/__pycache__").touch()  # A file blocks the folder even for root.
    with_cache = play("a.db", XDG_CACHE_HOME=str(tmp_path / "cache"))
    assert list((tmp_path / "cache/arena").iterdir())
    assert play("b.db", XDG_CACHE_HOME=os.devnull) == with_cache


def test_games_that_differ_only_in_their_ply_limit_are_compiled_apart():
    slots = np.arange(4)
    for frames in (2, 3):
        batch = Batch(arena.load_game(f"arcade/breakout:frames={frames}"), 4)
        batch.reset(slots, slots)
        while len(batch.waiting()):
            batch.step(slots, 0 * slots)
        assert batch.log.plies.tolist() == [frames] * 4
