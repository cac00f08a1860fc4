"""Positions that searches ask a net about, and its answers, which are kept for when they recur.

Each question has a serial number, and its answer lies in a ring at that number.
"""

from typing import Any, NamedTuple

import numpy as np

from arena.games.game import Buffer, Game

OLDEST, FIRST, NEXT = range(3)
_RING_BYTES = 8 << 20


class Leaves(NamedTuple):
    questions: Buffer
    """[searches * (observation_size + seats)]: the mover's observation, then its seat, one-hot."""
    answers: Buffer
    """[ring * (actions + seats)]: logits, then the rewards to come, from the mover's seat on."""
    memo: Buffer
    """Pairs of a state's key and its serial number. With one pair, nothing is looked up."""
    serials: Buffer
    """The OLDEST answer that holds, the FIRST question not answered, and the NEXT to be asked."""
    ring: int
    question_size: int
    packed: bool
    """Whether questions take the next row. Otherwise each search has its own, as on a GPU."""


def new_leaves(game: Game[Any], searches: int, packed: bool) -> Leaves:
    question, answer = game.observation_size + game.seats, game.actions + game.seats
    remember = (
        packed and game.compiled
    )  # Python takes longer to hash a state than a net to rate it.
    ring = max(4 * searches, remember * _RING_BYTES // (4 * answer)) if packed else searches
    return Leaves(
        np.zeros(searches * question, np.float32),
        np.zeros(ring * answer, np.float32),
        np.full(2 << ring.bit_length() * remember, -1),
        np.zeros(3, np.int64),
        ring,
        question,
        packed,
    )


def ask(game: Game[Any], state: Any, leaves: Leaves, search: int) -> int:
    """The serial number of the answer for this state, which is ready if it is below FIRST."""
    serial = search
    if leaves.packed:
        serial = leaves.serials[NEXT]
        if len(leaves.memo) > 2:
            key = game.key(state)
            entry = key & len(leaves.memo) - 2
            if leaves.memo[entry] == key and leaves.memo[entry + 1] >= leaves.serials[OLDEST]:
                return int(leaves.memo[entry + 1])
            leaves.memo[entry], leaves.memo[entry + 1] = key, serial
        leaves.serials[NEXT] += 1
    start = (serial - leaves.serials[FIRST]) * leaves.question_size
    seat, seats_start = game.player(state), start + leaves.question_size - game.seats
    game.observe(state, seat, np.asarray(leaves.questions[start:seats_start]))
    leaves.questions[seats_start + seat] = 1.0
    return serial


def open_round(leaves: Leaves, searches: int) -> int:
    """Take all questions so far as answered; give a place in the ring with room for the next."""
    first = int(leaves.serials[NEXT])
    if first % leaves.ring + searches > leaves.ring:
        first += -first % leaves.ring
    leaves.serials[:] = max(leaves.serials[OLDEST], first + searches - leaves.ring), first, first
    return first % leaves.ring


def forget(leaves: Leaves) -> None:
    """The net has changed."""
    leaves.serials[OLDEST] = leaves.serials[NEXT]
