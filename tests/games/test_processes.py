import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium
import numpy as np

import arena
from harness import stored

BOTS = """
class First:
    def act(self, view):
        return view.legal_actions[0]

class Hashing:
    def act(self, view):
        return min(view.legal_actions, key=lambda action: hash(f"{action} of {view.history}"))
"""


def test_a_bots_hashes_do_not_depend_on_the_environment(monkeypatch):
    Path("bots.py").write_text(BOTS)
    moves = []
    for seed in ("6640", "12"):  # The first is what a Dask worker is given.
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        found = arena.analyse("connect_four", "bots.py:Hashing", positions=list("1234567"))
        moves.append([one.move for one in found])
    assert moves[0] == moves[1] and len(set(moves[0])) > 1


def test_tournaments_on_several_threads_are_those_of_one():
    Path("bots.py").write_text(BOTS)
    before = sys.modules["__main__"], sys.argv, dict(os.environ)

    def play(number):
        entrants = ["bots.py:First" if number % 2 else "random", "random"]
        arena.tournament("tic_tac_toe", entrants, games=4, workers=1, out=f"{number}.db")
        return stored(f"{number}.db")

    with ThreadPoolExecutor(4) as threads:
        games = list(threads.map(play, range(4)))
    assert games == [play(4), play(5)] * 2
    assert (sys.modules["__main__"], sys.argv, dict(os.environ)) == before


def test_a_bot_is_the_opponent_in_a_vector_of_daemonic_processes():
    Path("bots.py").write_text(BOTS)
    makers = [lambda: arena.to_gymnasium("tic_tac_toe", "bots.py:First")]
    vector = gymnasium.vector.AsyncVectorEnv(makers, context="spawn")
    assert all(process.daemon for process in multiprocessing.active_children())
    vector.reset(seed=0)
    info = vector.step(np.array([4]))[-1]
    vector.close()
    assert np.flatnonzero(info["action_mask"][0] == 0).tolist() == [0, 4]


def test_a_script_needs_no_guard():
    Path("script.py").write_text(
        "import arena\nprint('once')\narena.tournament('tic_tac_toe', ['random'] * 2, games=2)\n"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "once\n", "")
