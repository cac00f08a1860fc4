"""Stops a match at the round that decides its SPRT, whatever order the workers finish in."""

from collections.abc import Iterable, Iterator

import numpy as np

from arena.games.batch import Ints
from arena.leagues.ratings import sprt
from arena.leagues.ratings.comparisons import by_side, compare, worst_returns
from arena.leagues.ratings.results import Run
from arena.leagues.records import Outcomes, join, outcomes_of, take
from arena.leagues.workers import Report


class SequentialTest:
    """Two entrants play two games on each seed. A test is looked at after every such round."""

    def __init__(self, run: Run, stored: Outcomes) -> None:
        assert run.sprt
        self._run, self._test = run, run.sprt
        self._counts, self._prints, self._rounds = np.zeros(1), set[int](), 0
        self.llr = 0.0
        if len(stored.seed):
            self._add(stored, is_old=True)

    @property
    def is_decided(self) -> bool:
        return self._test.decision(self.llr) is not None

    def admit(self, reports: Iterable[Report], ids: Ints) -> Iterator[Report]:
        """The reports in the order of `ids`, in whole rounds, up to the decision."""
        early: dict[int, Report] = {}
        held: list[Report] = []
        arrived = 0
        for report in reports:
            early[int(report.fixtures.id[0])] = report
            while arrived < len(ids) and (due := early.pop(int(ids[arrived]), None)):
                held.append(due)
                arrived += len(due.fixtures.id)
            if not held or arrived % 2:
                continue
            fixtures, records = join([r.fixtures for r in held]), join([r.records for r in held])
            kept, seconds = slice(self._add(outcomes_of(fixtures, records))), held[0].seconds
            opened = [file for report in held for file in report.opened]
            yield Report(take(fixtures, kept), take(records, kept), seconds, opened)
            held.clear()
            if self.is_decided:
                return

    def _add(self, games: Outcomes, is_old: bool = False) -> int:
        """Count new games up to the decision, or all old ones, and tell how many that is."""
        run = self._run
        games = games if is_old else games._replace(seed=np.arange(len(games.seed)) // 2)
        sides = by_side(games, run.teams, worst_returns(games, run.teams))
        rounds = compare(games, sides, 2, run.unlike_roles)[1]
        if not len(rounds.pair):
            return len(games.seed)
        added, size = sprt.statistics(rounds.turned(run.lead), run.test_model)
        counts = self._counts + added.cumsum(axis=0)
        totals = distinct = self._rounds + 1 + np.arange(len(added))
        if run.deterministic:
            prints = rounds.fingerprint.tolist()
            distinct = np.array([self._prints.add(one) or len(self._prints) for one in prints])  # type: ignore[func-returns-value]
        looks = slice(-1 if is_old else 0, None)
        llrs = self._test.llr((counts * (distinct / totals)[:, None])[looks], run.test_model, size)
        low, high = self._test.bounds
        crossed = np.flatnonzero((llrs <= low) | (llrs >= high))
        last = int(crossed[0]) if len(crossed) else len(llrs) - 1
        self.llr, self._counts, self._rounds = float(llrs[last]), counts[-1], int(totals[-1])
        return 2 * (last + 1)
