"""Rates a league's snapshots on fresh games, in an ordinary results file, beside its anchors."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from arena.agents.checkpoints import RunSettings
from arena.agents.learner import Pace
from arena.agents.member import failure
from arena.agents.nets.blueprint import survey
from arena.agents.registry import Entrant
from arena.games.belief import samples_itself
from arena.games.errors import InputError
from arena.games.game import Game
from arena.games.registry import GameSource
from arena.games.servants import CLUSTER, Here
from arena.leagues import bot_files
from arena.leagues.plan import LEAGUE_FORMAT, conditions_of, enrol, needs_secret_seed, new_settings
from arena.leagues.ratings.comparisons import Floats
from arena.leagues.ratings.results import Run, Standing
from arena.leagues.ratings.standings import analysed, by_entrant
from arena.leagues.records import NOBODY, Fixtures, Records, blank_outcomes, join, outcomes_of, take
from arena.leagues.request import Request
from arena.leagues.schedule import Field, Schedule
from arena.leagues.store import Store, StoredEntrant
from arena.leagues.workers import Brief, Workers

_BUDGETS, _MOST_WORKERS = (10, 100, 1000), 32
_PLIES_A_GAME = {True: 3_000_000, False: 60_000}
"""What an anchor's playouts may cost, in a compiled game and otherwise: some 50 ms."""
_PLIES_A_SECOND = {True: 2_000_000, False: 40_000}
"""What they may cost in all, for each second of training: some 3% of it."""
_TREE_PLIES = 30
"""A simulation's work in the tree costs about as much as these."""


class Bout(NamedTuple):
    names: Sequence[str]
    """Two, or one where entrants are compared seed by seed."""
    games: int
    seed: int


def default_anchors(game: Game[Any], pace: Pace) -> list[str]:
    """Random play, and those searches that are cheap in this game and beside this learner."""
    is_endless = game.tempo and game.sides == 1  # There a good search plays until the limit.
    if is_endless or game.opacity or (game.secret and not samples_itself(game)):
        return ["random"]
    search, seen = "ismcts" if game.secret else "mcts", survey(game)
    plies = seen.length / 2 * (seen.length / 2 + _TREE_PLIES)  # For each simulation a move.
    allowed: float = _PLIES_A_GAME[game.compiled]
    if pace.seconds:
        snapshots = pace.usual / pace.snapshot
        games = pace.rating_games * (1 + min(snapshots, 25) / 4 * (game.sides > 1))
        effort = max(1, seen.branching / 10)  # A ply costs more where there are many moves.
        total = _PLIES_A_SECOND[game.compiled] * pace.seconds * snapshots
        allowed = min(allowed, total / games / effort)
    budgets = [sims for sims in _BUDGETS if sims * plies <= allowed]
    return ["random", *(f"{search}:sims={sims}" for sims in budgets)]


class Tables(NamedTuple):
    """Of each entrant against each, by what the game is played for."""

    scores: Floats
    payoffs: Floats
    """As in `Field`."""
    games: Floats
    """How many independent games each score rests on."""


class Ladder:
    def __init__(
        self, path: Path, source: GameSource, game: Game[Any], run: RunSettings, zero: str
    ) -> None:
        """The entrant named `zero` is held at 0 Elo."""
        self._path, self._game, self._zero, self._site = path, game, zero, CLUSTER.get() or Here()
        self._source = source if self._site.is_foreign else replace(source, unverified=lambda: game)
        self._workers: Workers | None = None
        request = Request(games=run.rating_games, seed=run.seed, format=LEAGUE_FORMAT)
        self._settings = new_settings(source, game, request, None, [zero])
        self._entrants: list[StoredEntrant] = []
        self._ids, self._outcomes = np.zeros(0, np.int64), blank_outcomes(0, game.seats)
        self.standings: dict[str, Standing] = {}
        """Of those who have played."""
        if path.exists():
            with Store(path) as store:
                if store.has_games():
                    self._entrants = store.entrants()
                    self._ids, self._outcomes = store.outcomes()
                    self._fit()

    @property
    def is_constant_sum(self) -> bool:
        return bool(np.ptp(self._outcomes.returns.sum(axis=1)) < 1e-6)

    def warm_up(self, fixed: Sequence[Entrant], may_change: bool) -> None:
        """Compile, and refuse a member that has changed since its games were stored.

        Mending one `may_change` others that share its files. They start again without their games.
        """
        if needs_secret_seed(self._game, fixed):
            self._settings = replace(self._settings, secret_seed=self._settings.seed)
        changed = [entrant.name for entrant in fixed if self._has_changed(entrant)]
        if changed and not may_change:
            raise InputError(
                f"{changed[0]}, or a file that it reads, has been edited, rebuilt or trained since "
                "its games were stored; put it back or choose another --out"
            )
        self.withdraw(changed, [entrant for entrant in fixed if entrant.name in changed])
        self._seated(dict(enumerate(fixed))).wait_until_ready()

    def close(self) -> None:
        if self._workers:
            self._workers.__exit__()

    def play(self, bouts: Sequence[Bout], find: Callable[[str], Entrant]) -> None:
        """Play and store what is missing of these, and rate everyone anew."""
        names = [name for bout in bouts for name in bout.names]
        numbers = {name: n for n, name in enumerate(dict.fromkeys([*self._numbers(), *names]))}
        if not (parts := self._missing(bouts, numbers)):
            return
        fixtures = join(parts)
        seated = np.unique(fixtures.players).tolist()
        playing = {n: find(name) for name, n in numbers.items() if n in seated}
        workers = self._seated(playing)
        shares = np.array_split(np.arange(len(fixtures.id)), min(len(workers), len(fixtures.id)))
        reports = list(workers.play(take(fixtures, rows) for rows in shares))
        records = join([r.records for r in sorted(reports, key=lambda r: r.fixtures.id[0])])
        _verify_played(fixtures, records, playing)
        self._entrants = enrol(self._entrants, list(playing.values()))
        with Store(self._path, create=True) as store:
            store.begin(self._settings, self._entrants)
            bot_files.note(store, playing, [file for report in reports for file in report.opened])
            store.add(fixtures, records)
        self._ids = np.append(self._ids, fixtures.id)
        self._outcomes = join([self._outcomes, outcomes_of(fixtures, records)])
        self._fit()

    def withdraw(self, names: Collection[str], successors: Sequence[Entrant] = ()) -> None:
        """Forget all games of these. They are the last to have joined, or else have successors."""
        if not (numbers := [n for name, n in self._numbers().items() if name in names]):
            return
        before, new = self._entrants, {entrant.name: entrant for entrant in enrol([], successors)}
        self._entrants = [
            new.get(old.name, old)
            for old in self._entrants
            if old.name in new or old.name not in names
        ]
        is_theirs = np.any(np.isin(self._outcomes.players, numbers), axis=1)
        with Store(self._path) as store:
            store.begin(self._settings, before)  # It upgrades an older file.
            store.withdraw(self._ids[is_theirs], numbers)
            store.begin(self._settings, self._entrants)
        rest = np.flatnonzero(~is_theirs)
        self._ids, self._outcomes = self._ids[rest], take(self._outcomes, rest)
        self._fit()

    def tables(self, names: Sequence[str]) -> Tables:
        numbers = self._numbers()
        cells = np.ix_(*[[numbers[name] for name in names]] * 2)
        return Tables(*(table[cells] for table in self._tables))

    def _numbers(self) -> dict[str, int]:
        return {entrant.name: number for number, entrant in enumerate(self._entrants)}

    def _has_changed(self, entrant: Entrant) -> bool:
        if entrant.name not in (numbers := self._numbers()):
            return False
        with Store(self._path) as store:
            try:
                enrol(self._entrants, [entrant])
                bot_files.verify(store, {numbers[entrant.name]: entrant})
            except InputError:
                return True
        return False

    def _missing(self, bouts: Sequence[Bout], numbers: dict[str, int]) -> list[Fixtures]:
        leaders = [numbers[bout.names[0]] for bout in bouts]
        rows = np.flatnonzero(np.any(np.isin(self._outcomes.players, leaders), axis=1))
        known, parts, done = take(self._outcomes, rows), [], self._ids.max(initial=0)
        for names, games, seed in bouts:
            secret = None if self._settings.secret_seed is None else seed
            field = Field(self._game.team_of, {numbers[n]: n for n in names}, seed, secret)
            schedule = Schedule.gauntlet(field, games)
            if len(rounds := schedule.missing(known)):
                ids = done + 1 + np.arange(len(rounds) * schedule.size)
                parts.append(schedule.fixtures(rounds, ids))
                done += len(ids)
        return parts

    def _seated(self, entrants: dict[int, Entrant]) -> Workers:
        if self._workers:
            self._workers.seat(entrants)
        else:
            brief = Brief(self._source, entrants, conditions_of(self._settings))
            self._workers = Workers(self._site, _MOST_WORKERS, brief).__enter__()
        return self._workers

    def _fit(self) -> None:
        if not len(self._ids):
            self.standings = {}
            return
        run = Run.of(self._settings, list(self._numbers()), Counter())
        analysis = analysed(run, self._outcomes, {self._zero: 0})
        self.standings = {row.name: row for row in by_entrant(run, analysis) if row.games}
        scores, games = analysis.evidence()
        if analysis.returns:
            odds = analysis.returns.log_odds
            scores = np.where(games > 0, scores, special.expit(odds[:, None] - odds))
        payoffs = analysis.leads if analysis.returns else scores - scores.T
        self._tables = Tables(scores, payoffs, games)


def _verify_played(fixtures: Fixtures, records: Records, entrants: dict[int, Entrant]) -> None:
    for row in np.flatnonzero(records.forfeit != NOBODY):
        guilty = entrants[fixtures.players[row, records.forfeit[row]]]
        raise failure(guilty.name, "rating", records.reason[row].removeprefix("forfeit: "))
