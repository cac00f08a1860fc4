import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import arena
from harness import ROOT, alive, contents, launch, wait_for

NIM = (ROOT / "examples/my_game.py").read_text().replace("@arena.compiled", "")
TALLY = (ROOT / "examples/my_learner.py").read_text()
STUCK = """
import ctypes, pathlib, sys, time
def stick(how):
    pathlib.Path("stuck").touch()
    while how == "deaf":
        try:
            time.sleep(100)
        except BaseException:
            pass
    if how == "native":  # Like compiled rules, it lets go of the GIL and never looks at signals.
        libc, mutex = ctypes.CDLL(None), ctypes.create_string_buffer(256)
        libc.pthread_mutex_lock(mutex), libc.pthread_mutex_lock(mutex)
    if how == "greedy":  # Like much of SciPy, it keeps the GIL.
        sum(range(10**15))
    while True:
        pass
"""


def interrupted(*command):
    process = launch(*command)
    try:
        wait_for(Path("stuck").exists)
        time.sleep(0.2)
        family, start = process.children(recursive=True), time.monotonic()
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=20)[1]
    finally:
        if process.poll() is None:
            process.kill()
    # Two seconds hold where a core is free, and tests keep all of them busy.
    assert time.monotonic() - start < 3 and "Traceback" not in errors
    wait_for(lambda: not any(map(alive, family)), seconds=5)
    return process.returncode, errors


@pytest.mark.parametrize(
    ("command", "how", "status"),
    [
        ("check g.py:Nim", "loop", 130),
        ("analyse g.py:Nim mcts", "deaf", 130),
        ("play g.py:Nim random random", "native", 130),
        ("check g.py:Nim", "greedy", -signal.SIGKILL),
        ("tournament g.py:Nim random random --workers 1", "greedy", 130),
    ],
)
def test_rules_that_never_return_are_stopped(command, how, status):
    Path("g.py").write_text(NIM.replace("state.turn = 1 - state.turn", f"stick({how!r})") + STUCK)
    assert interrupted(*command.split())[0] == status


def test_debug_shows_where_a_worker_is_stuck():
    in_worker = "state.turn = stick('loop') if sys.argv == ['-c'] else 1 - state.turn"
    Path("g.py").write_text(NIM.replace("state.turn = 1 - state.turn", in_worker) + STUCK)
    _, errors = interrupted("tournament", "g.py:Nim", "random", "random", "--workers=1", "--debug")
    assert re.search(r'g\.py", line \d+ in stick', errors)


@pytest.fixture
def sticking_learner():
    step = "self.steps += steps"
    stick = "if self.steps > 25 and not pathlib.Path('stuck').exists(): stick('loop')"
    Path("l.py").write_text(TALLY.replace(step, f"{step}\n        {stick}") + STUCK)
    return {"steps": 40, "every": 20, "anchors": ["random"], "rating_games": 2}


def test_a_run_that_is_ended_by_force_goes_on_as_an_unbroken_one(sticking_learner):
    options = "--steps", 40, "--every", 20, "--anchor", "random", "--rating-games", 2
    status, errors = interrupted("train", "tic_tac_toe", "l.py:Tally", "--out", "cut", *options)
    assert status == 130 and "Go on with: arena resume cut" in errors
    arena.resume("cut")
    arena.train("tic_tac_toe", "l.py:Tally", out="whole", **sticking_learner)
    assert contents("cut") == contents("whole")


def test_in_a_script_a_second_press_breaks_into_a_step(sticking_learner):
    script = (
        f"import arena; arena.train('tic_tac_toe', 'l.py:Tally', out='r', **{sticking_learner})"
    )
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.DEVNULL) as process:
        try:
            wait_for(Path("stuck").exists)
            for _ in range(2):
                os.kill(process.pid, signal.SIGINT)
                time.sleep(1.2)
            assert process.wait(20) == -signal.SIGINT
        finally:
            process.kill()
