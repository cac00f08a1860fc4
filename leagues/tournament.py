"""Runs a tournament into a results file, going on from whatever the file already holds."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from arena.games.process import cores
from arena.leagues.lock import locked
from arena.leagues.pacing import Pacer
from arena.leagues.plan import Plan, Planner, verify_anchors
from arena.leagues.ratings.results import Results, Run
from arena.leagues.records import blank_outcomes, outcomes_of, put, take
from arena.leagues.store import Store
from arena.leagues.workers import Workers


@dataclass(frozen=True)
class Progress:
    """Sent before the first game, and then whenever games have been stored."""

    out: Path
    done: int
    total: int
    results: Callable[[], Results]
    """Rates the games so far. That takes time, so it is not done unasked."""


def run_tournament(
    planner: Planner,
    out: Path,
    workers: int | None,
    anchors: Mapping[str, float],
    watch: Callable[[Progress], None],
) -> Results:
    _plan(planner, out, anchors)  # Refuses bad input before anything is written.
    with locked(out):
        plan = _plan(planner, out, anchors)
        return _Tournament(plan, out, anchors).run(workers or cores(), watch)


class _Tournament:
    def __init__(self, plan: Plan, out: Path, anchors: Mapping[str, float]) -> None:
        self._plan, self._out, self._anchors = plan, out, anchors
        ids, stored = np.zeros(0, np.int64), blank_outcomes(0, len(plan.settings.teams))
        if out.exists():
            with Store(out) as store:
                if store.has_games():
                    ids, stored = store.outcomes()
        self._rounds = plan.schedule.missing(stored)
        # The gaps that a kill left are filled in order, so each game gets an unbroken run's id.
        needed = len(self._rounds) * plan.schedule.size
        self._ids = np.setdiff1d(np.arange(1, len(ids) + needed + 1), ids, True)[:needed]
        self._done, self._total = len(ids), len(ids) + needed
        self._outcomes = blank_outcomes(self._total, len(plan.settings.teams))
        put(self._outcomes, 0, stored)

    def run(self, workers: int, watch: Callable[[Progress], None]) -> Results:
        plan = self._plan
        workers = min(workers, len(self._rounds))
        pacer = Pacer(plan.schedule, plan.widths, workers)
        with Workers(workers, plan.brief) as pool:
            watch(self._progress())
            pool.wait_until_ready()  # A game that does not compile leaves no file.
            with Store(self._out, create=True) as store:
                store.begin(plan.settings, plan.entrants)
                for report in pool.play(pacer.tasks(self._rounds, self._ids)):
                    store.add(report.fixtures, report.records)
                    pacer.observe(report)
                    put(self._outcomes, self._done, outcomes_of(report.fixtures, report.records))
                    self._done += len(report.fixtures.id)
                    watch(self._progress())
                incidents = store.incidents()
        return self._results(incidents)

    def _progress(self) -> Progress:
        return Progress(self._out, self._done, self._total, lambda: self._results(Counter()))

    def _results(self, incidents: Counter[tuple[str | None, str]]) -> Results:
        from arena.leagues.ratings.standings import rate  # SciPy must not delay the workers' start.

        run = Run.of(self._plan.settings, [e.name for e in self._plan.entrants], incidents)
        outcomes = take(self._outcomes, slice(self._done))
        return replace(rate(run, outcomes, self._anchors), out=str(self._out))


def _plan(planner: Planner, out: Path, anchors: Mapping[str, float]) -> Plan:
    settings, entrants = None, []
    if out.exists():
        with Store(out) as store:
            if store.has_games():
                settings, entrants = store.settings(), store.entrants()
    plan = planner.plan(settings, entrants)
    verify_anchors(anchors, [entrant.name for entrant in plan.entrants])
    return plan
