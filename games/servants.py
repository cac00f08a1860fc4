"""Objects of one kind whose methods are called side by side, each in a process of its own."""

import weakref
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from typing import Any

from arena.games.errors import InputError, RulesError, summary
from arena.games.process import Child


class Servants:
    def __init__(
        self, make: Callable[..., object], arguments: Sequence[tuple[Any, ...]], is_remote: bool
    ) -> None:
        """Unless remote they live in this process, and are called in turn."""
        self._local = [] if is_remote else [make(*each) for each in arguments]
        self._children = [Child(_serve) for _ in arguments] if is_remote else []
        for child, each in zip(self._children, arguments, strict=False):
            weakref.finalize(self, child.kill)
            child.send((make, each))
        self.busy: dict[int, tuple[Any, str] | None] = {}
        """Those that were asked, with the answer and any problem once these are here."""

    def __len__(self) -> int:
        return len(self._local or self._children)

    def ask(self, number: int, method: str, *arguments: object) -> None:
        """It must not be asked again before its `answer`."""
        if self._local:
            self.busy[number] = getattr(self._local[number], method)(*arguments), ""
        else:
            self._children[number].send((method, arguments))
            self.busy[number] = None

    def answer(self, number: int) -> Any:
        answer, problem = self.busy.pop(number) or self._children[number].result()
        if problem:
            raise RulesError(problem)
        return answer

    def call(self, method: str, arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        for number, each in enumerate(arguments):
            self.ask(number, method, *each)
        for number, child in enumerate(self._children):  # All, so that none is left over.
            self.busy[number] = child.result()
        return [self.answer(number) for number in range(len(self))]

    def call_all(self, method: str, *arguments: object) -> list[Any]:
        return self.call(method, [arguments] * len(self))


def _serve(connection: Connection) -> None:
    (make, first_arguments), servant = connection.recv(), None
    while True:
        method, arguments = connection.recv()
        try:
            servant = servant or make(*first_arguments)
            answer = getattr(servant, method)(*arguments), ""
        except InputError as error:
            answer = None, str(error)
        except Exception as error:
            answer = None, f"the game failed: {summary(error)}; try `arena check`"
        connection.send(answer)
