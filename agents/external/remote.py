"""A player whose thinking is done in a child process, under a watchdog."""

from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from arena.agents.agent import ForfeitError, Player
from arena.games.game import Game
from arena.games.process import Child, ChildDiedError
from arena.games.tracebacks import RemoteError, Trace

Serve = Callable[[Connection], None]


class Failure(NamedTuple):
    """The child's answer when it has none."""

    reason: str
    trace: Trace | None = None


class Remote:
    """A child process that is started when needed, and killed when it fails."""

    _child: Child | None = None

    def start(self, serve: Serve, first: object, seconds: float) -> Any:
        """Unless the process is running. Gives the answer to its `first` message."""
        if self._child:
            return None
        self._child = Child(serve)
        return self.ask(first, seconds)

    def ask(self, request: object, seconds: float, grace: float = 0.0) -> Any:
        assert self._child
        try:
            self._child.send(request)
            answer = self._receive(self._child, seconds + grace)
        except TimeoutError:
            answer = Failure(f"timeout: no answer within {seconds:g} s")
        except ChildDiedError as death:
            answer = Failure(f"exit: the process ended ({death})")
        if isinstance(answer, Failure):
            self.close()  # The next game gets a new process, whatever state this one was left in.
            raise ForfeitError(answer.reason) from (answer.trace and RemoteError(answer.trace))
        return answer

    def _receive(self, child: Child, seconds: float) -> Any:
        return child.receive(seconds)

    def close(self) -> None:
        if self._child:
            self._child.kill()
            self._child = None


class RemotePlayer(Remote, Player):
    """One game at a time: the child may keep state anywhere, and a crash must cost one game."""

    def __init__(self, game: Game[Any]) -> None:
        super().__init__(game, width=1)
