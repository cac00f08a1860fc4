"""What formats have in common, and the two whose games are all known beforehand."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np

from arena.leagues.ratings.comparisons import Floats, by_side, compare, worst_returns
from arena.leagues.ratings.results import Run, Tie
from arena.leagues.records import Outcomes, take
from arena.leagues.schedule import Field, Schedule
from arena.leagues.store import Settings

Played = Callable[[], Outcomes]
"""Gives all games so far."""


class Format(ABC):
    """A stage follows from the games of those before it alone, so a resumed run retraces them."""

    is_paired = True
    """Whether entrants meet two by two, whatever the number of teams."""
    fixed: tuple[str, ...] = ()
    """Settings that could not change without changing stages that have been played."""

    def __init__(self, field: Field, settings: Settings, run: Run) -> None:
        self.field, self.settings, self.run = field, settings, run
        self.rounds = -(-settings.games // 2)
        """For a pairing of two."""
        self.bracket: list[Tie] = []

    @property
    @abstractmethod
    def games(self) -> int:
        """In all, as far as can be told beforehand."""

    @abstractmethod
    def stages(self, played: Played) -> Iterator[Schedule]:
        """The next is asked for once all games of the last are among those played."""

    def shares(self, schedule: Schedule, played: Played) -> Floats:
        """By entrant, its share of its one match; where the margin matters, 1 for the better."""
        games, count = take(played(), schedule.rows(played())), len(self.run.names)
        sides = by_side(games, self.run.teams, worst_returns(games, self.run.teams))
        rounds = compare(games, sides, count, self.run.unlike_roles)[1]
        (first, second), score = np.divmod(rounds.pair, count), rounds.score
        if self.run.scored:
            score = (np.sign(np.bincount(first, rounds.lead, count)[first].round(9)) + 1) / 2
        who, points = np.append(first, second), np.append(score, 1 - score)
        return np.bincount(who, points, count) / np.bincount(who, None, count).clip(1)  # type: ignore[no-any-return]


class RoundRobin(Format):
    is_paired = False

    def __init__(self, field: Field, settings: Settings, run: Run) -> None:
        super().__init__(field, settings, run)
        self.schedule = self.scheduled(field, settings.games)

    def scheduled(self, field: Field, games: int) -> Schedule:
        return Schedule.round_robin(field, games)

    @property
    def games(self) -> int:
        return self.schedule.rounds * self.schedule.size

    def stages(self, played: Played) -> Iterator[Schedule]:
        yield self.schedule


class Gauntlet(RoundRobin):
    def scheduled(self, field: Field, games: int) -> Schedule:
        return Schedule.gauntlet(field, games)
