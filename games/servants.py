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

    def __len__(self) -> int:
        return len(self._local or self._children)

    def call(self, method: str, arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        if self._local:
            return [
                getattr(o, method)(*each) for o, each in zip(self._local, arguments, strict=True)
            ]
        for child, each in zip(self._children, arguments, strict=True):
            child.send((method, each))
        answers = [child.result() for child in self._children]  # All, so that none is left over.
        for _, problem in answers:
            if problem:
                raise RulesError(problem)
        return [answer for answer, _ in answers]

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
