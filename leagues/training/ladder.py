"""Rates a league's snapshots on fresh games, in an ordinary results file, beside its anchors."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from arena.agents.checkpoints import RunSettings
from arena.agents.nets.blueprint import survey
from arena.agents.registry import Entrant
from arena.games.belief import samples_itself
from arena.games.game import Game
from arena.games.registry import GameSource
from arena.games.rng import mix
from arena.games.servants import CLUSTER, Here
from arena.leagues.plan import LEAGUE_FORMAT, conditions_of, enrol, new_settings
from arena.leagues.ratings.comparisons import Floats
from arena.leagues.ratings.results import Run, Standing
from arena.leagues.ratings.standings import analysed, by_entrant, filled_scores
from arena.leagues.records import blank_outcomes, join, outcomes_of, take
from arena.leagues.request import Request
from arena.leagues.schedule import Field, Schedule
from arena.leagues.store import Store, StoredEntrant
from arena.leagues.workers import Brief, Workers

_BUDGETS, _MOST_WORKERS = (10, 100, 1000), 32
_PLIES_A_GAME = {True: 3_000_000, False: 60_000}
"""What an anchor's playouts may cost, in a compiled game and otherwise: some 50 ms."""
_TREE_PLIES = 30
"""A simulation's work in the tree costs about as much as these."""


class Bout(NamedTuple):
    names: Sequence[str]
    """Two, or one where entrants are compared seed by seed."""
    games: int
    seed: int


def default_anchors(game: Game[Any]) -> list[str]:
    """Random play, and those searches that are cheap in this game."""
    is_endless = game.tempo and game.sides == 1  # There a good search plays until the limit.
    if is_endless or game.opacity or (game.secret and not samples_itself(game)):
        return ["random"]
    search, half = "ismcts" if game.secret else "mcts", survey(game).length / 2
    plies = half * (half + _TREE_PLIES)  # For each simulation a move.
    budgets = [sims for sims in _BUDGETS if sims * plies <= _PLIES_A_GAME[game.compiled]]
    return ["random", *(f"{search}:sims={sims}" for sims in budgets)]


class Ladder:
    def __init__(
        self, path: Path, source: GameSource, game: Game[Any], run: RunSettings, zero: str
    ) -> None:
        """The entrant named `zero` is held at 0 Elo."""
        self._path, self._game, self._zero, self._site = path, game, zero, CLUSTER.get() or Here()
        self._source = source if self._site.is_foreign else replace(source, build=lambda: game)
        self._workers: Workers | None = None
        request = Request(games=run.rating_games, seed=run.seed, format=LEAGUE_FORMAT)
        self._settings = new_settings(source, game, request, None, [zero])
        self._entrants: list[StoredEntrant] = []
        self._outcomes = blank_outcomes(0, game.seats)
        self.standings: dict[str, Standing] = {}
        if path.exists():
            with Store(path) as store:
                if store.has_games():
                    self._entrants, self._outcomes = store.entrants(), store.outcomes()[1]
                    self._fit()

    def warm_up(self, fixed: Sequence[Entrant]) -> None:
        """Compile, and refuse a member that has changed since its games were stored."""
        enrol(self._entrants, fixed)
        self._seated(dict(enumerate(fixed))).wait_until_ready()

    def close(self) -> None:
        if self._workers:
            self._workers.__exit__()

    def play(self, bouts: Sequence[Bout], find: Callable[[str], Entrant]) -> None:
        """Play and store what is missing of these, and rate everyone anew."""
        entrants = [find(name) for name in dict.fromkeys(n for bout in bouts for n in bout.names)]
        self._entrants = enrol(self._entrants, entrants)
        numbers = {entrant.name: number for number, entrant in enumerate(self._entrants)}
        parts, done = [], len(self._outcomes.seed)
        asked = [mix(bout.seed, np.arange(bout.games)) for bout in bouts]
        known = take(self._outcomes, np.flatnonzero(np.isin(self._outcomes.seed, np.hstack(asked))))
        for names, games, seed in bouts:
            field = Field(self._game.team_of, {numbers[name]: name for name in names}, seed)
            schedule = Schedule.gauntlet(field, games)
            if len(rounds := schedule.missing(known)):
                ids = done + 1 + np.arange(len(rounds) * schedule.size)
                parts.append(schedule.fixtures(rounds, ids))
                done += len(ids)
        if not parts:
            return
        fixtures, playing = join(parts), {numbers[entrant.name]: entrant for entrant in entrants}
        workers = self._seated(playing)
        shares = np.array_split(np.arange(len(fixtures.id)), min(len(workers), len(fixtures.id)))
        reports = workers.play(take(fixtures, rows) for rows in shares)
        records = join(
            [report.records for report in sorted(reports, key=lambda r: r.fixtures.id[0])]
        )
        with Store(self._path, create=True) as store:
            store.begin(self._settings, self._entrants)
            store.add(fixtures, records)
        self._outcomes = join([self._outcomes, outcomes_of(fixtures, records)])
        self._fit()

    def tables(self, names: Sequence[str]) -> tuple[Floats, Floats]:
        """`Field.scores` and `Field.payoffs` for these entrants."""
        numbers = {entrant.name: number for number, entrant in enumerate(self._entrants)}
        chosen = [numbers[name] for name in names]
        fit, cells = self._analysis.fit, np.ix_(chosen, chosen)
        scores = filled_scores(fit.points[cells], fit.games[cells], fit.ratings[chosen])
        return scores, self._analysis.leads[cells] if self._game.scored else scores - scores.T

    def _seated(self, entrants: dict[int, Entrant]) -> Workers:
        if self._workers:
            self._workers.seat(entrants)
        else:
            brief = Brief(self._source, entrants, conditions_of(self._settings))
            self._workers = Workers(self._site, _MOST_WORKERS, brief).__enter__()
        return self._workers

    def _fit(self) -> None:
        run = Run.of(self._settings, [entrant.name for entrant in self._entrants], Counter())
        self._analysis = analysed(run, self._outcomes, {self._zero: 0})
        self.standings = {row.name: row for row in by_entrant(run, self._analysis)}
