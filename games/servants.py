"""Objects whose methods are called side by side: here, in child processes, or on a cluster."""

import contextlib
import pickle
import sys
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Executor
from contextvars import ContextVar
from multiprocessing.connection import Connection, wait
from typing import Any, NamedTuple

from arena.games.blame import explained
from arena.games.errors import InputError, RulesError, RunError
from arena.games.machine import cores
from arena.games.process import Child
from arena.games.tracebacks import RemoteError, Trace, is_debugging, trace

Maker = Callable[..., object]
_SPARE_SECONDS = 60
_SPARES: list[tuple[float, Child]] = []


class Servant(ABC):
    """It has one request at a time. Its object may have `state` and `restore`, as learners do."""

    @abstractmethod
    def ask(self, method: str, *arguments: object) -> None: ...

    def tell(self, method: str, *arguments: object) -> None:
        """Ask what sets it up until it is told again, and what its `state` does not hold."""
        self.ask(method, *arguments)

    @abstractmethod
    def answer(self) -> Any: ...

    @abstractmethod
    def dismiss(self) -> None: ...


class Site(ABC):
    """Where servants live."""

    is_foreign = False
    """Whether that may be another machine, with other files and programs."""

    @abstractmethod
    def room(self) -> int:
        """How many can now work at once."""

    @abstractmethod
    def hire(self, make: Maker, *arguments: object) -> Servant: ...

    @abstractmethod
    def ready(self, busy: Collection[Any]) -> list[Servant]:
        """Wait for some of these to have their answers. It may give up, and give none."""


CLUSTER: ContextVar[Site | None] = ContextVar("cluster", default=None)
"""The one that the run in progress is connected to."""


class Here(Site):
    """In this process. Without `threads`, the work is done when its answer is wanted."""

    def __init__(self, threads: Executor | None = None) -> None:
        self._threads = threads

    def room(self) -> int:
        return 1

    def hire(self, make: Maker, *arguments: object) -> Servant:
        return _Resident(make(*arguments), self._threads)

    def ready(self, busy: Collection[Servant]) -> list[Servant]:
        return list(busy)


class _Resident(Servant):
    def __init__(self, made: object, threads: Executor | None) -> None:
        self._made, self._threads = made, threads

    def ask(self, method: str, *arguments: object) -> None:
        work = getattr(self._made, method)
        self._finish: Callable[[], Any] = (
            self._threads.submit(work, *arguments).result
            if self._threads
            else lambda: work(*arguments)
        )

    def answer(self) -> Any:
        return self._finish()

    def dismiss(self) -> None:
        getattr(self._made, "close", lambda: None)()


class Processes(Site):
    def __init__(self, count: int | None = None, reuses: bool = False) -> None:
        """If it `reuses` them, dismissed processes wait a while, since starting takes a second."""
        self._count, self._reuses = count or cores(), reuses

    def room(self) -> int:
        return self._count

    def hire(self, make: Maker, *arguments: object) -> Servant:
        child = _spare() if self._reuses else None
        return Process(pickle.dumps((make, arguments)), child, self._reuses)

    def ready(self, busy: Collection["Process"]) -> list[Servant]:
        owners: dict[Any, Servant] = {servant.child.connection: servant for servant in busy}
        return [owners[connection] for connection in wait(owners)]


class Process(Servant):
    def __init__(self, recipe: bytes, child: Child | None = None, is_kept: bool = False) -> None:
        self.child, self._is_kept, self._is_busy = child or Child(_serve), is_kept, False
        self._kill = weakref.finalize(self, self.child.kill)
        self.child.send(recipe)

    def ask(self, method: str, *arguments: object) -> None:
        self._is_busy = True
        self.child.send(pickle.dumps((method, arguments)))

    def answer(self) -> Any:
        answer, self._is_busy = opened(self.child.result()), False
        return answer

    def dismiss(self) -> None:
        if self._is_busy and is_debugging() and isinstance(sys.exception(), KeyboardInterrupt):
            self.child.show_stack()
        if self._is_kept and not self._is_busy and self._kill.detach():
            self.child.send(None)
            _SPARES.append((time.monotonic(), self.child))
        self._kill()


def _spare() -> Child | None:
    """One that will not give up waiting just now."""
    with contextlib.suppress(IndexError):
        while True:
            since, child = _SPARES.pop()
            if time.monotonic() < since + _SPARE_SECONDS / 2 and not child.connection.poll():
                return child
            child.kill()
    return None


class Failed(NamedTuple):
    """The answer of a servant that raised. A user's own class of error might not unpickle."""

    kind: type[Exception]
    message: str
    trace: Trace


def opened(reply: bytes) -> Any:
    """A servant's answer, which is raised if it is an error."""
    if isinstance(answer := pickle.loads(reply), Failed):
        raise answer.kind(answer.message) from RemoteError(answer.trace)
    return answer


def call(servants: Sequence[Servant], method: str, *arguments: object) -> list[Any]:
    for servant in servants:
        servant.ask(method, *arguments)
    return answers(servants)


def tell(servants: Sequence[Servant], method: str, *arguments: object) -> None:
    for servant in servants:
        servant.tell(method, *arguments)
    answers(servants)


def answers(servants: Sequence[Servant]) -> list[Any]:
    """After an error too all are taken, so that the servants can be asked again."""
    waiting, found = list(servants), []
    try:
        while waiting:
            found.append(waiting.pop(0).answer())
    except (InputError, RunError):
        for servant in waiting:
            with contextlib.suppress(InputError, RunError):
                servant.answer()
        raise
    return found


def _serve(connection: Connection) -> None:
    while True:
        _work(connection.recv(), connection)
        if not connection.poll(_SPARE_SECONDS):
            return


def _work(recipe: bytes, connection: Connection) -> None:
    made = _attempt(lambda make, arguments: make(*arguments), recipe)

    def carry_out(method: str, arguments: Sequence[object]) -> object:
        return made if isinstance(made, Failed) else getattr(made, method)(*arguments)

    while request := connection.recv():
        connection.send(pickle.dumps(_attempt(carry_out, request)))


def _attempt(work: Callable[..., object], message: bytes) -> object:
    """The result, or an error that its hirer can raise."""
    try:
        return work(*pickle.loads(message))
    except Exception as error:
        known = explained(error)
        kind = RulesError if isinstance(known, InputError) else RunError
        return Failed(kind, str(known), trace(error))
