"""Kills tournaments and training runs at random moments, and checks that nothing is lost: [KILLS].

After each kill, all that was stored before must still be there. A run that gets to its end must
equal one that was never killed, and then begins anew.
"""

import contextlib
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from safetensors.numpy import load_file

import arena
from arena.agents import checkpoints

RATED = "--anchor random --rating-games 8 --pool 200"  # So that no snapshot is dropped.
RUNS = {
    "robin.db": "tournament connect_four random mcts:sims=300 alphabeta:depth=4 --games 1500",
    "swiss.db": f"tournament tic_tac_toe {'mcts:sims=30 random ' * 4} --format swiss --games 4000",
    "table": f"train tic_tac_toe q_learning sarsa --steps 120000 --every 4000 {RATED}",
    "maze": f"train gridworld dyna_q --steps 150000 --every 5000 {RATED}",
    "net": f"train spread mappo:games=32,width=16 --steps 64000 --every 2400 {RATED}",
}


def held(path):
    """The stored games, the snapshots' bytes, and the checkpoint's steps."""
    games, steps, checkpoint = set(), 0, path / checkpoints.CHECKPOINT
    database = path if path.suffix else path / checkpoints.RESULTS
    if database.exists():
        try:
            games = set(map(repr, arena.read_games(database)))
        except arena.InputError as error:
            assert "holds no tournament" in str(error)
    if checkpoint.exists():
        steps = checkpoints.read_arrays(checkpoint, checkpoints.read_settings(path), "")[0]["steps"]
    snapshots = {file.name: weights(file) for file in path.glob("snapshots/*.safetensors")}
    return games, snapshots, steps


def weights(file):
    return {name: array.tobytes() for name, array in load_file(file).items()}


def launch(name, path):
    command = [sys.executable, "-m", "arena", *shlex.split(RUNS[name]), "--out", path]
    return psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def last_change(path):
    with contextlib.suppress(FileNotFoundError):
        return (path if path.suffix else path / checkpoints.CHECKPOINT).stat().st_mtime_ns


def verify_whole(path, whole):
    assert held(path) == held(whole)
    if path.is_dir():
        assert weights(path / checkpoints.CHECKPOINT) == weights(whole / checkpoints.CHECKPOINT)
    shutil.rmtree(path) if path.is_dir() else path.unlink()


def survive(name, kills, folder, rng):
    """Gives how often the run got to its end. A tenth of the kills come before it has begun."""
    path, whole, ends = folder / name, folder / f"whole-{name}", 1
    assert launch(name, whole).wait() == 0
    while kills:
        before, changed, process = held(path), last_change(path), launch(name, path)
        is_early = rng.random() < 0.1
        while not is_early and last_change(path) == changed and process.poll() is None:
            time.sleep(0.002)
        time.sleep(rng.uniform(0, 1 if is_early else 0.25))
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
        errors, after = process.communicate()[1], held(path)
        assert process.returncode <= 0 and "Traceback" not in errors, errors
        assert before[0] <= after[0] and before[1].items() <= after[1].items()
        assert before[2] <= after[2]
        if process.returncode:
            kills -= 1
        else:
            verify_whole(path, whole)
            ends += 1
    assert launch(name, path).wait() == 0
    verify_whole(path, whole)
    return ends


if __name__ == "__main__":
    each = int((sys.argv[1:] or [200])[0]) // len(RUNS)
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[2:] or RUNS:
            ends = survive(name, each, Path(scratch), random.Random(name))
            print(f"{name}: {each} kills lost nothing, and {ends} runs ended whole", flush=True)
