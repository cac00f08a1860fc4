"""Servants with a referee each. They play; only the process that hired them writes results."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple, Self

from arena.agents.agent import Opened
from arena.agents.external.bot import UserBot
from arena.agents.external.crashes import Crashes
from arena.agents.external.engine import Engine
from arena.agents.registry import Entrant
from arena.games.errors import InputError
from arena.games.registry import GameSource
from arena.games.servants import Servant, Site
from arena.leagues import game_files
from arena.leagues.book import Book, Opening
from arena.leagues.conditions import Conditions
from arena.leagues.records import Fixtures, Records
from arena.leagues.referee import Referee
from arena.leagues.store import GAME


class Brief(NamedTuple):
    """All that a worker needs to referee games."""

    source: GameSource
    entrants: dict[int, Entrant]
    conditions: Conditions
    notes_files: bool = False
    """Whether to report those that a user's game opens. A process cannot stop listening."""

    @property
    def has_users_code(self) -> bool:
        """Which may depend on the folder and environment, and on being loaded afresh."""
        agents = (entrant.agent for entrant in self.entrants.values())
        is_outside = any(isinstance(agent, UserBot | Engine) for agent in agents)
        return is_outside or self.source.file is not None


class Report(NamedTuple):
    fixtures: Fixtures
    records: Records
    seconds: float
    opened: Collection[tuple[int, Opened]] = ()
    """The files that entrants or the game used for the first time, with their numbers."""


class Workers:
    """As many as the site has room for, up to `most`. Leaving the context dismisses them."""

    def __init__(self, site: Site, most: int, brief: Brief, book: Book | None = None) -> None:
        self.site, self._most, self._brief, self._book = site, most, brief, book
        self._idle: list[Servant] = []
        self._busy: dict[Servant, Fixtures | None] = {}
        """With no fixtures while it gets ready."""
        self._crashes = Crashes()

    def __len__(self) -> int:
        return len(self._idle) + len(self._busy)

    def __enter__(self) -> Self:
        self._hire()
        return self

    def __exit__(self, *_: object) -> None:
        for servant in (*self._idle, *self._busy):
            servant.dismiss()

    def seat(self, entrants: dict[int, Entrant]) -> None:
        """In place of those that the brief had."""
        while self._busy:
            self._collect()
        self._brief, idle, self._idle = self._brief._replace(entrants=entrants), self._idle, []
        self._prepare(idle)

    def wait_until_ready(self) -> None:
        while self._busy and not self._idle:
            self._collect()

    def play(self, tasks: Iterator[Fixtures]) -> Iterator[Report]:
        """Reports as they come. A task is drawn only when a worker is free for it."""
        reports: list[Report] = []
        while True:
            self._hire()
            while self._idle and (task := next(tasks, None)):
                lines = self._book.openings(task.round.tolist()) if self._book else ()
                self._idle[-1].ask("play", task, lines)
                self._busy[self._idle.pop()] = task
            yield from reports
            if self._idle and not any(self._busy.values()):
                return
            reports = self._collect()

    def _hire(self) -> None:
        source, _, conditions, notes_files = self._brief
        numbers = range(len(self), min(self._most, self.site.room()))
        facts = source, conditions, notes_files, self.site.is_foreign
        self._prepare([self.site.hire(Umpire, *facts, number) for number in numbers])

    def _prepare(self, servants: Sequence[Servant]) -> None:
        self._busy |= dict.fromkeys(servants)
        for servant in servants:
            servant.tell("seat", self._brief.entrants)

    def _collect(self) -> list[Report]:
        reports = []
        for servant in self.site.ready(self._busy):
            answer = servant.answer()
            if task := self._busy.pop(servant):
                *rest, crashes = answer
                self._crashes.tell(crashes)
                reports.append(Report(task, *rest))
            self._idle.append(servant)
        return reports


class Umpire:
    def __init__(
        self,
        source: GameSource,
        conditions: Conditions,
        notes_files: bool,
        is_foreign: bool,
        number: int,
    ) -> None:
        self._source, self._conditions, self._number = source, conditions, number
        self._is_foreign = is_foreign
        self._referee: Referee | None = None
        self._log = game_files.listen(source) if notes_files else None
        with source.blamed():
            self._game = source.build(verify=False)

    def seat(self, entrants: Mapping[int, Entrant]) -> None:
        self.close()
        for entrant in entrants.values() if self._is_foreign else ():
            self._verify(entrant)
        with self._source.blamed():
            try:
                self._referee = Referee(self._game, entrants, self._conditions)
                self._referee.warm_up(self._number)
            finally:  # It reuses what was just compiled, and explains a failure to compile in full.
                self._source.verify(self._game)

    def play(self, fixtures: Fixtures, openings: Sequence[Opening]) -> tuple[object, ...]:
        """The rest of a `Report`, and the crashes so far."""
        assert self._referee
        start, known = time.perf_counter(), self._referee.opened.copy()
        with self._source.blamed():
            records = self._referee.play(fixtures, openings)
        seconds = time.perf_counter() - start
        games_own = {(GAME, file) for file in self._log.news()} if self._log else set()
        return records, seconds, (self._referee.opened - known) | games_own, self._referee.crashes

    def close(self) -> None:
        if self._referee:
            self._referee.close()

    def _verify(self, entrant: Entrant) -> None:
        """What is missing on this machine must not be charged to the entrant as forfeits."""
        try:
            if isinstance(entrant.agent, UserBot | Engine):
                entrant.agent.try_out(self._game)
            if (
                isinstance(entrant.agent, Engine)
                and entrant.agent.content_hash() != entrant.content_hash
            ):
                raise InputError("its program is another build there")
        except InputError as error:
            raise InputError(f"{entrant.name} cannot play on a worker: {error}") from None
