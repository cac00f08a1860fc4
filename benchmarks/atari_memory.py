"""The peak memory of a DQN run on Atari whose replay holds a million decisions.

Playing them would take an hour, so a short run's replay is filled with copies of its first frames.
That is saved; then a new process resumes it, learns and saves again. It needs 15 GB of disk.
"""

import tempfile
import threading
import time
from pathlib import Path

import psutil

from timing import apart

GAME, LEARNER, SIZE = "gym/ALE/Pong-v5", "dqn:preset=nature,warmup=64", 10**6


def peak(work, out):
    """Without the pages of mapped files, which the system drops when it needs room."""
    process, highest = psutil.Process(), [0]

    def watch():
        while True:
            memory = process.memory_info()
            highest[0] = max(highest[0], memory.rss - memory.shared)
            time.sleep(0.01)

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    work(out)
    return f"{work.__name__}: {highest[0] / 1e9:.2f} GB, {time.perf_counter() - start:.0f} s"


def fill(out):
    import arena
    from arena.agents import checkpoints
    from arena.leagues.training.charter import TrainingRequest, draw_up
    from arena.leagues.training.league import League

    arena.train(GAME, LEARNER, out=out, steps=128, rating_games=2)
    league = League(
        out, draw_up(GAME, [LEARNER], TrainingRequest(), out, checkpoints.read_settings(out))
    )
    learner = league.trainees[0].learner
    replay = learner._replay
    assert replay.capacity == SIZE
    for column in (*replay.ring, replay.rewards, replay.next):
        for start in range(100, SIZE, 100):
            column[start : start + 100] = column[:100]
    replay.added = learner._actor.entered = SIZE
    league.save()


def resume(out):
    import arena

    arena.train(GAME, LEARNER, out=out, steps=512)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for work in (fill, resume):
            print(apart(peak, work, Path(scratch, "run")), flush=True)
