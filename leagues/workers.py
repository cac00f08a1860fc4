"""Worker processes, each with a referee. They play; only their parent writes results."""

import time
from collections.abc import Iterator
from multiprocessing.connection import Connection, wait
from typing import NamedTuple, Self

from arena.agents.registry import Entrant
from arena.games.errors import InputError
from arena.games.process import Child
from arena.games.registry import GameSource
from arena.leagues.book import Book
from arena.leagues.conditions import Conditions
from arena.leagues.records import Fixtures, Records
from arena.leagues.referee import Referee


class Brief(NamedTuple):
    """All that a worker needs to referee a tournament."""

    source: GameSource
    entrants: dict[int, Entrant]
    conditions: Conditions


class Report(NamedTuple):
    fixtures: Fixtures
    records: Records
    seconds: float


class Workers:
    """A context manager; leaving it kills the processes."""

    def __init__(self, count: int, brief: Brief, book: Book | None) -> None:
        self._count, self._brief, self._book = count, brief, book
        self._children: dict[Connection, Child] = {}

    def __enter__(self) -> Self:
        try:
            for _ in range(self._count):
                child = Child(_serve)
                self._children[child.connection] = child
            for number, child in enumerate(self._children.values()):
                child.send((number, self._brief))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for child in self._children.values():
            child.kill()

    def wait_until_ready(self) -> None:
        for child in self._children.values():
            child.result()

    def play(self, tasks: Iterator[Fixtures]) -> Iterator[Report]:
        """Reports as they come. A task is drawn only when a worker is free for it."""
        running: dict[Connection, Fixtures] = {}

        def assign(child: Child) -> None:
            if task := next(tasks, None):
                running[child.connection] = task
                child.send((task, self._book.openings(task.round.tolist()) if self._book else ()))

        for child in self._children.values():
            assign(child)
        while running:
            for connection in wait(list(running)):
                assert isinstance(connection, Connection)
                child = self._children[connection]
                report = Report(running.pop(connection), *child.result())
                assign(child)
                yield report


def _serve(connection: Connection) -> None:
    number, brief = connection.recv()
    try:
        with brief.source.blamed():
            referee = Referee(brief.source.build(), brief.entrants, brief.conditions)
            referee.warm_up(number)
        connection.send(None)
        while True:
            task, start = connection.recv(), time.perf_counter()
            with brief.source.blamed():
                records = referee.play(*task)
            connection.send((records, time.perf_counter() - start))
    except InputError as error:
        connection.send(error)
