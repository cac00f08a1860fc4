"""What seeded random play shows of a user's environment. It is the same in every process."""

import random
from collections.abc import Iterator
from typing import Any, NamedTuple

from arena.games.adapters.environments import Driver, Snapshot
from arena.games.game import OVER

_PLIES, _LONGEST, _GAMES = 3000, 500, 200


class Ply(NamedTuple):
    before: Snapshot
    after: Snapshot
    present: list[Any]
    """The agents that had not left the game."""


def random_games(driver: Driver) -> Iterator[list[Ply]]:
    """Long ones are left off."""
    rng, left = random.Random(0), _PLIES
    for seed in range(_GAMES):
        snapshot, plies = driver.reset(seed), list[Ply]()
        while (seat := snapshot.seat) != OVER and len(plies) < _LONGEST:
            present = list(getattr(driver.env, "agents", driver.names))
            action = rng.choice(snapshot.legal or range(driver.actions[seat].count))
            plies.append(Ply(snapshot, driver.step(seat, action), present))
            snapshot = plies[-1].after
        yield plies
        if (left := left - len(plies)) <= 0:
            return


def is_cooperative(driver: Driver) -> bool:
    """Whether returns vary, and the seats share either those or, until they leave, each reward."""
    shares_returns = shares_rewards = True
    outcomes, rewards = set(), set()
    for plies in filter(None, random_games(driver)):
        for before, after, present in plies:
            seats = map(driver.names.index, present)
            paid = {round(after.returns[seat] - before.returns[seat], 9) for seat in seats}
            shares_rewards &= len(paid) == 1
            if len(present) > 1 and after.seat < before.seat:
                rewards |= paid
        end = plies[-1].after
        shares_returns &= len(set(end.returns)) == 1
        if not (shares_returns or shares_rewards):
            return False
        outcomes.add((end.seat == OVER, end.returns[0]))
    # Rivals too are paid alike for draws, and for each step that they survive.
    returns_vary = len(outcomes) > len({is_over for is_over, _ in outcomes})
    return returns_vary and (shares_returns or len(rewards) > 1)
