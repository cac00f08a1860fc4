"""What seeded random play shows of a user's environment. It is the same in every process."""

import random
from collections.abc import Iterator

from arena.games.adapters.environments import Driver, Snapshot
from arena.games.game import OVER

_PLIES, _LONGEST, _GAMES = 3000, 500, 200


def random_games(driver: Driver) -> Iterator[Snapshot]:
    """Where each game ends, or is left off."""
    rng, left = random.Random(0), _PLIES
    for seed in range(_GAMES):
        snapshot = driver.reset(seed)
        for _ in range(_LONGEST):
            if (seat := snapshot.seat) == OVER:
                break
            action = rng.choice(snapshot.legal or range(driver.actions[seat].count))
            snapshot, left = driver.step(seat, action), left - 1
        yield snapshot
        if left <= 0:
            return


def is_cooperative(driver: Driver) -> bool:
    """Whether the seats' returns vary, and always together. Draws alone would show nothing."""
    outcomes = set()
    for snapshot in random_games(driver):
        if len(set(snapshot.returns)) > 1:
            return False
        outcomes.add((snapshot.seat == OVER, snapshot.returns[0]))
    return len(outcomes) > len({is_over for is_over, _ in outcomes})
