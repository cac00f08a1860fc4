"""Runs a tournament into a results file, going on from whatever the file already holds."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from arena.games.batch import Ints
from arena.games.servants import CLUSTER, Processes
from arena.leagues import bot_files, game_files
from arena.leagues.lock import locked
from arena.leagues.pacing import Pacer
from arena.leagues.plan import Plan, Planner
from arena.leagues.ratings.fronts import fronts, vectors
from arena.leagues.ratings.results import Results, Run
from arena.leagues.records import Outcomes, blank_outcomes, outcomes_of, put, take
from arena.leagues.schedule import Schedule
from arena.leagues.sequential import SequentialTest
from arena.leagues.store import Store
from arena.leagues.workers import Report, Workers


@dataclass(frozen=True)
class Progress:
    """Sent before the first game, and then whenever games have been stored."""

    out: Path
    done: int
    total: int
    """At most, if the run may stop early."""
    results: Callable[[], Results]
    """Rates the games so far. That takes time, so it is not done unasked."""
    llr: float | None = None
    """Under SPRT."""


def run_tournament(
    planner: Planner, out: Path, workers: int | None, watch: Callable[[Progress], None]
) -> Results:
    _plan(planner, out)  # Refuses bad input before anything is written.
    with locked(out):
        return _Tournament(_plan(planner, out), out).run(workers, watch)


class _Tournament:
    def __init__(self, plan: Plan, out: Path) -> None:
        self._plan, self._out = plan, out
        self._ids, self._outcomes = (
            np.zeros(0, np.int64),
            blank_outcomes(0, len(plan.settings.teams)),
        )
        if out.exists():
            with Store(out) as store:
                if store.has_games():
                    self._ids, self._outcomes = store.outcomes()
        self._done = self._total = len(self._ids)
        self._test = SequentialTest(plan.format.run, self._outcomes) if plan.settings.sprt else None

    def run(self, workers: int | None, watch: Callable[[Progress], None]) -> Results:
        plan, stages = self._plan, self._stages()
        first = list(itertools.islice(stages, 1))
        rounds_left = (self._total - self._done) // first[0][0].size if first else 0
        site = CLUSTER.get() or Processes(workers, reuses=not plan.brief.has_users_code)
        most = min(workers or rounds_left, rounds_left)
        with Workers(site, most, plan.brief, plan.book) as pool:
            pacer = Pacer(plan.widths, pool)
            watch(self._progress())
            pool.wait_until_ready()  # A game that does not compile leaves no file.
            with Store(self._out, create=True) as store:
                store.begin(plan.settings, plan.entrants)
                for schedule, rounds, ids in itertools.chain(first, stages):
                    reports = map(pacer.observed, pool.play(pacer.tasks(schedule, rounds, ids)))
                    for report in self._test.admit(reports, ids) if self._test else reports:
                        bot_files.note(store, plan.brief.entrants, report.opened)
                        store.add(report.fixtures, report.records)
                        self._add(report)
                        watch(self._progress())
                run = plan.format.run
                found = fronts([vectors(store)], run.names, plan.settings.reference)
                incidents, notices = store.incidents(), bot_files.notices(store)
                run = replace(run, incidents=incidents, fronts=found, notices=notices)
        return self._results(run)

    def _stages(self) -> Iterator[tuple[Schedule, Ints, Ints]]:
        """Those that have games to play, with the missing rounds and their games' ids."""
        format = self._plan.format
        for schedule in () if self._test and self._test.is_decided else format.stages(self._played):
            rounds = schedule.missing(self._played())
            if not (needed := len(rounds) * schedule.size):
                continue
            # The gaps that a kill left are filled in order, so each game gets an unbroken run's id.
            ids = np.setdiff1d(np.arange(1, self._done + needed + 1), self._ids, True)[:needed]
            self._ids = np.append(self._ids, ids)
            self._total = max(self._done + needed, format.games * format.is_paired)
            roomier = blank_outcomes(self._done + needed, len(self._plan.settings.teams))
            put(roomier, 0, self._played())
            self._outcomes = roomier
            yield schedule, rounds, ids

    def _played(self) -> Outcomes:
        return take(self._outcomes, slice(self._done))

    def _add(self, report: Report) -> None:
        put(self._outcomes, self._done, outcomes_of(report.fixtures, report.records))
        self._ids[self._done : self._done + len(report.fixtures.id)] = report.fixtures.id
        self._done += len(report.fixtures.id)

    def _progress(self) -> Progress:
        llr = self._test.llr if self._test else None
        return Progress(self._out, self._done, self._total, self._results, llr)

    def _results(self, final: Run | None = None) -> Results:
        from arena.leagues.ratings.standings import rate  # SciPy must not delay the workers' start.

        format, anchors = self._plan.format, self._plan.settings.anchors
        played = self._played()
        if final:  # In the file's order and not the workers', or the last digits would differ.
            played = take(played, np.argsort(self._ids[: self._done], kind="stable"))
        results = rate(final or format.run, played, anchors, with_equilibria=bool(final))
        return replace(results, out=str(self._out), bracket=format.bracket or None)


def _plan(planner: Planner, out: Path) -> Plan:
    if out.exists():
        with Store(out) as store:
            if store.has_games():
                plan = planner.plan(store.settings(), store.entrants())
                bot_files.verify(store, plan.brief.entrants)
                game_files.verify(store, plan.settings.game_spec)
                return plan
    return planner.plan(None, [])
