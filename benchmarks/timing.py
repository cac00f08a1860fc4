"""What the learners' benchmarks share."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor


def rate(train, chunk, seconds, first=0):
    """Steps a second, after `first` steps and two chunks that are not timed."""
    train(first + 2 * chunk)
    start, steps = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < seconds:
        train(chunk)
        steps += chunk
    return steps / elapsed


def learner(spec, settings, seed=0):
    import arena

    game = arena.load_game(spec)
    made = settings.resolved(game, "cpu").learner(game, seed, "cpu")
    made.train(0)
    return made


def apart(function, *arguments):
    """In a new process, so that neither side inherits the other's threads."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()
