"""The latest decisions of all games in one ring, each linked to its seat's last and next.

So returns can be summed over any number of moves, and a stack of frames stores only its newest.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.agents.learner import Arrays
from arena.agents.learners.ledger import ENDED, NONE, Outcomes
from arena.agents.learners.priorities import Priorities
from arena.agents.learners.rollouts import Turn
from arena.games.batch import Ints
from arena.games.game import Buffer, Game
from arena.games.jit.kernel import Routine

_PIECE_BYTES = 64 << 20


class Entries(NamedTuple):
    """Entries are numbered as they are added. In the ring, links are places rather than numbers."""

    frames: NDArray[Any]
    masks: NDArray[np.bool_]
    seats: NDArray[np.int8]
    memories: NDArray[np.float32]
    """Of a recurrent net, before the decision."""
    actions: NDArray[Any]
    """Or rows of settings from -1 to 1."""
    values: NDArray[np.float32]
    """Of the best action, as the net then saw it."""
    is_greedy: NDArray[np.bool_]
    previous: Ints
    mates: Ints
    """[entries, others]: the rest of the team's joint action, if a critic wants it."""
    states: NDArray[np.float32]
    """The environment's global state, likewise."""


class Outlook(NamedTuple):
    """A return is `earned` plus `share` times the value at `reached`."""

    earned: NDArray[np.float32]
    share: NDArray[np.float32]
    reached: Ints


def entries_of(game: Game[Any], turn: Turn, actions: NDArray[Any]) -> Entries:
    """With no values, all greedy, and no mates or states."""
    count, newest = len(actions), turn.observations[:, -(game.observation_size // game.stacked) :]
    facts = newest, turn.masks, turn.seats.astype(np.int8), turn.memories, actions
    blanks = np.zeros(count, np.float32), np.ones(count, bool)
    unused = np.zeros((count, 0), np.int64), np.zeros((count, 0), np.float32)
    return Entries(*facts, *blanks, turn.previous, *unused)


def blank_entries(
    game: Game[Any], count: int, memory: int, mates: int = 0, state: int = 0
) -> Entries:
    frame = game.observation_size // game.stacked
    return Entries(
        np.zeros((count, frame), np.uint8 if game.pixels else np.float32),
        np.zeros((count, game.mask_width), bool),
        np.zeros(count, np.int8),
        np.zeros((count, memory), np.float32),
        np.zeros((count, game.mask_width), np.float32)
        if game.continuous
        else np.zeros(count, np.int64),
        np.zeros(count, np.float32),
        np.zeros(count, bool),
        np.zeros(count, np.int64),
        np.zeros((count, mates), np.int64),
        np.zeros((count, state), np.float32),
    )


def entry_bytes(game: Game[Any], memory: int, mates: int = 0, state: int = 0) -> int:
    """With 44 for the outcome and the priority."""
    return sum(column.nbytes for column in blank_entries(game, 1, memory, mates, state)) + 44


class Replay:
    def __init__(
        self,
        game: Game[Any],
        capacity: int,
        memory: int,
        prioritized: bool,
        mates: int = 0,
        state: int = 0,
    ) -> None:
        self.capacity, self.added, self._stacked = capacity, 0, game.stacked
        # NONE indexes a spare last entry, which stays blank.
        self.ring = blank_entries(game, capacity + 1, memory, mates, state)
        self.rewards, self.next = np.zeros(capacity + 1, np.float32), np.full(capacity + 1, NONE)
        self.ring.previous[NONE] = self.ring.mates[NONE] = NONE
        self.priorities = Priorities(capacity) if prioritized else None

    def warm_up(self) -> None:
        self.look_ahead(np.zeros(0, np.int64), 1, 1.0, 1.0)
        if self.priorities:
            spare = Priorities(1)
            spare.assign(spare.draw(1, 1.0, np.random.default_rng(0))[0], 1.0)

    def add(self, decisions: Entries, outcomes: Outcomes) -> None:
        count = len(decisions.actions)
        places = np.arange(self.added, self.added + count)[-self.capacity :] % self.capacity
        decisions = decisions._replace(
            previous=self._placed(decisions.previous), mates=self._placed(decisions.mates)
        )
        for column, values in zip(list[Any](self.ring), list[Any](decisions), strict=True):
            column[places] = values[-self.capacity :]
        self.added += count
        kept = outcomes.entries >= self.added - self.capacity
        closed = outcomes.entries[kept] % self.capacity
        self.next[places] = NONE
        self.next[closed] = self._placed(outcomes.next[kept])
        self.rewards[closed] = outcomes.rewards[kept]
        if self.priorities:
            self.priorities.assign(places, 0.0)
            self.priorities.assign(closed, self.priorities.highest)

    def sample(
        self, count: int, length: int, correction: float, rng: np.random.Generator
    ) -> tuple[Ints, NDArray[np.float32]]:
        """[length, count]: runs of one seat's decisions, and weights that are 0 for the useless."""
        if self.priorities:
            starts, weights = self.priorities.draw(count, correction, rng)
        else:
            starts = rng.integers(min(self.added, self.capacity), size=count)
            weights = np.ones(count, np.float32)
        runs = [starts]
        for _ in range(length - 1):
            runs.append(self.next[runs[-1]].clip(NONE))
        if self._stacked > 1:  # The oldest entries' earlier frames are overwritten.
            stacks = self._stacks(starts)
            ages = np.where(
                stacks == NONE, self.capacity, (self.added - 1 - stacks) % self.capacity
            )
            weights *= (ages[:, :-1] >= ages[:, 1:]).all(axis=1)
        if self.ring.mates.shape[1]:  # Of the very oldest, the partners may be overwritten.
            mates = self.ring.mates[starts]
            weights *= (
                (mates == NONE) | (self.ring.mates[mates] == starts[:, None, None]).any(2)
            ).all(1)
        entries = np.array(runs)
        return entries, weights * (self.next[entries] != NONE)

    def look_ahead(self, entries: Ints, moves: int, discount: float, trace: float) -> Outlook:
        """Over `moves` decisions, or up to a random one. With a `trace`, this is Watkins's Q(λ)."""
        earned, share = np.zeros((2, len(entries)), np.float32)
        outlook = Outlook(earned, share, entries.copy())
        columns = self.next, self.rewards, self.ring.values, self.ring.is_greedy
        _look_ahead(*columns, moves, float(discount), float(trace), outlook)
        return outlook

    def observations(self, entries: Ints) -> NDArray[Any]:
        """[entries, observation_size]"""
        return self.ring.frames.take(self._stacks(entries), axis=0).reshape(len(entries), -1)

    def _stacks(self, entries: Ints) -> Ints:
        stack = [entries]
        for _ in range(self._stacked - 1):
            stack.insert(0, self.ring.previous[stack[0]])
        return np.stack(stack, axis=1)

    def _placed(self, links: Ints) -> Ints:
        return np.where(links < 0, links, links % self.capacity)

    def state(self) -> Arrays:
        """Views, in pieces: the ring may fill most of the memory, and must never be there twice."""
        columns = self.ring._asdict() | {"rewards": self.rewards, "next": self.next}
        pieces = {"sums": self.priorities.sums} if self.priorities else {}
        filled = min(self.added, self.capacity)
        for name, column in columns.items():
            rows = max(1, _PIECE_BYTES // max(1, column[0].nbytes))
            for start in range(0, filled if column.size else 0, rows):
                pieces[f"{name}.{start}"] = column[start : min(start + rows, filled)]
        return pieces

    def restore(self, added: int, state: Arrays, prefix: str) -> None:
        """Each piece is taken out of `state`, and so freed."""
        self.added = added
        for name, piece in self.state().items():
            piece[:] = state.pop(prefix + name)


@Routine
def _look_ahead(
    links: Buffer,
    rewards: Buffer,
    values: Buffer,
    is_greedy: Buffer,
    moves: int,
    discount: float,
    trace: float,
    outlook: Outlook,
) -> None:
    for i in range(len(outlook.reached)):
        entry, earned, share = outlook.reached[i], 0.0, 1.0
        for move in range(moves if entry != NONE else 0):
            if links[entry] == NONE or (move > 0 and not is_greedy[entry]):
                break
            if move > 0:
                earned, share = earned + share * (1 - trace) * values[entry], share * trace
            earned += share * rewards[entry]
            if links[entry] == ENDED:
                share = 0.0
                break
            entry, share = links[entry], share * discount
        outlook.earned[i], outlook.share[i], outlook.reached[i] = earned, share, entry
