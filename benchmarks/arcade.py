"""Random steps a second of the arcade games beside the MinAtar package, on one core.

Both sides start a new game when one ends. Ours are stepped as learners step them: a checked and
logged batch, called from Python.
"""

import statistics
import time

import minatar
import numpy as np

import arena
from arena.games.batch import Batch

GAMES = "breakout", "asterix", "freeway", "seaquest", "space_invaders"
WIDTHS, SECONDS, REPEATS = (512, 4096), 0.25, 3


def rate(advance):
    advance()
    start, steps = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < SECONDS:
        steps += advance()
    return steps / elapsed


def theirs(name, observes):
    env, actions = (
        minatar.Environment(name),
        np.random.default_rng(0).integers(6, size=997).tolist(),
    )

    def advance():
        for action in actions:
            if env.act(action)[1]:
                env.reset()
            if observes:
                env.state()
        return len(actions)

    return advance


def ours(name, observes, width):
    batch, slots = Batch(arena.load_game(f"arcade/{name}"), width), np.arange(width)
    rng, seats = np.random.default_rng(0), np.zeros(width, np.int64)
    plies, seeds = rng.integers(6, size=(97, width)), rng.integers(2**62, size=(97, width))
    batch.reset(slots, slots)

    def advance():
        for actions, fresh in zip(plies, seeds, strict=True):
            batch.step(slots, actions)
            if len(ended := batch.ended()):
                batch.reset(ended, fresh[: len(ended)])
            if observes:
                batch.observations(slots, seats, np.uint8)
        return plies.size

    return advance


if __name__ == "__main__":
    for name in GAMES:
        for observes in (True, False):
            sides = theirs(name, observes), *(ours(name, observes, width) for width in WIDTHS)
            rates = [[rate(side) for side in sides] for _ in range(REPEATS)]
            peer, *mine = map(statistics.median, zip(*rates, strict=True))
            ratios = (
                f"{n:,.0f} ({n / peer:.0f}x) at {w}" for n, w in zip(mine, WIDTHS, strict=True)
            )
            seen = "with" if observes else "without"
            print(
                f"{name} {seen} observations: MinAtar {peer:,.0f};", "; ".join(ratios), flush=True
            )
