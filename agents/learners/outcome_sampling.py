"""Outcome-sampling Monte Carlo CFR (Lanctot et al., 2009): each iteration plays one game a seat.

Its table holds only the choices that it has met.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from arena.agents.learner import Arrays, Opponent, Pace
from arena.agents.learners.cfr_plus import match_regrets
from arena.agents.tabular import Tabular
from arena.games.game import CHANCE, OVER, Buffer, Game
from arena.games.jit.kernel import Kernel, Routine, Slots, States, columns
from arena.games.rng import Rng, random_bits, streams, uniform

_FREE, _NO_ENTRY = 0, -1
_ENTRY_BYTES, _FIRST_SIZE = 24, 1 << 12
_MAX_CHOICES = 1 << 20
"""Legal actions, summed over one seat's turns in a game, that are learnt from."""


class Table(NamedTuple):
    """Open addressing. A key is a view's key plus an action, plus one so that none is _FREE."""

    key: Buffer
    regret: Buffer
    average: Buffer
    used: Buffer
    """One element."""


class Trace(NamedTuple):
    """The updated seat's turns in one game. The first three have an entry for each legal action."""

    entry: Buffer
    regret: Buffer
    policy: Buffer
    start: Buffer
    """[turns + 1]: where each turn's actions begin."""
    taken: Buffer
    """[turns]"""


class OutcomeSampling:
    pace = Pace(usual=1_000_000)

    def __init__(self, game: Game[Any], exploration: float, megabytes: int, seed: int) -> None:
        self.steps, self._game, self._exploration = 0, game, exploration
        self._largest = 1 << ((megabytes << 20) // _ENTRY_BYTES).bit_length() - 1
        self._table, self._rng = _new_table(_FIRST_SIZE), streams(seed)
        size = min(game.actions * (game.max_plies + 1), _MAX_CHOICES) + game.actions
        self._trace = columns(Trace, size, {"regret": float, "policy": float})
        self._states = States(game, 1)
        self._states[0] = game.start()

    def train(self, steps: int, opponents: Sequence[Opponent] = ()) -> None:
        goal = self.steps + steps
        while True:
            can_grow = len(self._table.key) < self._largest
            work = self._table, self._trace, self._rng, self._exploration, can_grow
            self.steps += _iterate(self._game, self._states, *work, goal - self.steps)
            if self.steps == goal:
                return
            self._fill(2 * len(self._table.key), self.state())

    def progress(self) -> Mapping[str, float]:
        return {}

    def report(self) -> Mapping[str, Any]:
        used = int(self._table.used[0])
        return {"choices": used, "table_full": _is_full(used, self._largest)}

    def freeze(self) -> Tabular:
        kept = self._table.average > 0
        return Tabular.of(self._table.key[kept] - 1, self._table.average[kept])

    def state(self) -> Arrays:
        used = self._table.key != _FREE
        entries = {name: getattr(self._table, name)[used] for name in ("key", "regret", "average")}
        return entries | {"rng": self._rng, "size": np.array([len(used)])}

    def restore(self, steps: int, state: Arrays) -> None:
        self.steps, self._rng[:] = steps, state["rng"]
        self._fill(int(state["size"][0]), state)

    def _fill(self, size: int, state: Arrays) -> None:
        self._table = _new_table(size)
        _insert(self._table, state["key"], state["regret"], state["average"])


def _new_table(size: int) -> Table:
    table = columns(Table, size, {"regret": float, "average": float})
    return table._replace(used=np.zeros(1, np.int64))


def _is_full(used: int, size: int) -> bool:
    return 4 * used >= 3 * size


def _locate(table: Table, key: int) -> int:
    """The key's entry, added if there is room, or else _NO_ENTRY."""
    mask = len(table.key) - 1
    entry: int = (key + (key & 0xFFFF) * 40503) & mask  # Parts a view's adjacent keys.
    while table.key[entry] != key:
        if table.key[entry] == _FREE:
            if _is_full(table.used[0], len(table.key)):
                return _NO_ENTRY
            table.key[entry] = key
            table.used[0] += 1
            break
        entry = (entry + 1) & mask
    return entry


@Routine
def _insert(table: Table, keys: Buffer, regrets: Buffer, averages: Buffer) -> None:
    for i in range(len(keys)):
        entry = _locate(table, keys[i])
        table.regret[entry], table.average[entry] = regrets[i], averages[i]


@Kernel
def _iterate(
    game: Game[Any],
    start: Slots,
    table: Table,
    trace: Trace,
    rng: Rng,
    exploration: float,
    can_grow: bool,
    steps: int,
) -> int:
    """Gives the iterations done, which are fewer if the table should grow first."""
    for step in range(steps):
        if can_grow and 2 * table.used[0] > len(table.key):
            return step
        for seat in range(game.seats):
            state = game.copy(start[0])
            game.seed(state, random_bits(rng))
            turns, sampled = _play(game, state, seat, table, trace, rng, exploration)
            _learn(table, trace, turns, game.returns(state, seat) / sampled)
    return steps


def _play(
    game: Game[Any], state: Any, seat: int, table: Table, trace: Trace, rng: Rng, exploration: float
) -> tuple[int, float]:
    """Give the seat's number of turns, and how likely its exploring made its choices.

    Others play their policy, so their averages need only be corrected for that exploring.
    """
    moves, turns, sampled = game.move_buffer(), 0, 1.0
    for _ in range(game.max_plies):
        mover, first = game.player(state), trace.start[turns]
        if mover == OVER:
            break
        if mover == CHANCE or first + 2 * game.actions > len(trace.entry) or sampled < 1e-200:
            game.apply(state, game.random_action(state, rng))
            continue
        view, count = game.view_key(state, mover), game.legal(state, moves)
        for i in range(count):
            entry = trace.entry[first + i] = _locate(table, view + moves[i] + 1)
            trace.regret[first + i] = table.regret[entry] if entry != _NO_ENTRY else 0.0
        match_regrets(trace.regret, trace.policy, first, first + count)
        explored = exploration if mover == seat else 0.0
        pick, likelihood = _draw(trace.policy, first, count, explored, rng)
        if mover == seat:
            trace.taken[turns], trace.start[turns + 1] = first + pick, first + count
            turns, sampled = turns + 1, sampled * likelihood
        else:
            for i in range(first, first + count):
                if trace.entry[i] != _NO_ENTRY:
                    table.average[trace.entry[i]] += trace.policy[i] / sampled
        game.apply(state, moves[pick])
    return turns, sampled


def _draw(policy: Buffer, first: int, count: int, explored: float, rng: Rng) -> tuple[int, float]:
    left, pick, likelihood = uniform(rng), 0, 0.0
    for i in range(count):
        share = explored / count + (1 - explored) * policy[first + i]
        if share > 0 and left >= 0:
            pick, likelihood = i, share
        left -= share
    return pick, likelihood


def _learn(table: Table, trace: Trace, turns: int, value: float) -> None:
    """From the last turn back, `value` becomes the estimate of each turn's own worth."""
    for turn in range(turns - 1, -1, -1):
        taken = trace.taken[turn]
        expected = value * trace.policy[taken]
        for i in range(trace.start[turn], trace.start[turn + 1]):
            if trace.entry[i] != _NO_ENTRY:
                table.regret[trace.entry[i]] += value * (i == taken) - expected
        value = expected
