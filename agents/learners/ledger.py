"""Keeps each seat's last decision open until its next, and then gives the reward between them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.games.batch import Ints
from arena.games.game import Buffer, Game
from arena.games.jit.kernel import Routine

NONE, ENDED = -1, -2
"""Links to no entry. A decision whose next is NONE, as yet or for good, is only looked ahead to."""


class Outcomes(NamedTuple):
    entries: Ints
    """Decisions, which are numbered as they are made."""
    rewards: NDArray[np.float32]
    """Up to the seat's next decision."""
    next: Ints


class Ledger:
    def __init__(self, game: Game[Any], games: int, team_spirit: float) -> None:
        """A seat's reward is its own, moved by `team_spirit` towards its team's mean."""
        is_mate, own = np.equal.outer(game.team_of, game.team_of), np.eye(game.seats)
        self._blend = team_spirit * is_mate / is_mate.sum(0) + (1 - team_spirit) * own
        self._teams, self._is_joint = np.array(game.team_of), game.simultaneous
        self.open = np.full((games, game.seats), NONE)
        """Each seat's last decision, whose outcome is to come."""
        self.paid = np.zeros((games, game.seats))
        self._ticks, self._last_seats = np.zeros((2, games), np.int64)

    def close(self, slots: Ints, seats: Ints, returns: NDArray[Any], following: Ints) -> Outcomes:
        """`returns` are those of all slots. An entry is NONE where the seat had none open."""
        entries, rewards = np.empty(len(slots), np.int64), np.empty(len(slots), np.float32)
        books = self.open, self.paid, self._blend, returns
        _close(*books, slots, seats, following, entries, rewards)
        return Outcomes(entries, rewards, following)

    def moments(self, slots: Ints, seats: Ints) -> Ints:
        """Numbers that, since `rewind`, only the decisions of one team's joint action share."""
        found = np.empty(len(slots), np.int64)
        _tick(self._ticks, self._last_seats, self._teams, self._is_joint, slots, seats, found)
        return found

    def rewind(self) -> None:
        self._ticks[:] = self._last_seats[:] = 0


@Routine
def _close(
    opened: Buffer,
    paid: Buffer,
    blend: Buffer,
    returns: Buffer,
    slots: Buffer,
    seats: Buffer,
    following: Buffer,
    entries: Buffer,
    rewards: Buffer,
) -> None:
    for i in range(len(slots)):
        slot, seat, earned = slots[i], seats[i], 0.0
        for mate in range(len(blend)):
            earned += returns[slot, mate] * blend[mate, seat]
        entries[i], rewards[i] = opened[slot, seat], earned - paid[slot, seat]
        opened[slot, seat], paid[slot, seat] = following[i], earned


@Routine
def _tick(
    ticks: Buffer,
    last_seats: Buffer,
    teams: Buffer,
    is_joint: bool,
    slots: Buffer,
    seats: Buffer,
    moments: Buffer,
) -> None:
    for i in range(len(slots)):
        slot, seat = slots[i], seats[i]
        ticks[slot] += seat <= last_seats[slot] or not is_joint
        last_seats[slot] = seat
        moments[i] = (ticks[slot] * len(ticks) + slot) * len(teams) + teams[seat]
