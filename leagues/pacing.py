"""Cuts a schedule into tasks long enough to hide their overhead and short enough to lose."""

from collections.abc import Iterator

import numpy as np

from arena.games.batch import Ints
from arena.leagues.records import Fixtures
from arena.leagues.schedule import Schedule
from arena.leagues.workers import Report, Workers

_TASK_SECONDS = {False: 0.2, True: 1.0}
"""On this machine, and on others, where a worker waits longer for its next."""
_TASKS_A_SECOND = 50
"""With many workers, tasks grow so that their coordinator has no more than this to handle."""
_UNMEASURED = 1e6
_MAX_TASK_GAMES = 8192


class Pacer:
    """Sizes tasks by how long each entrant's games have taken. Results do not depend on it."""

    def __init__(self, widths: Ints, workers: Workers) -> None:
        """`widths` is [entrants, 2]: the most games that each takes at once, and the ideal."""
        self._widths, self._workers, self._size = widths, workers, 1
        self._costs = np.full(len(widths), _UNMEASURED)
        """Seconds that an entrant adds to a game; assumed high until measured."""

    def tasks(self, schedule: Schedule, rounds: Ints, ids: Ints) -> Iterator[Fixtures]:
        size = self._size = schedule.size
        done = 0
        while done < len(rounds):
            workers, least = len(self._workers), _TASK_SECONDS[self._workers.site.is_foreign]
            fair_share = -(-(len(rounds) - done) // workers)
            ahead = rounds[done : done + min(fair_share, _MAX_TASK_GAMES // size)]
            entrants = schedule.entrants(ahead)
            seconds = size * self._costs[entrants].sum(axis=1).cumsum()
            count = max(1, int(np.searchsorted(seconds, max(least, workers / _TASKS_A_SECOND))))
            # A net is worth a longer wait, as it takes many games in little more time than one.
            most, ideal = self._widths[entrants[:count]].T
            batched = np.minimum(most.min(axis=0), ideal.max(axis=0)).max() // size
            count = max(count, min(int(batched), len(ahead)))
            yield schedule.fixtures(ahead[:count], ids[done * size : (done + count) * size])
            done += count

    def observed(self, report: Report) -> Report:
        players, thinking = report.fixtures.players.ravel(), report.records.seconds.ravel()
        spent = thinking + max(0.0, report.seconds - float(thinking.sum())) / len(thinking)
        seats = np.bincount(players, minlength=len(self._costs))
        seen = seats > 0
        per_seat = np.bincount(players, spent, len(self._costs))[seen] / seats[seen]
        self._costs[seen] = per_seat * report.fixtures.players.shape[1] / self._size
        return report
